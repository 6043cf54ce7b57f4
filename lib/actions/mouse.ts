import { Failure, ignore } from "../base/failure.ts";
import type { ClickOutcome, Modifier, Point } from "../page-api/types.ts";
import { pointOf } from "../snapshot/geometry.ts";
import { describeElement, elementAt } from "../snapshot/locate.ts";
import type { Target } from "../snapshot/target.ts";
import type { MouseButton, MouseInput } from "../tab/driver.ts";
import type { ElementInfo } from "../tab/refs.ts";
import type { PageElement } from "../tab/world.ts";
import type { Action } from "./action.ts";
import type { ReadyElement } from "./actionable.ts";
import { NotYet, whenActionable } from "./actionable.ts";

const MAX_LAGGING_FRAMES = 20;
/** Kept back from the wait for a click's confirmation, so that the reply can still be made. */
const REPLY_MS = 600;

export interface ClickOptions {
  button?: MouseButton;
  clickCount?: number;
  modifiers?: Modifier[];
  offset?: Partial<Point>;
}

/** What the pointer is over. */
export interface Hit {
  /** Undefined for the page itself. */
  element: ElementInfo | undefined;
  point: Point;
}

export async function sendMouse(action: Action, events: MouseInput[], target?: PageElement): Promise<void> {
  await action.input(() => action.tab.driver.input.mouse(events, target));
}

function clickEvents(point: Point, { button = "left", clickCount = 1, modifiers }: ClickOptions): MouseInput[] {
  const presses = Array.from({ length: clickCount }, (_, index): MouseInput[] => [
    { ...point, modifiers, type: "down", button, held: [button], clickCount: index + 1 },
    { ...point, modifiers, type: "up", button, clickCount: index + 1 },
  ]);
  return [{ ...point, modifiers, type: "move" }, ...presses.flat()];
}

/** Chrome routes input between processes by the last frame that it drew, which can lag behind a scroll. */
async function enterFrame(action: Action, { world, point }: ReadyElement): Promise<void> {
  const { tab, deadline } = action;
  if (!world.frame.isOutOfProcess || !tab.driver.input.isTrusted) return;
  for (let frames = 0; frames < MAX_LAGGING_FRAMES; frames++) {
    await sendMouse(action, [{ ...point, type: "move" }]);
    if (await world.call(deadline, "hasPointer")) return;
    await (await tab.mainWorld(deadline)).call(deadline, "nextFrame");
  }
}

/** Clicks an element that is ready, and has the page confirm that the click reached it. */
export async function clickReady(
  action: Action,
  ready: ReadyElement,
  options: ClickOptions = {},
): Promise<Hit | NotYet> {
  const { deadline, tab } = action;
  const { world, id, point, info } = ready;
  await enterFrame(action, ready);
  const disarm = (): Promise<ClickOutcome | undefined> => world.send("disarmGuard").catch(ignore);
  try {
    action.actOn(ready);
    await world.call(deadline, "armGuard", id, tab.driver.input.isTrusted);
    await sendMouse(action, clickEvents(point, options), ready);
  } catch (error) {
    void disarm();
    throw error;
  }
  // A page that navigates or opens a dialog has had its click, and will not answer for a while.
  let answer: { outcome?: ClickOutcome } | undefined;
  void disarm().then((outcome) => {
    answer = { outcome };
    tab.wakeWaiters();
  });
  const hasLeft = (): boolean => action.isInterrupted || world.frame.phase === "started";
  await tab.waitUntil(deadline, () => answer !== undefined || hasLeft(), deadline.reserve(REPLY_MS)).catch(ignore);
  const outcome = answer?.outcome;
  if (outcome === "missed" || outcome === "displaced") return new NotYet({ code: outcome });
  if (outcome === "vanished") tab.emit("remark", "lostClick", "");
  if (outcome !== "unseen" || hasLeft()) return { element: info, point };
  const next = "Look at the page before clicking again: something else may have taken it.";
  throw new Failure("outcome_unknown", `The click was sent, but ${info} did not receive it.`, next);
}

/** What is at a point of the tab's viewport, which the action is about to use. */
export async function hitAt(action: Action, point: Point): Promise<Hit> {
  const { tab, deadline } = action;
  const element = await elementAt(tab, point, deadline);
  if (element) action.actOn(element);
  return { point, element: element && (await describeElement(tab, element, deadline)) };
}

export function isPoint({ x, y, ...others }: Target): boolean {
  return (x ?? y) !== undefined && (others.ref ?? others.selector ?? others.name ?? others.text) === undefined;
}

/** A point is clicked as it is, with no waiting. */
export async function click(action: Action, target: Target, options: ClickOptions = {}): Promise<Hit> {
  if (!isPoint(target))
    return whenActionable(action, target, { need: "enabled", offset: options.offset }, (ready) =>
      clickReady(action, ready, options),
    );
  const hit = await hitAt(action, await pointOf(action.tab, target, action.deadline));
  await sendMouse(action, clickEvents(hit.point, options));
  return hit;
}

/** Where a free pointer reaches an element, once it can. */
export function reachElement(action: Action, target: Target, offset?: Partial<Point>): Promise<Hit> {
  return whenActionable(action, target, { need: "visible", offset }, async (ready) => {
    await enterFrame(action, ready);
    return { element: ready.info, point: ready.point };
  });
}

export async function hover(action: Action, target: Target): Promise<Hit> {
  const hit = await (isPoint(target)
    ? hitAt(action, await pointOf(action.tab, target, action.deadline))
    : reachElement(action, target));
  await sendMouse(action, [{ ...hit.point, type: "move" }]);
  return hit;
}
