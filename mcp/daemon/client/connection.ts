import type { Socket } from "node:net";
import type { Deadline } from "../../../lib/base/deadline.ts";
import { Failure, ignore } from "../../../lib/base/failure.ts";
import { readTextIfPresent } from "../../../lib/base/files.ts";
import type { Consent } from "../../session/client.ts";
import type { DaemonPaths } from "../paths.ts";
import {
  checkVersions,
  type DaemonMessage,
  MAX_ANSWER_BYTES,
  PROTOCOL_VERSION,
  type Request,
  readMessages,
  writeMessage,
} from "../protocol.ts";

/** Silence is counted in ticks, so that a client which was itself suspended does not blame the daemon. */
const TICK_MS = 100;
const TICKS_TO_WAKE = 2;
const TICKS_TO_GIVE_UP = 20;
const TICKS_TO_GREET = 50;

export interface RequestOptions {
  signal?: AbortSignal;
  onProgress?(message: string): void;
  /** Asks the user for consent. Leave it out if there is no way to ask. */
  confirm?(question: string): Promise<Consent>;
}

/** Undefined means that the daemon left without beginning the request. */
type Outcome = { result: unknown } | undefined;

export interface Subscription {
  topic: string;
  params: unknown;
  listener(event: unknown): void;
}

/** One connection to one daemon. It can carry several sessions. */
export class DaemonConnection {
  readonly closed: Promise<void>;
  /** False once the daemon has gone, or has said that it is going. */
  isUsable = true;
  /** The daemon's version, from its greeting. */
  protocol: number | undefined;
  readonly #socket: Socket;
  readonly #paths: DaemonPaths;
  readonly #greeting = Promise.withResolvers<void>();
  readonly #pending = new Map<number, RequestOptions & PromiseWithResolvers<Outcome>>();
  readonly #subscriptions = new Map<number, Subscription>();
  readonly #openSessions = new Set<string>();
  #lastId = 0;
  #received = 0;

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

  /** With `build`, an idle daemon of any other build exits. */
  async greet(token: string, build: string | undefined): Promise<void> {
    writeMessage(this.#socket, { type: "hello", token, protocol: PROTOCOL_VERSION, build });
    using _watch = this.#watchSilence((ticks) => {
      if (ticks >= TICKS_TO_GREET) this.#greeting.reject(this.#silence("daemon_failed", "."));
    });
    await this.#greeting.promise;
  }

  /** The daemon enforces the deadline, as it knows what the call was waiting for. This gives up only on a silent one. */
  async exchange(request: Omit<Request, "type" | "id">, deadline: Deadline, options: RequestOptions): Promise<Outcome> {
    if (!this.isUsable) return undefined;
    checkVersions(request.operation, { client: PROTOCOL_VERSION, daemon: this.protocol });
    const session = request.context.session.id;
    if (!this.#openSessions.has(session)) writeMessage(this.#socket, { type: "open", session });
    this.#openSessions.add(session);
    const id = ++this.#lastId;
    const confirm = (question: string): Promise<Consent> =>
      deadline.paused(Promise.resolve(options.confirm?.(question)));
    const pending = { ...options, confirm, ...Promise.withResolvers<Outcome>() };
    const cancel = (): void => writeMessage(this.#socket, { type: "cancel", id });
    this.#pending.set(id, pending);
    writeMessage(this.#socket, { type: "request", id, ...request });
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

  subscribe(subscription: Subscription): void {
    const { topic, params } = subscription;
    this.#subscriptions.set(++this.#lastId, subscription);
    writeMessage(this.#socket, { type: "subscribe", id: this.#lastId, topic, params });
  }

  unsubscribe(subscription: Subscription): void {
    const id = this.#subscriptions.keys().find((id) => this.#subscriptions.get(id) === subscription);
    if (id && this.#subscriptions.delete(id)) writeMessage(this.#socket, { type: "cancel", id });
  }

  closeSession(session: string): void {
    if (this.#openSessions.delete(session)) writeMessage(this.#socket, { type: "close", session });
  }

  close(): void {
    this.#socket.destroy();
  }

  /** Calls `onSilence` with the number of ticks since the last message, and resumes a daemon that was suspended. */
  #watchSilence(onSilence: (ticks: number) => void): Disposable {
    let [received, ticks] = [this.#received, 0];
    const timer = setInterval(() => {
      ticks = received === this.#received ? ticks + 1 : 0;
      received = this.#received;
      try {
        const pid = ticks >= TICKS_TO_WAKE && this.#pid();
        if (pid) process.kill(pid, "SIGCONT");
      } catch {
        // The daemon has just exited, or this platform has no SIGCONT.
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
    this.#received++;
    if (message.type === "alive") return;
    if (message.type === "hello") {
      this.protocol = message.protocol;
      this.#greeting.resolve();
    } else if (message.type === "event") this.#subscriptions.get(message.id)?.listener(message.event);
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
        void asked.then((answer) => writeMessage(this.#socket, { type: "confirmed", id, answer }));
      }
    }
  }
}
