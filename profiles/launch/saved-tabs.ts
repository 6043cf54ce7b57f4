import { cpSync, existsSync, readdirSync, renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../lib/base/failure.ts";
import { makePrivateFolder, readTextIfPresent, writeAtomically } from "../../lib/base/files.ts";
import { shorten } from "../../lib/base/text.ts";
import { type Identity, lockIdentity, readMetadata } from "../identity/identity.ts";

/**
 * Chrome keeps session cookies only while it restores the last session, which would load every old tab again. So a
 * launch starts without Chrome's session files, and a person's tabs are saved in sets, each a folder named by its time.
 * A set holds the session files of a browser that only a person used, or the URLs of their tabs in a driven one.
 */

const SETS_FOLDER = "lattices-tabs";
const SET_NAME = /^\d{4}-[\dT.-]+Z$/;
const URLS_FILE = "urls.txt";
const KEPT_SETS = 20;
/** Recent versions of Chrome write each session twice. */
const SESSION_FOLDERS = ["Sessions", "Sessions_Encrypted"];
/** Says that the session files are a driven browser's, and is touched while that runs. It names a set to put back. */
const DRIVEN_MARK = "driven";
/** A driven browser writes its last session file within this long of its daemon's death. */
const EXIT_MS = 10_000;

function inSets({ folder }: Identity, ...names: string[]): string {
  return join(folder, SETS_FOLDER, ...names);
}

function profileOf({ folder }: Identity): string {
  return join(folder, "Default");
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
  const names = existsSync(inSets(identity)) ? readdirSync(inSets(identity)) : [];
  return names
    .filter((name) => SET_NAME.test(name))
    .sort()
    .reverse();
}

/** Names a new set, and makes room for it. */
function newSet(identity: Identity): string {
  if (!isForeign(identity)) for (const name of savedTabs(identity).slice(KEPT_SETS - 1)) remove(inSets(identity, name));
  return new Date().toISOString().replaceAll(":", "-");
}

/** Moves the session files, if there are any, into a new set and returns its name. */
function setAside(identity: Identity): string | undefined {
  if (sessionFiles(profileOf(identity)).length === 0) return undefined;
  const name = newSet(identity);
  moveSessions(profileOf(identity), inSets(identity, name));
  return name;
}

/** Drops the session files that a driven browser left, which hold agents' tabs, and puts back those that it displaced. */
function tidyAfterDriven(identity: Identity): void {
  const [mark, profile] = [inSets(identity, DRIVEN_MARK), profileOf(identity)];
  const displaced = readTextIfPresent(mark);
  if (displaced === undefined) return;
  const endedBy = statSync(mark).mtimeMs + EXIT_MS;
  // A later file is from a Chrome that someone started on the folder after a crash.
  const wasUsedSince = sessionFiles(profile).some((file) => statSync(file).mtimeMs > endedBy);
  if (!wasUsedSince) for (const name of SESSION_FOLDERS) remove(join(profile, name));
  // The mark goes first, so that what is put back can never be taken for the agents'.
  remove(mark);
  if (wasUsedSince || !SET_NAME.test(displaced)) return;
  moveSessions(inSets(identity, displaced), profile);
  remove(inSets(identity, displaced));
}

/** Before and after a window with no debugger. In a folder that lattices did not make, Chrome restores the tabs itself. */
export function saveManualTabs(identity: Identity): void {
  using _lock = lockIdentity(identity);
  tidyAfterDriven(identity);
  if (!isForeign(identity)) setAside(identity);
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

/** Readies the next launch to restore a set, which stays saved. Returns the URLs that the launch must open itself. */
export function restoreTabs(identity: Identity, name: string): string[] {
  using _lock = lockIdentity(identity);
  tidyAfterDriven(identity);
  const [set, profile] = [inSets(identity, name), profileOf(identity)];
  const folders = sessionFolders(set);
  if (folders.length > 0) setAside(identity);
  for (const folder of folders) cpSync(join(set, folder), join(profile, folder), { recursive: true });
  return readTextIfPresent(join(set, URLS_FILE))?.split("\n") ?? [];
}

/** Keeps a person's tabs safe from before a driven browser starts until it has ended. */
export class DrivenTabs {
  readonly #identity: Identity;
  readonly #mark: string;
  #set: string | undefined;
  #lastSeen = new Map<string, string>();
  #saved = "";
  #hasEnded = false;

  constructor(identity: Identity) {
    this.#identity = identity;
    this.#mark = inSets(identity, DRIVEN_MARK);
    using _lock = lockIdentity(identity);
    tidyAfterDriven(identity);
    const displaced = setAside(identity);
    writeAtomically(this.#mark, (isForeign(identity) && displaced) || "");
  }

  /** Called every second with the person's tabs, as URLs by target id. */
  save(tabs: Map<string, string>): void {
    if (!this.#touch()) return;
    // A window closes tab by tab, so a tab is dropped only once it has been missing twice, and the last ones never.
    const urls = [...new Map([...this.#lastSeen, ...tabs]).values()].join("\n");
    this.#lastSeen = tabs;
    if (tabs.size === 0 || urls === this.#saved) return;
    this.#set ??= newSet(this.#identity);
    writeAtomically(inSets(this.#identity, this.#set, URLS_FILE), urls);
    this.#saved = urls;
  }

  end(): void {
    if (!this.#touch()) return;
    this.#hasEnded = true;
    using _lock = lockIdentity(this.#identity);
    tidyAfterDriven(this.#identity);
  }

  /** False once the browser has ended, or the identity has been removed. */
  #touch(): boolean {
    if (this.#hasEnded || !existsSync(this.#mark)) return false;
    utimesSync(this.#mark, new Date(), new Date());
    return true;
  }
}
