import { MAX_REPEATS, SETTLE_TIMINGS } from "../../page-api/timings.ts";
import { TIMER_EVENT } from "../../page-api/types.ts";
import { mutationCount } from "../read/changes.ts";
import { attributeChangesBy, forgetCaused } from "../read/marks.ts";
import { collectRemarks } from "../read/remarks.ts";
import { nextTurn } from "./turns.ts";

/** Tells the timers and animations that an action began from those that the page runs anyway. */

const MAX_TURNS = 20;
const CONTINUATION_TICKS = 12;
const MAX_KNOWN_DELAYS = 200;
const INPUT_EVENTS = [
  "pointermove",
  "pointerdown",
  "pointerup",
  "click",
  "keydown",
  "keyup",
  "input",
  "change",
  "submit",
  "paste",
  "drop",
  "scroll",
];
/** What an animation must change for its end to change a snapshot. */
const REVEALING =
  /^(?:opacity|visibility|display|transform|translate|height|maxHeight|width|maxWidth|gridTemplateRows|left|right|top|bottom)$/;

/** The shim's report: what happened, the timer's id, and for a new timer its kind and delay. */
type Report = [
  event: "set" | "run" | "end" | "clear",
  id: string,
  kind?: "timeout" | "interval" | "frame",
  delay?: string,
];

interface Timer {
  key: string;
  repeats: boolean;
  /** How many timers of its kind and delay had run, one after another, when it was set. */
  round: number;
  dueAt: number;
}

/** A new document is the effect of the action that loaded it. */
let action: { loading: boolean; startedAt: number; runs: Map<string, number>; older: Set<Animation> } | undefined = {
  loading: true,
  startedAt: 0,
  runs: new Map(),
  older: new Set(),
};
const awaited = new Map<string, Timer>();
const backgroundTimers = new Map<string, { count: number; at: number }>();
/** Whose doing the code that is running now is; undefined after a request or a message, where only the delay gives a clue. */
let cause: "action" | "background" | undefined;
const mutationsAtRound = new Map<string, number>();
let wake: (() => void) | undefined;

export function listenForActivity(): void {
  // Unlike the window, `performance` keeps its listeners across `document.open()`.
  performance.addEventListener(TIMER_EVENT, (event) =>
    onReport(String((event as CustomEvent).detail).split(" ") as Report),
  );
  attributeChangesBy(isBackground);
  for (const type of INPUT_EVENTS) addEventListener(type, onInput, { capture: true, passive: true });
}

function onInput({ type }: Event): void {
  // What each key puts off is its own effect, and no repeat of the last key's.
  if (type === "keydown") action?.runs.clear();
  if (!action || cause) return;
  cause = "action";
  void nextTurn().then(() => {
    cause = undefined;
  });
}

function onReport([event, id, kind, delay]: Report): void {
  const timer = awaited.get(id);
  if (event === "set") return onSet(id, `${kind} ${delay}`, kind === "interval", Number(delay));
  if (event === "run") {
    cause = timer ? "action" : "background";
    if (timer) countRun(timer);
    return;
  }
  if (event === "end") void forgetCause();
  if (event === "clear" || !timer?.repeats || isSpent(timer.key)) awaited.delete(id);
  if (awaited.size === 0) wake?.();
}

/** Code that awaited the timer resumes a few microtasks after its callback, and is of the same cause. */
async function forgetCause(): Promise<void> {
  for (let tick = 0; action && tick < CONTINUATION_TICKS; tick++) await undefined;
  cause = undefined;
}

function runsOf(key: string): number {
  return action?.runs.get(key) ?? 0;
}

/** Timers that were set side by side are one round, not repeats. */
function countRun(timer: Timer): void {
  timer.round++;
  if (timer.round <= runsOf(timer.key)) return;
  action?.runs.set(timer.key, timer.round);
  mutationsAtRound.set(timer.key, mutationCount());
}

/** A repeat counts a few times; an animation or a count of steps, for as long as it changes the page, up to a limit. */
function isSpent(key: string): boolean {
  if (!action || runsOf(key) < MAX_REPEATS) return false;
  const changing = mutationCount() !== mutationsAtRound.get(key);
  return action.loading || !changing || performance.now() - action.startedAt > SETTLE_TIMINGS.stepping;
}

