import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Deadline } from "../../lib/base/deadline.ts";
import { Failure, ignore, isFailure } from "../../lib/base/failure.ts";
import { updateEntries, type VaultEntry } from "./entries.ts";
import { deleteFromKeyring, type KeyringContext, writeToKeyring } from "./keyring.ts";
import { secretNamed } from "./vault.ts";

/** Adding and removing, which only the terminal's commands do. */

export interface Change {
  entry: VaultEntry;
  /** Why a value that is no longer listed is still in the keyring. */
  warning?: string;
}

export function keyringSource(): VaultEntry["source"] {
  return { type: "keyring", id: randomUUID().slice(0, 8) };
}

/** Throws unless `name` is well formed and can be taken. */
export function checkName(name: string, entries: VaultEntry[], replace: boolean): void {
  if (!/^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.@-]{0,63}$/u.test(name)) {
    const message = "A name is a letter or digit, then up to 63 letters, digits and the signs . _ @ -";
    throw new Failure("invalid_argument", message, "Use a name such as github or work-vpn.");
  }
  if (!replace && entries.some((entry) => entry.name === name))
    throw new Failure("wrong_state", `A secret is already named "${name}".`, "Add --replace, or choose another name.");
}

/** `value` is for an entry whose source is the keyring. If anything fails, the secret that was there stays whole. */
export async function addSecret(
  entry: VaultEntry,
  { value, replace }: { value?: string; replace: boolean },
  context: KeyringContext,
  deadline: Deadline,
): Promise<Change & { replaced: boolean }> {
  const { name, source } = entry;
  if (source.type === "keyring") await writeToKeyring({ name, id: source.id }, value ?? "", context, deadline);
  const before = await updateEntries(context.home, (entries) => {
    checkName(name, entries, replace);
    return [...entries.filter((other) => other.name !== name), entry];
  }).catch(async (error: unknown) => {
    await deleteValue(entry, context, deadline).catch(ignore);
    throw error;
  });
  const old = before.find((other) => other.name === name);
  const warning = old && (await deleteValue(old, context, deadline).catch(leftBehind));
  return { entry, replaced: Boolean(old), warning };
}

/** Without `force`, an entry stays listed until its value is gone, so that no value is forgotten in the keyring. */
export async function removeSecret(
  name: string,
  force: boolean,
  context: KeyringContext,
  deadline: Deadline,
): Promise<Change> {
  const entry = secretNamed(context.home, name);
  const warning = await deleteValue(entry, context, deadline).catch((error: unknown) => {
    if (force || !isFailure(error, "keyring_unavailable")) return leftBehind(error);
    const next = "Start or unlock the keyring, or add --force to remove the entry and leave its value there.";
    throw new Failure(error.code, `${error.message} "${name}" was not removed.`, next);
  });
  // Another command may have replaced it meanwhile.
  await updateEntries(context.home, (entries) => entries.filter((other) => !isDeepStrictEqual(other, entry)));
  return { entry, warning };
}

async function deleteValue(
  { name, source }: VaultEntry,
  context: KeyringContext,
  deadline: Deadline,
): Promise<undefined> {
  if (source.type === "keyring") await deleteFromKeyring({ name, id: source.id }, context, deadline);
}

function leftBehind(error: unknown): string {
  if (!isFailure(error, "keyring_unavailable")) throw error;
  return `${error.message} The old value is still in it, under "lattices".`;
}
