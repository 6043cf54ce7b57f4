import type { Advice, FailureCode } from "../base/failure-codes.ts";
import type { PageAnswer } from "../page-api/types.ts";

/** A page function's way to fail. The daemon turns it into a Failure. */
export class PageError extends Error {
  readonly data: NonNullable<PageAnswer["error"]>;

  constructor(code: FailureCode, message: string, next: string | Advice) {
    super(message);
    this.data = { code, message, next };
  }
}
