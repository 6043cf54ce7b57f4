import type { ClickOutcome } from "../../page-api/types.ts";
import { elementAt } from "../dom/tree.ts";
import { elementById } from "../query/resolve.ts";
import { reaches } from "./aim.ts";

/** The page can change between aiming and pressing, so the press itself is checked, and stopped if it would miss. */

const EVENTS = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "auxclick", "dblclick", "contextmenu"];

interface Guard {
  id: number;
  /** Whether our click is made of real events. Those of the other kind are not ours. */
  isTrusted: boolean;
  outcome: ClickOutcome;
  pressed?: { element: Element; x: number; y: number };
  /** The target was still in place when a field lost the focus, so the press itself did not move it. */
  outlastedPress?: boolean;
  /** A page that cancels the press acts on it, and needs no click. */
  press?: Event;
}

let guard: Guard | undefined;
let clicked = false;

/** Whether there has been a click since the last call: it can add listeners and shadow roots without a mutation. */
export function takeClicked(): boolean {
  const since = clicked;
  clicked = false;
  return since;
}

export function listenForClicks(): void {
  for (const type of EVENTS) addEventListener(type, inspect, true);
  for (const type of ["change", "blur"]) addEventListener(type, noteBlur, true);
}

export function armGuard(id: number, isTrusted: boolean): void {
  // `document.open()` drops all listeners; adding one twice does nothing.
  listenForClicks();
  guard = { id, isTrusted, outcome: "unseen" };
}

export function disarmGuard(): ClickOutcome {
  const outcome = guard?.outcome ?? "landed";
  guard = undefined;
  return outcome;
}

function isInPlace({ pressed }: Guard): boolean {
  return pressed !== undefined && reaches(elementAt(pressed.x, pressed.y), pressed.element);
}

function noteBlur({ target }: Event): void {
  if (guard?.pressed && target !== window && target !== guard.pressed.element)
    guard.outlastedPress ??= isInPlace(guard);
}

function inspect(event: Event): void {
  clicked = true;
  if (!guard || event.isTrusted !== guard.isTrusted) return;
  const { type, clientX: x, clientY: y } = event as PointerEvent;
  if (type === "pointerdown" && guard.outcome === "unseen") {
    const element = currentElement(guard.id);
    guard.pressed = element && { element, x, y };
    guard.outcome = isInPlace(guard) ? "landed" : "missed";
  } else if (type === "pointerup" && guard.outcome === "landed") {
    // Leaving a field can show a message that pushes the button away before the release.
    if (guard.outlastedPress && !isInPlace(guard) && hasMoved(guard)) guard.outcome = "displaced";
    else if (
      !guard.press?.defaultPrevented &&
      guard.pressed &&
      !guard.pressed.element.checkVisibility() &&
      !isInPlace(guard)
    )
      guard.outcome = "vanished";
    guard.pressed = undefined;
  } else if (type === "mousedown") guard.press = event;
  if (guard.outcome !== "missed" && guard.outcome !== "displaced") return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** As opposed to being covered by a menu that its own focus opened. */
function hasMoved({ id, pressed }: Guard): boolean {
  const element = currentElement(id);
  if (!element?.checkVisibility() || !pressed) return false;
  const { left, right, top, bottom } = element.getBoundingClientRect();
  return element !== pressed.element || pressed.x < left || pressed.x > right || pressed.y < top || pressed.y > bottom;
}

function currentElement(id: number): Element | undefined {
  try {
    return elementById(id);
  } catch {
    return undefined;
  }
}

/** Whether the pointer's last move came to this document. */
export function hasPointer(): boolean {
  return document.querySelector("html:hover") !== null;
}
