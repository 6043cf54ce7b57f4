import { closest, isText, parentOf } from "./tree.ts";

const PAINTED = { opacityProperty: true, visibilityProperty: true };
const TOLERANCE_PX = 4;
const EMPTY_CLIP = /^rect\([01]px,? [01]px,? [01]px|^inset\((?:50|100)%|^circle\(0(?:px|%)/;

/** Whether an element takes part in layout. `checkVisibility` is false for `display: contents`, whose children do. */
export function isRendered(element: Element): boolean {
  return element.checkVisibility() || getComputedStyle(element).display === "contents";
}

export function isPainted(element: Element): boolean {
  return element.checkVisibility(PAINTED);
}

/** Whether a transparent element is animating now, or is set to fade in when it is scrolled into view. */
export function isFadingIn(element: Element, style: CSSStyleDeclaration): boolean {
  if (element.getAnimations().some((animation) => animation.playState === "running")) return true;
  const fades = /opacity|all/.test(style.transitionProperty) && Number.parseFloat(style.transitionDuration) > 0;
  return fades && /static|relative/.test(style.position) && element.getBoundingClientRect().top > innerHeight;
}

/** Whether a positioned element is clipped to nothing, or placed where scrolling cannot reach it. */
export function isOffscreen(element: Element, style: CSSStyleDeclaration = getComputedStyle(element)): boolean {
  const box = element.getBoundingClientRect();
  if (EMPTY_CLIP.test(style.clip === "auto" ? style.clipPath : style.clip)) return true;
  if (box.width === 0 || box.height === 0) return isScaledToZero(element);
  if (style.backfaceVisibility === "hidden" && facesAway(element)) return true;
  // A frame that has not been laid out yet has no viewport.
  if (style.position === "fixed" && !(element as HTMLElement).offsetParent && innerWidth > 0) {
    return (
      box.right <= 0 || box.bottom <= 0 || box.left >= document.documentElement.clientWidth || box.top >= innerHeight
    );
  }
  const before = (box.right + scrollX <= 0 && style.direction === "ltr") || box.bottom + scrollY <= 0;
  return before && !closest(parentOf(element), isScrolledRegion);
}

function facesAway(element: Element): boolean {
  let matrix = new DOMMatrix(getComputedStyle(element).transform);
  for (let up = parentOf(element); up && getComputedStyle(up).transformStyle === "preserve-3d"; up = parentOf(up)) {
    matrix = new DOMMatrix(getComputedStyle(up).transform).multiply(matrix);
  }
  return matrix.m33 < 0;
}

/** Whether a transform, its own or an ancestor's, shrinks an element to nothing. */
export function isScaledToZero(element: Element): boolean {
  const { width, height } = element.getBoundingClientRect();
  const { offsetWidth, offsetHeight } = (width === 0 || height === 0 ? element : {}) as Partial<HTMLElement>;
  return Boolean(offsetWidth && offsetHeight);
}

function isScrolledRegion(element: Element): boolean {
  return element !== document.scrollingElement && (element.scrollTop > 0 || element.scrollLeft > 0);
}

/** Whether an element that clips its content leaves no room for it, as a closed accordion does. */
export function isCollapsed(element: Element): boolean {
  return element instanceof HTMLElement && (element.clientHeight <= 1 || element.clientWidth <= 1);
}

export function hidesOwnText(element: Element, style: CSSStyleDeclaration, inline: boolean): boolean {
  if (style.fontSize === "0px") return true;
  if (!inline && (style.contentVisibility === "hidden" || /^-\d{3}/.test(style.textIndent))) return true;
  if (!inline && element.localName === "details" && !element.hasAttribute("open")) return true;
  return style.color === "rgba(0, 0, 0, 0)" && !style.backgroundClip.includes("text");
}

/** The sides on which a scrolling element has more to show, such as "above below". */
export function moreToScroll(element: Element): string {
  const style = getComputedStyle(element);
  const sides = (overflow: string, offset: number, range: number, startsAtEnd: boolean): boolean[] => {
    if (element !== document.scrollingElement && !/auto|scroll/.test(overflow)) return [false, false];
    // When content starts at the bottom or the right, the scroll offset is measured from there and is negative.
    const before = startsAtEnd || offset < 0 ? range + offset : offset;
    return [before > TOLERANCE_PX, range - before > TOLERANCE_PX];
  };
  const flow = style.display.endsWith("flex") ? style.flexDirection : "";
  const fromRight = style.writingMode === "vertical-rl" || (style.direction === "rtl") !== (flow === "row-reverse");
  const hasMore = [
    ...sides(
      style.overflowY,
      element.scrollTop,
      element.scrollHeight - element.clientHeight,
      flow === "column-reverse",
    ),
    ...sides(style.overflowX, element.scrollLeft, element.scrollWidth - element.clientWidth, fromRight),
  ];
  return ["above", "below", "left", "right"].filter((_side, index) => hasMore[index]).join(" ");
}

/** Whether a user could see the element, possibly after scrolling or hovering. */
export function isVisible(element: Element): boolean {
  if (getComputedStyle(element).display === "contents") {
    const parent = parentOf(element);
    const hasText = [...element.childNodes].some((node) => isText(node) && node.data.trim());
    return (hasText && parent !== undefined && isVisible(parent)) || [...element.children].some(isVisible);
  }
  if (!element.checkVisibility({ visibilityProperty: true })) return false;
  let clipped = true;
  const hides = (ancestor: Element): boolean => {
    const style = getComputedStyle(ancestor);
    const positioned = /absolute|fixed/.test(style.position);
    if (positioned && isOffscreen(ancestor, style)) return true;
    const root = ancestor === document.body || ancestor === document.documentElement;
    if (clipped && !root && style.overflow !== "visible" && style.display !== "inline" && isCollapsed(ancestor))
      return true;
    clipped &&= !positioned;
    return false;
  };
  return !closest(element, hides);
}
