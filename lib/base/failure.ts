import type { Advice, FailureCode } from "./failure-codes.ts";
import { debug } from "./log.ts";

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
  readonly advice: Advice | undefined;
  readonly details: Record<string, unknown>;

  constructor(code: FailureCode, message: string, next: string | Advice, options: FailureOptions = {}) {
    super(message, { cause: options.cause });
    this.code = code;
    this.next = typeof next === "string" ? next : "";
    this.advice = typeof next === "string" ? undefined : next;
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
