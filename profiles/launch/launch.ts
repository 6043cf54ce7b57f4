import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Deadline } from "../../lib/base/deadline.ts";
import { type Desktop, hasDisplay } from "../../lib/base/desktop.ts";
import { Failure } from "../../lib/base/failure.ts";
import { readTextIfPresent, resolveLinks, writeAtomically } from "../../lib/base/files.ts";
import { log } from "../../lib/base/log.ts";
import { type LaunchedChrome, launchChrome } from "../../lib/chromium/launch/launch.ts";
import { findChrome, findProduct, isExecutable, productOf } from "../../lib/products/find.ts";
import { PRODUCTS } from "../../lib/products/products.ts";
import type { Settings } from "../../lib/settings/schema.ts";
import { companionLaunch } from "../extension/launch.ts";
import { claimFolder } from "../identity/chrome-lock.ts";
import { moveWithinReach } from "../identity/confinement.ts";
import { ensureIdentity, type Identity, readMetadata, updateMetadata } from "../identity/identity.ts";
import { guardKeyring } from "./keyring.ts";
import { DrivenTabs } from "./saved-tabs.ts";

export interface DrivenIdentity extends LaunchedChrome {
  headless: boolean;
  tabs: DrivenTabs;
}

/** The executable for an identity: the configured or installed one, as long as it is the product that is pinned. */
export async function executableFor(identity: Identity, settings: Settings, desktop: Desktop): Promise<string> {
  const pinned = readMetadata(identity)?.browser;
  const product = PRODUCTS.find(({ id }) => id === pinned?.product);
  if (!pinned || !product) return findChrome(settings.chrome, desktop);
  const installed = isExecutable(pinned.executable) ? pinned.executable : findProduct(product, desktop);
  const executable = settings.chrome ? findChrome(settings.chrome, desktop) : installed;
  if (executable === pinned.executable) return executable;
  if (executable && ((await productOf(executable, desktop)) ?? product) === product) return executable;
  throw new Failure(
    "chrome_not_found",
    `"${identity.name}" belongs to ${product.name}, and another browser would erase its cookies.`,
    `Install ${product.name} or point LATTICES_CHROME at it, or use another identity.`,
  );
}

/** Readies the identity's folder for a launch, with or without a debugger, and returns what to start. */
export async function prepareLaunch(
  identity: Identity,
  settings: Settings,
  desktop: Desktop,
  deadline: Deadline,
): Promise<{ executable: string; userDataDir: string }> {
  const executable = await executableFor(identity, settings, desktop);
  ensureIdentity(identity);
  await claimFolder(identity, deadline);
  await guardKeyring(identity, executable, { settings, desktop, deadline });
  moveWithinReach(identity, executable, desktop);
  setPreferences(join(identity.folder, "Default"), desktop);
  return { executable, userDataDir: resolveLinks(identity.folder) };
}

/** Chrome's value for "Preload pages: off". */
const NO_PRELOADING = 2;

/**
 * Turns on "Continue where you left off", without which closing the last tab deletes the session cookies. Turns off
 * preloading, as Chrome shows a prefetched page without letting the allowed domains judge its request.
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
    // Chrome too starts afresh from a damaged file.
  }
  const session = restores ? preferences?.session : { ...preferences?.session, restore_on_startup: 1 };
  const net = { ...preferences?.net, network_prediction_options: NO_PRELOADING };
  writeAtomically(path, JSON.stringify({ ...preferences, session, net }));
}

/** Records which browser has opened the identity. */
export async function pinBrowser(identity: Identity, executable: string, desktop: Desktop): Promise<void> {
  if (readMetadata(identity)?.browser?.executable === executable) return;
  const product = (await productOf(executable, desktop))?.id;
  if (!existsSync(identity.folder)) return;
  updateMetadata(identity, ({ browser }) => ({ browser: { product: browser?.product ?? product, executable } }));
}

/** Starts the identity's Chrome under a debugger. */
export async function launchIdentity(
  identity: Identity,
  settings: Settings,
  desktop: Desktop,
  deadline: Deadline,
): Promise<DrivenIdentity> {
  const { executable, userDataDir } = await prepareLaunch(identity, settings, desktop, deadline);
  const headless = settings.headless ?? !hasDisplay(desktop);
  const companion = await companionLaunch(identity, settings.home, desktop);
  const options = { executable, headless, userDataDir, debugPort: settings.debug_port };
  const tabs = new DrivenTabs(identity);
  const chrome = await launchChrome({ ...options, desktop: companion?.desktop ?? desktop }, deadline).catch(
    (error: unknown) => {
      tabs.end();
      throw error;
    },
  );
  await companion?.load(chrome.connection);
  pinBrowser(identity, executable, desktop).catch((error: unknown) => log("could not pin the browser", error));
  return { ...chrome, headless, tabs, close: () => chrome.close().then(() => tabs.end()) };
}
