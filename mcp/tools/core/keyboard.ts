import { z } from "zod";
import { type Action, act } from "../../../lib/actions/action.ts";
import { press } from "../../../lib/actions/keyboard.ts";
import { hover } from "../../../lib/actions/mouse.ts";
import { focusTarget, typeInto } from "../../../lib/actions/type.ts";
import { ignore } from "../../../lib/base/failure.ts";
import type { Point } from "../../../lib/page-api/types.ts";
import { describeElement, focusedElement } from "../../../lib/snapshot/locate.ts";
import { refuseUnlessWeb } from "../../../lib/snapshot/read.ts";
import type { Target } from "../../../lib/snapshot/target.ts";
import { optionalTarget } from "../../../lib/snapshot/target.ts";
import { parseChord } from "../../../lib/tab/keys.ts";
import type { ElementInfo } from "../../../lib/tab/refs.ts";
import { elementArguments, longText, modifiers, moreElementArguments, shortText } from "../../definition/arguments.ts";
import type { PageContext } from "../../definition/define-tool.ts";
import { definePageTool } from "../../definition/define-tool.ts";
import { reportEffects } from "../../reply/page-report.ts";
import { pixels } from "./click.ts";

export const type = definePageTool({
  name: "browser_type",
  toolset: "core",
  description: "Type key by key at the end of an element, or at the caret if none is given.",
  example: '"hello" --ref e2',
  positional: ["text"],
  waitMs: 5000,
  input: { text: longText, ...elementArguments, clearFirst: z.boolean().default(false) },
  unlisted: {
    ...moreElementArguments,
    delayMs: z.number().min(0).max(1000).default(0).describe("A pause after each key"),
  },
  async run(context, { text, ...args }) {
    const { tab, deadline } = context;
    const { result, pending } = await act(tab, deadline, (action) =>
      typeInto(action, optionalTarget(args), text, args),
    );
    const canAsk = !tab.dialog && !tab.frames.main.isNavigating;
    const typed = (canAsk && (await describeElement(tab, result, deadline, "states").catch(ignore))) || result.info;
    // A long value is left out of the states, so its change belongs with the others.
    const reported = / value=| filled/.test(typed.states) ? [result] : [];
    return { typed, skipped: result.untyped, report: await reportEffects(context, pending, { reported }) };
  },
  present: (output) => ({ ...output, skipped: output.skipped ? `the last ${output.skipped} characters` : undefined }),
});

export const pressKey = definePageTool({
  name: "browser_press_key",
  toolset: "core",
  description: "Press a key or chord (Enter, Control+a) in the focused or given element.",
  example: "Enter",
  positional: ["key"],
  waitMs: 5000,
  input: { key: shortText.min(1), ref: elementArguments.ref },
  unlisted: {
    selector: elementArguments.selector,
    name: elementArguments.name,
    ...moreElementArguments,
    modifiers: modifiers.describe("Keys to hold, such as Shift"),
    repeat: z.int().min(1).max(1000).default(1),
  },
  async run(context, { key, modifiers: held, repeat, ...target }) {
    const { tab, deadline, desktop } = context;
    const chord = parseChord(key, held, desktop.platform);
    let count = 0;
    const { result: before, pending } = await act(tab, deadline, async (action) => {
      const place = await prepare(action, target);
      for (; count < repeat && !action.isInterrupted; count++) await press(action, chord);
      return place;
    });
    const now = tab.dialog || tab.frames.main.isNavigating ? undefined : await describeFocus(context).catch(ignore);
    const focused = now?.ref === before.in?.ref && now?.name === before.in?.name ? undefined : now;
    return {
      keys: [...held, key],
      count,
      skipped: repeat - count,
      ...before,
      focused_element: focused,
      report: await reportEffects(context, pending),
    };
  },
  present: ({ keys, count, skipped, ...rest }) => ({
    pressed: keys.join("+") + (count + skipped > 1 ? ` ${count} times` : ""),
    skipped: skipped ? `the last ${skipped} presses` : undefined,
    ...rest,
  }),
});

async function describeFocus({ tab, deadline }: PageContext): Promise<ElementInfo | undefined> {
  const element = await focusedElement(tab, deadline);
  return element && describeElement(tab, element, deadline, "name");
}

/** Focuses the element that is named or, for a point, only moves the pointer there. */
async function prepare(action: Action, target: Target): Promise<{ in?: ElementInfo } & Partial<Point>> {
  const { tab, deadline } = action;
  refuseUnlessWeb(tab);
  const point = target.x === undefined ? undefined : (await hover(action, target)).point;
  if (!point && optionalTarget(target)) await focusTarget(action, target);
  const element = await focusedElement(tab, deadline);
  if (element) action.actOn(element);
  return { in: element && (await describeElement(tab, element, deadline, "name")), ...(point && pixels(point)) };
}
