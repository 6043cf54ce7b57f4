import { appendFile } from "node:fs/promises";
import type { Protocol } from "devtools-protocol";
import type { Deadline } from "../../base/deadline.ts";
import { Failure, ignore, namingDisk } from "../../base/failure.ts";
import { CdpError } from "../cdp/session.ts";
import type { ChromiumTab } from "../tab.ts";

const BUFFER_KB = 50_000;
const CHUNK_BYTES = 256 * 1024;
/** What the Performance panel draws, without the screenshots and the sources of scripts. */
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
  readonly tab: ChromiumTab;
  #completed: Promise<Protocol.Tracing.TracingCompleteEvent> | undefined;

  private constructor(tab: ChromiumTab) {
    this.tab = tab;
  }

  static async start(tab: ChromiumTab, deadline: Deadline): Promise<Trace> {
    deadline.check();
    const traceConfig = { includedCategories: CATEGORIES, excludedCategories: ["*"], traceBufferSizeInKb: BUFFER_KB };
    const starting = tab.cdp.sendUnbounded("Tracing.start", {
      traceConfig,
      transferMode: "ReturnAsStream",
      streamCompression: "gzip",
    });
    try {
      await deadline.race(starting);
      return new Trace(tab);
    } catch (error) {
      // One that starts after the call has failed would keep all sessions from tracing.
      starting.then(() => tab.cdp.send("Tracing.end")).catch(ignore);
      if (!(error instanceof CdpError && error.message.includes("already"))) throw error;
      const next = "Try again when that has stopped, or use another identity.";
      throw new Failure("wrong_state", "This browser is recording another trace, and can record only one.", next);
    }
  }

  /**
   * Ends the recording, and writes it to `path` as gzipped JSON, other tabs' events included. `full` means that the
   * buffer ran out. It can be called again, as after a timeout, until `release`.
   */
  async stop(path: string, deadline: Deadline): Promise<{ full: boolean }> {
    const cdp = this.tab.cdp;
    this.#completed ??= new Promise((resolve, reject) => {
      cdp.on("Tracing.tracingComplete", resolve);
      cdp.sendUnbounded("Tracing.end").catch(reject);
    });
    const completed = this.#completed;
    completed.catch(ignore);
    const { stream: handle = "", dataLossOccurred } = await this.tab.race(deadline, () => completed);
    for (let offset = 0; ; ) {
      const { data, eof } = await deadline.race(cdp.send("IO.read", { handle, offset, size: CHUNK_BYTES }));
      const chunk = Buffer.from(data, "base64");
      offset += chunk.length;
      await appendFile(path, chunk).catch((error: unknown) => Promise.reject(namingDisk(error, path)));
      if (eof) return { full: dataLossOccurred };
    }
  }

  /** Deletes Chrome's copy of a trace that has stopped. */
  release(): void {
    this.#completed?.then(({ stream = "" }) => this.tab.cdp.send("IO.close", { handle: stream })).catch(ignore);
  }
}
