import { existsSync, rmSync } from "node:fs";
import { Failure } from "../../lib/base/failure.ts";
import { resolveLinks } from "../../lib/base/files.ts";
import { lockHolder } from "./chrome-lock.ts";
import { type Identity, readMetadata } from "./identity.ts";

export function requireIdentity({ name, folder }: Identity): void {
  if (existsSync(folder)) return;
  const next = `Create it with \`lattices browser profile setup ${name}\`, or see \`lattices browser profile list\`.`;
  throw new Failure("not_found", `There is no identity "${name}".`, next);
}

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
  // For a Snap or Flatpak browser the folder is a link, and the data is at its other end.
  for (const path of [resolveLinks(identity.folder), identity.folder]) rmSync(path, { recursive: true, force: true });
}
