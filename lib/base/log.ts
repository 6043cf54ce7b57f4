import { appendFileSync, renameSync, statSync } from "node:fs";
import { redactText } from "../secrets/redact.ts";
import { shorten } from "./text.ts";

const MAX_LOG_BYTES = 1024 * 1024;
const MAX_ENTRY_CHARS = 2000;

let logPath: string | undefined;

/** Starts this process's log. A full file replaces `<path>.1`, so the two hold about 2 MiB at most. */
export function logTo(path: string): void {
  logPath = path;
}

/** Records an event. Arguments and page content never go here. */
export function log(event: string, error?: unknown): void {
  if (!logPath) return;
  const cause = error === undefined ? "" : `: ${error instanceof Error ? error.stack : String(error)}`;
  const entry = `${new Date().toISOString()} ${redactText(shorten(event + cause, MAX_ENTRY_CHARS))}\n`;
  try {
    appendFileSync(logPath, entry, { mode: 0o600 });
    if (statSync(logPath).size > MAX_LOG_BYTES) renameSync(logPath, `${logPath}.1`);
  } catch {
    // A full disk must not turn a log entry into a failed call.
  }
}
