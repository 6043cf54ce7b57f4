import { join } from "node:path";
import type { Deadline } from "../../lib/base/deadline.ts";
import { type Desktop, hasDisplay } from "../../lib/base/desktop.ts";
import { readTextIfPresent, resolveLinks, writeAtomically } from "../../lib/base/files.ts";
import { log } from "../../lib/base/log.ts";
import { type LaunchedChrome, launchChrome } from "../../lib/chromium/launch/launch.ts";
import type { Settings } from "../../lib/settings/schema.ts";
import type { TimedContext } from "../context.ts";
import { companionLaunch } from "../extension/launch.ts";
import { claimFolder } from "../identity/chrome-lock.ts";
import { moveWithinReach } from "../identity/confinement.ts";
import { executableFor, pinBrowser } from "../identity/executable.ts";
import { ensureIdentity, type Identity, profileFolder } from "../identity/identity.ts";
import { guardKeyring } from "./keyring.ts";
import { DrivenTabs } from "./saved-tabs.ts";

interface DrivenIdentity extends LaunchedChrome {
  headless: boolean;
  tabs: DrivenTabs;
}

/** Prepares the identity's folder for a launch, with or without a debugger. */
export async function prepareLaunch(
  identity: Identity,
  context: TimedContext,
): Promise<{ executable: string; userDataDir: string }> {
  const executable = await executableFor(identity, context);
  ensureIdentity(identity);
  await claimFolder(identity, context.deadline);
  await guardKeyring(identity, executable, context);
  moveWithinReach(identity, executable, context.desktop);
  setPreferences(profileFolder(identity), context.desktop);
  return { executable, userDataDir: resolveLinks(identity.folder) };
}

/** Chrome's value for "Preload pages: off". */
const NO_PRELOADING = 2;

/**
 * Turns on "Continue where you left off", without which closing the last tab deletes the session cookies. Turns off
 * preloading, as a prefetched page is shown without a request that could be checked against the allowed domains.
 */
function setPreferences(profile: string, { platform }: Desktop): void {
  const path = join(profile, "Preferences");
  const text = readTextIfPresent(path);
  // On macOS and Windows, Chrome moves the first setting to a file that it signs.
  const restores = text !== undefined && (platform !== "linux" || /"restore_on_startup":1\b/.test(text));
  if (restores && text.includes(`"network_prediction_options":${NO_PRELOADING}`)) return;
  let preferences: { session?: object; net?: object } | null = null;
  try {
    preferences = JSON.parse(text ?? "null");
  } catch {
    // Chrome also discards a damaged file.
  }
  const session = restores ? preferences?.session : { ...preferences?.session, restore_on_startup: 1 };
  const net = { ...preferences?.net, network_prediction_options: NO_PRELOADING };
  writeAtomically(path, JSON.stringify({ ...preferences, session, net }));
}

/** Starts the identity's Chrome under a debugger. */
export async function launchIdentity(
  identity: Identity,
  settings: Settings,
  desktop: Desktop,
  deadline: Deadline,
): Promise<DrivenIdentity> {
  const { executable, userDataDir } = await prepareLaunch(identity, { settings, desktop, deadline });
  const headless = settings.headless ?? !hasDisplay(desktop);
  const companion = await companionLaunch(identity, { settings, desktop });
  const options = { executable, headless, userDataDir, debugPort: settings.debug_port };
  const tabs = new DrivenTabs(identity);
  const chrome = await launchChrome({ ...options, desktop: companion?.desktop ?? desktop }, deadline).catch(
    (error: unknown) => {
      tabs.end();
      throw error;
    },
  );
  await companion?.load(chrome);
  pinBrowser(identity, executable, desktop).catch((error: unknown) => log("could not pin the browser", error));
  return { ...chrome, headless, tabs, close: () => chrome.close().then(() => tabs.end()) };
}
