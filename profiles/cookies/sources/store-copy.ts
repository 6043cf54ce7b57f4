import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openDatabase } from "#sqlite";
import { errorCode, Failure, messageOf } from "../../../lib/base/failure.ts";
import type { Database } from "../../../lib/base/sqlite/database.ts";
import { scratchFolder } from "../../scratch.ts";

const MAX_STORE_BYTES = 512 * 1024 * 1024;
const ATTEMPTS = 5;
/** Without its write-ahead log or journal, a store silently gives old values. */
const SUFFIXES = ["", "-wal", "-journal"];

export const LOGIN_INSTEAD = "Sign in once with `lattices browser profile login NAME`.";

export function storeFiles(path: string): string[] {
  return SUFFIXES.map((suffix) => path + suffix);
}

/** Reads a copy of a browser's SQLite store. The live file is locked, and opening it could write to it. */
export function readCopy<T>(path: string, scratchRoot: string, read: (database: Database) => T): T {
  using folder = scratchFolder(scratchRoot);
  const copy = join(folder.path, "store");
  copyWhileUnchanged(path, copy);
  const database = openDatabase(copy);
  try {
    return read(database);
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw unreadable(path, `it is damaged, or of an unknown format (${messageOf(error)})`, LOGIN_INSTEAD, error);
  } finally {
    database.close();
  }
}

function copyWhileUnchanged(path: string, copy: string): void {
  const stats = () => storeFiles(path).map((file) => statSync(file, { throwIfNoEntry: false }));
  const fingerprint = (): string => JSON.stringify(stats().map((stat) => [stat?.size, stat?.mtimeMs]));
  if (stats().some((stat) => stat && stat.size > MAX_STORE_BYTES)) {
    throw new Failure("limit_exceeded", `${path} is larger than 512 MB.`, LOGIN_INSTEAD);
  }
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const before = fingerprint();
    try {
      for (const suffix of SUFFIXES) {
        rmSync(copy + suffix, { force: true });
        if (existsSync(path + suffix)) writeFileSync(copy + suffix, readFileSync(path + suffix), { mode: 0o600 });
      }
    } catch (error) {
      const next = `Quit that browser and try again. ${LOGIN_INSTEAD}`;
      if (errorCode(error) === "EBUSY") throw unreadable(path, "its browser keeps it locked", next, error);
      if (errorCode(error) !== "ENOENT") throw error;
    }
    if (fingerprint() === before) return;
  }
  throw unreadable(path, "its browser keeps changing it", "Try again in a moment.");
}

function unreadable(path: string, why: string, next: string, cause?: unknown): Failure {
  return new Failure("cookies_unreadable", `${path} cannot be read: ${why}.`, next, { cause });
}
