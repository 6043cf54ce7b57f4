import { existsSync, readFileSync, readlinkSync, rmSync, statSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { hostname } from "node:os";
import { join } from "node:path";
import type { Deadline } from "../../lib/base/deadline.ts";
import { Failure } from "../../lib/base/failure.ts";
import { readTextIfPresent, resolveLinks } from "../../lib/base/files.ts";
import { usageFor } from "../extension/usage.ts";
import type { Identity } from "./identity.ts";

/** A Chrome whose daemon was killed writes its cookies and exits by itself within this time. */
const EXIT_WAIT_MS = 4000;
const START_MS = 3000;
const LOGIN_MARK = "lattices-login";
const SHARED = "companion";
const LOCK_FILES = ["SingletonLock", "SingletonSocket", "SingletonCookie", LOGIN_MARK];

export interface LockHolder {
  pid?: number;
}

/** The running Chrome that has this folder open, if any. */
export async function lockHolder(folder: string): Promise<LockHolder | undefined> {
  // Windows deletes this file when its holder ends.
  if (process.platform === "win32") return existsSync(join(folder, "lockfile")) ? {} : undefined;
  const [, host, pid] = /^(.*)-(\d+)$/.exec(linkTarget(join(folder, "SingletonLock"))) ?? [];
  if (!pid) return undefined;
  // Process ids are reused and host names change, so neither shows by itself that the holder lives.
  const live =
    (host === hostname() && wasStartedOn(folder, pid)) || (await answers(linkTarget(join(folder, "SingletonSocket"))));
  return live ? { pid: Number(pid) } : undefined;
}

/** Marks the folder as open for a manual login until the result is disposed of. */
export function markLogin(folder: string, shared = false): Disposable {
  writeFileSync(join(folder, LOGIN_MARK), shared ? SHARED : "");
  return { [Symbol.dispose]: () => rmSync(join(folder, LOGIN_MARK), { force: true }) };
}

/** A mark counts while its Chrome runs or is just starting, so one that was left behind blocks nothing. */
export async function isInLogin(folder: string): Promise<boolean> {
  const mark = statSync(join(folder, LOGIN_MARK), { throwIfNoEntry: false });
  return mark !== undefined && (Math.abs(Date.now() - mark.mtimeMs) < START_MS || Boolean(await lockHolder(folder)));
}

/** Clears a lock that no running Chrome holds, or throws `identity_busy`. */
export async function claimFolder({ name, folder }: Identity, deadline: Deadline): Promise<void> {
  if (await isInLogin(folder)) {
    if (readTextIfPresent(join(folder, LOGIN_MARK)) === SHARED) {
      const message = `The user has "${name}" open with no debugger, so only the companion can work in it.`;
      throw new Failure("identity_busy", message, usageFor(name));
    }
    throw new Failure(
      "identity_busy",
      `The user is signing in to "${name}" by hand (\`lattices browser profile login\`).`,
      "Try again once they have quit that window, or use another identity. Had they added --companion, browser_companion could work in it.",
    );
  }
  const giveUpAt = performance.now() + Math.min(EXIT_WAIT_MS, deadline.remainingMs / 2);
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

async function answers(socketPath: string): Promise<boolean> {
  if (!existsSync(socketPath)) return false;
  const socket = connect(socketPath);
  return new Promise<boolean>((resolve) => {
    socket.on("connect", () => resolve(true)).on("error", () => resolve(false));
  }).finally(() => socket.destroy());
}
