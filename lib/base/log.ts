import { appendFileSync, renameSync, statSync } from "node:fs";
import { shorten } from "./text.ts";

const MAX_LOG_BYTES = 1024 * 1024;
const MAX_ENTRY_CHARS = 2000;

let file: { path: string; mask(text: string): string } | undefined;

/** Each is given every entry of the log. Debug entries are made only while there is a listener. */
export const debugListeners = new Set<(entry: string) => void>();

/** Starts this process's log. A full file replaces `<path>.1`, so the two hold about 2 MiB at most. */
export function logTo(path: string, mask: (text: string) => string): void {
  file = { path, mask };
}

/** Records an event. Arguments and page content never go here. */
export function log(event: string, error?: unknown): void {
  if (!file) return;
  const cause = error === undefined ? "" : `: ${error instanceof Error ? error.stack : String(error)}`;
  const entry = `${new Date().toISOString()} ${shorten(file.mask(event + cause), MAX_ENTRY_CHARS)}\n`;
  for (const listener of debugListeners) listener(entry);
  try {
    appendFileSync(file.path, entry, { mode: 0o600 });
    if (statSync(file.path).size > MAX_LOG_BYTES) renameSync(file.path, `${file.path}.1`);
  } catch {
    // A full disk must not turn a log entry into a failed call.
  }
}

/** Logs only while a client has LATTICES_DEBUG=1. Pass a function if the message takes work to build. */
export function debug(message: string | (() => string), error?: unknown): void {
  if (debugListeners.size === 0) return;
  log(typeof message === "string" ? message : message(), error instanceof Error ? error.message : error);
}
