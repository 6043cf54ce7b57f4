import type { Desktop } from "../base/desktop.ts";
import { Failure } from "../base/failure.ts";
import { isWithin, resolveLinks } from "../base/files.ts";
import { everydayFolders, PRODUCTS } from "../products/products.ts";

/** Throws if `folder`, links resolved, is or lies in the data folder of one of the user's everyday browsers. */
export function refuseEverydayFolder(folder: string, desktop: Desktop): void {
  // The usual file systems of macOS and Windows ignore letter case.
  const comparable = (path: string): string => resolveLinks(path).toLowerCase();
  const target = comparable(folder);
  for (const product of PRODUCTS) {
    if (everydayFolders(product, desktop).some((everyday) => isWithin(comparable(everyday), target))) {
      throw new Failure(
        "policy_denied",
        `${folder} is the data of your everyday ${product.name}, which lattices never drives or writes.`,
        "Use an identity of its own, and sign it in with `lattices import-cookies` or `lattices browser profile login`.",
      );
    }
  }
}
