import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { runInWorker } from "../../../lib/analysis/run-in-worker.ts";
import { Failure } from "../../../lib/base/failure.ts";
import { Trace } from "../../../lib/chromium/capture/trace.ts";
import { relativeTo } from "../../../lib/policy/urls.ts";
import { refuseUnlessWeb } from "../../../lib/snapshot/read.ts";
import { definePageTool } from "../../definition/define-tool.ts";
import { fileSaver } from "../../reply/save-file.ts";
import { overwrite, path } from "./arguments.ts";

const LISTED_TASKS = 5;

class Tracing {
  current: Trace | undefined;
}

export const trace = definePageTool({
  name: "browser_trace",
  toolset: "inspect",
  description:
    "Record this tab's performance. stop names the longest tasks and saves a file for Chrome's Performance panel.",
  example: "stop trace.json",
  positional: ["action", "path"],
  waitMs: 60_000,
  input: { action: z.enum(["start", "stop"]), path },
  unlisted: { overwrite },
  async run({ caller, tab, session, deadline }, { action, ...destination }) {
    const tracing = session.feature(Tracing);
    const running = tracing.current?.tab.isClosed ? undefined : tracing.current;
    if (action === "start") {
      refuseUnlessWeb(tab);
      if (destination.path) throw new Failure("invalid_argument", "start takes no path.", "Pass it with stop.");
      if (running)
        throw new Failure("wrong_state", `${running.tab.id} is being traced already.`, 'End that with action: "stop".');
      tracing.current = await Trace.start(tab, deadline);
      return { tracing: tab.id, next: 'Reload or act, then browser_trace {action: "stop"}.' };
    }
    if (!running) {
      const message = tracing.current
        ? `The trace was lost when ${tracing.current.tab.id} closed.`
        : "No trace is running.";
      throw new Failure("wrong_state", message, 'Begin one with action: "start".');
    }
    const save = fileSaver({ session, caller }, destination, "trace.json");
    // The raw trace holds secrets and other sessions' events, so it stays out of the session's folder.
    const folder = mkdtempSync(join(tmpdir(), "lattices-trace-"));
    using _cleanUp = { [Symbol.dispose]: () => rmSync(folder, { recursive: true, force: true }) };
    const raw = join(folder, "trace.json.gz");
    const { full } = await running.stop(raw, deadline);
    const secrets = session.secrets.known;
    deadline.waitingFor = "the trace to be analysed";
    const { file, count, longest } = await runInWorker(deadline, "analyzeTrace", raw, secrets, LISTED_TASKS);
    const saved = save(file);
    running.release();
    tracing.current = undefined;
    return {
      path: saved,
      long_tasks: count,
      longest: count
        ? longest.map(({ ms, cause }) => ({ ms, cause: cause && relativeTo(running.tab.url, cause) }))
        : undefined,
      note: full ? "The buffer filled up, so the end is missing: record a shorter trace." : undefined,
    };
  },
});
