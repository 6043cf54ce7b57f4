import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Desktop } from "../../lib/base/desktop.ts";
import { Failure, isFailure } from "../../lib/base/failure.ts";
import { readTextIfPresent, resolveLinks } from "../../lib/base/files.ts";
import { stdoutOf } from "../../lib/base/programs.ts";
import { selfCommand } from "../../lib/base/self.ts";
import { TICKET_VARIABLE } from "../../lib/page-api/companion.ts";
import { packageFolder, productOf } from "../../lib/products/find.ts";
import type { Context } from "../context.ts";
import { executableFor } from "../identity/executable.ts";
import { type Identity, profileFolder, readMetadata, requireIdentity, updateMetadata } from "../identity/identity.ts";
import { buildExtension, extensionFolder, extensionId, hostName, writeIfChanged } from "./extension.ts";
import { needsLoadingByHand, obstacleFor, type Registration, registrationOf } from "./registration.ts";

/** Chrome's `ManifestLocation::kUnpacked` and `Extension::INSTALLED_VIA_CDP`. */
const UNPACKED = 4;
const INSTALLED_VIA_CDP = 1 << 15;

function registrationFor(identity: Identity, home: string, { platform }: Desktop): Registration {
  const userDataDir = resolveLinks(identity.folder);
  const host = { platform, home, userDataDir, name: hostName(home), extensionId: extensionId() };
  return registrationOf({ ...host, command: selfCommand() });
}

/** Writes the extension and registers its host. Each launch repeats this, in case lattices was upgraded or moved. */
export function writeCompanion(identity: Identity, home: string, desktop: Desktop): void {
  const { launcher, manifest, registry } = registrationFor(identity, home, desktop);
  buildExtension(home);
  writeIfChanged(launcher.path, launcher.text);
  chmodSync(launcher.path, 0o700);
  writeIfChanged(manifest.path, manifest.text);
  if (registry && !reg(registry.add)) {
    const next = "Check that a policy does not lock the registry, or go without the companion.";
    throw new Failure("storage_failed", `reg ${registry.add.join(" ")} failed.`, next);
  }
}

function reg(args: string[]): boolean {
  return spawnSync("reg.exe", args, { windowsHide: true }).status === 0;
}

export function isRegistered(identity: Identity, home: string, desktop: Desktop): boolean {
  const { launcher, manifest, registry } = registrationFor(identity, home, desktop);
  return (
    existsSync(launcher.path) &&
    readTextIfPresent(manifest.path) === manifest.text &&
    (!registry || reg(registry.query))
  );
}

/** Whether the registered launcher starts lattices. */
export async function hostStarts(identity: Identity, home: string, desktop: Desktop): Promise<boolean> {
  const { path } = registrationFor(identity, home, desktop).launcher;
  const shell = desktop.platform === "win32";
  const options = { env: { ...desktop.env, [TICKET_VARIABLE]: "check" }, shell, windowsHide: true, timeout: 30_000 };
  return (await stdoutOf(shell ? `"${path}"` : path, [], options)).startsWith("lattices ");
}

/** Gives an identity the companion from its next launch on. Returns the step that is left to the user, if any. */
export async function installCompanion(
  identity: Identity,
  { settings, desktop }: Context,
  unlessTurnedOff = false,
): Promise<string | undefined> {
  const executable = await executableFor(identity, { settings, desktop });
  const product = (await productOf(executable, desktop))?.id;
  const obstacle = obstacleFor(desktop.platform, product, packageFolder(executable, desktop) !== undefined);
  if (obstacle)
    throw new Failure("chrome_not_found", obstacle, "Point LATTICES_CHROME at another browser, for a new identity.");
  const { companion } = updateMetadata(identity, (current) => {
    // Another command may have turned it off since it was last read.
    if (unlessTurnedOff && current.companion === false) return {};
    writeCompanion(identity, settings.home, desktop);
    return { companion: true };
  });
  return companion && needsLoadingByHand(product, settings.home) && !isLoadedByHand(identity)
    ? loadingStep(identity, settings.home)
    : undefined;
}

/** For `profile setup`, which keeps an earlier choice, and succeeds even where the companion cannot work. */
export async function setUpCompanion(
  identity: Identity,
  context: Context,
  requested?: boolean,
): Promise<string | undefined> {
  if (requested === false) return void removeCompanion(identity, context);
  if (!requested && readMetadata(identity)?.companion === false) return undefined;
  return installCompanion(identity, context, !requested).catch((error: unknown) => {
    if (requested || !isFailure(error, "chrome_not_found")) throw error;
    return `It has no companion. ${error.message}`;
  });
}

export function removeCompanion(identity: Identity, { settings, desktop }: Context): void {
  requireIdentity(identity);
  const { manifest, registry } = registrationFor(identity, settings.home, desktop);
  updateMetadata(identity, () => {
    // On Windows, all identities share the one registration.
    if (!registry) rmSync(manifest.path, { force: true });
    return { companion: false };
  });
}

export function loadingStep({ name }: Identity, home: string): string {
  return `This browser needs one step for the companion, once. In the window of \`lattices browser profile login ${name} --companion\`: open chrome://extensions, turn on Developer mode, choose "Load unpacked" and pick ${extensionFolder(home)}`;
}

/** Whether the user has added the extension with "Load unpacked", which persists across launches. */
export function isLoadedByHand(identity: Identity): boolean {
  type Preferences = { extensions?: { settings?: Record<string, { location?: number; creation_flags?: number }> } };
  return ["Secure Preferences", "Preferences"].some((name) => {
    const text = readTextIfPresent(join(profileFolder(identity), name));
    if (!text?.includes(extensionId())) return false;
    const entry = (JSON.parse(text) as Preferences).extensions?.settings?.[extensionId()];
    return entry?.location === UNPACKED && !((entry.creation_flags ?? 0) & INSTALLED_VIA_CDP);
  });
}
