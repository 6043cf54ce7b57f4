import { accessSync, constants, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { currentDesktop, hasDisplay } from "../../../lib/base/desktop.ts";
import { Failure, ignore, toFailure } from "../../../lib/base/failure.ts";
import { writeAtomically } from "../../../lib/base/files.ts";
import { plural } from "../../../lib/base/text.ts";
import { SECRET_PREFIX } from "../../../lib/settings/variables.ts";
import type { Arguments } from "../../../mcp/definition/define-tool.ts";
import { describeStep, TAB_CLOSED_WARNING } from "../../../mcp/flows/describe-step.ts";
import type { FlowStep } from "../../../mcp/flows/flow-steps.ts";
import type { Reply } from "../../../mcp/reply/present.ts";
import { defineCommand } from "../../cli/command.ts";
import { catchInterrupts } from "../../cli/context.ts";
import { browserSettings } from "../../cli/daemon-client.ts";
import { FLOW_FLAGS, flowClient, secretNames } from "./flow-session.ts";

const POLL_INTERVAL_MS = 300;

interface Recorded {
  status: string;
  url?: string;
  steps: FlowStep[];
  warnings: string[];
}

export const record = defineCommand({
  description: "Save what you do in a window as a flow, until you close it or press Ctrl+C",
  example: "lattices browser record flow.yaml example.com/login",
  args: {
    file: { type: "positional", required: true, description: "Where to save the flow" },
    address: { type: "positional", required: false, description: "The same as --url" },
    url: { type: "string", valueHint: "URL", description: "The page to begin on" },
    force: { type: "boolean", description: "Replace the file if it exists" },
    ...FLOW_FLAGS,
  },
  async run({ args, print }) {
    const { file, session, profile } = args;
    checkDestination(file, args.force);
    if (session === undefined && !args.cdp && !hasDisplay(currentDesktop())) {
      const next = "Run this in a desktop session, or record the commands of a terminal session with --session NAME.";
      throw new Failure("chrome_failed", "There is no display to open a window on.", next);
    }
    const flags = browserSettings(args);
    using daemon = flowClient("record", session === undefined ? { ...flags, headless: false } : flags, session);
    const call = async (tool: string, toolArgs: Arguments = {}): Promise<Reply> =>
      (await daemon.request("call", { tool, args: toolArgs })).reply;
    const url = args.url ?? args.address ?? (session === undefined ? "about:blank" : undefined);
    if (url !== undefined) await call("browser_open", { url, profile, background: false });
    const { signal } = catchInterrupts();
    await call("browser_start_recording", { profile });
    process.stderr.write("Recording. Close the window or press Ctrl+C to finish.\n");
    const { url: start, steps, warnings } = await follow(call, signal);

    if (steps.length === 0)
      throw new Failure("not_found", `Nothing was recorded, so ${file} was not written.`, "Record again.");
    // If the file has appeared since the check, save beside it and do not lose the recording.
    const saved = args.force || !statSync(file, { throwIfNoEntry: false }) ? file : `${file}.${Date.now()}`;
    save(saved, (await import("./flow-file.ts")).formatFlow(start, steps));
    const secrets = secretNames(steps).map((name) => SECRET_PREFIX + name);
    const files = [...new Set(steps.flatMap((step) => step.args?.files ?? []))];
    for (const warning of args.json ? [] : warnings) process.stderr.write(`Warning: ${warning}\n`);
    const needs = [...secrets, ...files].join(", ");
    print(
      { saved, stepCount: steps.length, secrets, files, warnings },
      `Saved ${plural(steps.length, "step")} to ${saved}.${needs && ` A replay needs ${needs}.`}\n`,
    );
  },
});

function save(file: string, flow: string): void {
  try {
    writeAtomically(file, flow, 0o666);
  } catch (cause) {
    const { code, message } = toFailure(cause);
    const next = "The recording is under `flow`: copy it into a file.";
    throw new Failure(code, message, next, { cause, details: { flow } });
  }
}

function checkDestination(file: string, force: boolean | undefined): void {
  const existing = statSync(file, { throwIfNoEntry: false });
  if (existing && !(force && existing.isFile())) {
    const next = existing.isFile() ? "Choose another name, or pass --force." : "Name a file.";
    throw new Failure("policy_denied", `${file} already exists.`, next);
  }
  accessSync(dirname(resolve(file)), constants.W_OK);
}

/** Prints steps as they are recorded and returns them all, even if the daemon is lost on the way. */
async function follow(call: (tool: string) => Promise<Reply>, signal: AbortSignal): Promise<Recorded> {
  let recorded: Recorded = { status: "recording", steps: [], warnings: [] };
  try {
    while (recorded.status === "recording") {
      await sleep(POLL_INTERVAL_MS, undefined, { signal }).catch(ignore);
      if (signal.aborted) await call("browser_stop_recording").catch(ignore);
      const shown = recorded.steps.length;
      recorded = (await call("browser_get_recording")) as unknown as Recorded;
      for (const step of recorded.steps.slice(shown)) process.stderr.write(`  ${describeStep(step)}\n`);
    }
  } catch (error) {
    recorded.warnings.push(`The recording was cut short: ${toFailure(error).message}`);
  }
  // Closing the window is the normal way to finish.
  return { ...recorded, warnings: recorded.warnings.filter((warning) => warning !== TAB_CLOSED_WARNING) };
}
