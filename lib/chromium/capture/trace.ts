import type { TraceEvent } from "../../analysis/trace-events.ts";
import type { Deadline } from "../../base/deadline.ts";
import { Failure, ignore } from "../../base/failure.ts";
import type { Tab } from "../../tab/tab.ts";
import { CdpError } from "../cdp/session.ts";

const BUFFER_KB = 50_000;
/** What the Performance panel draws, less the screenshots and the sources of scripts. */
const CATEGORIES = [
  "blink.user_timing",
  "devtools.timeline",
  "disabled-by-default-devtools.timeline",
  "disabled-by-default-devtools.timeline.frame",
  "disabled-by-default-devtools.timeline.stack",
  "disabled-by-default-v8.cpu_profiler",
  "latencyInfo",
  "loading",
  "v8.execute",
  "v8",
];

/** A performance trace of one tab, while it is being recorded. Chrome ends it when the tab closes. */
export class Trace {
  readonly tab: Tab;
  #collected: Promise<{ events: TraceEvent[]; full: boolean }> | undefined;

  private constructor(tab: Tab) {
    this.tab = tab;
  }

  static async start(tab: Tab, deadline: Deadline): Promise<Trace> {
    deadline.check();
    const traceConfig = { includedCategories: CATEGORIES, excludedCategories: ["*"], traceBufferSizeInKb: BUFFER_KB };
    const starting = tab.session.sendUnbounded("Tracing.start", { traceConfig });
    try {
      await deadline.race(starting);
      return new Trace(tab);
    } catch (error) {
      // One that starts after the call has failed would keep all sessions from tracing.
      starting.then(() => tab.session.send("Tracing.end")).catch(ignore);
      if (!(error instanceof CdpError && error.message.includes("already"))) throw error;
      const next = "Try again when that has stopped, or use another identity.";
      throw new Failure("wrong_state", "This browser is recording another trace, and can record only one.", next);
    }
  }

  /** All that Chrome recorded, other tabs' doings included. After a timeout it can be called again. */
  stop(deadline: Deadline): Promise<{ events: TraceEvent[]; full: boolean }> {
    this.#collected ??= this.#collect();
    const collected = this.#collected;
    collected.catch(ignore);
    return this.tab.ask(deadline, () => collected);
  }

  #collect(): Promise<{ events: TraceEvent[]; full: boolean }> {
    const { session } = this.tab;
    const chunks: unknown[][] = [];
    return new Promise((resolve, reject) => {
      const stops = [
        session.on("Tracing.dataCollected", ({ value }) => chunks.push(value)),
        session.on("Tracing.tracingComplete", ({ dataLossOccurred }) => {
          for (const stop of stops) stop();
          resolve({ events: chunks.splice(0).flat() as TraceEvent[], full: dataLossOccurred });
        }),
      ];
      session.sendUnbounded("Tracing.end").catch(reject);
    });
  }
}
