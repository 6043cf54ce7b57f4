import type { Found, Point, QueryField, Rect, Viewport } from "../../page-api/types.ts";
import { MASK } from "../../secrets/names.ts";
import { CODE_EDITOR, controlRole } from "../dom/roles.ts";
import { closest, elementAt, focusedElement, holds } from "../dom/tree.ts";
import { isVisible } from "../dom/visibility.ts";
import { surfaceOf } from "../read/controls.ts";
import { frameIds } from "../read/discovered.ts";
import { findSecretsIn, isSecretField } from "../read/secrets.ts";
import { fieldValue } from "../read/states.ts";
import { entryOf, markedId } from "../refs/registry.ts";
import { rendering } from "./rendering.ts";
import { elementById } from "./resolve.ts";

const WIDEST_SCROLLBAR_PX = 30;

export function viewport(): Viewport {
  const { offsetLeft = 0, offsetTop = 0, width = innerWidth, height = innerHeight, scale = 1 } = visualViewport ?? {};
  // The visual viewport leaves out the scrollbars, which a screenshot includes.
  const withBar = (visual: number, inner: number): number => (inner - visual < WIDEST_SCROLLBAR_PX ? inner : visual);
  const root = document.scrollingElement ?? document.documentElement;
  return {
    width: innerWidth,
    height: innerHeight,
    visible: { x: offsetLeft, y: offsetTop, width: withBar(width, innerWidth), height: withBar(height, innerHeight) },
    scroll: { x: scrollX, y: scrollY },
    document: {
      width: Math.max(root?.scrollWidth ?? 0, innerWidth),
      height: Math.max(root?.scrollHeight ?? 0, innerHeight),
    },
    pixelRatio: devicePixelRatio,
    scale,
  };
}

export function boxOf(id: number): Rect {
  const { x, y, width, height } = surfaceOf(elementById(id)).getBoundingClientRect();
  return { x, y, width, height };
}

function found(element: Element | undefined): Found {
  if (!element) return null;
  const frameId = frameIds.get(element);
  if (frameId) return { frameId };
  rendering.controls(false);
  return { id: entryOf(element).id };
}

export function findAt({ x, y }: Point): Found {
  const hit = elementAt(x, y);
  return found(closest(hit, (element) => controlRole(element) !== undefined) ?? hit);
}

export function findFocused(): Found {
  const element = focusedElement();
  if (element === document.body && !document.body?.isContentEditable) return null;
  return found(element?.closest(CODE_EDITOR) ?? element);
}

export function queryFields(id: number, fields: QueryField[], attributes: string[]): Record<string, unknown> {
  const element = elementById(id);
  const style = getComputedStyle(element);
  const attribute = (name: string): string | null => element.getAttribute(name);
  // In a shadow root, they are out of reach of the search of the document.
  for (const field of [element, ...element.querySelectorAll("input")]) findSecretsIn(field);
  const read: Partial<Record<QueryField, () => unknown>> = {
    innerText: () => (element as HTMLElement).innerText ?? element.textContent,
    textContent: () => element.textContent,
    display: () => style.display,
    visibility: () => style.visibility,
    opacity: () => style.opacity,
    href: () => attribute("href"),
    onclick: () => attribute("onclick"),
    value: () => (isSecretField(element) ? MASK : fieldValue(element)),
    tag: () => element.tagName,
    outerHTML: () => element.outerHTML,
  };
  const values: Record<string, unknown> = Object.fromEntries(fields.map((field) => [field, read[field]?.()]));
  if (attributes.length) values.attributes = Object.fromEntries(attributes.map((name) => [name, attribute(name)]));
  return values;
}

/** The controls that can be seen within `area` of the viewport, and where. */
export function controlsIn(area: Rect | null): { markedId: string; box: Rect }[] {
  return rendering.controls(true).flatMap(({ element }) => {
    const [box] = surfaceOf(element).getClientRects();
    const { x, y, width, height } = area ?? viewport().visible;
    if (!box || box.right <= x || box.bottom <= y || box.left >= x + width || box.top >= y + height) return [];
    const hit = elementAt(box.x + box.width / 2, box.y + box.height / 2);
    if (hit && !holds(surfaceOf(element), hit)) return [];
    return [{ markedId: markedId(element), box: { x: box.x, y: box.y, width: box.width, height: box.height } }];
  });
}

export function focusFacts(id: number): Record<string, unknown> {
  const element = elementById(id);
  const attribute = (name: string): string | undefined => element.getAttribute(name)?.slice(0, 80) || undefined;
  return {
    tag: element.localName,
    id: attribute("id"),
    className: attribute("class"),
    name: attribute("name"),
    type: attribute("type"),
    role: controlRole(element),
    contenteditable: (element as HTMLElement).isContentEditable || undefined,
  };
}

export function appearance(id: number): { visible: boolean; opacity: number } {
  const surface = surfaceOf(elementById(id));
  const opacity =
    surface.checkVisibility({ opacityProperty: true }) || getComputedStyle(surface).display === "contents"
      ? Number(getComputedStyle(surface).opacity)
      : 0;
  return { visible: isVisible(surface), opacity };
}

/** Forces a layout, because a capture beyond the viewport removes the page's scrollbars until the next one. */
export function restoreScrollbars(): void {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(":root { min-width: 1px !important }");
  document.adoptedStyleSheets.push(sheet);
  document.documentElement?.getBoundingClientRect();
  document.adoptedStyleSheets.pop();
}
