import { z } from "zod";
import { act } from "../../../lib/actions/action.ts";
import * as mouse from "../../../lib/actions/mouse.ts";
import { ignore } from "../../../lib/base/failure.ts";
import { refIn } from "../../../lib/markup/markdown.ts";
import { parseModifiers } from "../../../lib/page-api/keys.ts";
import { focusedElement, fractionsOf, labelOf } from "../../../lib/snapshot/locate.ts";
import {
  elementArguments,
  modifiers,
  moreElementArguments,
  mouseButton,
  shortText,
} from "../../definition/arguments.ts";
import { definePageTool, type PageContext, type Reply } from "../../definition/define-tool.ts";
import { actAndReport, effects } from "../../reply/report.ts";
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
    const { tab, deadline, desktop, caller } = context;
    const offset = (offsetX ?? offsetY) === undefined ? undefined : { x: offsetX, y: offsetY };
    const options = { ...args, offset, modifiers: parseModifiers(args.modifiers, desktop.platform) };
    const documentBefore = tab.frames.main.world;
    const { result: hit, pending } = await act(tab, deadline, (action) => mouse.click(action, args, options));
    const stillPending = await awaitSelector(context, args, pending);
    const canAsk =
      tab.frames.main.world === documentBefore && !tab.frames.main.isNavigating && (!caller.nested || hit.point);
    const [focused, caused] = await Promise.all([
      canAsk ? describeFocus(context, hit.point !== undefined).catch(ignore) : undefined,
      effects(context, stillPending),
    ]);
    return {
      clicked: hit.label,
      ...pixels(hit),
      focused_element: typeof focused === "string" && hit.label.startsWith(focused) ? refIn(focused) : focused,
      ...caused,
    };
  },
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
      const hit = await mouse.hover(action, target);
      return { hovered: hit.label, ...pixels(hit) };
    }),
});

function pixels({ point }: mouse.Hit): Reply {
  return point ? { x: Math.round(point.x), y: Math.round(point.y) } : {};
}

/** One short line or, after a click by coordinates, all that is needed to check the aim. */
async function describeFocus({ tab, deadline }: PageContext, inFull: boolean): Promise<unknown> {
  const element = await focusedElement(tab, deadline);
  if (!element) return undefined;
  const { world, id } = element;
  if (!inFull) return labelOf(element, deadline, "name");
  const [label, facts, rect] = await Promise.all([
    labelOf(element, deadline, "states"),
    world.call(deadline, "focusFacts", id),
    fractionsOf(element, deadline),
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
