import type { Deadline } from "../base/deadline.ts";
import { Failure } from "../base/failure.ts";
import type { Point, Rect } from "../page-api/types.ts";
import type { Projection } from "../tab/driver.ts";
import type { Tab } from "../tab/tab.ts";
import type { PageElement } from "../tab/world.ts";
import { onCurrentDocument } from "./read.ts";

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

/** An element's box in the tab's viewport, in CSS pixels. */
export async function rectOf(tab: Tab, { world, id }: PageElement, deadline: Deadline): Promise<Rect> {
  const [projection, box] = await Promise.all([
    tab.projectionOf(world.frame, deadline),
    world.call(deadline, "boxOf", id),
  ]);
  return projectRect(projection, box);
}

/** The same in fractions of the screen, with its centre. */
export async function fractionsOf(
  tab: Tab,
  element: PageElement,
  deadline: Deadline,
): Promise<Record<"x" | "y" | "w" | "h" | "cx" | "cy", number>> {
  const main = await tab.mainWorld(deadline);
  const [box, { visible }] = await Promise.all([rectOf(tab, element, deadline), main.call(deadline, "viewport")]);
  const [x, y] = [(box.x - visible.x) / visible.width, (box.y - visible.y) / visible.height];
  const [w, h] = [box.width / visible.width, box.height / visible.height];
  const round = (value: number): number => Number(value.toFixed(4));
  return { x: round(x), y: round(y), w: round(w), h: round(h), cx: round(x + w / 2), cy: round(y + h / 2) };
}

/** The upright box in the tab's viewport around a box of a frame. */
export function projectRect({ toTab }: Projection, { x, y, width, height }: Rect): Rect {
  const corners = [x, x + width].flatMap((across) => [y, y + height].map((down) => toTab({ x: across, y: down })));
  const [xs, ys] = [corners.map((corner) => corner.x), corners.map((corner) => corner.y)];
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return { x: left, y: top, width: Math.max(...xs) - left, height: Math.max(...ys) - top };
}
