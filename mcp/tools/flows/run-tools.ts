import { z } from "zod";
import { Failure, ignore } from "../../../lib/base/failure.ts";
import type { Feature } from "../../../lib/base/features.ts";
import { MAX_URL_CHARS } from "../../../lib/policy/urls.ts";
import { shortText, tabArguments } from "../../definition/arguments.ts";
import { MAX_WAIT_MS } from "../../definition/catalog.ts";
import { defineTool, type Tool, type ToolContext } from "../../definition/define-tool.ts";
import { anyBlock, limitStepsInAll, MAX_BLOCKS, planBlock } from "../../flows/blocks.ts";
import { describeStep } from "../../flows/describe-step.ts";
import { flowSteps, planStep, type RunContext, STEP_TYPES, unmasked } from "../../flows/flow-steps.ts";
import { Placeholders } from "../../flows/placeholders.ts";
import { type Part, Run } from "../../flows/run.ts";
import { RunTabs } from "../../flows/run-tabs.ts";
import { reportEffects } from "../../reply/page-report.ts";
import type { Reply } from "../../reply/present.ts";
import type { TabChoice } from "../../session/tabs.ts";

/** Replays and orchestrations: one way to start, poll and cancel, under two sets of names. */

const FIRST_LOOK_MS = 250;
/** Of a waiting call's time, this much is kept for its reply. */
const REPLY_MS = 500;
const LISTED_FAILURES = 10;

const UNIT = { replay: "Step", orchestration: "Block" } as const;
type Kind = keyof typeof UNIT;

class Runs implements Feature {
  count = 0;
  readonly latest = new Map<Kind, Run>();

  dispose(): void {
    for (const run of this.latest.values()) run.cancel();
  }
}

const wait = z.boolean().default(false).describe("Reply only when the run has ended, within waitMs");
const startArguments = {
  url: z.string().max(MAX_URL_CHARS).optional().describe("Open this first"),
  secrets: z.record(shortText, shortText).default({}).describe("Values for {secret: NAME}, by name"),
  wait,
};
const moreStartArguments = {
  ...tabArguments,
  stepWaitMs: z.int().min(1).max(MAX_WAIT_MS).optional().describe("The waitMs of each call that states none"),
};

interface StartArguments extends TabChoice {
  url?: string;
  secrets: Record<string, string>;
  wait: boolean;
  stepWaitMs?: number;
}

function refuseIfRunning({ latest }: Runs): void {
  const [kind] = [...latest].find(([, { status }]) => status === "running") ?? [];
  if (!kind) return;
  const next = `Wait for it with browser_get_${kind} {wait: true}, or end it with browser_cancel_${kind}.`;
  throw new Failure("wrong_state", `The last ${kind} is still running.`, next);
}

async function start<Unit>(
  context: ToolContext,
  kind: Kind,
  given: Unit[],
  plan: (unit: Unit, runContext: RunContext) => Part,
  { url, secrets, stepWaitMs, wait: toEnd, tab, pageIndex, profile }: StartArguments,
): Promise<Reply> {
  const { session, deadline } = context;
  const runs = session.feature(Runs);
  refuseIfRunning(runs);
  for (const value of Object.values(secrets)) session.secrets.learn(value);
  const runContext = {
    tabs: new RunTabs(context),
    placeholders: new Placeholders(session.fileAccess(context.caller), secrets),
    stepWaitMs,
  };
  const units = given.map((unit, index) => {
    try {
      return plan(unit, runContext);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      const details = { [`failed${UNIT[kind]}Index`]: index, done: "nothing" };
      throw new Failure(error.code, `${UNIT[kind]} ${index + 1}: ${error.message}`, error.advice ?? error.next, {
        details,
      });
    }
  });
  const choice = { tab, pageIndex, profile };
  const first =
    url === undefined
      ? (await session.chooseTab(choice, deadline)).id
      : (await context.callStep("browser_open", { ...choice, url: unmasked(url), waitMs: stepWaitMs })).data.tab;
  refuseIfRunning(runs);
  deadline.check();
  runContext.tabs.moveTo(first);
  const run = new Run(`${kind}-${++runs.count}`, context, runContext, units);
  runs.latest.set(kind, run);
  return report(context, kind, run, toEnd ? Infinity : FIRST_LOOK_MS);
}

