import { Failure } from "../../lib/base/failure.ts";
import { LoginInProgress } from "../../profiles/identity/chrome-lock.ts";

/** `browser_companion` is not in the default listing, so replies that call for it spell it out. */
export function usageFor(identity: string): string {
  const call = `browser_batch {steps: [{tool: "browser_companion", args: {action: "observe", profile: "${identity}"}}]}`;
  return `${call} reads the page. Action "resolve" finds an element; "act" clicks a ref, or takes a value, key or url.`;
}

/** Rethrows a failed launch, pointing to the companion if the user has the identity open with it. */
export function adviseCompanion(error: unknown): never {
  if (!(error instanceof LoginInProgress && error.withCompanion)) throw error;
  throw new Failure(error.code, error.message, usageFor(error.identity));
}
