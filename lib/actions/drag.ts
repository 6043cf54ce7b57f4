import { Failure, ignore } from "../base/failure.ts";
import { SETTLE_TIMINGS } from "../page-api/timings.ts";
import type { Point, Rect } from "../page-api/types.ts";
import { rectOf } from "../snapshot/geometry.ts";
import { describeElement, findElement } from "../snapshot/locate.ts";
import { onCurrentDocument } from "../snapshot/read.ts";
import type { Target } from "../snapshot/target.ts";
import { namesElement } from "../snapshot/target.ts";
import type { MouseButton, MouseInput } from "../tab/driver.ts";
import type { ElementInfo } from "../tab/refs.ts";
import type { PageElement, World } from "../tab/world.ts";
import type { Action } from "./action.ts";
import type { Hit } from "./mouse.ts";
import { hitAt, reachElement, sendMouse } from "./mouse.ts";

/** Further than browsers and libraries let a pressed pointer move before they call it a drag. */
const START_PIXELS = 12;
const PAST_PIXELS = 2;
const REACTION_MS = 600;

/** An element or, unlike elsewhere, a point in CSS pixels. */
export interface DragTarget extends Target {
  /** From the element's top left corner, in place of its middle. */
  offset?: Partial<Point>;
}

export interface Dragged {
  from: ElementInfo | undefined;
  to: ElementInfo | undefined;
  /** `refused`: an HTML drag was released where the page takes no drop. */
  outcome: "dropped" | "refused" | "interrupted";
}

/** A mouse that stays pressed between events. Chrome turns them into an HTML drag where the page starts one. */
export class Pointer {
  /** An HTML drag was released where the page takes no drop. */
  wasRefused = false;
  readonly #action: Action;
  readonly #held = new Set<MouseButton>();
  #at: Point = { x: 0, y: 0 };

  constructor(action: Action) {
    this.#action = action;
  }

  get isPressed(): boolean {
    return this.#held.size > 0;
  }

  async moveTo(to: Point, steps = 1): Promise<void> {
    const from = this.#at;
    for (let step = 1; step <= steps; step++) {
      this.#at = { x: from.x + ((to.x - from.x) * step) / steps, y: from.y + ((to.y - from.y) * step) / steps };
      await this.#send("move", [...this.#held][0]);
    }
  }

  async press(button: MouseButton): Promise<void> {
    this.#held.add(button);
    await this.#send("down", button);
  }

  async release(button: MouseButton): Promise<void> {
    this.#held.delete(button);
    await this.#send("up", button);
  }

  /** Lets the timers that the last event set run, such as a library's delay before a press becomes a drag. */
  letPageReact(): Promise<void> {
    return this.#inEachDocument((world) => world.send("settle", REACTION_MS));
  }

  /** Rests until the page has noticed the pointer, then moves on the spot: a target accepts a drop in `dragover`. */
  async linger(): Promise<void> {
    await this.#inEachDocument((world) => world.send("dwell"));
    await this.moveTo(this.#at);
    await this.#inEachDocument(async (world) => {
      if (await world.send("refusesDrag")) this.wasRefused = true;
    });
  }

  async #inEachDocument(wait: (world: World) => Promise<unknown>): Promise<void> {
    const { tab, deadline, isInterrupted } = this.#action;
    if (isInterrupted) return;
    const waits = tab.frames.worlds.flatMap((world) => (world.isUnresponsive ? [] : [wait(world).catch(ignore)]));
    const done = tab.race(deadline, () => Promise.all(waits)).catch(ignore);
    await deadline.within(deadline.atMost(SETTLE_TIMINGS.total), done);
  }

  /** After a failure: ends an HTML drag without a drop, so that it does not swallow the next click. */
  abandon(): void {
    if (this.isPressed) this.#action.tab.driver.input.cancelDrag?.();
  }

  async #send(type: MouseInput["type"], button: MouseButton | undefined): Promise<void> {
    if (this.#action.isInterrupted) return;
    await sendMouse(this.#action, [
      { type, ...this.#at, button, held: [...this.#held], clickCount: type === "move" ? 0 : 1 },
    ]);
  }
}

