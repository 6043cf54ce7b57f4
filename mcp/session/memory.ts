import { createHash } from "node:crypto";
import { existsSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { makePrivateFolder, readTextIfPresent } from "../../lib/base/files.ts";
import { log } from "../../lib/base/log.ts";

const KEPT_MS = 7 * 24 * 60 * 60 * 1000;
/** Numbers are reserved on disk a block at a time, so that few calls pay for a write. */
const BLOCKS = { tab: 100, ref: 10_000, cursor: 1000 };

export type Counter = keyof typeof BLOCKS;

interface Saved extends Record<Counter, number> {
  identity?: string;
  hadTabs?: boolean;
}

/** The little of a session that outlasts the daemon: its identity, and how far its numbers have come. */
export class SessionMemory {
  /** Where its screenshots and downloads go. It is made on first use. */
  readonly folder: string;
  /** The session had tabs under a daemon that has since ended. */
  lostTabs: boolean;
  readonly #path: string;
  readonly #saved: Saved;
  readonly #used: Record<Counter, number>;
  #isForgotten = false;

  constructor(home: string, sessionId: string) {
    const key = createHash("sha256").update(sessionId).digest("hex").slice(0, 10);
    this.folder = join(home, "sessions", key);
    this.#path = join(home, "run", "sessions", `${key}.json`);
    this.#saved = { tab: 0, ref: 0, cursor: 0, ...this.#read() };
    this.#used = { tab: this.#saved.tab, ref: this.#saved.ref, cursor: this.#saved.cursor };
    this.lostTabs = this.#saved.hadTabs ?? false;
  }

  get identity(): string | undefined {
    return this.#saved.identity;
  }

  last(counter: Counter): number {
    return this.#used[counter];
  }

  next(counter: Counter): number {
    const number = ++this.#used[counter];
    if (number > this.#saved[counter]) this.update({ [counter]: number - 1 + BLOCKS[counter] });
    return number;
  }

  update(change: Partial<Saved>): void {
    if (this.#isForgotten || Object.entries(change).every(([key, value]) => this.#saved[key as keyof Saved] === value))
      return;
    Object.assign(this.#saved, change);
    try {
      makePrivateFolder(dirname(this.#path));
      writeFileSync(this.#path, JSON.stringify(this.#saved), { mode: 0o600 });
    } catch (error) {
      log("could not save a session", error);
    }
  }

  /** Gives back the numbers that were reserved and not used. */
  suspend(): void {
    this.update(this.#used);
  }

  /** Its tabs close after this, and must not write it again. */
  forget(): void {
    this.#isForgotten = true;
    rmSync(this.#path, { force: true });
    if (existsSync(this.folder)) utimesSync(this.folder, new Date(), new Date());
  }

  #read(): Partial<Saved> {
    try {
      return JSON.parse(readTextIfPresent(this.#path) ?? "{}") as Partial<Saved>;
    } catch (error) {
      log("could not resume a session", error);
      return {};
    }
  }
}

/** Deletes what sessions left more than seven days ago. */
export function pruneSessions(home: string, live: SessionMemory[]): void {
  const inUse = new Set(live.map(({ folder }) => basename(folder)));
  for (const parent of [join(home, "sessions"), join(home, "run", "sessions")].filter(existsSync)) {
    for (const path of readdirSync(parent).map((name) => join(parent, name))) {
      if (inUse.has(basename(path, ".json"))) continue;
      if (Date.now() - statSync(path).mtimeMs > KEPT_MS) rmSync(path, { recursive: true, force: true });
    }
  }
}
