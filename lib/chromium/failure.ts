import { Failure } from "../base/failure.ts";
import { CdpError } from "./cdp/session.ts";

/** Chrome's refusal of a command as a Failure. Other errors stay as they are. */
export function chromeFailure(error: unknown): unknown {
  if (!(error instanceof CdpError)) return error;
  return new Failure("chrome_failed", `Chrome refused: ${error.message}.`, "Look at the page, and try again.", {
    cause: error,
  });
}
