import type { Deadline } from "../base/deadline.ts";
import { Failure } from "../base/failure.ts";
import { FRAME_DIRECTIVE } from "../markup/markers.ts";
import type { Found, LabelDetail } from "../page-api/types.ts";
import { MAX_MATCHES, type Match, type Point } from "../page-api/types.ts";
import type { Frame } from "../tab/frame.ts";
import type { ElementInfo } from "../tab/refs.ts";
import type { Tab } from "../tab/tab.ts";
import type { PageElement, World } from "../tab/world.ts";
import { pointOf } from "./geometry.ts";
import { inFrame, onCurrentDocument } from "./read.ts";
import type { Target } from "./target.ts";
import { describeTarget, namesElement, notFound } from "./target.ts";

const LISTED_MATCHES = 10;

export interface Located extends PageElement, Match {}

export async function describeElement(
  tab: Tab,
  { world, id }: PageElement,
  deadline: Deadline,
  detail: LabelDetail = "row",
): Promise<ElementInfo> {
  return tab.refs.describe(await world.call(deadline, "describe", id, detail));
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
    await world.discover(deadline);
    const own = scope
      ? { count: 0, matches: [] }
      : await world.call(deadline, "locate", { selector, pierceShadow, name, role, text, row }, limit);
    const found = { count: own.count, matches: own.matches.map((match) => ({ ...match, world })), isPartial: false };
    // As in the page's own scripts, a selector that matches in a document does not go on into its frames.
    if (selector !== undefined && found.count > 0) return found;
    const frames = scope
      ? [tab.frames.get((await world.call(deadline, "frameBySelector", scope)) ?? "")]
      : await shownFrames(tab, world, deadline);
    const inFrames = frames.map(async (frame) => {
      const inner = await inFrame(tab, frame, deadline, (child) => search(child, undefined));
      const isUnread = frame !== undefined && tab.frames.get(frame.id) === frame && !tab.policyError(frame.url);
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
export async function shownFrames({ frames }: Tab, world: World, deadline: Deadline): Promise<Frame[]> {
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
  return chooseMatch(tab, matches, target, deadline);
}

/** The match that `target` means. Several that fit equally well are an error that lists them. */
async function chooseMatch(
  tab: Tab,
  matches: Located[],
  target: Target,
  deadline: Deadline,
): Promise<Located | undefined> {
  const visible = matches.filter((match) => match.visible);
  const bestRank = visible.reduce((least, { rank }) => Math.min(least, rank), Infinity);
  const best = visible.filter(({ rank }) => rank === bestRank);
  // With a selector, `nth` counts as the page's own scripts would.
  if (target.nth !== undefined) return (target.selector === undefined ? best : matches)[target.nth];
  if (best.length <= 1) return best[0] ?? matches[0];
  const listed = await Promise.all(best.slice(0, LISTED_MATCHES).map((match) => describeElement(tab, match, deadline)));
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

/** Pauses before another attempt, unless too little time is left to make one and say why it failed. */
export async function mayRetry(deadline: Deadline, attempt: number): Promise<boolean> {
  if (deadline.remainingMs < 150) return false;
  await deadline.backOff(attempt);
  return true;
}

/** Follows `find` from the main frame down through the frames that it points to. */
async function descend(
  tab: Tab,
  deadline: Deadline,
  find: (world: World) => Promise<Found>,
): Promise<PageElement | undefined> {
  const visit = async (world: World): Promise<PageElement | undefined> => {
    await world.discover(deadline);
    const found = await find(world);
    if (!found) return undefined;
    return "id" in found ? { world, id: found.id } : inFrame(tab, tab.frames.get(found.frameId), deadline, visit);
  };
  return onCurrentDocument(tab, deadline, visit);
}

export function elementAt(tab: Tab, point: Point, deadline: Deadline): Promise<PageElement | undefined> {
  return descend(tab, deadline, async (world) =>
    world.call(deadline, "findAt", (await tab.projectionOf(world.frame, deadline)).fromTab(point)),
  );
}

export function focusedElement(tab: Tab, deadline: Deadline): Promise<PageElement | undefined> {
  return descend(tab, deadline, (world) => world.call(deadline, "findFocused"));
}
