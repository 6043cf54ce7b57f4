import { Deadline } from "../../lib/base/deadline.ts";
import { isFailure } from "../../lib/base/failure.ts";
import type { AttachTarget } from "../../lib/settings/schema.ts";
import type { Context } from "../context.ts";
import { attachTo, type NotReady } from "./connect.ts";

export interface AttachState {
  /** `refused` means that it is the user's everyday browser. */
  state: NotReady | "refused" | "ready";
  detail: string;
  next?: string;
}

/** Connects and disconnects at once, touching no tab. */
export async function attachState(target: AttachTarget, context: Context): Promise<AttachState> {
  using deadline = new Deadline(10_000);
  try {
    const { connection, product, host } = await attachTo(target, { ...context, deadline });
    connection.close();
    return { state: "ready", detail: `${product} answers at ${host}.` };
  } catch (error) {
    if (!isFailure(error, "chrome_failed", "policy_denied")) throw error;
    return { state: (error.details.state as NotReady) ?? "refused", detail: error.message, next: error.next };
  }
}
