import { MAX_ERROR_CHARS, MAX_RESULT_CHARS, type ScriptStep } from "../../page-api/readonly.ts";

/** How often the daemon asks again while the browser has a promise to settle. */
const POLL_MS = 10;

interface Task {
  dueAt: number;
  callback: () => void;
  intervalMs?: number;
}

/** One script's run. Its timers are kept here and not in the browser, so that none fires after the call. */
export class Run {
  static current: Run;
  /** Whether the page's content security policy may send reports. */
  reportsViolations = true;
  #outcome: ScriptStep | undefined;
  #lastTaskId = 0;
  readonly #tasks = new Map<number, Task>();

  /** The first outcome stands. */
  end(outcome: ScriptStep): void {
    this.#outcome ??= outcome;
  }

  succeed(json: string | undefined): void {
    this.end(json && json.length > MAX_RESULT_CHARS ? { state: "tooLong" } : { state: "done", json });
  }

  fail(error: unknown): void {
    let message = "The script threw a value that has no text.";
    try {
      message = String(error).slice(0, MAX_ERROR_CHARS + 1);
    } finally {
      this.end({ state: "threw", message });
    }
  }

  /** A script that catches the error fails all the same, or it could report a click that never happened. */
  refuse(call: string): never {
    this.#outcome = this.#outcome?.state === "refused" ? this.#outcome : { state: "refused", call: call.slice(0, 100) };
    throw new Error(`${call} is not available to a read-only script`);
  }

  schedule(callback: () => void, ms: number, repeats = false): number {
    const task = { dueAt: performance.now() + ms, callback, intervalMs: repeats ? ms : undefined };
    this.#tasks.set(++this.#lastTaskId, task);
    return this.#lastTaskId;
  }

  cancel(id: number): void {
    this.#tasks.delete(id);
  }

  /** Calls back during a step, once a promise of the browser's has settled. */
  follow(promise: Promise<unknown>, onValue: (value: unknown) => void, onError: (error: unknown) => void): void {
    const poll = this.schedule(() => {}, POLL_MS, true);
    const later = (callback: (value: unknown) => void) => (value: unknown) => {
      this.cancel(poll);
      this.schedule(() => callback(value), 0);
    };
    promise.then(later(onValue), later(onError));
  }

  runNextTask(): void {
    const [id, task] = this.#nextTask() ?? [];
    if (!id || !task || task.dueAt > performance.now()) return;
    if (task.intervalMs === undefined) this.cancel(id);
    else task.dueAt = performance.now() + task.intervalMs;
    try {
      task.callback.call(undefined);
    } catch (error) {
      this.fail(error);
    }
  }

  get step(): ScriptStep {
    if (this.#outcome) return this.#outcome;
    const [, task] = this.#nextTask() ?? [];
    if (!task) return { state: "threw", message: "The script waits for a promise that nothing will settle." };
    return { state: "waiting", ms: Math.max(0, task.dueAt - performance.now()) };
  }

  #nextTask(): [number, Task] | undefined {
    let next: [number, Task] | undefined;
    for (const entry of this.#tasks) if (!next || entry[1].dueAt < next[1].dueAt) next = entry;
    return next;
  }
}

export function refuse(call: string): never {
  return Run.current.refuse(call);
}
