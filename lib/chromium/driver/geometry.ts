import type { Deadline } from "../../base/deadline.ts";
import type { Point } from "../../page-api/types.ts";
import type { Projection } from "../../tab/driver.ts";
import type { Frame } from "../../tab/frame.ts";
import type { Tab } from "../../tab/tab.ts";
import { documentGone } from "../../tab/world.ts";
import type { FrameManager } from "./frames.ts";

type Matrix = [number, number, number, number, number, number, number, number, number];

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

export async function projectFrame(
  tab: Tab,
  manager: FrameManager,
  frame: Frame,
  deadline: Deadline,
): Promise<Projection> {
  const cdp = manager.cdpOf(frame.parent as Frame);
  // Chrome gives a quad in the coordinates of the topmost frame that the same process draws.
  let processRoot = frame.parent as Frame;
  while (processRoot.parent && manager.cdpOf(processRoot.parent) === cdp) processRoot = processRoot.parent;
  const contentQuad = async (): Promise<number[]> => {
    const { backendNodeId } = await cdp.send("DOM.getFrameOwner", { frameId: frame.id });
    return (await cdp.send("DOM.getBoxModel", { backendNodeId })).model.content;
  };
  const [outer, quad, { width, height }, { visible }] = await Promise.all([
    tab.projectionOf(processRoot, deadline),
    tab.race(deadline, () => contentQuad().catch(() => Promise.reject(documentGone()))),
    tab.worldOf(frame, deadline).then((world) => world.call(deadline, "viewport")),
    tab.worldOf(processRoot, deadline).then((world) => world.call(deadline, "viewport")),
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
