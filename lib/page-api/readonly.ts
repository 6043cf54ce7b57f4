export const MAX_RESULT_CHARS = 20_000_000;
export const MAX_ERROR_CHARS = 1000;

/** Where a read-only script stands. It runs only during a step, so that each part of it has a time limit. */
export type ScriptStep =
  | { state: "waiting"; ms: number }
  | { state: "done"; json?: string }
  | { state: "tooLong" }
  | { state: "threw"; message: string }
  | { state: "refused"; call: string };
