import { z } from "zod";
import { Failure } from "../../lib/base/failure.ts";
import { shorten } from "../../lib/base/text.ts";
import { QUERY_FIELDS } from "../../lib/page-api/types.ts";
import { longText } from "../definition/arguments.ts";
import type { Arguments, StepData } from "../definition/define-tool.ts";
import type { Step } from "../definition/steps.ts";
import type { Reply } from "../reply/present.ts";
import { flowSteps, planStep, type RunContext } from "./flow-steps.ts";
import type { Part } from "./run.ts";

/** The blocks of an orchestration, and the calls that each stands for. */

export const MAX_BLOCKS = 100;
const MAX_STEPS_IN_ALL = 10_000;
const MAX_COMPARED_CHARS = 1_000_000;

const toolArguments = z.record(z.string(), z.unknown());
const field = z.enum(QUERY_FIELDS);
const expected = z.union([longText, z.number(), z.boolean(), z.null()]);
const assertion = z.strictObject({
  field,
  op: z.enum(["equals", "contains", "gt", "gte", "lt", "lte"]),
  value: expected,
});

function block<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.strictObject({
    type: z.literal(type),
    args: z.strictObject(shape),
    continueOnError: z.boolean().default(false),
  });
}

const simpleBlocks = [
  block("wait_for_then_click", { wait: toolArguments, click: toolArguments }),
  block("wait_for_then_type", { wait: toolArguments, type: toolArguments }),
  block("wait_for_then_press_key", { wait: toolArguments, pressKey: toolArguments }),
  block("run_replay_sequence", { steps: flowSteps }),
  block("assert_query", {
    query: toolArguments,
    assertions: z.array(assertion).max(50).default([]),
    assert: z.strictObject({ field, equals: expected }).optional(),
  }),
] as const;

function pageBlocks<Inner extends z.ZodType>(run: Inner) {
  return [
    block("open_page_then_run", { open: toolArguments.default({}), run }),
    block("select_page_then_run", { select: toolArguments, run }),
    block("close_page_then_continue", { close: toolArguments.default({}) }),
  ] as const;
}

const simpleBlock = z.discriminatedUnion("type", simpleBlocks);
const sequence = block("sequence", {
  steps: z
    .array(z.discriminatedUnion("type", [...simpleBlocks, ...pageBlocks(simpleBlock)]))
    .min(1)
    .max(MAX_BLOCKS),
});
const pageRun = z.discriminatedUnion("type", [...simpleBlocks, sequence]);
export const anyBlock = z.discriminatedUnion("type", [...simpleBlocks, sequence, ...pageBlocks(pageRun)]);

/** Runs before the blocks are parsed: each list may be within its own limit, and all together fill the memory. */
export function limitStepsInAll(blocks: unknown, context: z.core.$RefinementCtx): unknown {
  const pending = Array.isArray(blocks) ? blocks.slice(0, MAX_BLOCKS) : [];
  let count = 0;
  while (pending.length > 0 && count <= MAX_STEPS_IN_ALL) {
    const { steps, run } = pending.pop()?.args ?? {};
    if (run) pending.push(run);
    if (!Array.isArray(steps)) continue;
    count += steps.length;
    if (count <= MAX_STEPS_IN_ALL) pending.push(...steps);
  }
  if (count > MAX_STEPS_IN_ALL)
    context.addIssue({
      code: "too_big",
      origin: "array",
      maximum: MAX_STEPS_IN_ALL,
      message: "they may hold 10,000 steps in all",
    });
  return blocks;
}

export type Block = z.output<typeof anyBlock>;
type Assertion = z.output<typeof assertion>;

export function planBlock(given: Block, runContext: RunContext): Part {
  return { parts: partsOf(given, runContext), continueOnError: given.continueOnError, title: given.type };
}

function partsOf(given: Block, runContext: RunContext): Part[] {
  const { tabs, stepWaitMs } = runContext;
  const call = (tool: string, args: Arguments, inspect?: Step["inspect"]): Step =>
    tabs.place({ tool, args, inspect }, stepWaitMs);
  const afterWait = (wait: Arguments, tool: string, args: Arguments): Part[] => [
    { steps: [call("browser_wait_for", wait), call(tool, args)] },
  ];
  const follow = ({ tab }: StepData): void => tabs.moveTo(tab);
  const inner = (one: Block): Part => planBlock(one, runContext);
  switch (given.type) {
    case "wait_for_then_click":
      return afterWait(given.args.wait, "browser_click", given.args.click);
    case "wait_for_then_type":
      return afterWait(given.args.wait, "browser_type", given.args.type);
    case "wait_for_then_press_key":
      return afterWait(given.args.wait, "browser_press_key", given.args.pressKey);
    case "run_replay_sequence":
      return [{ steps: given.args.steps.map((step) => planStep(step, runContext)) }];
    case "assert_query": {
      const { query, assertions, assert: short } = given.args;
      const all: Assertion[] = short
        ? [...assertions, { field: short.field, op: "equals", value: short.equals }]
        : assertions;
      if (all.length === 0) throw new Failure("invalid_argument", "assert_query asserts nothing.", "Pass assertions.");
      const fields = [...new Set(all.map((one) => one.field))];
      const check = (reply: Reply): void => {
        for (const one of all) demand(one, reply[one.field]);
      };
      return [{ steps: [call("browser_query", { ...query, fields, maxChars: MAX_COMPARED_CHARS }, check)] }];
    }
    case "sequence":
      return given.args.steps.map(inner);
    case "open_page_then_run": {
      const open = call("browser_open", { url: "about:blank", ...given.args.open, newTab: true }, follow);
      const select = call("browser_select_page", {});
      return [{ steps: [open, select] }, inner(given.args.run)];
    }
    case "select_page_then_run":
      return [{ steps: [call("browser_select_page", given.args.select, follow)] }, inner(given.args.run)];
    case "close_page_then_continue": {
      const leave = ({ closed, current }: StepData): void => {
        if (closed === tabs.tabId) tabs.moveTo(current);
      };
      return [{ steps: [call("browser_close", given.args.close, leave)] }];
    }
  }
}

function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value ?? null);
}

function asNumber(value: unknown): number {
  return asText(value).trim() === "" ? Number.NaN : Number(asText(value));
}

function demand({ field: name, op, value }: Assertion, actual: unknown): void {
  const [have, want] = [asNumber(actual), asNumber(value)];
  const holds = {
    equals: asText(actual) === asText(value),
    contains: asText(actual ?? "").includes(asText(value)),
    gt: have > want,
    gte: have >= want,
    lt: have < want,
    lte: have <= want,
  }[op];
  if (holds) return;
  const quote = (text: unknown): string => shorten(JSON.stringify(text ?? null), 200);
  const message = `${name} is ${quote(actual)}, which fails: ${op} ${quote(value)}.`;
  throw new Failure("assertion_failed", message, "See what the page shows with browser_snapshot.");
}
