import { Deadline } from "../../lib/base/deadline.ts";
import { isFailure } from "../../lib/base/failure.ts";
import type { AttachTarget } from "../../lib/settings/schema.ts";
import type { Surroundings } from "../scratch.ts";
import { attachTo, type NotReady } from "./connect.ts";

export interface AttachState {
  /** `refused`: it is the user's everyday browser. */
  state: NotReady | "refused" | "ready";
  detail: string;
  next?: string;
}

/** Tries to attach, and lets go at once. No tab is touched. */
export async function attachState(target: AttachTarget, around: Omit<Surroundings, "deadline">): Promise<AttachState> {
  using deadline = new Deadline(10_000);
  try {
    const { connection, product, address } = await attachTo(target, { ...around, deadline });
    connection.close();
    return { state: "ready", detail: `${product} answers at ${address}.` };
  } catch (error) {
    if (!isFailure(error, "chrome_failed", "policy_denied")) throw error;
    return { state: (error.details.state as NotReady) ?? "refused", detail: error.message, next: error.next };
  }
}
