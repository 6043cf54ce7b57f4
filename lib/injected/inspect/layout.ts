import type { ElementFacts } from "../../markup/markers.ts";
import type { Overflow } from "../../page-api/inspector.ts";
import type { Rect } from "../../page-api/types.ts";
import { forEachChild, isElement, isText } from "../dom/tree.ts";
import { isPainted } from "../dom/visibility.ts";
import { labelOf } from "./labels.ts";

const LISTED_ELEMENTS = 5;
const TOLERANCE_PX = 1;

/** The outermost elements that reach past the side of the viewport. */
export function overflow(): Overflow {
  const root = document.documentElement;
  const { clientWidth, scrollWidth } = document.scrollingElement ?? root;
  const tops = [root, document.body ?? root];
  const pageClips = tops.some((top) => /hidden|clip/.test(getComputedStyle(top).overflowX));
  const scrollsBy = pageClips ? 0 : Math.max(0, scrollWidth - clientWidth);
  const rightToLeft = getComputedStyle(document.body ?? root).direction === "rtl";
  const found = new Map<Element, number>();
  const range = new Range();

  const isReported = (element: Element, box: DOMRect, fixed: boolean): boolean => {
    const shift = fixed ? 0 : scrollX;
    const [start, end] = rightToLeft
      ? [clientWidth - box.right - shift, clientWidth - box.left - shift]
      : [box.left + shift, box.right + shift];
    const px = Math.round(end - clientWidth);
    if (px < TOLERANCE_PX || box.width === 0) return false;
    // If the page does not scroll, an off-screen drawer or a cropped decoration is intended, but cut-off text is not.
    if ((fixed || scrollsBy === 0) && (start >= clientWidth - TOLERANCE_PX || !showsContent(element))) return false;
    found.set(element, Math.max(px, found.get(element) ?? 0));
    return true;
  };

  const visit = (element: Element, outer: { clipped: boolean; fixed: boolean }): void => {
    const style = getComputedStyle(element);
    if (style.display === "none") return;
    const fixed = outer.fixed || style.position === "fixed";
    const inside = outer.clipped && !/absolute|fixed/.test(style.position);
    const isTop = tops.includes(element as HTMLElement);
    if (!inside && !isTop && isReported(element, element.getBoundingClientRect(), fixed)) return;
    const clipped = inside || (!isTop && (style.overflowX !== "visible" || /paint|strict|content/.test(style.contain)));
    // Only a positioned descendant escapes a clip, and not past a positioned ancestor.
    if (clipped && (style.position !== "static" || style.transform !== "none")) return;
    forEachChild(element, (child) => {
      if (isElement(child)) visit(child, { clipped, fixed });
      else if (!clipped && isText(child) && child.data.trim()) {
        range.selectNode(child);
        isReported(element, range.getBoundingClientRect(), fixed);
      }
    });
  };
  visit(root, { clipped: false, fixed: false });
  // The cause may be a pseudo-element or inside a closed shadow root, where no box can be measured.
  if (scrollsBy && found.size === 0) found.set(innermostSpilling(root, scrollsBy), scrollsBy);
  const worst = [...found].sort(([, a], [, b]) => b - a).slice(0, LISTED_ELEMENTS);
  return {
    scrollsBy,
    count: found.size,
    elements: worst.map(([element, px]) => ({ element: labelOf(element), px })),
    hasViewportTag: document.querySelector("meta[name=viewport i]") !== null,
  };
}

function showsContent(element: Element): boolean {
  return (
    isPainted(element) && (element.textContent.trim() !== "" || element.matches("input, select, textarea, button"))
  );
}

function innermostSpilling(element: Element, px: number): Element {
  const spills = (child: Element): boolean =>
    child.scrollWidth - child.clientWidth >= px - TOLERANCE_PX && getComputedStyle(child).overflowX === "visible";
  const child = [...element.children].find(spills);
  return child ? innermostSpilling(child, px) : element;
}

/** For each area of the document, the smallest element that holds it, unless that is the page itself. */
export function elementsAround(areas: Rect[]): (ElementFacts | null)[] {
  const painted = [...document.querySelectorAll("body *")].filter(isPainted);
  const boxes = painted.map((element) => ({ element, box: element.getBoundingClientRect() }));
  const slack = 3;
  return areas.map(({ x, y, width, height }) => {
    const [left, top] = [x - scrollX + slack, y - scrollY + slack];
    const [right, bottom] = [left + width - 2 * slack, top + height - 2 * slack];
    const containers = boxes.filter(
      ({ box }) => box.left <= left && box.top <= top && box.right >= right && box.bottom >= bottom,
    );
    const smallest = containers.sort((a, b) => b.box.width * b.box.height - a.box.width * a.box.height).at(-1);
    return smallest ? labelOf(smallest.element) : null;
  });
}
