import type { ElementFacts } from "../../markup/markers.ts";
import type { Aim, AimOptions, Need, Obstacle, Point, Rect } from "../../page-api/types.ts";
import { boxOfArea } from "../dom/image-maps.ts";
import { controlRole } from "../dom/roles.ts";
import { closest, elementAt, holds, parentOf } from "../dom/tree.ts";
import { isVisible, moreToScroll } from "../dom/visibility.ts";
import { elementById, factsOf } from "../query/resolve.ts";
import { wasRestyledWithin } from "../read/changes.ts";
import { surfaceOf } from "../read/controls.ts";
import { frameIds, listeners } from "../read/discovered.ts";
import { labelsOf } from "../read/names.ts";
import { isDisabled, isInert, isReadOnly } from "../read/states.ts";
import { nextFrame } from "./turns.ts";

/** Where in a box to try, the middle first. */
const SPOTS = [0.5, 0.25, 0.75, 0.06, 0.94];
/** Where in the viewport to put an element, and how far from there in screenfuls. Each escapes other sticky bars. */
const ALIGNMENTS: [ScrollLogicalPosition, number][] = [
  ["center", 0],
  ["end", 0],
  ["start", 0],
  ["center", -0.2],
  ["center", 0.2],
  ["center", -0.35],
  ["center", 0.35],
];

/** Whether a pointer over `hit` acts on `element`, and not on something over it or on another control inside it. */
export function reaches(hit: Element | undefined, element: Element): boolean {
  if (!hit) return false;
  const surfaces = element instanceof HTMLAreaElement ? [element] : [element, surfaceOf(element), ...labelsOf(element)];
  const taker = closest(hit, (candidate) => surfaces.includes(candidate) || isRival(candidate, element));
  if (taker && surfaces.includes(taker)) return true;
  // The text or icon of a control may let the pointer through to the control itself.
  return (
    !controlRole(element) && getComputedStyle(element).pointerEvents === "none" && hit === closest(element, isControl)
  );
}

function isControl(element: Element): boolean {
  return controlRole(element) !== undefined || listeners.has(element);
}

/** A control inside a wrapper that has no other text is what the wrapper stands for. */
function isRival(candidate: Element, element: Element): boolean {
  if (!isControl(candidate) || !(isControl(element) || element.matches("tr, li"))) return false;
  if (controlRole(element) === "textbox" || (!controlRole(candidate) && controlRole(element))) return false;
  return candidate.textContent.trim() !== element.textContent.trim();
}

function boxesOf(element: Element): DOMRect[] {
  const hasArea = (box: DOMRect): boolean => box.width > 0 && box.height > 0;
  const own = [...element.getClientRects()].filter(hasArea);
  if (own.length) return own;
  const contents = new Range();
  contents.selectNodeContents(element);
  return [...contents.getClientRects()].filter(hasArea);
}

function pointsOn(element: Element, offset: Partial<Point> | undefined): Point[] {
  const surface = surfaceOf(element);
  if (offset) {
    const box = surface.getBoundingClientRect();
    return [{ x: box.x + (offset.x ?? box.width / 2), y: box.y + (offset.y ?? box.height / 2) }];
  }
  const window = visibleWindow(surface);
  return (element instanceof HTMLAreaElement ? [boxOfArea(element, surface)] : boxesOf(surface))
    .slice(0, 20)
    .flatMap((box) => {
      const [left, top] = [Math.max(box.left, window.x), Math.max(box.top, window.y)];
      const width = Math.min(box.right, window.x + window.width) - left;
      const height = Math.min(box.bottom, window.y + window.height) - top;
      if (width < Math.min(box.width, 4) || height < Math.min(box.height, 4)) return [];
      return SPOTS.flatMap((down) => SPOTS.map((across) => ({ x: left + width * across, y: top + height * down })));
    });
}

/** The part of the viewport through which a large element can be seen. */
function visibleWindow(element: Element): Rect {
  const { offsetLeft = 0, offsetTop = 0, width = innerWidth, height = innerHeight } = visualViewport ?? {};
  const box = element.getBoundingClientRect();
  const frame = closest(
    parentOf(element),
    (up) => up.clientHeight > 0 && up.clientHeight < box.height && up.scrollHeight > up.clientHeight,
  );
  const limit =
    frame && frame !== document.scrollingElement && frame !== document.body ? frame.getBoundingClientRect() : undefined;
  const top = Math.max(offsetTop, limit?.top ?? 0);
  return { x: offsetLeft, y: top, width, height: Math.min(offsetTop + height, limit?.bottom ?? Infinity) - top };
}

function obstacle(element: Element, need: Need): Obstacle["code"] | undefined {
  if (!isVisible(surfaceOf(element))) return "hidden";
  if (need === "visible") return undefined;
  if (isDisabled(element) || closest(element, (up) => up.matches("button:disabled"))) return "disabled";
  // Some fields are read-only until they are focused, to keep autofill out.
  if (need === "editable" && isReadOnly(element)) (element as HTMLElement).focus({ preventScroll: true });
  return need === "editable" && isReadOnly(element) ? "readOnly" : undefined;
}

