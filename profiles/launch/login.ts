import { type Desktop, hasDisplay } from "../../lib/base/desktop.ts";
import { Failure } from "../../lib/base/failure.ts";
import { baseArguments } from "../../lib/chromium/launch/arguments.ts";
import { ChromeProcess } from "../../lib/chromium/launch/process.ts";
import { companionLaunch } from "../extension/launch.ts";
import { markLogin } from "../identity/chrome-lock.ts";
import type { Identity } from "../identity/identity.ts";
import type { Surroundings } from "../scratch.ts";
import { pinBrowser, prepareLaunch } from "./launch.ts";
import { restoreTabs, saveManualTabs } from "./saved-tabs.ts";

/** What a window opens: a page, or a set of saved tabs. */
export type Opening = { url: string } | { savedTabs: string };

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
  opening: Opening,
  around: Surroundings,
  whenDone: () => Promise<unknown>,
  /** Agents may work in it, through the companion. */
  shared = false,
): Promise<void> {
  const { settings, desktop, deadline } = around;
  requireDisplay(desktop);
  const { executable, userDataDir } = await prepareLaunch(identity, settings, desktop, deadline);
  const companion = await companionLaunch(identity, settings.home, desktop, shared);
  using _mark = markLogin(identity.folder, shared);
  if ("url" in opening) saveManualTabs(identity);
  const urls = "url" in opening ? [opening.url] : restoreTabs(identity, opening.savedTabs);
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
