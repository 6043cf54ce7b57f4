import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { errorCode } from "../lib/base/failure.ts";
import { makePrivateFolder } from "../lib/base/files.ts";
import { type LaunchedChrome, launchChrome } from "../lib/chromium/launch/launch.ts";
import type { TimedContext } from "./context.ts";
import { reachableRoot } from "./identity/confinement.ts";

const NO_NETWORK = ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-component-update"];
const REMOVAL = { recursive: true, force: true, maxRetries: 3 };

/** A private temporary folder below `root`. Making one also removes those that killed processes left behind. */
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

interface ScratchOptions<T> {
  /** Defaults to true. No window opens either way. */
  headless?: boolean;
  prepare?(userDataDir: string): void;
  use(chrome: LaunchedChrome, userDataDir: string): Promise<T>;
}

/** Runs `use` on a browser with no network, in a temporary user-data folder. */
export async function withScratchBrowser<T>(
  executable: string,
  { settings, desktop, deadline }: TimedContext,
  { headless = true, prepare, use }: ScratchOptions<T>,
): Promise<T> {
  using folder = scratchFolder(reachableRoot(executable, desktop) ?? settings.home);
  prepare?.(folder.path);
  const options = { executable, desktop, headless, userDataDir: folder.path, extraArguments: NO_NETWORK };
  const chrome = await launchChrome(options, deadline);
  try {
    return await deadline.race(use(chrome, folder.path));
  } finally {
    await chrome.close();
  }
}
