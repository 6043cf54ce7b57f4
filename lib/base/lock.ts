import { closeSync, existsSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { openDatabase } from "#sqlite";
import { messageOf, namingDisk } from "./failure.ts";

/**
 * Takes a lock between processes, or returns undefined if another holds it. It is SQLite's file lock, which the system
 * drops when its holder dies, so it cannot go stale. It blocks the thread for up to `waitMs`.
 */
export function tryLock(path: string, waitMs = 0): Disposable | undefined {
  // Closing any descriptor of a file drops this process's locks on it, so an existing file is left to SQLite.
  if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
  const database = openDatabase(path);
  try {
    database.exec(`PRAGMA busy_timeout = ${waitMs}`);
    database.exec("PRAGMA journal_mode = OFF");
    database.exec("BEGIN EXCLUSIVE");
    return { [Symbol.dispose]: () => database.close() };
  } catch (error) {
    database.close();
    if (messageOf(error).includes("locked")) return undefined;
    throw namingDisk(error, dirname(path));
  }
}
