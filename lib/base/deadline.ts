import { Failure } from "./failure.ts";

const RETRY_PAUSES_MS = [0, 10, 20, 50];

/** One call's time budget and cancellation, made once and handed to whatever waits. */
export class Deadline implements Disposable {
  /** What the call is waiting for, so that a timeout can say so. */
  waitingFor = "";
  /** The call has sent input, so no failure from now on may read as if nothing had happened. */
  hasSentInput = false;
  readonly budgetMs: number;
  readonly #controller = new AbortController();
  readonly #parent: AbortSignal | undefined;
  #endsAt = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  /** `spentMs` of the budget went before the call got here. */
  constructor(budgetMs: number, parent?: AbortSignal, spentMs = 0) {
    this.budgetMs = budgetMs;
    this.#parent = parent;
    this.#arm(Math.max(0, budgetMs - Math.max(0, spentMs)));
    if (parent?.aborted) this.#cancel();
    else parent?.addEventListener("abort", this.#cancel);
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get remainingMs(): number {
    return this.signal.aborted ? 0 : Math.max(0, this.#endsAt - performance.now());
  }

  /** How long one step may wait: `ms`, or half of what is left if that is less, so that its failure can be told. */
  atMost(ms: number): number {
    return Math.min(ms, this.remainingMs / 2);
  }

  /** What is left once `ms`, or an eighth of a small budget, is kept back for the reply. */
  reserve(ms: number): number {
    return Math.max(0, this.remainingMs - Math.min(ms, this.budgetMs / 8));
  }

  /** Throws once the call is over. Called before anything with an effect. */
  check(): void {
    if (this.remainingMs === 0) this.#expire();
    this.signal.throwIfAborted();
  }

  race<T>(work: Promise<T>): Promise<T> {
    return raceSignal(work, this.signal);
  }

  /** Waits for `work` for at most `ms` of the budget; undefined means that it is still going. */
  async within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
    const { promise, resolve } = Promise.withResolvers<undefined>();
    const timer = setTimeout(resolve, ms);
    try {
      return await this.race(Promise.race([work, promise]));
    } finally {
      clearTimeout(timer);
    }
  }

  async sleep(ms: number): Promise<void> {
    await this.within(ms, new Promise<never>(() => {}));
  }

  /** The pause before attempt number `attempt + 1` of a retry loop. */
  backOff(attempt: number): Promise<void> {
    return this.sleep(RETRY_PAUSES_MS[attempt] ?? 100);
  }

  /** Stops the clock while a person decides; cancellation still ends the wait. */
  async paused<T>(work: Promise<T>): Promise<T> {
    const remaining = this.remainingMs;
    clearTimeout(this.#timer);
    try {
      return await this.race(work);
    } finally {
      this.#arm(remaining);
    }
  }

  /** Ends the call, so that work which outlived it can have no further effect. */
  [Symbol.dispose](): void {
    clearTimeout(this.#timer);
    this.#parent?.removeEventListener("abort", this.#cancel);
    this.#controller.abort(ENDED);
  }

  #arm(ms: number): void {
    this.#endsAt = performance.now() + ms;
    this.#timer = setTimeout(() => this.#expire(), ms);
  }

  #expire(): void {
    const message = `Ran out of time (${this.budgetMs} ms)${this.waitingFor && ` waiting for ${this.waitingFor}`}.`;
    this.#controller.abort(new Failure("timeout", message, "Try again, with a larger waitMs if it is just slow."));
  }

  readonly #cancel = (): void => {
    const reason: unknown = this.#parent?.reason;
    this.#controller.abort(reason instanceof Failure ? reason : ENDED);
  };
}

const ENDED = new Failure("cancelled", "The call was cancelled.", "Look at the page before repeating an action.");

/** Settles as `work` does, or rejects with the signal's reason if that comes first. */
export function raceSignal<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise<T>((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    else signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** Whether `work` ends, either way, within `ms`. */
export function endsWithin(ms: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, false);
    const end = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    work.then(end, end);
  });
}
