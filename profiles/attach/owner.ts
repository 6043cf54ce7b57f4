import { isAbsolute } from "node:path";
import type { Desktop } from "../../lib/base/desktop.ts";
import { Failure } from "../../lib/base/failure.ts";
import { resolveLinks } from "../../lib/base/files.ts";
import type { BrowserProcess } from "../../lib/chromium/connect.ts";
import { refuseEverydayFolder } from "../../lib/policy/everyday.ts";
import { isLoopback } from "../../lib/policy/urls.ts";
import { everydayFolders, PRODUCTS } from "../../lib/products/products.ts";
import { lockHolder } from "../identity/chrome-lock.ts";

/** Throws if this is the user's everyday browser. */
export async function refuseEverydayProcess(
  { pid, commandLine, userDataDir: folder }: BrowserProcess,
  { host, hostname }: URL,
  desktop: Desktop,
): Promise<void> {
  // Headless Chrome adds --user-data-dir by itself, and the old headless shell keeps no data without it.
  if (commandLine && !folder && !/ --headless|headless.shell/.test(commandLine)) {
    throw new Failure(
      "policy_denied",
      `The browser at ${host} runs on its everyday data, which lattices never drives.`,
      "Start Chrome with a --user-data-dir of its own, or use an identity.",
    );
  }
  if (!isLoopback(hostname)) return;
  if (folder && isAbsolute(folder)) refuseEverydayFolder(folder, desktop);
  // A relative path or a changed symlink hides the folder, so check who holds the lock of each everyday folder.
  for (const everyday of PRODUCTS.flatMap((product) => everydayFolders(product, desktop))) {
    if (await holdsLock(pid, everyday)) refuseEverydayFolder(everyday, desktop);
  }
}

/** Whether the browser is known to run on another folder, and so to be signed in as someone else. */
export async function isInOtherFolder({ pid, userDataDir: folder }: BrowserProcess, wanted: string): Promise<boolean> {
  if (!folder || (await holdsLock(pid, wanted))) return false;
  return isAbsolute(folder) ? resolveLinks(folder) !== resolveLinks(wanted) : !(await lockHolder(wanted));
}

async function holdsLock(pid: number | undefined, folder: string): Promise<boolean> {
  return pid !== undefined && (await lockHolder(folder))?.pid === pid;
}
