import type { Protocol } from "devtools-protocol";
import { Failure, ignore } from "../base/failure.ts";
import type { Modifier } from "../page-api/keys.ts";
import type { Point } from "../page-api/types.ts";
import { elementAt, labelOf, pointOf, type Target } from "../snapshot/locate.ts";
import type { Action } from "./action.ts";
import { NotYet, type Ready, whenActionable } from "./actionable.ts";
import { modifierBits } from "./keyboard.ts";

const MAX_LAGGING_FRAMES = 20;

export type MouseButton = "left" | "middle" | "right";
export const BUTTON_BITS: Record<MouseButton, number> = { left: 1, right: 2, middle: 4 };

export type MouseInput = Protocol.Input.DispatchMouseEventRequest;

export interface ClickOptions {
  button?: MouseButton;
  clickCount?: number;
  modifiers?: Modifier[];
  offset?: Partial<Point>;
}

/** What a click or a hover hit; `point` is set when it was named by coordinates. */
export interface Hit {
  label: string;
  point?: Point;
}

/** Sends mouse events, at points of the tab's viewport, without waiting between them. */
export async function sendMouse(action: Action, events: MouseInput[]): Promise<void> {
  const { tab, deadline } = action;
  // Chrome counts from the corner of what is on the screen, which differs only on a phone that is zoomed in.
  const origin = tab.viewport?.mobile
    ? (await (await tab.mainWorld(deadline)).call(deadline, "viewport")).visible
    : { x: 0, y: 0 };
  const send = (event: MouseInput): Promise<unknown> =>
    tab.session.send("Input.dispatchMouseEvent", { ...event, x: event.x - origin.x, y: event.y - origin.y });
  await action.input(() => Promise.all(events.map(send)));
}

function clickEvents(
  point: Point,
  { button = "left", clickCount = 1, modifiers: held = [] }: ClickOptions,
): MouseInput[] {
  const common = { ...point, modifiers: modifierBits(held) };
  const presses = Array.from({ length: clickCount }, (_, index): MouseInput[] => [
    { ...common, type: "mousePressed", button, buttons: BUTTON_BITS[button], clickCount: index + 1 },
    { ...common, type: "mouseReleased", button, buttons: 0, clickCount: index + 1 },
  ]);
  return [{ ...common, type: "mouseMoved" }, ...presses.flat()];
}

/** Chrome routes input between processes by the last frame that it drew, which can lag behind a scroll. */
async function enterFrame(action: Action, { world, point }: Pick<Ready, "world" | "point">): Promise<void> {
  const { tab, deadline } = action;
  for (let frames = 0; frames < MAX_LAGGING_FRAMES; frames++) {
    await sendMouse(action, [{ ...point, type: "mouseMoved" }]);
    if (await world.call(deadline, "hasPointer")) return;
    await (await tab.mainWorld(deadline)).call(deadline, "nextFrame");
  }
}

/** Clicks an element that is ready, and has the page confirm that the click reached it. */
export async function clickReady(
  action: Action,
  { world, id, point, label }: Ready,
  options: ClickOptions = {},
): Promise<string | NotYet> {
  const { deadline, tab } = action;
  if (world.session !== tab.session) await enterFrame(action, { world, point });
  const disarm = (): Promise<string | undefined> => world.send("disarmGuard").catch(ignore);
  try {
    await Promise.all([world.call(deadline, "actOn", id), world.call(deadline, "armGuard", id)]);
    await sendMouse(action, clickEvents(point, options));
  } catch (error) {
    void disarm();
    throw error;
  }
  // A page that navigates or opens a dialog has had its click, and will not answer for a while.
  let outcome: string | undefined;
  let answered = false;
  void disarm().then((result) => {
    [outcome, answered] = [result, true];
    tab.pulse();
  });
  const left = (): boolean => action.isInterrupted || world.frame.phase === "started";
  await tab.until(deadline, deadline.remainingMs * 0.8, () => answered || left()).catch(ignore);
  if (outcome === "missed") return new NotYet("is covered or moved when the pointer arrives");
  if (outcome === "displaced") return new NotYet("moves away while it is pressed");
  if (outcome === "vanished")
    tab.notify("warning", "It was hidden or replaced between press and release, so it got the press but no click.");
  if (outcome !== "unseen" || left()) return label;
  const message = `The click was sent, but ${label} did not receive it.`;
  throw new Failure(
    "outcome_unknown",
    message,
    "Look at the page before clicking again: something else may have taken it.",
  );
}

/** The point that fractions name, and what is there. */
async function pointTarget({ tab, deadline }: Action, target: Target): Promise<Required<Hit>> {
  const point = await pointOf(tab, target, deadline);
  const element = await elementAt(tab, point, deadline);
  if (element) await element.world.call(deadline, "actOn", element.id);
  return { point, label: element ? await labelOf(element, deadline) : "the page" };
}

function isPoint({ x, y, ...others }: Target): boolean {
  return (x ?? y) !== undefined && (others.ref ?? others.selector ?? others.name ?? others.text) === undefined;
}

/** Clicks, and names what was hit. A point is clicked as it is, with no waiting. */
export async function click(action: Action, target: Target, options: ClickOptions = {}): Promise<Hit> {
  if (isPoint(target)) {
    const hit = await pointTarget(action, target);
    await sendMouse(action, clickEvents(hit.point, options));
    return hit;
  }
  const demands = { need: "enabled", offset: options.offset } as const;
  return {
    label: await whenActionable(action.tab, target, demands, action.deadline, (ready) =>
      clickReady(action, ready, options),
    ),
  };
}

export async function hover(action: Action, target: Target): Promise<Hit> {
  const move = async ({ point, label }: Required<Hit>): Promise<string> => {
    await sendMouse(action, [{ ...point, type: "mouseMoved" }]);
    return label;
  };
  if (!isPoint(target))
    return { label: await whenActionable(action.tab, target, { need: "visible" }, action.deadline, move) };
  const hit = await pointTarget(action, target);
  await move(hit);
  return hit;
}
