import { z } from "zod";
import { Failure } from "../../lib/base/failure.ts";
import { MASK } from "../../lib/secrets/names.ts";
import { namesElement } from "../../lib/snapshot/target.ts";
import { elementArguments, moreElementArguments, shortText } from "../definition/arguments.ts";
import type { Arguments } from "../definition/define-tool.ts";
import { respell } from "../definition/spellings.ts";
import type { Step } from "../definition/steps.ts";
import type { Placeholders } from "./placeholders.ts";
import type { RunTabs } from "./run-tabs.ts";

/** The steps of a recording, and the call that each stands for. */

export const MAX_STEPS = 1000;

export interface RunContext {
  tabs: RunTabs;
  placeholders: Placeholders;
  /** The time for each step that states none. */
  stepWaitMs?: number;
}

type Planner = (args: Arguments, place: Arguments, runContext: RunContext) => Step;

const onElement =
  (tool: string): Planner =>
  (args, place) => ({ tool, args: { ...place, ...args } });

const withFiles =
  (tool: string): Planner =>
  ({ files, ...args }, place, { placeholders }) => ({
    tool,
    args: { ...place, ...args, files: Array.isArray(files) ? files.map((file) => placeholders.file(file)) : files },
  });

const PLANNERS = {
  click: onElement("browser_click"),
  type({ secret, from, ...args }, place, { placeholders }) {
    // It would replace the value of whichever field came before.
    if (!namesElement({ ...place, ...args, text: undefined }))
      throw new Failure("invalid_argument", "A type step names no field.", "Give it a name or a selector.");
    if ((secret ?? from) === undefined) return { tool: "browser_type", args: { ...place, clearFirst: true, ...args } };
    const [other] = Object.keys(secret !== undefined && from !== undefined ? { from } : args).filter(
      (name) => name !== "waitMs",
    );
    if (other) throw new Failure("invalid_argument", `A secret cannot be typed with ${other}.`, "Leave one out.");
    if (from !== undefined) return { tool: "browser_fill", args: { ...place, ...args, from } };
    // Entered at once: a page could move the focus between two keys.
    return { tool: "browser_fill", args: { ...place, ...args, value: placeholders.secret(secret), secret: true } };
  },
  fill: onElement("browser_fill"),
  press_key: onElement("browser_press_key"),
  hover: onElement("browser_hover"),
  scroll: onElement("browser_scroll"),
  drag_element: onElement("browser_drag_element"),
  pointer_action: (args) => ({ tool: "browser_pointer_action", args }),
  set_file_input: withFiles("browser_set_file_input"),
  drag_files: withFiles("browser_drag_files"),
  wait_for: onElement("browser_wait_for"),
  navigate: (args, _place, { tabs }) => ({
    tool: "browser_open",
    args: { ...args, url: unmasked(args.url) },
    inspect: ({ tab }) => tabs.moveTo(tab),
  }),
  dialog: (args, _place, { tabs, stepWaitMs }) => ({
    tool: "browser_dialog",
    args,
    prepare: () => tabs.awaitDialog(stepWaitMs),
  }),
  switch_tab({ index, ...args }, _place, { tabs, stepWaitMs }) {
    if (!Number.isInteger(index) || (index as number) < 0)
      throw new Failure("invalid_argument", "switch_tab needs an index.", "0 is the first tab, 1 its first popup.");
    return { tool: "browser_select_page", args, prepare: () => tabs.switchTo(index as number, stepWaitMs) };
  },
} satisfies Record<string, Planner>;

export function unmasked<T>(url: T): T {
  if (typeof url !== "string" || !url.includes(MASK)) return url;
  const message = `A part of ${url} was a secret, and was not recorded.`;
  throw new Failure("invalid_argument", message, `Write the real address in place of the one with ${MASK}.`);
}

const { x: _x, y: _y, ...finer } = moreElementArguments;

export const STEP_TYPES = Object.keys(PLANNERS) as [keyof typeof PLANNERS];

const flowStep = z.strictObject({
  type: z.enum(STEP_TYPES),
  selector: elementArguments.selector,
  name: elementArguments.name,
  ...finer,
  args: z.record(z.string(), z.unknown()).default({}),
  pageId: shortText.optional().describe("The step fails on any other tab"),
  timestamp: z.union([z.number(), shortText]).optional().describe("Ignored"),
});

const respelled = (step: unknown): unknown =>
  step && typeof step === "object" ? respell(step as Arguments, flowStep.shape) : step;

export const flowSteps = z.array(z.preprocess(respelled, flowStep)).min(1).max(MAX_STEPS);

export type FlowStep = z.output<typeof flowStep>;

export function planStep(
  { type, args, pageId, timestamp: _timestamp, ...place }: FlowStep,
  runContext: RunContext,
): Step {
  return runContext.tabs.place((PLANNERS[type] as Planner)(args, place, runContext), runContext.stepWaitMs, pageId);
}
