import { z } from "zod";
import { act } from "../../../lib/actions/action.ts";
import { Failure, ignore } from "../../../lib/base/failure.ts";
import type { Distance } from "../../../lib/page-api/types.ts";
import { findElement } from "../../../lib/snapshot/locate.ts";
import { refuseUnlessWeb } from "../../../lib/snapshot/read.ts";
import { namesElement, scopeTarget } from "../../../lib/snapshot/target.ts";
import { elementArguments, moreElementArguments, shortText } from "../../definition/arguments.ts";
import { definePageTool } from "../../definition/define-tool.ts";
import { reportEffects } from "../../reply/page-report.ts";

const DIRECTIONS = {
  down: [0, 1],
  up: [0, -1],
  right: [1, 0],
  left: [-1, 0],
  top: [0, -1e9],
  bottom: [0, 1e9],
} as const;
/** A little overlap, so that a list that draws only what is in view skips no row. */
const SCREENFUL = 0.85;

const { name, ...listed } = elementArguments;

export const scroll = definePageTool({
  name: "browser_scroll",
  toolset: "core",
  description: "Scroll the page or an element's region, to load more. With no direction, scroll the element into view.",
  example: "down",
  positional: ["direction"],
  waitMs: 5000,
  input: {
    direction: z.enum(["down", "up", "left", "right", "top", "bottom"]).optional(),
    amount: z.number().positive().optional().describe("Pixels; default one screen"),
    ...listed,
  },
  unlisted: {
    name,
    ...moreElementArguments,
    frameSelector: shortText.optional().describe("Scroll in the frame that this selector names"),
    behavior: z.enum(["into-view", "by-offset"]).optional(),
    deltaX: z.number().optional().describe("Pixels to the right"),
    deltaY: z.number().optional().describe("Pixels down"),
  },
  async run(context, { direction, amount, behavior, deltaX, deltaY, ...target }) {
    const { tab, deadline } = context;
    const byOffset = behavior === "by-offset" || (deltaX ?? deltaY) !== undefined;
    const intoView = behavior === "into-view" || (namesElement(target) && !byOffset && !direction && !amount);
    if (intoView && !namesElement(target))
      throw new Failure("invalid_argument", "into-view needs an element.", "Pass a ref or a selector.");
    if (byOffset && (direction ?? amount) !== undefined)
      throw new Failure(
        "invalid_argument",
        "The distance is given in two ways.",
        "Pass direction and amount, or deltaX and deltaY.",
      );
    const [across, down] = DIRECTIONS[direction ?? "down"];
    const size = amount ?? SCREENFUL;
    const distance: Distance = byOffset
      ? { x: deltaX ?? 0, y: deltaY ?? 0, unit: "pixels" }
      : { x: across * size, y: down * size, unit: amount ? "pixels" : "screens" };
    const { result, pending } = await act(tab, deadline, async (action) => {
      refuseUnlessWeb(tab);
      const named = scopeTarget(target);
      const { world, id } = named
        ? await findElement(tab, named, deadline)
        : { world: await tab.mainWorld(deadline), id: null };
      const scrolled = await action.input(() =>
        intoView && id !== null ? world.send("scrollIntoView", id) : world.send("scrollBy", id, distance),
      );
      return scrolled && { ...scrolled, world };
    });
    const more = await result?.world.call(deadline, "roomToScroll").catch(ignore);
    return {
      scrolled: result?.region && tab.refs.describe(result.region),
      moved: result?.moved === false ? false : undefined,
      x: result?.x || undefined,
      y: result?.y,
      more: more === "" ? "none" : more,
      report: await reportEffects(context, pending),
    };
  },
  present: (output) => ({ ...output, scrolled: output.scrolled ?? "page" }),
});
