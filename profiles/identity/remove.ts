import { rmSync } from "node:fs";
import { Failure } from "../../lib/base/failure.ts";
import { resolveLinks } from "../../lib/base/files.ts";
import { lockHolder } from "./chrome-lock.ts";
import { type Identity, readMetadata, requireIdentity } from "./identity.ts";

/** Throws unless lattices made the identity's folder and no browser has it open. */
export async function checkRemovable(identity: Identity): Promise<void> {
  const { name, folder } = identity;
  requireIdentity(identity);
  if (!readMetadata(identity)?.madeByLattices) {
    const message = `lattices did not make ${folder}, so it leaves it alone.`;
    throw new Failure("policy_denied", message, "Delete it yourself if you no longer need it.");
  }
  if (await lockHolder(folder)) {
    const next = "Quit its window or run `lattices stop`, then try again.";
    throw new Failure("identity_busy", `"${name}" is open in a browser.`, next);
  }
}

export async function removeIdentity(identity: Identity): Promise<void> {
  await checkRemovable(identity);
  // For a Snap or Flatpak browser the folder is a symlink, so its target goes too.
  for (const path of [resolveLinks(identity.folder), identity.folder]) rmSync(path, { recursive: true, force: true });
}
