import { ignore, isFailure } from "../base/failure.ts";
import { redactUrl } from "../secrets/redact.ts";
import type { Frame } from "../tab/frames.ts";
import type { Action } from "./action.ts";

export const SETTLE_MS = 2000;
/** After the document is parsed, slow images hold the reply for this long at most. */
const LOAD_EVENT_MS = 400;
/** A navigation or a popup that the page asks for may be refused without a word. */
const REQUEST_GRACE_MS = 250;
const LISTED_PENDING = 3;

/** Waits until what an action began has run its course, and returns what is still in flight if it has not. */
export async function settle(action: Action): Promise<string[]> {
  const { tab, deadline } = action;
  const { main } = tab.frames;
  // The reply needs time to read the page.
  const reserveMs = Math.min(400, deadline.budgetMs / 8);
  const budget = (): number => Math.max(0, deadline.remainingMs - reserveMs);
  let endsAt = performance.now() + SETTLE_MS;
  const left = (): number => Math.min(budget(), Math.max(0, endsAt - performance.now()));
  const isOurs = (frame: Frame): boolean => frame.phaseSince >= action.startedAt;
  const isAnnounced = (): boolean =>
    action.expectsTab || tab.frames.all().some((frame) => frame.phase === "requested" && isOurs(frame));
  const leaving = (): boolean => main.isNavigating && (isOurs(main) || main.phase === "started");
  const progress = (): string =>
    `${Math.max(...tab.frames.all().map(({ phaseSince }) => phaseSince))} ${tab.requests.claimed}`;

  for (;;) {
    if (leaving()) {
      if (!(await tab.until(deadline, budget(), () => !main.isNavigating))) {
        return [`navigation to ${redactUrl(main.phase === "started" ? main.destination : main.url)}`];
      }
      endsAt = performance.now() + SETTLE_MS;
    }
    if (main.phase === "loading" && isOurs(main)) {
      await tab.until(
        deadline,
        Math.min(left(), main.phaseSince + LOAD_EVENT_MS - performance.now()),
        () => main.phase !== "loading",
      );
    }
    const [before, busyBefore] = [progress(), inFlight(action).length > 0];
    const quiet = await pagesSettle(action, left(), leaving);
    if (isAnnounced() && !(await tab.until(deadline, Math.min(left(), REQUEST_GRACE_MS), () => !isAnnounced()))) {
      action.expectsTab = false;
      for (const { id } of tab.frames.all()) tab.frames.setPhase(id, "idle", ["requested"]);
    }
    const busy = busyBefore || inFlight(action).length > 0;
    await tab.until(deadline, left(), () => leaving() || inFlight(action).length === 0);
    if (leaving()) continue;
    if (quiet && !busy && progress() === before) return popupsSettle(action, left());
    if (left() < 2) return summarize([...inFlight(action), ...(quiet ? [] : ["the page's own scripts"])]);
  }
}

/** Lets the timers and frames that the action began run, in every document. False if some have not. */
async function pagesSettle({ tab, deadline }: Action, maxMs: number, leaving: () => boolean): Promise<boolean> {
  const unanswered = new Set(tab.frames.worlds().filter((world) => !world.sluggish && world.frame.phase !== "started"));
  let quiet = true;
  for (const world of unanswered) {
    const note = (settled: boolean): void => {
      quiet &&= settled;
      unanswered.delete(world);
      tab.pulse();
    };
    world.send("settle", maxMs).then(note, (error: unknown) => note(!isFailure(error, "page_busy")));
  }
  await tab.until(deadline, maxMs + 20, () => unanswered.size === 0 || leaving());
  if (leaving()) return false;
  // A frame that hangs in a process of its own is no effect of this action.
  for (const world of unanswered) if (world.session !== tab.session) world.sluggish = unanswered.delete(world);
  return quiet && unanswered.size === 0;
}

function inFlight({ tab, holds, startedAt }: Action): string[] {
  const frames = tab.frames
    .all()
    .filter((frame) => frame.parent && frame.isNavigating && frame.phaseSince >= startedAt);
  return [
    ...[...tab.requests.awaited].map(({ sent: { request } }) => `${request.method} ${redactUrl(request.url)}`),
    ...frames.map(({ destination }) => `frame ${redactUrl(destination)}`),
    ...holds.values(),
  ];
}

/** A popup's address is worth a short wait. */
async function popupsSettle({ tab, popups, holds, deadline }: Action, maxMs: number): Promise<string[]> {
  const waits = popups.map(async (popup) => {
    const { main } = popup.frames;
    const blank = (): boolean => main.phase === "idle" && popup.isBlank;
    await popup.until(deadline, Math.min(maxMs, REQUEST_GRACE_MS), () => !blank());
    await popup.until(deadline, maxMs, () => !main.isNavigating);
  });
  await Promise.all(waits.map((wait) => wait.catch(ignore)));
  // One may have turned out to be a download.
  await tab.until(deadline, Math.min(maxMs, deadline.remainingMs / 2), () => holds.size === 0);
  return summarize([...holds.values()]);
}

export function summarize(pending: string[]): string[] {
  const distinct = [...new Set(pending)];
  return distinct.length > LISTED_PENDING
    ? [...distinct.slice(0, LISTED_PENDING), `${distinct.length - LISTED_PENDING} more`]
    : distinct;
}
