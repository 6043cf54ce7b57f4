import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import type { Desktop } from "../../lib/base/desktop.ts";
import { Failure } from "../../lib/base/failure.ts";
import { stdoutOf } from "../../lib/base/programs.ts";
import type { TimedContext } from "../context.ts";
import { keyringSample, storePath } from "../cookies/sources/chromium-store.ts";
import { decryptInBrowser } from "../cookies/sources/decrypt.ts";
import { type Identity, profileFolder, readMetadata, updateMetadata } from "../identity/identity.ts";

const SEARCH_FOR_CHROME_KEYS = [
  "--session",
  "--print-reply=literal",
  "--reply-timeout=1000",
  "--dest=org.freedesktop.secrets",
  "/org/freedesktop/secrets",
  "org.freedesktop.Secret.Service.SearchItems",
  "dict:string:string:xdg:schema,chrome_libsecret_os_crypt_password_v2",
];

/**
 * Throws unless `executable` can decrypt the identity's cookies: a Chrome that cannot reach the keyring erases them. A
 * scratch browser decrypts a sample, and the result is remembered until the browser or the keyring changes.
 */
export async function guardKeyring(identity: Identity, executable: string, context: TimedContext): Promise<void> {
  const { desktop } = context;
  const path = desktop.platform === "linux" ? storePath(profileFolder(identity), desktop) : undefined;
  const sample = path && keyringSample(path, context.settings.home);
  if (!sample) return;
  const digest = await keyringDigest(executable, desktop);
  if (digest && digest === readMetadata(identity)?.keyring) return;
  if ((await decryptInBrowser(sample, identity.folder, executable, context)).length === 0) {
    throw new Failure(
      "cookies_unreadable",
      `The keyring that encrypts the cookies of "${identity.name}" is locked or out of reach, and Chrome would erase them. It was not started.`,
      "Unlock the keyring, or give the client your desktop's DBUS_SESSION_BUS_ADDRESS and XDG_CURRENT_DESKTOP. Or use another identity.",
    );
  }
  if (digest && readMetadata(identity)) updateMetadata(identity, () => ({ keyring: digest }));
}

/** Undefined if the Secret Service has no unlocked key of Chrome's, as when it is locked or KWallet is used. */
async function keyringDigest(executable: string, { env }: Desktop): Promise<string | undefined> {
  const bus = env.DBUS_SESSION_BUS_ADDRESS;
  if (!bus || /kde|plasma/i.test(`${env.XDG_CURRENT_DESKTOP} ${env.DESKTOP_SESSION}`)) return undefined;
  const reply = await stdoutOf("dbus-send", SEARCH_FOR_CHROME_KEYS, { env, timeout: 2000 });
  // The reply is two arrays: the unlocked items, then the locked ones.
  if (!/^\s*array \[\s*\/org/.test(reply)) return undefined;
  const facts = [executable, statSync(executable).mtimeMs, bus, reply];
  return createHash("sha256").update(facts.join("\n")).digest("base64url");
}
