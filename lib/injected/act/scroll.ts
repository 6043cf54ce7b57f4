import type { Distance, Scrolled } from "../../page-api/types.ts";
import { closest, elementAt } from "../dom/tree.ts";
import { moreToScroll } from "../dom/visibility.ts";
import { elementById, factsOf } from "../query/resolve.ts";
import { surfaceOf } from "../read/controls.ts";
import { recorderHooks } from "./recorder-hooks.ts";
import { nextFrame } from "./turns.ts";

function page(): Element {
  return document.scrollingElement ?? document.documentElement;
}

/** The region that a wheel would move: the nearest around the element or, with none, the page's main one. */
function regionFor(element: Element | undefined, vertical: boolean): Element {
  const scrolls = (candidate: Element): boolean =>
    (vertical ? /above|below/ : /left|right/).test(moreToScroll(candidate));
  if (element) return closest(element, scrolls) ?? page();
  const middle = closest(elementAt(innerWidth / 2, innerHeight / 2), scrolls);
  if (middle?.closest("dialog, [role=dialog]")) return middle;
  if (scrolls(page())) return page();
  const area = (candidate: Element): number => candidate.clientWidth * candidate.clientHeight;
  const overflowing = (candidate: Element): boolean =>
    candidate.scrollHeight > candidate.clientHeight && scrolls(candidate);
  return (
    middle ?? [...document.querySelectorAll("*")].filter(overflowing).sort((a, b) => area(b) - area(a))[0] ?? page()
  );
}

let lastRegion: Element | undefined;

/** The sides on which the region that was scrolled last has more, which may have loaded since. */
export function roomToScroll(): string {
  return moreToScroll(lastRegion?.isConnected ? lastRegion : page());
}

async function report(region: Element, scroll: () => void): Promise<Scrolled> {
  lastRegion = region;
  const before = [region.scrollLeft, region.scrollTop];
  const name = region === page() ? undefined : factsOf(region);
  recorderHooks.scrolling?.(true);
  scroll();
  const moved = region.scrollLeft !== before[0] || region.scrollTop !== before[1];
  // Scroll events come with the next frame, and intersection observers just after it.
  await nextFrame();
  await nextFrame();
  recorderHooks.scrolling?.(false);
  return {
    region: name,
    moved,
    x: Math.round(region.scrollLeft),
    y: Math.round(region.scrollTop),
  };
}

export function scrollBy(id: number | null, { x, y, unit }: Distance): Promise<Scrolled> {
  const region = regionFor(id === null ? undefined : elementById(id), y !== 0 || x === 0);
  const [across, down] = unit === "screens" ? [region.clientWidth, region.clientHeight] : [1, 1];
  return report(region, () => region.scrollBy({ left: x * across, top: y * down, behavior: "instant" }));
}

export function scrollIntoView(id: number): Promise<Scrolled> {
  const surface = surfaceOf(elementById(id));
  const region = regionFor(surface.parentElement ?? surface, true);
  return report(region, () => surface.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" }));
}

/** Scrolls no more than it takes to bring an element into view. */
export async function reveal(id: number): Promise<void> {
  surfaceOf(elementById(id)).scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  // A parent frame in another process scrolls a moment later.
  if (window !== top) await nextFrame().then(nextFrame);
}
