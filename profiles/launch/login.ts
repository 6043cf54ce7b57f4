import { type Desktop, hasDisplay } from "../../lib/base/desktop.ts";
import { Failure } from "../../lib/base/failure.ts";
import { baseArguments } from "../../lib/chromium/launch/arguments.ts";
import { ChromeProcess } from "../../lib/chromium/launch/process.ts";
import type { TimedContext } from "../context.ts";
import { companionLaunch } from "../extension/launch.ts";
import { markLogin } from "../identity/chrome-lock.ts";
import { pinBrowser } from "../identity/executable.ts";
import type { Identity } from "../identity/identity.ts";
import { prepareLaunch } from "./launch.ts";
import { restoreTabs, saveManualTabs } from "./saved-tabs.ts";

export type StartWith = { url: string } | { savedTabs: string };

export function requireDisplay(desktop: Desktop): void {
  if (hasDisplay(desktop)) return;
  throw new Failure(
    "chrome_failed",
    "There is no display to open a window on.",
    "Run this in a desktop session, or set DISPLAY.",
  );
}

/**
 * Opens the identity in a plain Chrome with no debugger, which sign-in pages cannot tell from any other. Returns, with
 * the cookies saved, once the user has quit it or `whenDone` has resolved.
 */
export async function logIn(
  identity: Identity,
  startWith: StartWith,
  context: TimedContext,
  whenDone: () => Promise<unknown>,
  withCompanion = false,
): Promise<void> {
  const { desktop } = context;
  requireDisplay(desktop);
  const { executable, userDataDir } = await prepareLaunch(identity, context);
  const companion = await companionLaunch(identity, context, withCompanion);
  using _marker = markLogin(identity.folder, withCompanion);
  if ("url" in startWith) saveManualTabs(identity);
  const urls = "url" in startWith ? [startWith.url] : restoreTabs(identity, startWith.savedTabs);
  const args = [...baseArguments({ userDataDir, headless: false }), ...(companion?.switches ?? []), ...urls];
  const chrome = new ChromeProcess(executable, args, companion?.desktop ?? desktop);
  try {
    await pinBrowser(identity, executable, desktop);
    const quit = await Promise.race([chrome.exited.then(() => true), whenDone().then(() => false)]);
    if (quit && chrome.child.exitCode !== 0) throw chrome.startFailure();
  } finally {
    await chrome.stop();
  }
  saveManualTabs(identity);
}
