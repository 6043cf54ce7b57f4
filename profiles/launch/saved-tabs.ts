import { cpSync, existsSync, readdirSync, renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../lib/base/failure.ts";
import { makePrivateFolder, readTextIfPresent, writeAtomically } from "../../lib/base/files.ts";
import { shorten } from "../../lib/base/text.ts";
import { type Identity, lockIdentity, profileFolder, readMetadata } from "../identity/identity.ts";

/**
 * Chrome keeps session cookies only if it restores the last session, which would also reload every old tab. So each
 * launch starts without Chrome's session files, and the user's tabs are saved in "sets": folders named by their time. A
 * set holds either the session files of a window with no debugger, or the URLs of the user's tabs in a driven browser.
 */

const SETS_FOLDER = "lattices-tabs";
const SET_NAME = /^\d{4}-[\dT.-]+Z$/;
const URLS_FILE = "urls.txt";
const KEPT_SETS = 20;
/** Recent versions of Chrome write each session twice. */
const SESSION_FOLDERS = ["Sessions", "Sessions_Encrypted"];
/** Marks the session files as a driven browser's, and is touched while it runs. Its text names a set to put back. */
const DRIVEN_MARKER = "driven";
/** A driven browser writes its last session file within this long of its daemon's death. */
const EXIT_MS = 10_000;

function setsPath({ folder }: Identity, ...names: string[]): string {
  return join(folder, SETS_FOLDER, ...names);
}

function isForeign(identity: Identity): boolean {
  return !readMetadata(identity)?.madeByLattices;
}

function sessionFolders(parent: string): string[] {
  return SESSION_FOLDERS.filter((name) => existsSync(join(parent, name)));
}

function sessionFiles(parent: string): string[] {
  return sessionFolders(parent).flatMap((name) =>
    readdirSync(join(parent, name)).map((file) => join(parent, name, file)),
  );
}

function moveSessions(from: string, to: string): void {
  for (const name of sessionFolders(from)) renameSync(join(from, name), join(makePrivateFolder(to), name));
}

function remove(path: string): void {
  rmSync(path, { recursive: true, force: true });
}

/** The names of the sets, newest first. */
export function savedTabs(identity: Identity): string[] {
  const names = existsSync(setsPath(identity)) ? readdirSync(setsPath(identity)) : [];
  return names
    .filter((name) => SET_NAME.test(name))
    .sort()
    .reverse();
}

/** Returns a name for a new set, and deletes the oldest sets to make room. */
function newSet(identity: Identity): string {
  if (!isForeign(identity))
    for (const name of savedTabs(identity).slice(KEPT_SETS - 1)) remove(setsPath(identity, name));
  return new Date().toISOString().replaceAll(":", "-");
}

/** Moves the session files, if there are any, into a new set and returns its name. */
function moveIntoNewSet(identity: Identity): string | undefined {
  if (sessionFiles(profileFolder(identity)).length === 0) return undefined;
  const name = newSet(identity);
  moveSessions(profileFolder(identity), setsPath(identity, name));
  return name;
}

/** Deletes the session files that a driven browser left, which hold agents' tabs, and puts back the earlier ones. */
function cleanUpDrivenSession(identity: Identity): void {
  const [marker, profile] = [setsPath(identity, DRIVEN_MARKER), profileFolder(identity)];
  const displaced = readTextIfPresent(marker);
  if (displaced === undefined) return;
  const endedBy = statSync(marker).mtimeMs + EXIT_MS;
  // A later file is from a Chrome that someone started on the folder after a crash.
  const wasUsedSince = sessionFiles(profile).some((file) => statSync(file).mtimeMs > endedBy);
  if (!wasUsedSince) for (const name of SESSION_FOLDERS) remove(join(profile, name));
  // The marker is removed first, so that after a crash the restored files are not mistaken for the agents'.
  remove(marker);
  if (wasUsedSince || !SET_NAME.test(displaced)) return;
  moveSessions(setsPath(identity, displaced), profile);
  remove(setsPath(identity, displaced));
}

/**
 * Call before and after a window with no debugger. In a folder that lattices did not make, Chrome restores the tabs.
 */
export function saveManualTabs(identity: Identity): void {
  using _lock = lockIdentity(identity);
  cleanUpDrivenSession(identity);
  if (!isForeign(identity)) moveIntoNewSet(identity);
}

/** The set of this name, or the newest. */
export function chooseSavedTabs(identity: Identity, wanted: string | undefined): string {
  const choices = savedTabs(identity);
  const name = wanted === undefined ? choices[0] : choices.find((choice) => choice === wanted);
  if (name) return name;
  if (choices.length === 0) {
    const next = "Tabs are saved from the windows of `profile login` and `profile launch`.";
    throw new Failure("not_found", `"${identity.name}" has no saved tabs.`, next);
  }
  const message = `"${identity.name}" has no tabs saved as ${JSON.stringify(shorten(wanted ?? "", 80))}.`;
  throw new Failure("not_found", message, "Name one of these, or none for the newest.", { details: { choices } });
}

/** Makes the next launch restore a set, which stays saved. Returns the URLs that the launch must open itself. */
export function restoreTabs(identity: Identity, name: string): string[] {
  using _lock = lockIdentity(identity);
  cleanUpDrivenSession(identity);
  const [set, profile] = [setsPath(identity, name), profileFolder(identity)];
  const folders = sessionFolders(set);
  if (folders.length > 0) moveIntoNewSet(identity);
  for (const folder of folders) cpSync(join(set, folder), join(profile, folder), { recursive: true });
  return readTextIfPresent(join(set, URLS_FILE))?.split("\n") ?? [];
}

/** Saves the user's tabs while a driven browser runs. Create it before the launch. */
export class DrivenTabs {
  readonly #identity: Identity;
  readonly #marker: string;
  #set: string | undefined;
  #lastSeen = new Map<string, string>();
  #saved = "";
  #hasEnded = false;

  constructor(identity: Identity) {
    this.#identity = identity;
    this.#marker = setsPath(identity, DRIVEN_MARKER);
    using _lock = lockIdentity(identity);
    cleanUpDrivenSession(identity);
    const displaced = moveIntoNewSet(identity);
    writeAtomically(this.#marker, (isForeign(identity) && displaced) || "");
  }

  /** Called every second with the user's tabs, as URLs by target id. */
  save(tabs: Map<string, string>): void {
    if (!this.#touch()) return;
    // A window closes tab by tab, so a tab is dropped only after two calls without it, and an empty list is not saved.
    const urls = [...new Map([...this.#lastSeen, ...tabs]).values()].join("\n");
    this.#lastSeen = tabs;
    if (tabs.size === 0 || urls === this.#saved) return;
    this.#set ??= newSet(this.#identity);
    writeAtomically(setsPath(this.#identity, this.#set, URLS_FILE), urls);
    this.#saved = urls;
  }

  end(): void {
    if (!this.#touch()) return;
    this.#hasEnded = true;
    using _lock = lockIdentity(this.#identity);
    cleanUpDrivenSession(this.#identity);
  }

  /** False once the browser has ended, or the identity has been removed. */
  #touch(): boolean {
    if (this.#hasEnded || !existsSync(this.#marker)) return false;
    utimesSync(this.#marker, new Date(), new Date());
    return true;
  }
}
