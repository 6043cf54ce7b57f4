import { outcomeUnknown, wasCutOff } from "../../lib/actions/action.ts";
import { Deadline, raceSignal } from "../../lib/base/deadline.ts";
import { Failure } from "../../lib/base/failure.ts";
import { CdpError } from "../../lib/chromium/cdp/session.ts";
import { parseArguments } from "../definition/arguments.ts";
import type { Arguments, Caller, Reply, Tool, ToolContext } from "../definition/define-tool.ts";
import { withoutPasswords } from "../features/mask-passwords.ts";
import type { Session, TabChoice } from "../session/session.ts";
import { toolNamed } from "../tools/index.ts";
import { DEFAULT_WAIT_MS } from "./budget.ts";

/** After the deadline a tool has this long to say what it knows, such as what is pending. */
const GRACE_MS = 100;

/** The one way in, for MCP, the terminal, batches and replays alike: validation, the deadline and the tab's queue. */
export async function callTool(
  session: Session,
  name: string,
  given: Arguments,
  caller: Caller,
  withinMs = Infinity,
): Promise<Reply> {
  const tool = toolNamed(name);
  const args = parseArguments(tool, given);
  if (tool.kind === "alias") {
    const { tab, pageIndex, profile, waitMs } = args;
    const passed = Object.entries({ tab, pageIndex, profile, waitMs }).filter(([, value]) => value !== undefined);
    return callTool(session, tool.to, { ...tool.map(args), ...Object.fromEntries(passed) }, caller, withinMs);
  }
  const budgetMs = Math.min(
    (args.waitMs as number | undefined) ?? tool.waitMs ?? DEFAULT_WAIT_MS,
    Math.floor(withinMs),
  );
  using deadline = new Deadline(
    budgetMs,
    caller.signal,
    caller.madeAt && !caller.nested ? Date.now() - caller.madeAt : 0,
  );
  deadline.check();
  const { settings, desktop } = session.client;
  let hasRunSteps = false;
  const context: ToolContext = {
    session,
    settings,
    desktop,
    deadline,
    caller,
    // A step with a signal of its own outlives this call, as a replay's steps do.
    callStep(step, stepArgs, { signal, onTab } = {}) {
      hasRunSteps = true;
      const stepCaller = { ...caller, signal: signal ?? deadline.signal, nested: true, onTab };
      return callTool(session, step, stepArgs, stepCaller, signal ? Infinity : deadline.remainingMs);
    },
  };
  const overdue = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const startGrace = (): void => {
    timer = setTimeout(() => overdue.abort(deadline.signal.reason), GRACE_MS);
  };
  deadline.signal.addEventListener("abort", startGrace);
  try {
    const outcome = raceSignal(run(tool, context, args), overdue.signal);
    return await (caller.nested ? outcome : withoutPasswords(session, outcome));
  } catch (error) {
    if (deadline.hasSentInput && wasCutOff(error)) throw outcomeUnknown(error);
    if (hasRunSteps && error === overdue.signal.reason) throw outcomeUnknown(error);
    if (!(error instanceof CdpError)) throw error;
    throw new Failure("chrome_failed", `Chrome refused: ${error.message}.`, "Look at the page, and try again.", {
      cause: error,
    });
  } finally {
    deadline.signal.removeEventListener("abort", startGrace);
    clearTimeout(timer);
  }
}

async function run(tool: Exclude<Tool, { kind: "alias" }>, context: ToolContext, args: Arguments): Promise<Reply> {
  if (tool.kind === "plain") return tool.run(context, args);
  const { session, deadline } = context;
  const fields = args.fields as { ref?: string }[] | undefined;
  const tab = await session.chooseTab(
    { ...(args as TabChoice), ref: (args.ref as string | undefined) ?? fields?.[0]?.ref },
    deadline,
  );
  context.caller.onTab?.(tab);
  const work = (): Promise<Reply> => {
    deadline.waitingFor = "";
    const refusal = tab.refusalOf(tab.url);
    if (refusal) throw refusal;
    return tool.run({ ...context, tab }, args);
  };
  if (tool.unqueued) return work();
  deadline.waitingFor = `an earlier call on ${tab.id}`;
  return tab.enqueue(deadline, work);
}
