import type { Named } from "../../page-api/recorder.ts";
import type { Point } from "../../page-api/types.ts";
import { tidy } from "../dom/text.ts";
import { heldModifiers, listen, page, record, report } from "./channel.ts";
import { forgetHovers, hoversBefore, passedElements } from "./hovering.ts";
import { controlAt, locatorFor, locatorForRegion } from "./locators.ts";
import { expectScroll, isOnScrollbar } from "./scrolling.ts";

/** Records clicks, drags and dropped files. A locator is made on pointerdown, before the page can change. */

const DRAG_PIXELS = 6;
const MAX_PATH_POINTS = 20;
const MAX_TRACKED_POINTS = 2000;
const BUTTONS = ["left", "middle", "right"];

interface Press {
  element: Element;
  named: Named;
  /** The element that moves if this becomes a drag, and its parent at the start. */
  item: Element;
  startParent: Element | null;
  path: Point[];
  args: Record<string, unknown>;
  recordHovers(): void;
  isNativeDrag?: boolean;
}

let press: Press | undefined;
let holdsScrollbar = false;

function pointOf({ clientX, clientY }: MouseEvent): Point {
  return { x: Math.round(clientX), y: Math.round(clientY) };
}

function itemAround(element: Element): Element {
  const hasSimilarSibling = (up: Element): boolean =>
    [up.previousElementSibling, up.nextElementSibling].some(
      (sibling) => up.classList[0] !== undefined && sibling?.classList.contains(up.classList[0]),
    );
  const item = page.closest(element, (up) => up.matches("[draggable=true], li, tr") || hasSimilarSibling(up));
  return item ?? element;
}

function onDown(event: PointerEvent): void {
  press = undefined;
  const start = pointOf(event);
  const hit = page.elementAt(event.clientX, event.clientY) ?? document.documentElement;
  holdsScrollbar = isOnScrollbar(event, hit);
  expectScroll(holdsScrollbar ? Infinity : 0);
  const element = controlAt(hit);
  // Selects, sliders and scrollbars are recorded by their final value instead.
  if (holdsScrollbar || !BUTTONS[event.button] || element.closest("select") || page.kindOf(element) === "direct")
    return;
  const named = locatorFor(element);
  const box = element.getBoundingClientRect();
  const isSurface =
    element.matches("canvas, html, body, video") ||
    (!named.place.name && Math.min(box.width, box.height) > 100 && !page.kindOf(element));
  const modifiers = heldModifiers(event);
  const args = {
    button: event.button ? BUTTONS[event.button] : undefined,
    modifiers: modifiers.length ? modifiers : undefined,
    ...(isSurface && { offsetX: Math.round(start.x - box.x), offsetY: Math.round(start.y - box.y) }),
  };
  const item = itemAround(element);
  press = {
    element,
    named,
    item,
    startParent: item.parentElement,
    path: [start],
    args,
    recordHovers: hoversBefore(element),
  };
}

function onUp(event: PointerEvent): void {
  if (holdsScrollbar) expectScroll();
  holdsScrollbar = false;
  const ended = press;
  press = undefined;
  if (!ended) return;
  const { element, named, path, args } = ended;
  const [start, end] = [path[0] as Point, pointOf(event)];
  const hasMoved = [...path, end].some(({ x, y }) => Math.hypot(x - start.x, y - start.y) >= DRAG_PIXELS);
  const kind = page.kindOf(element);
  const slipped =
    element.matches("a, button, input, textarea, summary") &&
    page.holds(element, page.elementAt(end.x, end.y)) &&
    Math.hypot(end.x - start.x, end.y - start.y) < 4 * DRAG_PIXELS;
  ended.recordHovers();
  if (!hasMoved || slipped || kind === "text" || kind === "editor") record({ type: "click", on: named, args });
  else recordDrag(ended, end);
  forgetHovers();
}

/** What the item was dropped on. A sortable list has by then put the item itself, or a gap, under the pointer. */
function dropTarget({ item, startParent }: Press, { x, y }: Point): Element | undefined {
  const text = tidy(item.textContent);
  const isCopy = (up: Element): boolean =>
    up === item ||
    (text !== "" && tidy(up.textContent) === text && up.localName === item.localName && !page.holds(up, item));
  const root = item.isConnected ? (item.getRootNode() as Document | ShadowRoot) : document;
  const beneath = root.elementsFromPoint(x, y).find((hit) => !page.closest(hit, isCopy));
  if (!beneath || !page.holds(beneath, item)) return beneath;
  const isNeighbour = (up: Element): boolean =>
    up.parentElement === item.parentElement && up.localName === item.localName && !isCopy(up);
  const passed = passedElements().map((element) => page.closest(element, isNeighbour));
  const neighbour = passed.findLast(Boolean);
  return neighbour ?? (item.parentElement === startParent ? undefined : (item.parentElement ?? undefined));
}

function recordDrag(dragged: Press, end: Point): void {
  const { named, path, isNativeDrag, element } = dragged;
  const target = element.matches("canvas") ? undefined : dropTarget(dragged, end);
  if (!isNativeDrag && getSelection()?.type === "Range" && getSelection()?.containsNode(element, true)) return;
  if (target && !target.matches("html, body"))
    return record({ type: "drag_element", on: named, onto: locatorForRegion(controlAt(target)) });
  const stride = Math.ceil(path.length / MAX_PATH_POINTS);
  const moves = [...path.filter((_point, index) => index % stride === 0), end].map((at) => ({ type: "move", ...at }));
  const actions = [moves[0], { type: "down" }, ...moves.slice(1), { type: "up" }];
  record({ type: "pointer_action", args: { actions } });
}

function onDragEnd(event: DragEvent): void {
  const dragged = press?.isNativeDrag ? press : undefined;
  press = undefined;
  const files = [...(event.dataTransfer?.files ?? [])].map(({ name }) => name);
  if (dragged) {
    // A sortable list may have moved the item even though nothing took the drop.
    if (event.type === "dragend" && dragged.item.parentElement === dragged.startParent) return;
    dragged.recordHovers();
    recordDrag(dragged, pointOf(event));
  } else if (files.length) {
    const zone = page.elementAt(event.clientX, event.clientY) ?? document.body;
    record({ type: "drag_files", on: locatorForRegion(controlAt(zone)), args: { files } });
  } else if (event.type === "drop")
    report({ kind: "warning", message: "A drag from another frame or window is left out." });
  forgetHovers();
}

export function recordPointing(): void {
  listen("pointerdown", onDown);
  listen("pointermove", (event) => {
    const [at, last] = [pointOf(event), press?.path.at(-1)];
    if (press && press.path.length < MAX_TRACKED_POINTS && (at.x !== last?.x || at.y !== last.y)) press.path.push(at);
  });
  listen("pointerup", onUp);
  listen("keydown", forgetHovers);
  listen("click", ({ detail, pointerType }) => pointerType && detail > 1 && report({ kind: "clicks", count: detail }));
  listen("dragstart", (event) => {
    const [source] = event.composedPath();
    if (press && source instanceof Element)
      Object.assign(press, { isNativeDrag: true, item: source, startParent: source.parentElement });
  });
  listen("drop", onDragEnd);
  listen("dragend", onDragEnd);
}