/** The point that a target names, if it names one, checked to be on the screen. */
export async function pointIn({ tab, deadline }: Action, { x, y, ...others }: DragTarget): Promise<Point | undefined> {
  if ((x ?? y) === undefined) return undefined;
  if (x === undefined || y === undefined || namesElement(others)) {
    const next = "Pass either an element, or both coordinates in CSS pixels.";
    throw new Failure("invalid_argument", "A point needs both coordinates, and no element beside them.", next);
  }
  const { visible } = await onCurrentDocument(tab, deadline, (world) => world.call(deadline, "viewport"));
  if (x <= visible.width && y <= visible.height) return { x: visible.x + x, y: visible.y + y };
  const message = `${x}, ${y} is outside the viewport of ${visible.width} by ${visible.height} CSS pixels.`;
  throw new Failure("invalid_argument", message, "Scroll first, or name an element.");
}

/** Where a free pointer reaches a target, once it can. */
export async function reach(action: Action, target: DragTarget): Promise<Hit> {
  const point = await pointIn(action, target);
  return point ? hitAt(action, point) : reachElement(action, target, target.offset);
}

/** Where to drop on an element, scrolled into view. It may be covered, as by the very thing that is dragged. */
export async function dropPoint(
  { tab, deadline }: Action,
  element: PageElement,
  offset?: Partial<Point>,
): Promise<Point | undefined> {
  const { world, id } = element;
  const local = await world.call(deadline, "dropSpot", id, offset ?? {});
  if (!local) return undefined;
  // Chrome routes input between processes by the last frame that it drew.
  if (world.frame.parent) await (await tab.mainWorld(deadline)).call(deadline, "nextFrame");
  return (await tab.projectionOf(world.frame, deadline)).toTab(local);
}

/** Presses on one target and releases on another, and names both. */
export async function drag(action: Action, from: DragTarget, to: DragTarget, steps: number): Promise<Dragged> {
  const { tab, deadline } = action;
  // A mistake in the target is found before anything is pressed.
  const fixed = await pointIn(action, to);
  const target = fixed ? undefined : await findElement(tab, to, deadline);
  const source = await reach(action, from);
  const ends = {
    from: source.element,
    to: target ? await describeElement(tab, target, deadline) : (await hitAt(action, fixed as Point)).element,
  };
  const pointer = new Pointer(action);
  try {
    const heading = fixed ?? middleOf(await rectOf(tab, target as PageElement, deadline));
    await pointer.moveTo(source.point);
    await pointer.press("left");
    await pointer.letPageReact();
    await pointer.moveTo(towards(source.point, heading), 2);
    await pointer.letPageReact();
    if (action.isInterrupted) return { ...ends, outcome: "interrupted" };
    // Many drop zones appear only once a drag has begun.
    const end = fixed ?? (await dropPoint(action, target as PageElement, to.offset));
    if (!end) {
      await pointer.moveTo(source.point);
      pointer.abandon();
      await pointer.release("left");
      const message = `${ends.to} is hidden, so ${ends.from ?? "what was dragged"} was put back.`;
      throw new Failure("not_actionable", message, "Reveal the target first, or drag to targetX and targetY.");
    }
    const isExact = fixed ?? to.offset?.x ?? to.offset?.y;
    await pointer.moveTo(isExact === undefined ? justPast(end, source.point) : end, steps);
    await pointer.linger();
    await pointer.release("left");
    return { ...ends, outcome: pointer.wasRefused ? "refused" : "dropped" };
  } finally {
    pointer.abandon();
  }
}

/** Sortable lists ask which half of an item the pointer is in, and the very middle is in neither. */
function justPast(middle: Point, from: Point): Point {
  const past = (axis: "x" | "y"): number => middle[axis] + (middle[axis] < from[axis] ? -PAST_PIXELS : PAST_PIXELS);
  return { x: past("x"), y: past("y") };
}

function middleOf({ x, y, width, height }: Rect): Point {
  return { x: x + width / 2, y: y + height / 2 };
}

/** The first short stretch of the way, which never goes past its end. */
function towards(from: Point, to: Point): Point {
  const share = Math.min(1, START_PIXELS / Math.hypot(to.x - from.x, to.y - from.y));
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}