/** A floating label or a drawn placeholder lies over a field without being in its way. */
function isDecoration(hit: Element | undefined, field: Element): boolean {
  const wrapper = field.parentElement?.parentElement;
  if (!hit || !wrapper?.contains(hit) || isInert(field) || hit.matches(":modal")) return false;
  return hit.getBoundingClientRect().height <= Math.max(60, field.getBoundingClientRect().height * 1.5);
}

function isMoving(element: Element): boolean {
  const moves = (up: Element): boolean =>
    wasRestyledWithin(50, up) ||
    up
      .getAnimations()
      .some(({ playState, effect }) => playState === "running" && changesPlace(effect as KeyframeEffect));
  return closest(element, moves) !== undefined;
}

function changesPlace(effect: KeyframeEffect): boolean {
  return effect
    .getKeyframes()
    .some((frame) =>
      Object.keys(frame).some((key) =>
        /^(?:transform|translate|scale|rotate|top|left|right|bottom|margin|inset)|(?:width|height)$/i.test(key),
      ),
    );
}

function align(surface: Element, turn: number): void {
  const [block, shift] = ALIGNMENTS[turn % ALIGNMENTS.length] ?? [];
  closest(surface, (up) => getComputedStyle(up).display !== "contents")?.scrollIntoView({
    block,
    inline: "center",
    behavior: "instant",
  });
  const region = shift ? closest(parentOf(surface), (up) => /above|below/.test(moreToScroll(up))) : undefined;
  region?.scrollBy({ top: (shift ?? 0) * region.clientHeight, behavior: "instant" });
}

/** One attempt to find a point at which the pointer reaches the element, scrolling if need be. */
export async function aim(id: number, { need, offset, rescroll }: AimOptions): Promise<Aim> {
  let element = elementById(id);
  const accepts = (hit: Element | undefined): boolean =>
    reaches(hit, element) || (need === "editable" && isDecoration(hit, element));
  const look = (): Point | undefined => {
    let fallback: Point | undefined;
    // A part with a listener of its own may keep the click to itself.
    for (const point of pointsOn(element, offset)) {
      const hit = elementAt(point.x, point.y);
      if (!accepts(hit)) continue;
      const listening = closest(hit, (up) => up === element || listeners.has(up));
      if (!listening || listening === element || !holds(element, listening)) return point;
      fallback ??= point;
    }
    return fallback;
  };
  const scroll = (turn: number): void => align(surfaceOf(element), turn);

  const code = obstacle(element, need);
  if (code) return { obstacle: { code } };
  if (rescroll !== undefined) scroll(rescroll);
  let point = look();
  const scrolled = !point || rescroll !== undefined;
  for (let turn = 0; !point && turn < ALIGNMENTS.length; turn++) {
    scroll(turn);
    point = look();
  }
  if (!point) {
    scroll(0);
    return { obstacle: explainMiss(element, offset) };
  }
  if (!scrolled && !isMoving(element)) return { point, scrolled, moving: false };
  // Scroll handlers run with the next frame, and may move or replace the element.
  const place = (): string => JSON.stringify(surfaceOf(element).getBoundingClientRect());
  const before = place();
  await nextFrame();
  if (isMoving(element)) await nextFrame();
  element = elementById(id);
  point = look();
  return point ? { point, scrolled, moving: place() !== before } : { obstacle: explainMiss(element, offset) };
}

function explainMiss(element: Element, offset: Partial<Point> | undefined): Obstacle {
  const surface = surfaceOf(element);
  if (boxesOf(surface).length === 0) return { code: "noSize" };
  const [point] = pointsOn(element, offset);
  const hit = point && elementAt(point.x, point.y);
  if (!hit) return { code: "offscreen" };
  const modal = document.querySelector("dialog:modal");
  if (modal && !holds(modal, element)) return { code: "covered", by: factsOf(modal) };
  if (isInert(element)) return { code: "inert" };
  if (holds(hit, surface))
    return getComputedStyle(surface).pointerEvents === "none"
      ? { code: "noPointerEvents" }
      : { code: "clipped", by: factsOf(hit) };
  return { code: "covered", by: coverOf(hit, surface) };
}

/** Names the whole of what is in the way, such as a banner, rather than the word under the pointer. */
function coverOf(hit: Element, covered: Element): ElementFacts {
  const isLayer = (up: Element): boolean =>
    holds(up, covered) || /fixed|sticky|absolute/.test(getComputedStyle(up).position);
  const layer = closest(hit, isLayer);
  const cover = layer && !holds(layer, covered) ? layer : hit;
  const id = cover.getAttribute("id");
  const clue = id ? `#${id}` : cover.classList[0] && `.${cover.classList[0]}`;
  return { ...factsOf(cover), hint: clue ? `(${clue.replace(/[^\w#.-]/g, "").slice(0, 40)})` : undefined };
}

/** What keeps the pointer at a point of this document from reaching a child frame. */
export function frameObstacle(frameId: string, { x, y }: Point): Obstacle | undefined {
  const hit = elementAt(x, y);
  if (!hit) return { code: "frameOffscreen" };
  return frameIds.get(hit) === frameId ? undefined : { code: "covered", by: factsOf(hit) };
}
