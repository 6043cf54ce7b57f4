import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Deadline } from "../lib/base/deadline.ts";
import type { Desktop } from "../lib/base/desktop.ts";
import { errorCode } from "../lib/base/failure.ts";
import { makePrivateFolder } from "../lib/base/files.ts";
import { type LaunchedChrome, launchChrome } from "../lib/chromium/launch/launch.ts";
import type { Settings } from "../lib/settings/schema.ts";
import { reachableRoot } from "./identity/confinement.ts";

const NO_NETWORK = ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-component-update"];
const REMOVAL = { recursive: true, force: true, maxRetries: 3 };

/** What work on identities needs to know about the caller. */
export interface Surroundings {
  settings: Settings;
  desktop: Desktop;
  deadline: Deadline;
}

/** An owner-only folder below `root` that is removed after use. Those that a killed process left go too. */
export function scratchFolder(root: string): { path: string } & Disposable {
  const parent = makePrivateFolder(join(root, "scratch"));
  for (const name of readdirSync(parent)) {
    if (hasEnded(Number.parseInt(name, 10))) rmSync(join(parent, name), REMOVAL);
  }
  const path = mkdtempSync(join(parent, `${process.pid}-`));
  return { path, [Symbol.dispose]: () => rmSync(path, REMOVAL) };
}

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "ESRCH";
  }
}

export interface ScratchWork<T> {
  /** True unless given. No window opens either way. */
  headless?: boolean;
  /** Prepares the folder before the browser starts. */
  fill?(userDataDir: string): void;
  use(chrome: LaunchedChrome, userDataDir: string): Promise<T>;
}

/** Runs work on a browser with no network, in a throwaway user-data folder. */
export async function withScratchBrowser<T>(
  executable: string,
  { settings, desktop, deadline }: Surroundings,
  { headless = true, fill, use }: ScratchWork<T>,
): Promise<T> {
  using folder = scratchFolder(reachableRoot(executable, desktop) ?? settings.home);
  fill?.(folder.path);
  const options = { executable, desktop, headless, userDataDir: folder.path, extraArguments: NO_NETWORK };
  const chrome = await launchChrome(options, deadline);
  try {
    return await deadline.race(use(chrome, folder.path));
  } finally {
    await chrome.close();
  }
}
