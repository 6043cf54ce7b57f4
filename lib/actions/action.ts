import type { Deadline } from "../base/deadline.ts";
import { Failure, ignore, isFailure, toFailure } from "../base/failure.ts";
import type { Pending } from "../tab/effects.ts";
import type { Tab } from "../tab/tab.ts";
import type { PageElement, World } from "../tab/world.ts";
import { settle } from "./settle.ts";

/** The page's own answers to an input, which say exactly what became of it. */
const PAGE_ERRORS = [
  "not_found",
  "not_actionable",
  "invalid_argument",
  "script_error",
  "stale_ref",
  "limit_exceeded",
  "policy_denied",
] as const;

/** One thing done to a tab, from its first input until its effects have settled. */
export class Action<T extends Tab = Tab> {
  readonly tab: T;
  readonly deadline: Deadline;
  inputsSent = 0;
  /** The request of a navigation that it began may have reached the server. */
  hasNavigated = false;
  readonly #startedAt = performance.now();
  readonly #begun: Promise<unknown>;
  #prepared: Promise<unknown> | undefined;
  #world: World | undefined;

  constructor(tab: T, deadline: Deadline) {
    this.tab = tab;
    this.deadline = deadline;
    tab.beginAction(this);
    const begun = tab.frames.worlds.map((world) => ({ world, sent: world.send("beginAction").catch(ignore) }));
    this.#begun = Promise.all(begun.flatMap(({ world, sent }) => (world.frame.isOutOfProcess ? [] : sent)));
  }

  /** Whether the document that the input went to has stopped taking more. */
  get isInterrupted(): boolean {
    const { dialog, blockedBy, isClosed, frames } = this.tab;
    return (
      Boolean(dialog ?? blockedBy) ||
      isClosed ||
      (frames.main.isNavigating && frames.main.phaseSince >= this.#startedAt)
    );
  }

  /** Names the element that the next input is for. Its ref then survives what that input changes about it. */
  actOn({ world, id }: PageElement): void {
    this.#world = world;
    world.send("actOn", id).catch(ignore);
  }

  /** Input does not travel with other commands, and could overtake those that prepare the page for it. */
  prepare(): Promise<unknown> {
    this.#prepared ??= Promise.all([this.#begun, this.tab.driver.beforeInput?.(this.#world)]);
    return this.tab.race(this.deadline, () => this.#prepared as Promise<unknown>);
  }

  /**
   * Sends input, unless the call is over. Returns undefined if the input opened a dialog or closed the tab, as the
   * browser then never acknowledges it. Any other silence is `outcome_unknown`.
   */
  async input<R>(send: () => Promise<R>): Promise<R | undefined> {
    const { tab, deadline } = this;
    await this.prepare();
    const sentBefore = this.inputsSent;
    try {
      return await tab.race(deadline, () => {
        this.inputsSent++;
        deadline.hasSentInput = true;
        return send();
      });
    } catch (error) {
      if (this.inputsSent === sentBefore || isFailure(error, ...PAGE_ERRORS)) throw error;
      if (hasLeftPage(tab, error)) return undefined;
      throw outcomeUnknown(error);
    }
  }
}

/** Whether an error only says that the action opened a dialog or closed the tab. */
function hasLeftPage(tab: Tab, error: unknown): boolean {
  return isFailure(error, "dialog_open") || (isFailure(error, "tab_gone") && !tab.crashed);
}

export function outcomeUnknown(cause: unknown): Failure {
  const { message: why, details } = toFailure(cause);
  const message = `The input was sent, but whether it took effect is unknown: ${why}`;
  return new Failure("outcome_unknown", message, "Do not repeat it blindly: look at the page first.", {
    cause,
    details,
  });
}

/** Whether an error only says that the work was cut off, and nothing of what it had done by then. */
export function wasCutOff(error: unknown): boolean {
  return (
    !(error instanceof Failure) || isFailure(error, "timeout", "page_busy", "tab_gone", "browser_gone", "internal")
  );
}

export interface Acted<Result> {
  result: Result;
  /** What was still in flight when the wait ended. */
  pending: Pending[];
}

/** Runs `perform`, then waits for what it caused. Once it has returned, running out of time is no failure. */
export async function act<T extends Tab, Result>(
  tab: T,
  deadline: Deadline,
  perform: (action: Action<T>) => Promise<Result>,
): Promise<Acted<Result>> {
  const action = new Action(tab, deadline);
  try {
    const result = await perform(action).catch((error: unknown) => {
      // A slow server is the usual end of a navigation, and its own error says that the request was sent.
      const isLostLoad = action.hasNavigated && wasCutOff(error) && !isFailure(error, "timeout");
      throw isLostLoad ? outcomeUnknown(error) : error;
    });
    const pending = await settle(tab, deadline).catch((error: unknown): Pending[] => {
      if (hasLeftPage(tab, error)) return [];
      if (isFailure(error, "timeout", "page_busy")) return [{ kind: "silence" }];
      throw (action.inputsSent || action.hasNavigated) && !isFailure(error, "cancelled")
        ? outcomeUnknown(error)
        : error;
    });
    return { result, pending };
  } finally {
    await tab.driver.afterAction?.(deadline).catch(ignore);
    tab.endAction(action);
  }
}
