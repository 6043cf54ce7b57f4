import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { Deadline } from "../base/deadline.ts";
import { Failure } from "../base/failure.ts";
import type { Outcome, Tasks } from "./worker.ts";

/** The worker's path inside the compiled binary. */
declare const BUILT_WORKER: string | undefined;

/**
 * Runs a task in a thread of its own, so that other sessions' calls go on. The deadline ends the call and the thread.
 * Deno ends a thread only once its code yields, so a task that could loop for ever must also stop itself.
 */
export async function runInWorker<T extends keyof Tasks>(
  deadline: Deadline,
  task: T,
  ...args: Parameters<Tasks[T]>
): Promise<Awaited<ReturnType<Tasks[T]>>> {
  deadline.check();
  const entry = typeof BUILT_WORKER === "string" ? BUILT_WORKER : new URL("./worker.ts", import.meta.url);
  const worker = new Worker(entry, { workerData: { task, args } });
  try {
    const [outcome] = (await deadline.race(once(worker, "message"))) as [Outcome];
    if ("failure" in outcome) throw Failure.fromData(outcome.failure);
    return outcome.result as Awaited<ReturnType<Tasks[T]>>;
  } finally {
    void worker.terminate();
  }
}
