import { z } from "zod";
import { Failure } from "../../../lib/base/failure.ts";
import type { Tab } from "../../../lib/tab/tab.ts";
import { parseArguments, shortText } from "../../definition/arguments.ts";
import type { Arguments } from "../../definition/define-tool.ts";
import { defineTool, type Reply, type ToolContext } from "../../definition/define-tool.ts";
import { runSteps, type Step } from "../../definition/steps.ts";
import { effects } from "../../reply/report.ts";
import type { Session } from "../../session/session.ts";
import { toolNamed } from "../index.ts";

const MAX_STEPS = 100;

export const batch = defineTool({
  name: "browser_batch",
  toolset: "core",
  description: "Run any tools in order, stop at the first failure, and return one combined change.",
  example: `'[{"tool":"fill","args":{"name":"Search","value":"lamp"}},{"tool":"press_key","args":{"key":"Enter"}}]'`,
  positional: ["steps"],
  input: {
    steps: z
      .array(z.strictObject({ tool: shortText, args: z.record(z.string(), z.unknown()).default({}) }))
      .min(1)
      .max(MAX_STEPS),
  },
  unlisted: { tab: shortText.optional().describe("The tab of the steps that name none") },
  async run(context, args) {
    if (context.caller.nested)
      throw new Failure("invalid_argument", "A batch cannot hold a batch.", "Put its steps in the outer one.");
    const given = args.steps.map((step, index) => checked(step, index, args.steps.length, args.tab));
    const tabs = new BatchTabs(context.session);
    const steps = given.map((step) => tabs.place(step));
    const { replies, failure } = await runSteps(context, steps, {
      onDone: (index) => context.caller.progress(`Step ${index + 1} of ${steps.length} done`),
      onTab: (tab) => tabs.noteUsed(tab),
    });
    const results = replies.map(({ image: _image, next: _next, ...reply }) => reply);
    const change = await combinedChange(context, tabs);
    if (!failure) return { steps: results, ...change, image: replies.flatMap(({ image }) => image ?? []) };
    throw stepFailure(failure, steps[replies.length] as Step, replies.length, steps.length, {
      done: results.length ? results : undefined,
      ...change,
    });
  },
});

/** Keeps a batch's steps on its own tab, whatever other calls of the session select meanwhile. */
class BatchTabs {
  readonly used = new Set<Tab>();
  last: Tab | undefined;
  current: Tab | undefined;
  readonly #session: Session;

  constructor(session: Session) {
    this.#session = session;
    this.#followSelection();
  }

  noteUsed(tab: Tab): void {
    this.used.add(tab);
    this.last = tab;
  }

  place(step: Step): Step {
    const named = toolNamed(step.tool);
    const tool = named.kind === "alias" ? toolNamed(named.to) : named;
    const { tab, pageIndex, profile, ref, fields, newTab } = parseArguments(named, step.args);
    const namesTab = (tab ?? pageIndex ?? profile ?? ref ?? (fields as { ref?: string }[])?.[0]?.ref) !== undefined;
    const isOpen = tool.name === "browser_open";
    const inspect = (): void => {
      if (isOpen && (tab ?? pageIndex) === undefined) this.current = this.last;
      else if (profile !== undefined || /^browser_(?:select_page|close)$/.test(tool.name)) this.#followSelection();
    };
    const prepare = async (): Promise<Arguments | undefined> => {
      const { current } = this;
      const wasLeft = current && !current.session.isClosed && current !== this.#session.selectedTab;
      return wasLeft && !namesTab && !newTab && (tool.kind === "page" || isOpen) ? { tab: current.id } : undefined;
    };
    return { ...step, prepare, inspect };
  }

  #followSelection(): void {
    this.current = this.#session.selectedTab;
  }
}

function stepFailure(
  { code, message, next, details }: Failure,
  { tool }: Step,
  index: number,
  count: number,
  more: Reply = {},
): Failure {
  const warning = Array.isArray(more.done) ? "Do not repeat the steps that are done. " : "";
  return new Failure(code, `Step ${index + 1} of ${count} (${tool}) failed: ${message}`, warning + next, {
    details: { failedStepIndex: index, ...details, ...more },
  });
}

/** A mistake in a late step is found before an early one has had its effect. */
function checked(step: Step, index: number, count: number, tab: string | undefined): Step {
  try {
    const tool = toolNamed(step.tool);
    const parsed = parseArguments(tool, step.args);
    const takesTab = tab !== undefined && (tool.kind !== "plain" || "tab" in { ...tool.input, ...tool.unlisted });
    return takesTab && (parsed.tab ?? parsed.pageIndex ?? parsed.ref) === undefined
      ? { ...step, args: { ...step.args, tab } }
      : step;
  } catch (error) {
    throw error instanceof Failure ? stepFailure(error, step, index, count, { done: "nothing" }) : error;
  }
}

/** What changed in the tab that the last step used. Changes in the batch's other tabs wait for their next reply. */
async function combinedChange(context: ToolContext, { last: tab, used }: BatchTabs): Promise<Reply> {
  const { session, deadline } = context;
  if (!tab || tab.session.isClosed || deadline.remainingMs === 0) return {};
  const change = await tab.enqueue(deadline, () => effects({ ...context, tab }, [])).catch(() => ({}));
  return { tab: used.size > 1 || tab !== session.selectedTab ? tab.id : undefined, ...change };
}