function onSet(id: string, key: string, repeats: boolean, delay: number): void {
  if (delay > SETTLE_TIMINGS.timer) return;
  const now = performance.now();
  const seen = backgroundTimers.get(key);
  const isRecurring = seen !== undefined && seen.count > 1 && now - seen.at < delay + 1000;
  const spent = isSpent(key) || (repeats && action?.loading);
  if (action && !spent && (cause === "action" || (cause === undefined && !isRecurring))) {
    if (awaited.size < 10_000) awaited.set(id, { key, repeats, round: runsOf(key), dueAt: now + delay });
  } else {
    if (backgroundTimers.size > MAX_KNOWN_DELAYS) backgroundTimers.clear();
    backgroundTimers.set(key, { count: (seen?.count ?? 0) + 1, at: now });
  }
}

export function beginAction(): void {
  collectRemarks(true);
  forgetCaused();
  mutationsAtRound.clear();
  awaited.clear();
  action = { loading: false, startedAt: performance.now(), runs: new Map(), older: new Set(document.getAnimations()) };
}

export function endAction(): void {
  collectRemarks(false);
  action = undefined;
  awaited.clear();
  wake?.();
}

function revealingAnimations(): Animation[] {
  if (!action || action.loading) return [];
  return document.getAnimations().filter((animation) => {
    const effect = animation.effect as KeyframeEffect | null;
    if (!effect?.target || effect.pseudoElement || animation.playState !== "running" || action?.older.has(animation))
      return false;
    // A ripple or a hover effect on a control changes nothing that a snapshot shows.
    if (Number(effect.getComputedTiming().endTime) > SETTLE_TIMINGS.transition || effect.target.closest("button, a"))
      return false;
    const hasContent = effect.target.textContent.trim() !== "";
    return hasContent && effect.getKeyframes().some((frame) => Object.keys(frame).some((key) => REVEALING.test(key)));
  });
}

/** Waits, for `maxMs` at most, until what the action began in this document has run. False if it has not. */
export async function settle(maxMs: number, isDone?: () => boolean): Promise<boolean> {
  const endsAt = performance.now() + maxMs;
  for (let turn = 0; turn < MAX_TURNS && !isDone?.(); ) {
    const mutations = mutationCount();
    await nextTurn();
    await nextTurn();
    const now = performance.now();
    // A frame that is out of sight may never run its callbacks.
    for (const [id, { key, dueAt }] of awaited)
      if (key.startsWith("frame") && now - dueAt > SETTLE_TIMINGS.animationFrame) awaited.delete(id);
    const animations = awaited.size ? [] : revealingAnimations();
    if (awaited.size === 0 && animations.length === 0) {
      // A framework may render in slices, one to a turn.
      if (mutationCount() === mutations) break;
      turn++;
    } else if (now >= endsAt) return false;
    else {
      await new Promise<unknown>((resolve) => {
        wake = () => resolve(undefined);
        if (animations.length) void Promise.allSettled(animations.map(({ finished }) => finished)).then(resolve);
        setTimeout(resolve, Math.min(isDone ? 4 : 250, endsAt - now));
      });
    }
  }
  return true;
}

/** Runs `work` and then what it puts off for a moment, as a focus trap or a mask's caret does. */
export async function withShortTimers(work: () => void): Promise<void> {
  const older = new Set(awaited.keys());
  // These are no repeats of earlier timers, however many attempts it takes.
  const runs = action?.runs ?? new Map();
  if (action) action.runs = new Map();
  cause = "action";
  work();
  cause = undefined;
  if (action) action.runs = runs;
  const soon = performance.now() + SETTLE_TIMINGS.focusTimer;
  const ids = [...awaited].flatMap(([id, { dueAt }]) => (older.has(id) || dueAt > soon ? [] : [id]));
  while (ids.some((id) => awaited.has(id)) && performance.now() < soon + SETTLE_TIMINGS.animationFrame)
    await new Promise((resolve) => setTimeout(resolve, 1));
}

/** Whether the code that is running now is the page's own doing, and none of the action's. */
function isBackground(): boolean {
  return !action || cause === "background";
}
