import { outcomeUnknown, wasCutOff } from "../../lib/actions/action.ts";
import { Deadline, raceSignal } from "../../lib/base/deadline.ts";
import { Failure } from "../../lib/base/failure.ts";
import { log } from "../../lib/base/log.ts";
import { chromeFailure } from "../../lib/chromium/failure.ts";
import { maskData } from "../../lib/secrets/mask.ts";
import { findSecrets } from "../../lib/snapshot/read.ts";
import { firstRef, fullShape, parseArguments } from "../definition/arguments.ts";
import { DEFAULT_WAIT_MS } from "../definition/catalog.ts";
import type {
  Arguments,
  Caller,
  StepData,
  StepOptions,
  Tool,
  ToolContext,
  ToolResult,
} from "../definition/define-tool.ts";
import { advised } from "../reply/advice.ts";
import type { Attachment } from "../reply/present.ts";
import { presentReply } from "../reply/present.ts";
import type { Session } from "../session/session.ts";
import type { TabChoice } from "../session/tabs.ts";
import { toolNamed } from "../tools/index.ts";
import { loadCatalog } from "./load-catalog.ts";

/** After the deadline a tool has this long to say what it knows, such as what is pending. */
const GRACE_MS = 100;

interface CallOptions extends Pick<StepOptions, "onTab"> {
  /** The tool of which this call is a step. */
  parent?: string;
  /** The most that its `waitMs` can be. */
  withinMs?: number;
  /** How much of its budget went before it got here. */
  spentMs?: number;
}

/** The one way in, for MCP and the terminal alike, and the one way out, where secrets are masked. */
export async function callTool(
  session: Session,
  name: string,
  args: Arguments,
  caller: Caller,
): Promise<Omit<ToolResult, "data">> {
  const spentMs = caller.madeAt ? Date.now() - caller.madeAt : 0;
  const { secrets } = session;
  const progress = (message: string): void => caller.progress(secrets.mask(message));
  try {
    const { reply, attachments } = await dispatch(session, name, args, { ...caller, progress }, { spentMs });
    return { reply: maskData(reply, secrets), attachments };
  } catch (error) {
    const failure = advised(error);
    if (failure.code === "internal") log(`${name} failed`, error);
    throw Failure.fromData(maskData(failure.toData(), secrets));
  }
}

/** Validates a call, gives it its deadline, runs it and words its result. Steps come through here too. */
export async function dispatch(
  session: Session,
  name: string,
  given: Arguments,
  caller: Caller,
  options: CallOptions,
): Promise<ToolResult> {
  const tool = toolNamed(name);
  const args = parseArguments(tool, given);
  if (tool.kind === "alias") {
    const { tab, pageIndex, profile, waitMs } = args;
    const passed = Object.entries({ tab, pageIndex, profile, waitMs }).filter(([, value]) => value !== undefined);
    return dispatch(session, tool.to, { ...tool.map(args), ...Object.fromEntries(passed) }, caller, options);
  }
  const { parent, withinMs = Infinity, spentMs, onTab = () => {} } = options;
  const budgetMs = Math.min(
    (args.waitMs as number | undefined) ?? tool.waitMs ?? DEFAULT_WAIT_MS,
    Math.floor(withinMs),
  );
  using deadline = new Deadline(budgetMs, caller.signal, spentMs);
  deadline.check();
  const attachments: Attachment[] = [];
  let hasRunSteps = false;
  const context: ToolContext = {
    session,
    settings: session.client.settings,
    desktop: session.client.desktop,
    deadline,
    caller,
    parent,
    reportsChanges: parent === undefined,
    onTab,
    attach: (attachment) => void attachments.push(attachment),
    catalog: loadCatalog,
    checkCall,
    callStep(step, stepArgs, { signal, onTab } = {}) {
      hasRunSteps = true;
      const stepOptions = { parent: tool.name, onTab, withinMs: signal ? Infinity : deadline.remainingMs };
      return dispatch(session, step, stepArgs, { ...caller, signal: signal ?? deadline.signal }, stepOptions);
    },
  };
  const overdue = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const startGrace = (): void => {
    timer = setTimeout(() => overdue.abort(deadline.signal.reason), GRACE_MS);
  };
  deadline.signal.addEventListener("abort", startGrace);
  try {
    const data = (await raceSignal(run(tool, context, args), overdue.signal)) as StepData;
    return { data, reply: presentReply(tool.present?.(data) ?? data), attachments };
  } catch (error) {
    if ((deadline.hasSentInput && wasCutOff(error)) || (hasRunSteps && error === overdue.signal.reason))
      throw outcomeUnknown(error);
    throw chromeFailure(error);
  } finally {
    deadline.signal.removeEventListener("abort", startGrace);
    clearTimeout(timer);
  }
}

function checkCall(name: string, given: Arguments): ReturnType<ToolContext["checkCall"]> {
  const named = toolNamed(name);
  const tool = named.kind === "alias" ? toolNamed(named.to) : named;
  return { tool, takesTab: "tab" in fullShape(named), args: parseArguments(named, given) };
}

/** A page tool runs in its tab's queue. */
async function run(tool: Exclude<Tool, { kind: "alias" }>, context: ToolContext, args: Arguments): Promise<object> {
  if (tool.kind === "plain") return tool.run(context, args);
  const { session, deadline } = context;
  const tab = await session.chooseTab({ ...(args as TabChoice), ref: firstRef(args) }, deadline);
  context.onTab(tab);
  const work = async (): Promise<object> => {
    deadline.waitingFor = "";
    const forbidden = tab.policyError(tab.url);
    if (forbidden) throw forbidden;
    const reads = tab.secrets.pageReads;
    try {
      return await tool.run({ ...context, tab }, args);
    } finally {
      if (tab.secrets.pageReads === reads && context.parent === undefined) await findSecrets(tab, deadline);
    }
  };
  if (tool.unqueued) return work();
  deadline.waitingFor = `an earlier call on ${tab.id}`;
  return tab.enqueue(deadline, work);
}
