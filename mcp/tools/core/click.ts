import { z } from "zod";
import { act } from "../../../lib/actions/action.ts";
import * as mouse from "../../../lib/actions/mouse.ts";
import { ignore } from "../../../lib/base/failure.ts";
import type { Point } from "../../../lib/page-api/types.ts";
import { fractionsOf } from "../../../lib/snapshot/geometry.ts";
import { describeElement, focusedElement } from "../../../lib/snapshot/locate.ts";
import { parseModifiers } from "../../../lib/tab/keys.ts";
import { ElementInfo } from "../../../lib/tab/refs.ts";
import {
  elementArguments,
  modifiers,
  moreElementArguments,
  mouseButton,
  shortText,
} from "../../definition/arguments.ts";
import { definePageTool, type PageContext } from "../../definition/define-tool.ts";
import { actAndReport, reportEffects } from "../../reply/page-report.ts";
import { presentHit } from "../../reply/present.ts";
import { awaitSelector, selectorWaitArguments } from "./wait-for.ts";

const { role, nth, x, y, ...scopeArguments } = moreElementArguments;

export const click = definePageTool({
  name: "browser_click",
  toolset: "core",
  description: "Click an element and return what changed.",
  example: "e4",
  positional: ["ref"],
  waitMs: 5000,
  input: {
    ...elementArguments,
    text: shortText.min(1).optional().describe("Part of its text"),
    x: x.describe("With y: viewport fraction, 0 to 1"),
    y,
    button: mouseButton.optional(),
    clickCount: z.int().min(1).max(3).optional(),
  },
  unlisted: {
    role,
    nth,
    ...scopeArguments,
    modifiers: modifiers.describe("Keys to hold, such as Shift"),
    offsetX: z.number().optional().describe("CSS pixels from the element's left edge"),
    offsetY: z.number().optional().describe("CSS pixels from the element's top edge"),
    ...selectorWaitArguments,
  },
  async run(context, { offsetX, offsetY, ...args }) {
    const { tab, deadline, desktop } = context;
    const offset = (offsetX ?? offsetY) === undefined ? undefined : { x: offsetX, y: offsetY };
    const options = { ...args, offset, modifiers: parseModifiers(args.modifiers, desktop.platform) };
    const { main } = tab.frames;
    const { documentId } = main;
    const { result: hit, pending } = await act(tab, deadline, (action) => mouse.click(action, args, options));
    const stillPending = await awaitSelector(context, args, pending);
    const isPoint = mouse.isPoint(args);
    const canAsk = main.documentId === documentId && !main.isNavigating && (context.reportsChanges || isPoint);
    const [focused, report] = await Promise.all([
      canAsk ? describeFocus(context, isPoint).catch(ignore) : undefined,
      reportEffects(context, stillPending),
    ]);
    return { clicked: hit.element, ...(isPoint && pixels(hit.point)), focused, report };
  },
  present: ({ clicked, focused, ...rest }) => ({
    clicked: presentHit(clicked),
    ...rest,
    focused_element:
      focused instanceof ElementInfo && focused.ref === clicked?.ref && focused.name === clicked.name
        ? focused.ref
        : focused,
  }),
});

export const hover = definePageTool({
  name: "browser_hover",
  toolset: "core",
  description: "Move the pointer over an element and return what changed.",
  example: "e4",
  positional: ["ref"],
  waitMs: 5000,
  input: elementArguments,
  unlisted: moreElementArguments,
  run: (context, target) =>
    actAndReport(context, async (action) => {
      const { element, point } = await mouse.hover(action, target);
      return { hovered: element, ...(mouse.isPoint(target) && pixels(point)) };
    }),
  present: (output) => ({ ...output, hovered: presentHit(output.hovered) }),
});

export function pixels({ x, y }: Point): Point {
  return { x: Math.round(x), y: Math.round(y) };
}

/** One short line or, after a click by coordinates, all that is needed to check the aim. */
async function describeFocus({ tab, deadline }: PageContext, inFull: boolean): Promise<object | undefined> {
  const element = await focusedElement(tab, deadline);
  if (!element) return undefined;
  const { world, id } = element;
  if (!inFull) return describeElement(tab, element, deadline, "name");
  const [label, facts, rect] = await Promise.all([
    describeElement(tab, element, deadline, "states"),
    world.call(deadline, "focusFacts", id),
    fractionsOf(tab, element, deadline),
  ]);
  const frames: string[] = [];
  for (let frame = world.frame; frame.parent; frame = frame.parent)
    frames.unshift(URL.parse(frame.url)?.host || frame.url);
  return {
    element: label,
    ...facts,
    rect: { x: rect.x, y: rect.y, width: rect.w, height: rect.h },
    inFrame: frames.length ? frames : undefined,
  };
}
