import { type Deadline, endsWithin } from "../base/deadline.ts";
import { Failure, ignore, isFailure, toFailure } from "../base/failure.ts";
import { noteFocus } from "../chromium/browser/focus.ts";
import type { Tab } from "../tab/tab.ts";
import { settle } from "./settle.ts";

const MAX_REPEATS = 3;
const SOCKET_ANSWER_MS = 400;
/** The page's own answers to an input, which say exactly what became of it. */
const REFUSALS = [
  "not_found",
  "not_actionable",
  "invalid_argument",
  "script_error",
  "stale_ref",
  "limit_exceeded",
] as const;

/** One thing done to a tab, from its first input until its effects have settled. */
export class Action {
  readonly tab: Tab;
  readonly deadline: Deadline;
  readonly startedAt = performance.now();
  inputsSent = 0;
  /** How many requests and socket messages the page has sent since it began. */
  effectCount = 0;
  /** The page has asked for a tab or a window that has not appeared yet. */
  expectsTab = false;
  /** The request of a navigation that it began may have reached the server. */
  hasNavigated = false;
  readonly popups: Tab[] = [];
  /** Why a policy stopped the navigation that it began, until a reply has said so. */
  refusal: Failure | undefined;
  /** Further effects to wait for, by what `pending` calls them. */
  readonly holds = new Map<Promise<unknown>, string>();
  readonly #begun: Promise<unknown>;
  readonly #rounds = new Map<string, number>();
  readonly #stopListening: (() => void)[];

  constructor(tab: Tab, deadline: Deadline) {
    this.tab = tab;
    this.deadline = deadline;
    tab.action = this;
    tab.emit("acting", true);
    const expectTab = (): void => {
      this.expectsTab = this.popups.length === 0;
    };
    this.#stopListening = [
      tab.session.on("Page.windowOpen", expectTab),
      tab.session.on("Network.webSocketFrameSent", () => this.#awaitSocketAnswer()),
      tab.session.on("Page.frameRequestedNavigation", ({ disposition }) => /^new/.test(disposition) && expectTab()),
    ];
    // Input does not travel with other commands, and could overtake this one.
    const begun = tab.frames.worlds().map((world) => [world.session, world.send("beginAction").catch(ignore)] as const);
    this.#begun = Promise.all(begun.flatMap(([session, sent]) => (session === tab.session ? [sent] : [])));
  }

  /** Whether a request counts as this action's effect. One that repeats is a poll, and counts three times at most. */
  claims(habit: string): boolean {
    const rounds = (this.#rounds.get(habit) ?? 0) + 1;
    this.#rounds.set(habit, rounds);
    return rounds <= MAX_REPEATS;
  }

  opened(popup: Tab | undefined): void {
    this.expectsTab = false;
    if (popup) this.popups.push(popup);
    this.tab.pulse();
  }

  /** Has the reply wait for `work` too, within the usual limit. */
  hold(what: string, work: Promise<unknown>): void {
    this.holds.set(work, what);
    void work.catch(ignore).then(() => {
      this.holds.delete(work);
      this.tab.pulse();
    });
  }

  /**
   * Sends input, unless the call is over. Returns undefined if the input opened a dialog or closed the tab, which keep
   * Chrome from acknowledging it. Any other silence is `outcome_unknown`.
   */
  async input<T>(send: () => Promise<T>): Promise<T | undefined> {
    const { tab, deadline } = this;
    let sent = false;
    try {
      await tab.ask(deadline, () => this.#begun);
      return await tab.ask(deadline, () => {
        sent = true;
        this.inputsSent++;
        deadline.hasSentInput = true;
        return send();
      });
    } catch (error) {
      if (!sent || isFailure(error, ...REFUSALS)) throw error;
      if (isFailure(error, "dialog_open") || (isFailure(error, "tab_gone") && !tab.crashed)) return undefined;
      throw outcomeUnknown(error);
    }
  }

  /** Whether the document that the input went to has stopped taking more. */
  get isInterrupted(): boolean {
    const { dialog, session, frames } = this.tab;
    return (
      (dialog ?? this.tab.blockedBy) !== undefined ||
      session.isClosed ||
      (frames.main.isNavigating && frames.main.phaseSince >= this.startedAt)
    );
  }

  /** A message on a socket may get an answer, or none. */
  #awaitSocketAnswer(): void {
    this.effectCount++;
    if (!this.claims("socket")) return;
    const answered = new Promise((resolve) =>
      this.#stopListening.push(this.tab.session.on("Network.webSocketFrameReceived", resolve)),
    );
    this.hold("a WebSocket's answer", endsWithin(SOCKET_ANSWER_MS, answered));
  }

  end(): void {
    for (const stop of this.#stopListening) stop();
    if (this.tab.action !== this) return;
    this.tab.action = undefined;
    this.tab.emit("acting", false);
    this.tab.requests.awaited.clear();
    for (const world of this.tab.frames.worlds()) world.send("endAction").catch(ignore);
  }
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

export interface Acted<T> {
  result: T;
  /** What was still in flight when the wait ended. */
  pending: string[];
}

/** Runs `perform`, then waits for what it caused. Once it has returned, running out of time is no failure. */
export async function act<T>(tab: Tab, deadline: Deadline, perform: (action: Action) => Promise<T>): Promise<Acted<T>> {
  const giveFocusBack = noteFocus(tab.browser);
  const action = new Action(tab, deadline);
  try {
    const result = await perform(action).catch((error: unknown) => {
      // A slow server is the usual end of a navigation, and its own error says that the request was sent.
      const isLostLoad = action.hasNavigated && wasCutOff(error) && !isFailure(error, "timeout");
      throw isLostLoad ? outcomeUnknown(error) : error;
    });
    const pending = await settle(action).catch((error: unknown) => {
      if (isFailure(error, "dialog_open") || (isFailure(error, "tab_gone") && !tab.crashed)) return [];
      if (isFailure(error, "timeout", "page_busy")) return ["the page, which does not answer yet"];
      throw (action.inputsSent || action.hasNavigated) && !isFailure(error, "cancelled")
        ? outcomeUnknown(error)
        : error;
    });
    return { result, pending };
  } finally {
    if (tab.browser.isExternal) await stopAutoReload(action).catch(ignore);
    action.end();
    if (tab.owner === "agent" && (tab.dialog || action.popups.length > 0)) void giveFocusBack();
  }
}

/** A Chrome that was started without our switches requests a failed page again, unless its loading is stopped. */
async function stopAutoReload({ tab, deadline }: Action): Promise<void> {
  const { main } = tab.frames;
  if (!main.unreachableUrl || main.phase === "started") return;
  if (await tab.until(deadline, 500, () => main.phase === "idle"))
    await deadline.race(tab.session.send("Page.stopLoading"));
}
