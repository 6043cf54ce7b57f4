import { dirname } from "node:path";
import { isWithin } from "../../../lib/base/files.ts";
import { findChrome, findProduct, isExecutable, packageFolder, productOf } from "../../../lib/products/find.ts";
import { executableCandidates } from "../../../lib/products/products.ts";
import type { TimedContext } from "../../context.ts";
import { type CookieFilter, cookieKey, type Jar } from "../cookie.ts";
import { cipherOf, labelOf, type Row, readRows } from "./chromium-store.ts";
import { decryptInBrowser } from "./decrypt.ts";
import type { Source } from "./find.ts";
import { decryptWithKeychain } from "./keychain.ts";

export function chromiumJar(source: Source, filter: CookieFilter, context: TimedContext): Jar {
  const { schema, rows } = readRows(source.store, context.settings.home, filter);
  const isAppBound = (row: Row): boolean => cipherOf(row) === "v20";
  const byKey = new Map(rows.filter((row) => !isAppBound(row)).map((row) => [cookieKey(labelOf(row)), row]));
  return {
    labels: [...byKey.values()].map(labelOf),
    leftOut: rows
      .filter(isAppBound)
      .map((row) => ({ cookie: labelOf(row), reason: "Windows binds it to its browser" })),
    storage: [],
    async withValues(labels) {
      const chosen = { schema, rows: labels.flatMap((label) => byKey.get(cookieKey(label)) ?? []) };
      const keychainItem = context.desktop.platform === "darwin" && source.product?.mac?.keychainItem;
      if (keychainItem) return decryptWithKeychain(chosen, keychainItem, context);
      return decryptInBrowser(chosen, source.userDataDir, await decrypterFor(source, context), context);
    },
  };
}

/** Each product has its own encryption key, so the browser that wrote the cookies must decrypt them. */
async function decrypterFor({ product, userDataDir }: Source, { settings, desktop }: TimedContext): Promise<string> {
  const installed = product && findProduct(product, desktop);
  if (!product || !installed) return findChrome(settings.chrome, desktop);
  const configured = settings.chrome && findChrome(settings.chrome, desktop);
  if (configured && (await productOf(configured, desktop)) === product) return configured;
  const ownsSource = (executable: string): boolean => {
    const folder = packageFolder(executable, desktop);
    return folder !== undefined && isWithin(dirname(folder), userDataDir);
  };
  return executableCandidates(product, desktop).filter(isExecutable).find(ownsSource) ?? installed;
}
