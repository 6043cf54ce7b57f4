import { EventEmitter } from "node:events";
import type { FailureData } from "../../lib/base/failure.ts";
import type { ToolContext } from "../definition/define-tool.ts";
import { runSteps, type Step } from "../definition/steps.ts";
import type { RunContext } from "./flow-steps.ts";

/** Calls, or smaller parts, that end at their first failure. With `continueOnError`, what follows runs all the same. */
export type Part = ({ steps: Step[] } | { parts: Part[] }) & { continueOnError?: boolean; title?: string };

export interface RunFailure extends FailureData {
  index: number;
}

export type RunStatus = "running" | "completed" | "completed_with_failures" | "failed" | "canceled";

const MAX_DOWNLOADS = 20;

/** A replay or an orchestration, which goes on after the call that started it. */
export class Run extends EventEmitter<{ done: [index: number, title: string | undefined] }> {
  readonly id: string;
  readonly runContext: RunContext;
  readonly count: number;
  readonly ended: Promise<void>;
  readonly failures: RunFailure[] = [];
  readonly downloads: unknown[] = [];
  status: RunStatus = "running";
  completed = 0;

  /** `units` are what the run counts: a replay's steps, or an orchestration's blocks. */
  constructor(id: string, context: ToolContext, runContext: RunContext, units: Part[]) {
    super();
    this.id = id;
    this.runContext = runContext;
    this.count = units.length;
    this.ended = this.#runAll(context, units).then((status) => {
      this.status = status;
    });
  }

  cancel(): void {
    this.runContext.tabs.stopping.abort();
  }

  async #runAll(context: ToolContext, units: Part[]): Promise<RunStatus> {
    using tabs = this.runContext.tabs;
    for (const [index, unit] of units.entries()) {
      if (await this.#runPart(context, unit, index)) {
        this.completed++;
        this.emit("done", index, unit.title);
      } else if (tabs.stopping.signal.aborted) return "canceled";
      else if (!unit.continueOnError) return "failed";
    }
    return this.failures.length ? "completed_with_failures" : "completed";
  }

  /** Returns whether the part succeeded. */
  async #runPart(context: ToolContext, part: Part, index: number): Promise<boolean> {
    const { signal } = this.runContext.tabs.stopping;
    if ("parts" in part) {
      for (const inner of part.parts) {
        const done = await this.#runPart(context, inner, index);
        if (!done && (!inner.continueOnError || signal.aborted)) return false;
      }
      return true;
    }
    const { results, failure } = await runSteps(context, part.steps, { signal });
    for (const download of results.map(({ data }) => data.report?.download))
      if (download && this.downloads.length < MAX_DOWNLOADS) this.downloads.push(download);
    if (!failure) return true;
    // Input that was cut short may have had its effect, which the caller has to know.
    if (!signal.aborted || failure.code === "outcome_unknown") this.failures.push({ index, ...failure.toData() });
    return false;
  }
}
