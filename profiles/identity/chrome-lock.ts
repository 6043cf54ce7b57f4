import { existsSync, readFileSync, readlinkSync, rmSync, statSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { hostname } from "node:os";
import { join } from "node:path";
import type { Deadline } from "../../lib/base/deadline.ts";
import { Failure } from "../../lib/base/failure.ts";
import { readTextIfPresent, resolveLinks } from "../../lib/base/files.ts";
import type { Identity } from "./identity.ts";

/** A Chrome whose daemon was killed writes its cookies and exits by itself within this time. */
const EXIT_TIMEOUT_MS = 4000;
const STARTUP_MS = 3000;
const LOGIN_MARKER = "lattices-login";
const WITH_COMPANION = "companion";
const LOCK_FILES = ["SingletonLock", "SingletonSocket", "SingletonCookie", LOGIN_MARKER];

/** The user has the identity open in a `profile login` window, which no debugger can attach to. */
export class LoginInProgress extends Failure {
  readonly identity: string;
  readonly withCompanion: boolean;

  constructor(identity: string, withCompanion: boolean) {
    const message = withCompanion
      ? `The user has "${identity}" open with no debugger, so only the companion can work in it.`
      : `The user is signing in to "${identity}" by hand (\`lattices browser profile login\`).`;
    const hint = withCompanion ? "" : " Had they added --companion, agents could work in it.";
    super("identity_busy", message, `Try again once they have quit that window, or use another identity.${hint}`);
    this.identity = identity;
    this.withCompanion = withCompanion;
  }
}

/** The running Chrome that has this folder open, if any. */
export async function lockHolder(folder: string): Promise<{ pid?: number } | undefined> {
  // Windows deletes this file when its holder ends.
  if (process.platform === "win32") return existsSync(join(folder, "lockfile")) ? {} : undefined;
  const [, host, pid] = /^(.*)-(\d+)$/.exec(linkTarget(join(folder, "SingletonLock"))) ?? [];
  if (!pid) return undefined;
  // Process ids are reused and host names change, so neither alone proves that the holder is alive.
  const live =
    (host === hostname() && wasStartedOn(folder, pid)) ||
    (await isListening(linkTarget(join(folder, "SingletonSocket"))));
  return live ? { pid: Number(pid) } : undefined;
}

/** Marks the folder as open for a manual login until the result is disposed of. */
export function markLogin(folder: string, withCompanion = false): Disposable {
  writeFileSync(join(folder, LOGIN_MARKER), withCompanion ? WITH_COMPANION : "");
  return { [Symbol.dispose]: () => rmSync(join(folder, LOGIN_MARKER), { force: true }) };
}

/** The marker counts only while its Chrome is running or starting, so a stale one blocks nothing. */
export async function isInLogin(folder: string): Promise<boolean> {
  const marker = statSync(join(folder, LOGIN_MARKER), { throwIfNoEntry: false });
  return (
    marker !== undefined && (Math.abs(Date.now() - marker.mtimeMs) < STARTUP_MS || Boolean(await lockHolder(folder)))
  );
}

/** Clears a lock that no running Chrome holds, or throws `identity_busy`. */
export async function claimFolder({ name, folder }: Identity, deadline: Deadline): Promise<void> {
  if (await isInLogin(folder))
    throw new LoginInProgress(name, readTextIfPresent(join(folder, LOGIN_MARKER)) === WITH_COMPANION);
  const giveUpAt = performance.now() + Math.min(EXIT_TIMEOUT_MS, deadline.remainingMs / 2);
  for (let attempt = 0, holder = await lockHolder(folder); holder; holder = await lockHolder(folder)) {
    if (performance.now() > giveUpAt) {
      throw new Failure(
        "identity_busy",
        `"${name}" is open in a Chrome that lattices did not start${holder.pid ? ` (process ${holder.pid})` : ""}.`,
        "Quit that Chrome, or use another identity.",
      );
    }
    await deadline.backOff(attempt++);
  }
  // Chrome itself refuses a lock from another host name, and may kill a browser that has the old process id.
  for (const file of LOCK_FILES) rmSync(join(folder, file), { force: true });
}

function linkTarget(path: string): string {
  try {
    return readlinkSync(path);
  } catch {
    return "";
  }
}

function wasStartedOn(folder: string, pid: string): boolean {
  try {
    const command = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ");
    return [folder, resolveLinks(folder)].some((path) => `${command} `.includes(`--user-data-dir=${path} `));
  } catch {
    return false;
  }
}

async function isListening(socketPath: string): Promise<boolean> {
  if (!existsSync(socketPath)) return false;
  const socket = connect(socketPath);
  return new Promise<boolean>((resolve) => {
    socket.on("connect", () => resolve(true)).on("error", () => resolve(false));
  }).finally(() => socket.destroy());
}
