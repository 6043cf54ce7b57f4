import { debug } from "./log.ts";

/** Every code that a reply's `error` can hold, with what it means. */
export const FAILURE_CODES = {
  invalid_argument: "An argument is missing, unknown or of the wrong kind",
  invalid_config: "A setting, config.yaml or a stored file cannot be used",
  unknown_tool: "No tool has that name",
  limit_exceeded: "The input is past a stated limit",
  policy_denied: "A safety rule or a setting forbids it",
  timeout: "The call's waitMs ran out before it did anything more",
  cancelled: "The client or the user cancelled the call",
  outcome_unknown: "Input was sent but not acknowledged: look before repeating it",
  chrome_not_found: "No usable browser is installed",
  chrome_failed: "The browser did not start, or cannot be reached",
  browser_gone: "The browser closed or stopped answering",
  identity_busy: "The identity is held in a way that conflicts with the call",
  no_tab: "The session has no such tab",
  tab_gone: "The tab closed or crashed",
  navigation_failed: "The address could not be loaded",
  dialog_open: "A dialog blocks the page",
  page_busy: "The page does not answer: it is still loading, or stuck in a script",
  not_found: "Nothing matches",
  ambiguous: "Several things match",
  stale_ref: "The ref or cursor no longer stands for what it did",
  not_actionable: "The element is hidden, disabled, covered or of the wrong kind",
  wrong_state: "What the call needs is not running, or already is",
  assertion_failed: "An assertion does not hold",
  script_error: "The script threw",
  cookies_unreadable: "The cookies cannot be read or decrypted",
  storage_failed: "A file cannot be read or written",
  daemon_failed: "The daemon cannot be started or reached",
  internal: "A fault in lattices",
} as const;

export type FailureCode = keyof typeof FAILURE_CODES;

export interface FailureData {
  error: FailureCode;
  message: string;
  next: string;
  [detail: string]: unknown;
}

export interface FailureOptions {
  cause?: unknown;
  /** Further facts for the reply, such as the elements that matched. */
  details?: Record<string, unknown>;
}

/** An error that a caller can act on: what failed, and what to try next. */
export class Failure extends Error {
  readonly code: FailureCode;
  readonly next: string;
  readonly details: Record<string, unknown>;

  constructor(code: FailureCode, message: string, next: string, options: FailureOptions = {}) {
    super(message, { cause: options.cause });
    this.code = code;
    this.next = next;
    this.details = options.details ?? {};
  }

  static fromData({ error, message, next, ...details }: FailureData): Failure {
    return new Failure(error, message, next, { details });
  }

  toData(): FailureData {
    return { error: this.code, message: this.message, ...this.details, next: this.next };
  }
}

const STORAGE_ADVICE: Record<string, string> = {
  EROFS: "Use a writable disk; LATTICES_HOME moves all of lattices' state.",
  EACCES: "Check the owner and permissions of that path; LATTICES_HOME moves all of lattices' state.",
  EPERM: "Check the owner and permissions of that path; LATTICES_HOME moves all of lattices' state.",
  ENOTDIR: "A file stands where a folder is needed: move it, or use another path.",
  EISDIR: "Name a file, not a folder.",
  EEXIST: "Something is already at that path: move it, or use another path.",
  ENOENT: "Check that the path exists.",
  ENAMETOOLONG: "Use a shorter path.",
};

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function diskFull(path: string | undefined, cause?: unknown): Failure {
  const message = `The disk${path ? ` that holds ${path}` : ""} is full.`;
  return new Failure("storage_failed", message, "Free some space on it, then try again.", { cause });
}

/** A failed write does not say where it was, so this makes a full disk's error name `path`. Others stay as they are. */
export function namingDisk(error: unknown, path: string): unknown {
  return isDiskFull(error) ? diskFull(path, error) : error;
}

function isDiskFull(error: unknown): boolean {
  // The words are SQLite's, whose code differs between runtimes.
  return ["ENOSPC", "EDQUOT"].includes(errorCode(error) ?? "") || messageOf(error) === "database or disk is full";
}

export function toFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  if (isDiskFull(error)) return diskFull((error as NodeJS.ErrnoException).path, error);
  const advice = STORAGE_ADVICE[errorCode(error) ?? ""];
  if (advice) return new Failure("storage_failed", messageOf(error), advice, { cause: error });
  const next = "Try again; if it repeats, `lattices doctor` names the log to report.";
  return new Failure("internal", messageOf(error), next, { cause: error });
}

export function isFailure(error: unknown, ...codes: FailureCode[]): error is Failure {
  return error instanceof Failure && codes.includes(error.code);
}

/** For work whose failure changes nothing, such as tidying a tab that has already closed. */
export function ignore(error?: unknown): undefined {
  debug("ignored", error);
  return undefined;
}
