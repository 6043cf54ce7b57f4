import { cpSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Desktop } from "../../lib/base/desktop.ts";
import { isWithin, makePrivateFolder, resolveLinks } from "../../lib/base/files.ts";
import { packageFolder } from "../../lib/products/find.ts";
import { type Identity, readMetadata } from "./identity.ts";

/** The folder for data that a Snap or Flatpak browser must be able to open. Undefined for any other browser. */
export function reachableRoot(executable: string, desktop: Desktop): string | undefined {
  const folder = packageFolder(executable, desktop);
  return folder && join(folder, "lattices");
}

/** Moves an identity into its confined browser's own data folder, and leaves a link in its place. */
export function moveWithinReach(identity: Identity, executable: string, desktop: Desktop): void {
  const root = reachableRoot(executable, desktop);
  const current = root && resolveLinks(identity.folder);
  if (!root || !current || isWithin(resolveLinks(root), current) || !readMetadata(identity)?.madeByLattices) return;
  const target = mkdtempSync(join(makePrivateFolder(root), `${identity.name}-`));
  // Copied and not renamed, as the two may be on different disks.
  cpSync(current, target, { recursive: true });
  for (const path of [current, identity.folder]) rmSync(path, { recursive: true, force: true });
  symlinkSync(target, identity.folder);
}
