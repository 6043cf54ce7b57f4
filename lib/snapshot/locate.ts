import type { Deadline } from "../base/deadline.ts";
import { Failure } from "../base/failure.ts";
import { projectionOf, projectRect } from "../chromium/driver/geometry.ts";
import type { Found } from "../injected/query/measure.ts";
import type { LabelDetail } from "../injected/query/resolve.ts";
import { type Criteria, FRAME_DIRECTIVE, MAX_MATCHES, type Match, type Point, type Rect } from "../page-api/types.ts";
import type { Frame } from "../tab/frames.ts";
import type { PageElement } from "../tab/refs.ts";
import type { Tab } from "../tab/tab.ts";
import type { World } from "../tab/world.ts";
import { inFrame, inspect, onCurrentDocument } from "./read.ts";

const LISTED_MATCHES = 10;

/** The ways to name an element. `x` and `y` are fractions of the viewport. */
export interface Target extends Criteria, Partial<Point> {
  ref?: string;
  nth?: number;
  frameSelector?: string;
}

export interface Located extends PageElement, Match {}

export function namesElement({ ref, selector, name, role, text, x, y }: Target): boolean {
  return [ref, selector, name, role, text, x, y].some((value) => value !== undefined);
}

/** What a reading is confined to: an element, a frame, or nothing. */
export function scopeTarget(target: Target): Target | undefined {
  if (!namesElement(target) && target.frameSelector !== undefined) return { ...target, selector: ":root" };
  return optionalTarget(target);
}

/** The target of a tool that also works without one. What narrows an element must not be dropped for want of one. */
export function optionalTarget(target: Target): Target | undefined {
  if (namesElement(target)) return target;
  const stray = (["row", "nth", "frameSelector"] as const).find((name) => target[name]);
  if (!stray) return undefined;
  throw new Failure(
    "invalid_argument",
    `${stray} narrows an element, and none is named.`,
    "Pass a selector or a name too.",
  );
}

export function describeTarget({ ref, selector, name, role, text, row, nth }: Target): string {
  const parts = Object.entries({ selector, role, name, text, row, nth }).filter(([, value]) => value !== undefined);
  return ref ?? parts.map(([key, value]) => `${key} ${JSON.stringify(value)}`).join(", ");
}

export async function labelOf(
  { world, id }: PageElement,
  deadline: Deadline,
  detail: LabelDetail = "row",
): Promise<string> {
  return world.tab.refs.present(await world.call(deadline, "label", id, detail));
}

export interface Matches {
  /** It may be more than are listed. */
  count: number;
  matches: Located[];
  /** A frame did not answer, so there may be more. */
  isPartial: boolean;
}

/** Every element that fits, in the page and the frames that it shows. Of each document, `limit` are listed at least. */
export function locateAll(
  tab: Tab,
  target: Target,
  deadline: Deadline,
  limit = Math.max(MAX_MATCHES, (target.nth ?? 0) + 1),
): Promise<Matches> {
  const { selector, pierceShadow, name, role, text, row, frameSelector } = target;
  const search = async (world: World, scope: string | undefined): Promise<Matches> => {
    await inspect(world, deadline);
    const own = scope
      ? { count: 0, matches: [] }
      : await world.call(deadline, "locate", { selector, pierceShadow, name, role, text, row }, limit);
    const found = { count: own.count, matches: own.matches.map((match) => ({ ...match, world })), isPartial: false };
    // As in the page's own scripts, a selector that matches in a document does not go on into its frames.
    if (selector !== undefined && found.count > 0) return found;
    const frames = scope
      ? [tab.frames.get((await world.call(deadline, "frameBySelector", scope)) ?? "")]
      : await shownFrames(world, deadline);
    const inFrames = frames.map(async (frame) => {
      const inner = await inFrame(tab, frame, deadline, (child) => search(child, undefined));
      const isUnread = frame !== undefined && tab.frames.get(frame.id) === frame && !tab.refusalOf(frame.url);
      return inner ?? { count: 0, matches: [], isPartial: isUnread };
    });
    for (const inner of await Promise.all(inFrames)) {
      found.count += inner.count;
      found.matches = found.matches.concat(inner.matches);
      found.isPartial ||= inner.isPartial;
    }
    return found;
  };
  return onCurrentDocument(tab, deadline, (main) => search(main, frameSelector));
}

/** The child frames that a document draws, in reading order. */
export async function shownFrames(world: World, deadline: Deadline): Promise<Frame[]> {
  const { frames } = world.tab;
  if (frames.childrenOf(world.frame).length === 0) return [];
  const directives = await world.call(deadline, "frameDirectives");
  return directives.flatMap((line) => frames.get(line.slice(FRAME_DIRECTIVE.length)) ?? []);
}

/** The one element that `target` names now, or undefined if there is none yet. */
export async function locate(tab: Tab, target: Target, deadline: Deadline): Promise<PageElement | undefined> {
  const ways = [target.ref, target.x ?? target.y, target.selector ?? target.name ?? target.role ?? target.text];
  const isNamedTwice = target.name !== undefined && target.text !== undefined && target.selector === undefined;
  if (isNamedTwice || ways.filter((way) => way !== undefined).length !== 1) {
    const message = namesElement(target) ? "The element is named in more than one way." : "No element is named.";
    throw new Failure("invalid_argument", message, "Pass one of: ref; selector; name (and role); x and y.");
  }
  if (target.ref !== undefined) {
    const element = tab.refs.element(target.ref);
    if (element.world.tab === tab) return element;
    throw new Failure(
      "invalid_argument",
      `${target.ref} is in ${element.world.tab.id}, not ${tab.id}.`,
      "Leave out `tab`: a ref implies it.",
    );
  }
  if (ways[1] !== undefined) return elementAt(tab, await pointOf(tab, target, deadline), deadline);
  const { matches } = await locateAll(tab, target, deadline);
  return chooseMatch(matches, target, (match) => labelOf(match, deadline));
}

