import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod/mini";
import type { Desktop } from "../../lib/base/desktop.ts";
import { errorCode, Failure, messageOf } from "../../lib/base/failure.ts";
import { makePrivateFolder, readTextIfPresent, writeAtomically } from "../../lib/base/files.ts";
import { tryLock } from "../../lib/base/lock.ts";
import { shorten } from "../../lib/base/text.ts";
import { refuseEverydayFolder } from "../../lib/policy/everyday.ts";
import { ATTACHED, type Settings } from "../../lib/settings/schema.ts";

const METADATA_FILE = "lattices.json";
const LOCK_FILE = "lattices.lock";
const LOCK_TIMEOUT_MS = 5000;
const NAME_PATTERN = /^[a-z\d](?:[\w.-]{0,62}[a-z\d])?$/i;

const metadataSchema = z.looseObject({
  version: z.literal(1),
  createdAt: z.string(),
  /** False for a folder that was there before lattices used it, which `remove` must leave alone. */
  madeByLattices: z.boolean(),
  /** The browser that encrypts this identity's cookies; another product could not read them. */
  browser: z.optional(z.object({ product: z.optional(z.string()), executable: z.string() })),
  /** The only domains whose documents an agent's tabs may load. */
  allow: z.optional(z.array(z.string())),
  /** What `profile launch` and `profile login` open. */
  startPage: z.optional(z.string()),
  /** Each launch loads the companion extension. */
  companion: z.optional(z.boolean()),
  /** What was imported, by domain. Never a cookie's value. */
  seeds: z.optional(
    z.array(
      z.object({
        domain: z.string(),
        from: z.string(),
        at: z.string(),
        cookies: z.array(z.object({ host: z.string(), name: z.string(), expires: z.optional(z.number()) })),
      }),
    ),
  ),
  /** A digest of the browser and keyring that were last seen to decrypt its cookies. */
  keyring: z.optional(z.string()),
});

export type Metadata = z.output<typeof metadataSchema>;

/** A named Chrome user-data folder that lattices owns. It need not exist yet. */
export interface Identity {
  name: string;
  folder: string;
}

export function identityNamed(name: string, settings: Settings, desktop: Desktop): Identity {
  if (!NAME_PATTERN.test(name)) {
    if (/[/\\]/.test(name)) refuseEverydayFolder(name, desktop);
    throw new Failure(
      "invalid_argument",
      `${JSON.stringify(shorten(name, 80))} is not an identity's name.`,
      'Use up to 64 letters, digits, ".", "-" and "_", starting and ending with a letter or digit, such as "work".',
    );
  }
  if (name === ATTACHED) {
    throw new Failure(
      "invalid_argument",
      `"${ATTACHED}" stands for a Chrome that the user started${settings.attach ? ", which is not an identity" : ", and none is set"}.`,
      settings.attach ? 'Name an identity, such as "work".' : "Start lattices with --cdp PORT, or name an identity.",
    );
  }
  if (settings.profile_dir && name !== settings.profile) {
    const message = `The identity is fixed to the folder ${settings.profile_dir}, so "${name}" cannot be used.`;
    throw new Failure(
      "policy_denied",
      message,
      "Unset ACTION_BROWSER_PROFILE_DIR (profile_dir) to use named identities.",
    );
  }
  // Names that differ only in case share a folder on macOS and Windows, but on Linux the second would be a new,
  // unrestricted identity.
  const sameLetters = listIdentities(settings).filter((other) => other.name.toLowerCase() === name.toLowerCase());
  if (sameLetters[0] && !sameLetters.some((other) => other.name === name)) {
    const message = `"${name}" differs only in letter case from the identity "${sameLetters[0].name}".`;
    throw new Failure("invalid_argument", message, `Use "${sameLetters[0].name}", or another name.`);
  }
  const folder = settings.profile_dir ?? join(settings.profile_root, name);
  refuseEverydayFolder(folder, desktop);
  return { name, folder };
}

export function listIdentities(settings: Settings): Identity[] {
  if (settings.profile_dir) return [{ name: settings.profile, folder: settings.profile_dir }];
  if (!existsSync(settings.profile_root)) return [];
  return readdirSync(settings.profile_root, { withFileTypes: true })
    .filter((entry) => !entry.isFile() && NAME_PATTERN.test(entry.name))
    .map(({ name }) => ({ name, folder: join(settings.profile_root, name) }))
    .sort((a, b) => a.name.localeCompare(b.name));
}

/** The folder of the identity's only Chrome profile. */
export function profileFolder({ folder }: Identity): string {
  return join(folder, "Default");
}

export function requireIdentity({ name, folder }: Identity): void {
  if (existsSync(folder)) return;
  const next = `Create it with \`lattices browser profile setup ${name}\`, or see \`lattices browser profile list\`.`;
  throw new Failure("not_found", `There is no identity "${name}".`, next);
}

export function metadataPath({ folder }: Identity): string {
  return join(folder, METADATA_FILE);
}

export function readMetadata(identity: Identity): Metadata | undefined {
  const [{ name }, path] = [identity, metadataPath(identity)];
  const text = readTextIfPresent(path);
  if (text === undefined) return undefined;
  try {
    return metadataSchema.parse(JSON.parse(text));
  } catch (error) {
    const problem = error instanceof SyntaxError ? messageOf(error) : "it is damaged, or from a newer lattices";
    const next = `Upgrade lattices, or delete that file: "${name}" keeps its cookies, but not its allowed domains.`;
    throw new Failure("invalid_config", `${path} cannot be read: ${problem}.`, next, { cause: error });
  }
}

/** Keeps other processes from changing the identity's own files. Hold it only over synchronous work. */
export function lockIdentity({ name, folder }: Identity): Disposable {
  const lock = tryLock(join(folder, LOCK_FILE), LOCK_TIMEOUT_MS);
  if (lock) return lock;
  const next = "Try again. If it repeats, resume or end any lattices command that is suspended.";
  throw new Failure("identity_busy", `Another process is changing "${name}", and has not finished.`, next);
}

/** Changes the metadata, creating the identity first if need be. */
export function updateMetadata(identity: Identity, change: (current: Metadata) => Partial<Metadata>): Metadata {
  const madeFolder = makeFolder(identity.folder);
  using _lock = lockIdentity(identity);
  const stored = readMetadata(identity);
  const current: Metadata = {
    version: 1,
    createdAt: new Date().toISOString(),
    ...stored,
    // Another process may have written the file between our mkdir and our lock.
    madeByLattices: madeFolder || Boolean(stored?.madeByLattices),
  };
  const metadata = { ...current, ...change(current) };
  writeAtomically(metadataPath(identity), `${JSON.stringify(metadata, null, 2)}\n`);
  return metadata;
}

/** Returns whether this call made the folder. Of several concurrent calls, exactly one does. */
function makeFolder(folder: string): boolean {
  makePrivateFolder(dirname(folder));
  try {
    mkdirSync(folder, { mode: 0o700 });
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    throw error;
  }
}

/** Creates the identity unless it exists, and says whether it did. */
export function ensureIdentity(identity: Identity): boolean {
  const created = !existsSync(identity.folder);
  if (!readMetadata(identity)) updateMetadata(identity, () => ({}));
  return created;
}
