import { z } from "zod";
import { Failure, ignore } from "../../../lib/base/failure.ts";
import type { ChromiumTab } from "../../../lib/chromium/tab.ts";
import { firstRef, shortText } from "../../definition/arguments.ts";
import type { Arguments } from "../../definition/define-tool.ts";
import { defineTool, type ToolContext } from "../../definition/define-tool.ts";
import { runSteps, type Step } from "../../definition/steps.ts";
import { advised } from "../../reply/advice.ts";
import type { PageReport } from "../../reply/page-report.ts";
import { reportEffects } from "../../reply/page-report.ts";
import type { Reply } from "../../reply/present.ts";
import { presentReply } from "../../reply/present.ts";
import type { Session } from "../../session/session.ts";
import { open } from "./open.ts";
import { close, selectPage } from "./tabs.ts";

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
    if (context.parent)
      throw new Failure("invalid_argument", "A batch cannot hold a batch.", "Put its steps in the outer one.");
    const tabs = new BatchTabs(context.session, args.tab);
    const count = args.steps.length;
    const stepFailure = (
      { code, message, next, details }: Failure,
      index: number,
      more: Reply,
      warning = "",
    ): Failure =>
      new Failure(
        code,
        `Step ${index + 1} of ${count} (${args.steps[index]?.tool}) failed: ${message}`,
        warning + next,
        {
          details: { failedStepIndex: index, ...details, ...more },
        },
      );
    // A mistake in a late step is found before an early one has had its effect.
    const steps = args.steps.map((step, index) => {
      try {
        return tabs.place(step, context.checkCall(step.tool, step.args));
      } catch (error) {
        throw stepFailure(advised(error), index, { done: "nothing" });
      }
    });
    const { results, failure } = await runSteps(context, steps, {
      onDone: (index) => context.caller.progress(`Step ${index + 1} of ${count} done`),
      onTab: (tab) => tabs.noteUsed(tab),
    });
    const done = results.map(({ reply: { next: _next, ...reply } }) => reply);
    const change = await combinedChange(context, tabs);
    if (failure) {
      const warning = done.length ? "Do not repeat the steps that are done. " : "";
      throw stepFailure(
        failure,
        done.length,
        presentReply({ done: done.length ? done : undefined, ...change }),
        warning,
      );
    }
    for (const attachment of results.flatMap(({ attachments }) => attachments)) context.attach(attachment);
    return { steps: done, ...change };
  },
});

/** Keeps a batch's steps on its own tab, whatever other calls of the session select meanwhile. */
class BatchTabs {
  readonly used = new Set<ChromiumTab>();
  last: ChromiumTab | undefined;
  readonly #session: Session;
  readonly #given: string | undefined;
  #current: ChromiumTab | undefined;

  constructor(session: Session, given: string | undefined) {
    this.#session = session;
    this.#given = given;
    this.#current = session.selectedTab;
  }

  noteUsed(tab: ChromiumTab): void {
    this.used.add(tab);
    this.last = tab;
  }

  place(step: Step, { tool, takesTab, args }: ReturnType<ToolContext["checkCall"]>): Step {
    const namesTab = (args.tab ?? args.pageIndex ?? firstRef(args)) !== undefined;
    if (this.#given !== undefined && takesTab && !namesTab)
      return { ...step, args: { ...step.args, tab: this.#given } };
    const inspect = (): void => {
      if (tool === open && (args.tab ?? args.pageIndex) === undefined) this.#current = this.last;
      else if (args.profile !== undefined || tool === selectPage || tool === close)
        this.#current = this.#session.selectedTab;
    };
    const usesSelection =
      !namesTab && args.profile === undefined && !args.newTab && (tool.kind === "page" || tool === open);
    const prepare = async (): Promise<Arguments | undefined> => {
      const current = this.#current;
      return usesSelection && current && !current.isClosed && current !== this.#session.selectedTab
        ? { tab: current.id }
        : undefined;
    };
    return { ...step, prepare, inspect };
  }
}

/** What changed in the tab that the last step used. Changes in the batch's other tabs wait for their next reply. */
async function combinedChange(
  context: ToolContext,
  { last: tab, used }: BatchTabs,
): Promise<{ tab?: string; report?: PageReport }> {
  const { session, deadline } = context;
  if (!tab || tab.isClosed || deadline.remainingMs === 0) return {};
  const report = await tab.enqueue(deadline, () => reportEffects({ ...context, tab }, [])).catch(ignore);
  return { tab: used.size > 1 || tab !== session.selectedTab ? tab.id : undefined, report };
}
