import { dirname } from "node:path";
import { isWithin } from "../../../lib/base/files.ts";
import { findChrome, findProduct, isExecutable, packageFolder, productOf } from "../../../lib/products/find.ts";
import { executableCandidates } from "../../../lib/products/products.ts";
import type { Surroundings } from "../../scratch.ts";
import { type CookieFilter, cookieKey, type Jar } from "../cookie.ts";
import { cipherOf, labelOf, type Row, readRows } from "./chromium-store.ts";
import { decryptInBrowser } from "./decrypt.ts";
import type { Source } from "./find.ts";
import { decryptWithKeychain } from "./keychain.ts";

export function chromiumJar(source: Source, filter: CookieFilter, around: Surroundings): Jar {
  const { schema, rows } = readRows(source.store, around.settings.home, filter);
  const isBound = (row: Row): boolean => cipherOf(row) === "v20";
  const byKey = new Map(rows.filter((row) => !isBound(row)).map((row) => [cookieKey(labelOf(row)), row]));
  return {
    labels: [...byKey.values()].map(labelOf),
    leftOut: rows.filter(isBound).map((row) => ({ cookie: labelOf(row), reason: "Windows binds it to its browser" })),
    storage: [],
    async withValues(labels) {
      const chosen = { schema, rows: labels.flatMap((label) => byKey.get(cookieKey(label)) ?? []) };
      const keychainItem = around.desktop.platform === "darwin" && source.product?.mac?.keychainItem;
      if (keychainItem) return decryptWithKeychain(chosen, keychainItem, around);
      return decryptInBrowser(chosen, source.userDataDir, await decrypterFor(source, around), around);
    },
  };
}

/** Each product has a key of its own, so the one that wrote the cookies is the one to read them. */
async function decrypterFor({ product, userDataDir }: Source, { settings, desktop }: Surroundings): Promise<string> {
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
