import type { Deadline } from "../../base/deadline.ts";
import type { Point, Rect } from "../../page-api/types.ts";
import type { Frame } from "../../tab/frames.ts";
import type { Tab } from "../../tab/tab.ts";
import { documentGone } from "../../tab/world.ts";

/** Maps between a frame's viewport and the tab's, under any transform or zoom. */
export interface Projection {
  toTab(point: Point): Point;
  fromTab(point: Point): Point;
}

type Matrix = [number, number, number, number, number, number, number, number, number];

const SAME: Projection = { toTab: (point) => point, fromTab: (point) => point };

/** The perspective map that takes the unit square to a quad, whose corners run clockwise from the top left. */
function squareToQuad([x0 = 0, y0 = 0, x1 = 0, y1 = 0, x2 = 0, y2 = 0, x3 = 0, y3 = 0]: number[]): Matrix {
  const [skewX, skewY] = [x0 - x1 + x2 - x3, y0 - y1 + y2 - y3];
  const area = (x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2) || 1;
  const g = (skewX * (y3 - y2) - (x3 - x2) * skewY) / area;
  const h = ((x1 - x2) * skewY - skewX * (y1 - y2)) / area;
  return [x1 - x0 + g * x1, x3 - x0 + h * x3, x0, y1 - y0 + g * y1, y3 - y0 + h * y3, y0, g, h, 1];
}

/** The adjugate: a perspective map does not care about scale. */
function invert([a, b, c, d, e, f, g, h, i]: Matrix): Matrix {
  return [
    e * i - f * h,
    c * h - b * i,
    b * f - c * e,
    f * g - d * i,
    a * i - c * g,
    c * d - a * f,
    d * h - e * g,
    b * g - a * h,
    a * e - b * d,
  ];
}

function transform([a, b, c, d, e, f, g, h, i]: Matrix, { x, y }: Point): Point {
  const weight = g * x + h * y + i;
  return { x: (a * x + b * y + c) / weight, y: (d * x + e * y + f) / weight };
}

export async function projectionOf(tab: Tab, frame: Frame, deadline: Deadline): Promise<Projection> {
  const { parent } = frame;
  if (!parent) return SAME;
  // Chrome gives a quad in the coordinates of the topmost frame that the same process draws.
  let processRoot = parent;
  while (processRoot.parent?.session === parent.session) processRoot = processRoot.parent;
  const contentQuad = async (): Promise<number[]> => {
    const { backendNodeId } = await parent.session.send("DOM.getFrameOwner", { frameId: frame.id });
    return (await parent.session.send("DOM.getBoxModel", { backendNodeId })).model.content;
  };
  const [outer, quad, { width, height }, { visible }] = await Promise.all([
    projectionOf(tab, processRoot, deadline),
    tab.ask(deadline, () => contentQuad().catch(() => Promise.reject(documentGone()))),
    tab.frames.worldOf(frame, deadline).then((world) => world.call(deadline, "viewport")),
    tab.frames.worldOf(processRoot, deadline).then((world) => world.call(deadline, "viewport")),
  ]);
  const matrix = squareToQuad(quad.map((value, index) => value + (index % 2 ? visible.y : visible.x)));
  return {
    toTab: ({ x, y }) => outer.toTab(transform(matrix, { x: x / width, y: y / height })),
    fromTab(point) {
      const { x, y } = transform(invert(matrix), outer.fromTab(point));
      return { x: x * width, y: y * height };
    },
  };
}

/** The upright box in the tab's viewport around a box of a frame. */
export function projectRect({ toTab }: Projection, { x, y, width, height }: Rect): Rect {
  const corners = [x, x + width].flatMap((across) => [y, y + height].map((down) => toTab({ x: across, y: down })));
  const [xs, ys] = [corners.map((corner) => corner.x), corners.map((corner) => corner.y)];
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return { x: left, y: top, width: Math.max(...xs) - left, height: Math.max(...ys) - top };
}
