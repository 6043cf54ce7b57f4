import type { Socket } from "node:net";
import type { Deadline } from "../../../lib/base/deadline.ts";
import { Failure, ignore } from "../../../lib/base/failure.ts";
import { readTextIfPresent } from "../../../lib/base/files.ts";
import type { ClientContext, Consent } from "../../session/client.ts";
import type { DaemonPaths } from "../paths.ts";
import { type DaemonMessage, MAX_ANSWER_BYTES, type Request, readMessages, writeMessage } from "../protocol.ts";

/** Silence is counted in ticks, so that a client which was itself suspended does not blame the daemon. */
const TICK_MS = 100;
const TICKS_TO_WAKE = 2;
const TICKS_TO_GIVE_UP = 20;
const TICKS_TO_GREET = 50;

export interface RequestOptions {
  signal?: AbortSignal;
  onProgress?(message: string): void;
  /** Asks the user; without it, the daemon is told that there is no way to. */
  confirm?(question: string): Promise<Consent>;
}

/** Undefined means that the daemon left without beginning the request. */
type Outcome = { result: unknown } | undefined;

/** One connection to one daemon. */
export class Link {
  readonly closed: Promise<void>;
  /** False once the daemon has gone, or has said that it is going. */
  isUsable = true;
  readonly #socket: Socket;
  readonly #paths: DaemonPaths;
  readonly #greeting = Promise.withResolvers<void>();
  readonly #pending = new Map<number, RequestOptions & PromiseWithResolvers<Outcome>>();
  #sentContext = "";
  #lastId = 0;
  #heard = 0;

  constructor(socket: Socket, paths: DaemonPaths) {
    this.#socket = socket.on("error", ignore);
    this.#paths = paths;
    readMessages<DaemonMessage>(socket, MAX_ANSWER_BYTES, (message) => this.#receive(message));
    this.closed = new Promise<void>((resolve) => socket.on("close", () => resolve()));
    socket.on("close", () => {
      this.isUsable = false;
      this.#greeting.resolve();
      const failure = new Failure(
        "outcome_unknown",
        "The daemon ended during the call, which may or may not have taken effect. This session's tabs are gone.",
        "Open the page again with browser_open, and look before repeating an action.",
      );
      for (const { reject } of this.#pending.values()) reject(failure);
    });
  }

  /** With `build`, an idle daemon of any other build makes way. */
  async greet(token: string, build: string | undefined): Promise<void> {
    writeMessage(this.#socket, { type: "hello", token, build });
    using _watch = this.#watchSilence((ticks) => {
      if (ticks >= TICKS_TO_GREET) this.#greeting.reject(this.#silence("daemon_failed", "."));
    });
    await this.#greeting.promise;
  }

  /** A daemon that is heard from keeps the deadline itself, and knows better what to say when it runs out. */
  async exchange(
    request: Pick<Request, "operation" | "params" | "madeAt">,
    context: ClientContext,
    deadline: Deadline,
    options: RequestOptions,
  ): Promise<Outcome> {
    if (!this.isUsable) return undefined;
    const id = ++this.#lastId;
    const confirm = (question: string): Promise<Consent> =>
      deadline.paused(Promise.resolve(options.confirm?.(question)));
    const pending = { ...options, confirm, ...Promise.withResolvers<Outcome>() };
    const cancel = (): void => writeMessage(this.#socket, { type: "cancel", id });
    const described = JSON.stringify(context);
    const changed = described !== this.#sentContext;
    this.#sentContext = described;
    this.#pending.set(id, pending);
    writeMessage(this.#socket, { type: "request", id, ...request, context: changed ? context : undefined });
    options.signal?.addEventListener("abort", cancel);
    using _watch = this.#watchSilence((ticks) => {
      if (ticks < TICKS_TO_GIVE_UP || deadline.remainingMs > 0) return;
      cancel();
      pending.reject(this.#silence("outcome_unknown", ", so the call may or may not have taken effect."));
    });
    try {
      return await pending.promise;
    } finally {
      this.#pending.delete(id);
      options.signal?.removeEventListener("abort", cancel);
    }
  }

  close(): void {
    this.#socket.destroy();
  }

  /** Lets a daemon that was stopped run again, and tells `onSilence` for how many ticks nothing has come. */
  #watchSilence(onSilence: (ticks: number) => void): Disposable {
    let [heard, ticks] = [this.#heard, 0];
    const timer = setInterval(() => {
      ticks = heard === this.#heard ? ticks + 1 : 0;
      heard = this.#heard;
      try {
        const pid = ticks >= TICKS_TO_WAKE && this.#pid();
        if (pid) process.kill(pid, "SIGCONT");
      } catch {
        // It has just ended, or this platform cannot stop a process.
      }
      onSilence(ticks);
    }, TICK_MS);
    return { [Symbol.dispose]: () => clearInterval(timer) };
  }

  #pid(): number | undefined {
    return Number(readTextIfPresent(this.#paths.pid)) || undefined;
  }

  #silence(code: "daemon_failed" | "outcome_unknown", consequence: string): Failure {
    const next = "Look before repeating an action. If it stays silent, `lattices stop --force` ends it.";
    return new Failure(code, `The daemon does not answer${consequence}`, next, { details: { daemonPid: this.#pid() } });
  }

  #receive(message: DaemonMessage): void {
    this.#heard++;
    if (message.type === "alive") return;
    if (message.type === "hello") this.#greeting.resolve();
    else if (message.type === "leaving") {
      this.isUsable = false;
      this.#greeting.resolve();
      for (const [id, { resolve }] of this.#pending) if (!message.begun.includes(id)) resolve(undefined);
    } else {
      const { id } = message;
      const pending = this.#pending.get(id);
      if (message.type === "result") pending?.resolve({ result: message.result });
      else if (message.type === "failure") pending?.reject(Failure.fromData(message.failure));
      else if (message.type === "progress") pending?.onProgress?.(message.message);
      else {
        const asked = Promise.resolve(pending?.confirm?.(message.question)).catch((): Consent => "unanswered");
        void asked.then((consent) => {
          const unanswered = consent === "unanswered";
          writeMessage(this.#socket, { type: "confirmed", id, answer: unanswered ? false : consent, unanswered });
        });
      }
    }
  }
}
