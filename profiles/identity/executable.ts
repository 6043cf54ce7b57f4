import { existsSync } from "node:fs";
import type { Desktop } from "../../lib/base/desktop.ts";
import { Failure } from "../../lib/base/failure.ts";
import { findChrome, findProduct, isExecutable, productOf } from "../../lib/products/find.ts";
import { PRODUCTS } from "../../lib/products/products.ts";
import type { Context } from "../context.ts";
import type { Identity } from "./identity.ts";
import { readMetadata, updateMetadata } from "./identity.ts";

/** The configured or installed browser. Throws if it is not the product that the identity is pinned to. */
export async function executableFor(identity: Identity, { settings, desktop }: Context): Promise<string> {
  const pinned = readMetadata(identity)?.browser;
  const product = PRODUCTS.find(({ id }) => id === pinned?.product);
  if (!pinned || !product) return findChrome(settings.chrome, desktop);
  const installed = isExecutable(pinned.executable) ? pinned.executable : findProduct(product, desktop);
  const executable = settings.chrome ? findChrome(settings.chrome, desktop) : installed;
  if (executable === pinned.executable) return executable;
  if (executable && ((await productOf(executable, desktop)) ?? product) === product) return executable;
  throw new Failure(
    "chrome_not_found",
    `"${identity.name}" belongs to ${product.name}, and another browser would erase its cookies.`,
    `Install ${product.name} or point LATTICES_CHROME at it, or use another identity.`,
  );
}

/** Records which browser has opened the identity. */
export async function pinBrowser(identity: Identity, executable: string, desktop: Desktop): Promise<void> {
  if (readMetadata(identity)?.browser?.executable === executable) return;
  const product = (await productOf(executable, desktop))?.id;
  if (!existsSync(identity.folder)) return;
  updateMetadata(identity, ({ browser }) => ({ browser: { product: browser?.product ?? product, executable } }));
}
