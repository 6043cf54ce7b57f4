import { join } from "node:path";
import { Failure } from "../../lib/base/failure.ts";
import { makePrivateFolder, readTextIfPresent, writeAtomically } from "../../lib/base/files.ts";

const FORMAT_VERSION = 1;
const LOCK_WAIT_MS = 10_000;

/** A keyring item's `id` is new with each value, so a replaced value is never read for the site of the old entry. */
export type SecretSource =
  { type: "keyring"; id: string } | { type: "command"; command: string } | { type: "env"; variable: string };

/** All that is stored about a secret, which is never its value. */
export interface VaultEntry {
  name: string;
  /** A host as a URL has it, with `:port` if the secret is for one port only. */
  site: string;
  /** The value is the seed of one-time codes. */
  totp: boolean;
  source: SecretSource;
}

const SOURCE_FIELDS: Record<string, string> = { keyring: "id", command: "command", env: "variable" };

export function listSecrets(home: string): VaultEntry[] {
  const path = vaultPath(home);
  const text = readTextIfPresent(path);
  if (text === undefined) return [];
  const { version, secrets } = parseObject(text);
  if (typeof version === "number" && version > FORMAT_VERSION)
    throw new Failure("invalid_config", `${path} was written by a newer lattices.`, "Upgrade lattices.");
  if (version === FORMAT_VERSION && Array.isArray(secrets) && secrets.every(isEntry)) return secrets;
  throw new Failure("invalid_config", `${path} is damaged.`, "Repair it, or move it away and add the secrets again.");
}

/** Replaces the list by what `change` makes of it, and returns the list as it was. */
export async function updateEntries(
  home: string,
  change: (entries: VaultEntry[]) => VaultEntry[],
): Promise<VaultEntry[]> {
  const { tryLock } = await import("../../lib/base/lock.ts");
  using lock = tryLock(join(makePrivateFolder(home), "vault.lock"), LOCK_WAIT_MS);
  if (!lock) throw new Failure("storage_failed", "Another command is changing the vault.", "Try again when it ends.");
  const before = listSecrets(home);
  const secrets = change(before).toSorted((a, b) => (a.name < b.name ? -1 : 1));
  writeAtomically(vaultPath(home), `${JSON.stringify({ version: FORMAT_VERSION, secrets }, null, 2)}\n`);
  return before;
}

function vaultPath(home: string): string {
  return join(home, "vault.json");
}

function parseObject(text: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(text));
  } catch {
    return {};
  }
}

function isEntry(item: unknown): item is VaultEntry {
  const { name, site, totp, source } = Object(item) as Record<string, unknown>;
  const fields = Object(source) as Record<string, unknown>;
  const detail = fields[SOURCE_FIELDS[String(fields.type)] ?? ""];
  return typeof totp === "boolean" && [name, site, detail].every((text) => typeof text === "string");
}
