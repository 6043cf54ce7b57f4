import type { Deadline } from "../base/deadline.ts";
import { isFailure } from "../base/failure.ts";
import { debug } from "../base/log.ts";
import { SETTLE_TIMINGS } from "../page-api/timings.ts";
import type { Pending } from "../tab/effects.ts";
import type { Tab } from "../tab/tab.ts";

/** Lets the messages that are on their way arrive, after a page's own time limit. */
const ANSWER_SLACK_MS = 20;

/** Waits until what the tab's action began has run its course. Returns what is still in flight if it has not. */
export async function settle(tab: Tab, deadline: Deadline): Promise<Pending[]> {
  const { effects } = tab;
  const budget = (): number => deadline.reserve(SETTLE_TIMINGS.reserve);
  let endsAt = performance.now() + SETTLE_TIMINGS.total;
  const left = (): number => Math.min(budget(), Math.max(0, endsAt - performance.now()));
  for (;;) {
    if (effects.isNavigating) {
      if (
        !(await logged(
          tab,
          "navigation",
          tab.waitUntil(deadline, () => !effects.isNavigating, budget()),
        ))
      )
        return effects.pending.filter(({ kind }) => kind === "navigation");
      endsAt = performance.now() + SETTLE_TIMINGS.total;
    } else if (!effects.isIdle) {
      if (left() < 2) return effects.pending;
      const expiresAt = performance.now() + effects.nextExpiryMs;
      const hasChanged = (): boolean =>
        effects.isIdle || effects.isNavigating || performance.now() + effects.nextExpiryMs < expiresAt - 1;
      await logged(
        tab,
        String(effects),
        tab.waitUntil(deadline, hasChanged, Math.min(left(), effects.nextExpiryMs + 1)),
      );
    } else {
      // The page has its turn last, as it reacts to all the rest.
      const { version } = effects;
      const isQuiet = await logged(tab, "timers and animations", documentsSettle(tab, deadline, left()));
      if (effects.isNavigating) continue;
      if (isQuiet && effects.isIdle && effects.version === version) return [];
      if (left() < 2) return [...effects.pending, ...(isQuiet ? [] : [{ kind: "scripts" } as const])];
    }
  }
}

async function logged<T>(tab: Tab, reason: string, waiting: Promise<T>): Promise<T> {
  const start = performance.now();
  const result = await waiting;
  debug(() => `${tab.id} waited ${Math.round(performance.now() - start)} ms for ${reason}`);
  return result;
}

/** Lets the timers and animations that the action began run, in every document. False if some have not. */
async function documentsSettle(tab: Tab, deadline: Deadline, maxMs: number): Promise<boolean> {
  const unanswered = new Set(
    tab.frames.worlds.filter(({ isUnresponsive, frame }) => !isUnresponsive && frame.phase !== "started"),
  );
  let isQuiet = true;
  for (const world of unanswered) {
    const note = (settled: boolean): void => {
      isQuiet &&= settled;
      unanswered.delete(world);
      tab.wakeWaiters();
    };
    world.send("settle", maxMs).then(note, (error: unknown) => note(!isFailure(error, "page_busy")));
  }
  await tab.waitUntil(deadline, () => unanswered.size === 0 || tab.effects.isNavigating, maxMs + ANSWER_SLACK_MS);
  if (tab.effects.isNavigating) return false;
  // A frame that hangs in a process of its own is no effect of this action.
  for (const world of unanswered) if (world.frame.isOutOfProcess) world.isUnresponsive = unanswered.delete(world);
  return isQuiet && unanswered.size === 0;
}
