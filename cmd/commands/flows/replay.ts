import { Failure } from "../../../lib/base/failure.ts";
import type { FailureCode } from "../../../lib/base/failure-codes.ts";
import { plural } from "../../../lib/base/text.ts";
import { SECRET_PREFIX } from "../../../lib/settings/variables.ts";
import type { DaemonClient } from "../../../mcp/daemon/client/client.ts";
import { MAX_WAIT_MS } from "../../../mcp/definition/catalog.ts";
import type { Arguments } from "../../../mcp/definition/define-tool.ts";
import type { Reply } from "../../../mcp/reply/present.ts";
import { defineCommand } from "../../cli/command.ts";
import { catchInterrupts } from "../../cli/context.ts";
import { browserSettings } from "../../cli/daemon-client.ts";
import type { Flow } from "./flow-file.ts";
import { FLOW_FLAGS, flowClient, secretNames } from "./flow-session.ts";

const STEP_WAIT_MS = 15_000;
const UNTIL_THE_END = { wait: true, waitMs: MAX_WAIT_MS };
/** The advice for these errors is about an agent's tools and refs, which the author of a flow does not have. */
const PAGE_ERRORS: FailureCode[] = [
  "no_tab",
  "tab_gone",
  "browser_gone",
  "dialog_open",
  "page_busy",
  "not_found",
  "ambiguous",
  "stale_ref",
  "not_actionable",
  "outcome_unknown",
  "wrong_state",
];

export const replay = defineCommand({
  description: "Run a recorded flow, and exit 1 at the first step that fails",
  example: `${SECRET_PREFIX}PASSWORD=… lattices browser replay flow.yaml`,
  args: {
    file: { type: "positional", required: true, description: "The flow" },
    url: { type: "string", valueHint: "URL", description: "Begin on this page in place of the recorded one" },
    "wait-ms": { type: "string", valueHint: "N", description: `The time for each step (default: ${STEP_WAIT_MS})` },
    ...FLOW_FLAGS,
  },
  async run({ args, print }) {
    const { session, profile } = args;
    const stepWaitMs = Number(args["wait-ms"] ?? STEP_WAIT_MS);
    if (!Number.isInteger(stepWaitMs) || stepWaitMs < 1 || stepWaitMs > MAX_WAIT_MS)
      throw new Failure("invalid_argument", "--wait-ms is a number from 1 to 600000.", "Give it in milliseconds.");
    const flow = await (await import("./flow-file.ts")).readFlow(args.file);
    const secrets = secretsFor(flow);
    const url = args.url ?? flow.url ?? (session === undefined ? "about:blank" : undefined);
    using daemon = flowClient("replay", browserSettings(args), session);
    const start = { steps: flow.steps, url, secrets, profile, stepWaitMs };
    const outcome = await runToEnd(daemon, start).catch((error: unknown) => {
      if (!(error instanceof Failure) || error.details.failedStepIndex === undefined) throw error;
      throw stepFailure(flow, error.toData());
    });
    const { status, stepCount, completedSteps, downloads, error, message } = outcome;
    if (error) {
      const step = `Step ${Number(outcome.failedStepIndex) + 1} of ${stepCount}`;
      throw stepFailure(flow, { ...outcome, message: `${step} failed: ${message}` });
    }
    if (status === "canceled") {
      const done = `The replay was stopped after ${completedSteps} of ${stepCount} steps.`;
      throw new Failure("cancelled", done, "Those steps have had their effect.");
    }
    print({ status, stepCount, downloads }, downloads ? undefined : `Replayed ${plural(flow.steps.length, "step")}.\n`);
  },
});

/** Only the secrets that the flow names leave this process. */
function secretsFor({ steps, locationOf }: Flow): Record<string, string> {
  // Any other name is rejected later without being quoted, as it may be the secret itself.
  const names = secretNames(steps).filter((name) => /^[A-Z\d_]+$/.test(name));
  const missing = names.filter((name) => !process.env[SECRET_PREFIX + name]);
  if (missing.length === 0)
    return Object.fromEntries(names.map((name) => [name, process.env[SECRET_PREFIX + name] as string]));
  const where = locationOf(steps.findIndex(({ args }) => args.secret === missing[0]));
  const variables = missing.map((name) => SECRET_PREFIX + name).join(" and ");
  throw new Failure(
    "not_found",
    `${where}: the flow needs ${variables}.`,
    "Set that, and run again. Nothing was done.",
  );
}

async function runToEnd(daemon: DaemonClient, start: Arguments): Promise<Reply> {
  const { signal } = catchInterrupts();
  const options = { signal, onProgress: (line: string): void => void process.stderr.write(`${line}\n`) };
  const call = async (tool: string, args: Arguments): Promise<Reply> =>
    (await daemon.request("call", { tool, args: { ...args, ...UNTIL_THE_END } }, options)).reply;
  try {
    let outcome = await call("browser_start_replay", start);
    while (outcome.status === "running" && !signal.aborted) outcome = await call("browser_get_replay", {});
    if (outcome.status !== "running") return outcome;
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  const cancelled = await daemon.request("call", { tool: "browser_cancel_replay", args: {} }).catch(() => {
    throw new Failure("cancelled", "The replay was stopped.", "Its steps so far have had their effect.");
  });
  return cancelled.reply;
}

function stepFailure({ locationOf }: Flow, data: Reply): Failure {
  const { failedStepIndex, completedSteps, matches, dialog, done, downloads } = data;
  const next = PAGE_ERRORS.includes(data.error as FailureCode)
    ? "Edit the step, or record again. With --session NAME the page stays open to look at."
    : String(data.next);
  // The fault is in the file, not in the command line, so the exit code must not be 2.
  const code = data.error === "invalid_argument" ? "invalid_config" : (data.error as FailureCode);
  return new Failure(code, `${locationOf(Number(failedStepIndex))}: ${data.message}`, next, {
    details: { failedStepIndex, completedSteps, matches, dialog, downloads, done },
  });
}