/** How a run stands once it has ended, or after `maxMs`. */
async function report(context: ToolContext, kind: Kind, run: Run, maxMs: number): Promise<Reply> {
  const { deadline, caller } = context;
  const { tabs, placeholders } = run.runContext;
  const unit = UNIT[kind];
  const tell = (index: number, title = ""): void => caller.progress(`${index + 1}/${run.count} ${title}`);
  run.on("done", tell);
  // The run goes on, so running out of time is no failure.
  await deadline.within(Math.min(maxMs, deadline.remainingMs - REPLY_MS), run.ended).catch(ignore);
  run.off("done", tell);

  const { status, failures, downloads } = run;
  const failure = failures.at(status === "completed_with_failures" ? 0 : -1);
  const { index, error, ...cause } = failure ?? {};
  const { tab } = tabs;
  // A page may show a secret that it was given, in a form that no mask knows.
  const showsPage = tab && status !== "running" && !placeholders.hasSecrets && deadline.remainingMs > 0;
  const change = showsPage
    ? await tab.enqueue(deadline, () => reportEffects({ ...context, tab }, [])).catch(ignore)
    : undefined;
  const others = failures.slice(0, LISTED_FAILURES).map((one) => ({ index: one.index, message: one.message }));
  return {
    [`${kind}Id`]: run.id,
    status,
    [`${unit.toLowerCase()}Count`]: run.count,
    [`completed${unit}s`]: run.completed,
    failedCount: kind === "orchestration" ? failures.length : undefined,
    [`failed${unit}Index`]: index,
    error,
    tab: tabs.tabId,
    report: change,
    ...cause,
    failures: failures.length > 1 ? others : undefined,
    downloads: downloads.length ? downloads : undefined,
    ...(status === "running" && { next: `browser_get_${kind} {wait: true}` }),
  };
}

function latestOf({ session }: ToolContext, kind: Kind): Run {
  const run = session.feature(Runs).latest.get(kind);
  if (run) return run;
  throw new Failure("wrong_state", `This session has run no ${kind}.`, `Begin one with browser_start_${kind}.`);
}

function controls(kind: Kind): Tool[] {
  const get = defineTool({
    name: `browser_get_${kind}`,
    toolset: "flows",
    description: `Say how the last ${kind} stands.`,
    example: "--wait",
    effect: "read",
    waitMs: 30_000,
    input: { wait },
    run: (context, args) => report(context, kind, latestOf(context, kind), args.wait ? Infinity : 0),
  });
  const cancel = defineTool({
    name: `browser_cancel_${kind}`,
    toolset: "flows",
    description: `Stop the running ${kind}.`,
    input: {},
    async run(context) {
      const run = latestOf(context, kind);
      if (run.status !== "running")
        throw new Failure("wrong_state", `The ${kind} has already ended.`, `See how with browser_get_${kind}.`);
      run.cancel();
      return report(context, kind, run, Infinity);
    },
  });
  return [get, cancel];
}

function listedUnit(description: string, properties: object): object {
  const shared = { type: { type: "string", description }, args: { type: "object", properties: {} } };
  return { type: "array", items: { type: "object", properties: { ...shared, ...properties } } };
}

const text = { type: "string" };

const startReplay = defineTool({
  name: "browser_start_replay",
  toolset: "flows",
  description: "Run steps from browser_get_recording, stopping at the first failure. Poll with browser_get_replay.",
  example: `'[{"type":"click","name":"Save"}]' --wait`,
  positional: ["steps"],
  waitMs: 30_000,
  input: {
    steps: flowSteps.meta({
      listedAs: listedUnit(STEP_TYPES.join(", "), {
        selector: text,
        role: text,
        name: text,
      }),
    }),
    ...startArguments,
  },
  unlisted: moreStartArguments,
  run: (context, args) =>
    start(
      context,
      "replay",
      args.steps,
      (step, runContext) => ({ steps: [planStep(step, runContext)], title: describeStep(step) }),
      args,
    ),
});

const BLOCK_TYPES =
  "With its args: wait_for_then_click {wait, click}, wait_for_then_type {wait, type}, wait_for_then_press_key {wait, pressKey}, run_replay_sequence {steps}, assert_query {query, assertions: [{field, op: equals|contains|gt|gte|lt|lte, value}]}, sequence {steps: blocks}, open_page_then_run {open, run: block}, select_page_then_run {select, run}, close_page_then_continue {close}";

const startOrchestration = defineTool({
  name: "browser_start_orchestration",
  toolset: "flows",
  description: "Run blocks of waits, actions and assertions in order. Poll with browser_get_orchestration.",
  example: `'[{"type":"assert_query","args":{"query":{"selector":"h1"},"assert":{"field":"count","equals":1}}}]'`,
  positional: ["blocks"],
  waitMs: 30_000,
  input: {
    blocks: z
      .preprocess(limitStepsInAll, z.array(anyBlock).min(1).max(MAX_BLOCKS))
      .meta({ listedAs: listedUnit(BLOCK_TYPES, { continueOnError: { type: "boolean" } }) }),
    ...startArguments,
  },
  unlisted: moreStartArguments,
  run: (context, args) => start(context, "orchestration", args.blocks, planBlock, args),
});

export const RUN_TOOLS: Tool[] = [startReplay, ...controls("replay"), startOrchestration, ...controls("orchestration")];
