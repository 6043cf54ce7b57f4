import type { Region } from "../../markup/markers.ts";
import { isCollapsed, isFadingIn, isOffscreen, isPainted, isScaledToZero, moreToScroll } from "../dom/visibility.ts";
import { watch } from "./changes.ts";

/** The walk's checks of how an element is drawn. Each registers a probe, as CSS can change it without a mutation. */

/** `unpainted`: the element itself is not drawn, but something inside it may be. */
type Visibility = "shown" | "unpainted" | "gone";

export function visibilityOf(
  element: Element,
  style: CSSStyleDeclaration,
  inline: boolean,
  revealed: Set<Element>,
): Visibility {
  const painted = isPainted(element);
  if (!painted || !inline) watch(element, isPainted, painted);
  if (!painted) {
    if (style.display !== "contents" && !element.checkVisibility()) return "gone";
    if (style.visibility !== "visible") return "unpainted";
    const isTransparent = style.opacity === "0" && !revealed.has(element);
    if (isTransparent && !isFadingIn(element, style) && !isOverlaidInput(element)) return "gone";
  }
  const probe = inline ? undefined : isOutOfFlow(style) ? isOffscreen : style.transform !== "none" && isScaledToZero;
  if (!probe) return "shown";
  const away = probe(element);
  watch(element, probe, away);
  return away ? "gone" : "shown";
}

function isOutOfFlow({ position }: CSSStyleDeclaration): boolean {
  return position === "absolute" || position === "fixed";
}

/** A transparent input that lies over a styled replacement still receives the click. */
function isOverlaidInput(element: Element): boolean {
  return element.matches("select, input:is([type=checkbox], [type=radio], [type=file], [type=range])");
}

/** The root's overflow applies to the viewport, and so does the body's unless the root sets its own. */
export function clipsContent(element: Element, style: CSSStyleDeclaration): boolean {
  if (style.overflow === "visible" || element === document.documentElement) return false;
  if (element.localName === "img") return false;
  return element !== document.body || getComputedStyle(document.documentElement).overflow !== "visible";
}

export function isCollapsedBox(element: Element): boolean {
  const collapsed = isCollapsed(element);
  watch(element, isCollapsed, collapsed);
  return collapsed;
}

export function scrollNote(element: Element, style: CSSStyleDeclaration): string {
  if (!/auto|scroll/.test(style.overflow) || element.matches("textarea, select, input, [contenteditable]")) return "";
  const more = moreToScroll(element);
  watch(element, moreToScroll, more);
  // All of a wide code block or table is in the snapshot already.
  const sideways = !/above|below/.test(more);
  return sideways && (element.localName === "pre" || element.querySelector("pre, table")) ? "" : more;
}

export function isDialog(tag: string, role: string | undefined): boolean {
  return tag === "dialog" || role === "dialog" || role === "alertdialog";
}

export function regionOf(element: Element, role: string | undefined, style: CSSStyleDeclaration): Region | undefined {
  const tag = element.localName;
  if (tag === "main" || role === "main") return "main";
  if (isDialog(tag, role)) return "modal";
  if (tag !== "div" || style.position !== "fixed" || style.zIndex === "auto") return undefined;
  const middle = document.elementFromPoint(innerWidth / 2, innerHeight / 2);
  return element.contains(middle) && !element.querySelector("main, [role=main]") ? "modal" : undefined;
}
