import { z } from "zod";
import { type Action, act } from "../../../lib/actions/action.ts";
import { type NotYet, whenActionable } from "../../../lib/actions/actionable.ts";
import { focus } from "../../../lib/actions/fill.ts";
import { press } from "../../../lib/actions/keyboard.ts";
import { hover } from "../../../lib/actions/mouse.ts";
import { type as typeInto } from "../../../lib/actions/type.ts";
import { ignore } from "../../../lib/base/failure.ts";
import { parseChord } from "../../../lib/page-api/keys.ts";
import { focusedElement, labelOf, optionalTarget, type Target } from "../../../lib/snapshot/locate.ts";
import { refuseUnlessWeb } from "../../../lib/snapshot/read.ts";
import { markedIdOf } from "../../../lib/tab/refs.ts";
import { elementArguments, longText, modifiers, moreElementArguments, shortText } from "../../definition/arguments.ts";
import { definePageTool } from "../../definition/define-tool.ts";
import { effects } from "../../reply/report.ts";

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
    const label = canAsk ? await labelOf(result, deadline, "states").catch(ignore) : undefined;
    // A long value is left out of the label, so its change belongs with the others.
    const reported = new Set(label?.match(/ value=| filled/) ? [markedIdOf(result)] : []);
    const skipped = result.untyped ? `the last ${result.untyped} characters` : undefined;
    return { typed: label ?? result.label, skipped, ...(await effects(context, pending, { reported })) };
  },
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
    const now = tab.dialog || tab.frames.main.isNavigating ? undefined : await focusLabel(context).catch(ignore);
    return {
      pressed: [...held, key].join("+") + (repeat > 1 ? ` ${count} times` : ""),
      skipped: count < repeat ? `the last ${repeat - count} presses` : undefined,
      ...before,
      focused_element: now === before.in ? undefined : now,
      ...(await effects(context, pending)),
    };
  },
});

async function focusLabel({ tab, deadline }: Pick<Action, "tab" | "deadline">): Promise<string | undefined> {
  const element = await focusedElement(tab, deadline);
  return element && labelOf(element, deadline, "name");
}

/** Focuses the element that is named or, for a point, only moves the pointer there. */
async function prepare(action: Action, target: Target): Promise<{ in?: string; x?: number; y?: number }> {
  const { tab, deadline } = action;
  refuseUnlessWeb(tab);
  const point = target.x === undefined ? undefined : (await hover(action, target)).point;
  if (!point && optionalTarget(target)) {
    await whenActionable(
      tab,
      target,
      { need: "enabled", mayMove: true },
      deadline,
      async (ready): Promise<true | NotYet> => (await focus(action, ready, "as-is")) ?? true,
    );
  }
  const element = await focusedElement(tab, deadline);
  await element?.world.call(deadline, "actOn", element.id);
  return {
    in: element && (await labelOf(element, deadline, "name")),
    ...(point && { x: Math.round(point.x), y: Math.round(point.y) }),
  };
}
