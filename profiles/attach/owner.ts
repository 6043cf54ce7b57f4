import { isAbsolute } from "node:path";
import type { Desktop } from "../../lib/base/desktop.ts";
import { Failure } from "../../lib/base/failure.ts";
import { resolveLinks } from "../../lib/base/files.ts";
import type { CdpConnection } from "../../lib/chromium/cdp/connection.ts";
import { CdpError } from "../../lib/chromium/cdp/session.ts";
import { refuseEverydayFolder } from "../../lib/policy/everyday.ts";
import { everydayFolders, PRODUCTS } from "../../lib/products/products.ts";
import { lockHolder } from "../identity/chrome-lock.ts";

/** What a browser says of itself. A hosted one may say nothing. */
export interface BrowserProcess {
  pid?: number;
  commandLine?: string;
  /** As it was given, so possibly relative. */
  folder?: string;
}

export async function processBehind({ root }: CdpConnection): Promise<BrowserProcess> {
  const unsupported = (error: unknown): undefined => {
    if (!(error instanceof CdpError)) throw error;
  };
  const [system, processes] = await Promise.all([
    root.send("SystemInfo.getInfo").catch(unsupported),
    root.send("SystemInfo.getProcessInfo").catch(unsupported),
  ]);
  const commandLine = system?.commandLine || undefined;
  // Arguments are joined with spaces, and quoted only on Windows. Chrome appends switches of its own; the last one wins.
  const folder = [...(commandLine ?? "").matchAll(/[ "]--?user-data-dir="?(.+?)"?(?= "?--|$)/g)].at(-1)?.[1];
  return { pid: processes?.processInfo.find(({ type }) => type === "browser")?.id, commandLine, folder };
}

/** Throws if the browser is one that the user lives in. */
export async function refuseEverydayProcess(
  { pid, commandLine, folder }: BrowserProcess,
  host: string,
  isLocal: boolean,
  desktop: Desktop,
): Promise<void> {
  // Chrome itself adds the switch when it is headless. The old headless shell keeps no data without it.
  if (commandLine && !folder && !/ --headless|headless.shell/.test(commandLine)) {
    throw new Failure(
      "policy_denied",
      `The browser at ${host} runs on its everyday data, which lattices never drives.`,
      "Start Chrome with a --user-data-dir of its own, or use an identity.",
    );
  }
  if (!isLocal) return;
  if (folder && isAbsolute(folder)) refuseEverydayFolder(folder, desktop);
  // A relative path, or a link that has since moved, shows only in who holds the folder's lock.
  for (const everyday of PRODUCTS.flatMap((product) => everydayFolders(product, desktop))) {
    if (await holdsLock(pid, everyday)) refuseEverydayFolder(everyday, desktop);
  }
}

/** Whether the browser is known to run on another folder, and so to be signed in as someone else. */
export async function isInOtherFolder({ pid, folder }: BrowserProcess, wanted: string): Promise<boolean> {
  if (!folder || (await holdsLock(pid, wanted))) return false;
  return isAbsolute(folder) ? resolveLinks(folder) !== resolveLinks(wanted) : !(await lockHolder(wanted));
}

async function holdsLock(pid: number | undefined, folder: string): Promise<boolean> {
  return pid !== undefined && (await lockHolder(folder))?.pid === pid;
}
