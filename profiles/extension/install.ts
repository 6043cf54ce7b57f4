import { execFile, spawnSync } from "node:child_process";
import { chmodSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Desktop } from "../../lib/base/desktop.ts";
import { Failure, isFailure } from "../../lib/base/failure.ts";
import { readTextIfPresent, resolveLinks } from "../../lib/base/files.ts";
import { selfCommand } from "../../lib/base/self.ts";
import { TICKET_VARIABLE } from "../../lib/page-api/companion.ts";
import { packageFolder, productOf } from "../../lib/products/find.ts";
import { type Identity, readMetadata, updateMetadata } from "../identity/identity.ts";
import { requireIdentity } from "../identity/remove.ts";
import { executableFor } from "../launch/launch.ts";
import type { Surroundings } from "../scratch.ts";
import { buildExtension, extensionFolder, extensionId, hostName, writeIfChanged } from "./extension.ts";
import { needsLoadingByHand, obstacleFor, type Registration, registrationOf } from "./registration.ts";

type Where = Omit<Surroundings, "deadline">;

/** Chrome's `ManifestLocation::kUnpacked` and `Extension::INSTALLED_VIA_CDP`. */
const UNPACKED = 4;
const BY_DEBUGGER = 1 << 15;

export function registrationFor(identity: Identity, home: string, { platform }: Desktop): Registration {
  const userDataDir = resolveLinks(identity.folder);
  const host = { platform, home, userDataDir, name: hostName(home), extensionId: extensionId() };
  return registrationOf({ ...host, command: selfCommand() });
}

/** Writes the extension and the host's registration. Each launch does so again, which follows an upgrade or a move. */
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

/** Whether the registered launcher leads to lattices. */
export function hostStarts(identity: Identity, home: string, desktop: Desktop): Promise<boolean> {
  const { path } = registrationFor(identity, home, desktop).launcher;
  const shell = desktop.platform === "win32";
  const options = { env: { ...desktop.env, [TICKET_VARIABLE]: "check" }, shell, windowsHide: true, timeout: 30_000 };
  return new Promise((resolve) => {
    execFile(shell ? `"${path}"` : path, options, (_error, stdout) => resolve(stdout.startsWith("lattices ")));
  });
}

/** Gives an identity the companion from its next launch on. Returns the step that is left to the user, if any. */
export async function installCompanion(
  identity: Identity,
  { settings, desktop }: Where,
  unlessTurnedOff = false,
): Promise<string | undefined> {
  const executable = await executableFor(identity, settings, desktop);
  const product = (await productOf(executable, desktop))?.id;
  const obstacle = obstacleFor(desktop.platform, product, packageFolder(executable, desktop) !== undefined);
  if (obstacle)
    throw new Failure("chrome_not_found", obstacle, "Point LATTICES_CHROME at another browser, for a new identity.");
  const { companion } = updateMetadata(identity, (current) => {
    // Another command may have turned it off since this one looked.
    if (unlessTurnedOff && current.companion === false) return {};
    writeCompanion(identity, settings.home, desktop);
    return { companion: true };
  });
  return companion && needsLoadingByHand(product, settings.home) && !isLoadedByHand(identity)
    ? loadingStep(identity, settings.home)
    : undefined;
}

/** For `profile setup`, which keeps an earlier choice, and succeeds even where the companion cannot work. */
export async function setUpCompanion(identity: Identity, where: Where, asked?: boolean): Promise<string | undefined> {
  if (asked === false) return void removeCompanion(identity, where);
  if (!asked && readMetadata(identity)?.companion === false) return undefined;
  return installCompanion(identity, where, !asked).catch((error: unknown) => {
    if (asked || !isFailure(error, "chrome_not_found")) throw error;
    return `It has no companion. ${error.message}`;
  });
}

export function removeCompanion(identity: Identity, { settings, desktop }: Where): void {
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

/** Whether the user has chosen "Load unpacked", which lasts. */
export function isLoadedByHand({ folder }: Identity): boolean {
  type Preferences = { extensions?: { settings?: Record<string, { location?: number; creation_flags?: number }> } };
  return ["Secure Preferences", "Preferences"].some((name) => {
    const text = readTextIfPresent(join(folder, "Default", name));
    if (!text?.includes(extensionId())) return false;
    const entry = (JSON.parse(text) as Preferences).extensions?.settings?.[extensionId()];
    return entry?.location === UNPACKED && !((entry.creation_flags ?? 0) & BY_DEBUGGER);
  });
}