/** The match that `target` means. Several that fit equally well are an error that lists them. */
export async function chooseMatch<M extends Match>(
  matches: M[],
  target: Target,
  label: (match: M) => Promise<string>,
): Promise<M | undefined> {
  const visible = matches.filter((match) => match.visible);
  const bestRank = visible.reduce((least, { rank }) => Math.min(least, rank), Infinity);
  const best = visible.filter(({ rank }) => rank === bestRank);
  // With a selector, `nth` counts as the page's own scripts would.
  if (target.nth !== undefined) return (target.selector === undefined ? best : matches)[target.nth];
  if (best.length <= 1) return best[0] ?? matches[0];
  const listed = await Promise.all(best.slice(0, LISTED_MATCHES).map(label));
  const message = `${best.length}${best.length >= MAX_MATCHES ? " or more" : ""} visible elements match ${describeTarget(target)}.`;
  throw new Failure("ambiguous", message, "Pass one of these refs, row (a text in its row) or nth (from 0).", {
    details: { matches: listed },
  });
}

/** Waits for the element to appear. */
export async function findElement(tab: Tab, target: Target, deadline: Deadline): Promise<PageElement> {
  for (let attempt = 0; ; attempt++) {
    const element = await locate(tab, target, deadline);
    if (element) return element;
    if (!(await mayRetry(deadline, attempt))) throw notFound(target);
  }
}

export function notFound(target: Target): Failure {
  const what = target.x === undefined ? `matches ${describeTarget(target)}` : "is at that point";
  return new Failure("not_found", `No element ${what}.`, "Look for it with browser_snapshot {find}.");
}

/** Pauses before another attempt, unless too little time is left to make one and say why it failed. */
export async function mayRetry(deadline: Deadline, attempt: number): Promise<boolean> {
  if (deadline.remainingMs < 150) return false;
  await deadline.backOff(attempt);
  return true;
}

/** The point of the tab's viewport, in CSS pixels, that fractions of the screen stand for. */
export async function pointOf(tab: Tab, { x, y }: Partial<Point>, deadline: Deadline): Promise<Point> {
  if (x === undefined || y === undefined)
    throw new Failure(
      "invalid_argument",
      "A point needs both x and y.",
      "Pass both, as fractions of the viewport from 0 to 1.",
    );
  if (Math.min(x, y) < 0 || Math.max(x, y) > 1) {
    throw new Failure(
      "not_actionable",
      `(${x}, ${y}) is outside the viewport, which runs from 0 to 1.`,
      "Scroll there first, or name the element instead.",
    );
  }
  const { visible } = await onCurrentDocument(tab, deadline, (world) => world.call(deadline, "viewport"));
  const along = (fraction: number, size: number): number => Math.min(fraction * size, size - 1);
  return { x: visible.x + along(x, visible.width), y: visible.y + along(y, visible.height) };
}

/** Follows `find` from the main frame down through the frames that it points to. */
async function descend(
  tab: Tab,
  deadline: Deadline,
  find: (world: World) => Promise<Found>,
): Promise<PageElement | undefined> {
  const visit = async (world: World): Promise<PageElement | undefined> => {
    await inspect(world, deadline);
    const found = await find(world);
    if (!found) return undefined;
    return "id" in found ? { world, id: found.id } : inFrame(tab, tab.frames.get(found.frameId), deadline, visit);
  };
  return onCurrentDocument(tab, deadline, visit);
}

export function elementAt(tab: Tab, point: Point, deadline: Deadline): Promise<PageElement | undefined> {
  return descend(tab, deadline, async (world) =>
    world.call(deadline, "findAt", (await projectionOf(tab, world.frame, deadline)).fromTab(point)),
  );
}

export function focusedElement(tab: Tab, deadline: Deadline): Promise<PageElement | undefined> {
  return descend(tab, deadline, (world) => world.call(deadline, "findFocused"));
}

/** An element's box in the tab's viewport, in CSS pixels. */
export async function rectOf({ world, id }: PageElement, deadline: Deadline): Promise<Rect> {
  const [projection, box] = await Promise.all([
    projectionOf(world.tab, world.frame, deadline),
    world.call(deadline, "boxOf", id),
  ]);
  return projectRect(projection, box);
}

/** The same in fractions of the screen, with its centre. */
export async function fractionsOf(
  element: PageElement,
  deadline: Deadline,
): Promise<Record<"x" | "y" | "w" | "h" | "cx" | "cy", number>> {
  const main = await element.world.tab.mainWorld(deadline);
  const [box, { visible }] = await Promise.all([rectOf(element, deadline), main.call(deadline, "viewport")]);
  const [x, y] = [(box.x - visible.x) / visible.width, (box.y - visible.y) / visible.height];
  const [w, h] = [box.width / visible.width, box.height / visible.height];
  const round = (value: number): number => Number(value.toFixed(4));
  return { x: round(x), y: round(y), w: round(w), h: round(h), cx: round(x + w / 2), cy: round(y + h / 2) };
}
