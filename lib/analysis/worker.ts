import { parentPort, workerData } from "node:worker_threads";
import { type FailureData, toFailure } from "../base/failure.ts";
import { comparePngs } from "./compare.ts";
import { analyzeTrace } from "./trace-events.ts";

/** What `runInWorker` can run. Arguments and results must survive a structured clone. */
const TASKS = { analyzeTrace, comparePngs };

export type Tasks = typeof TASKS;
export type Outcome = { result: unknown } | { failure: FailureData };

const { task, args } = workerData as { task: keyof Tasks; args: unknown[] };
try {
  parentPort?.postMessage({ result: await Reflect.apply(TASKS[task], undefined, args) } satisfies Outcome);
} catch (error) {
  parentPort?.postMessage({ failure: toFailure(error).toData() } satisfies Outcome);
}
