import type { ProtocolMapping } from "devtools-protocol/types/protocol-mapping.js";
import { Failure, ignore } from "../../base/failure.ts";

export type Command = keyof ProtocolMapping.Commands;
export type CommandParams<C extends Command> = ProtocolMapping.Commands[C]["paramsType"];
export type CommandResult<C extends Command> = ProtocolMapping.Commands[C]["returnType"];
export type EventName = keyof ProtocolMapping.Events;
export type EventParams<E extends EventName> = ProtocolMapping.Events[E][0];

const OPERATION_LIMIT_MS = 10_000;

/** Chrome's refusal of one command. */
export class CdpError extends Error {}

export interface Incoming {
  id?: number;
  sessionId?: string;
  method?: EventName;
  params?: unknown;
  result?: unknown;
  error?: { message: string };
}

interface PendingCall {
  method: Command;
  sentAt: number;
  resolve(result: unknown): void;
  reject(error: Error): void;
  timer: ReturnType<typeof setTimeout> | undefined;
}

export interface Wire {
  nextId(): number;
  write(message: object): void;
  /** Called with what a listener threw, which must not stop the other listeners. */
  onError(error: unknown): void;
}

/** The commands and events of one target, or of the browser itself. */
export class CdpSession {
  readonly id: string | undefined;
  readonly #wire: Wire;
  readonly #pending = new Map<number, PendingCall>();
  readonly #listeners = new Map<EventName, Set<(params: never) => void>>();
  readonly #closed = Promise.withResolvers<Failure>();
  readonly #closeListeners: ((reason: Failure) => void)[] = [];
  #closeReason: Failure | undefined;

  constructor(wire: Wire, id?: string) {
    this.#wire = wire;
    this.id = id;
  }

  /** Resolves, with the reason, once the target is gone. */
  get closed(): Promise<Failure> {
    return this.#closed.promise;
  }

  get isClosed(): boolean {
    return this.#closeReason !== undefined;
  }

  get unansweredSince(): number {
    return this.#pending.values().next().value?.sentAt ?? Infinity;
  }

  send<C extends Command>(method: C, ...params: CommandParams<C>): Promise<CommandResult<C>> {
    return this.#call(method, params[0], true) as Promise<CommandResult<C>>;
  }

  /** For a command that waits on a server or a script, and that the caller's deadline alone bounds. */
  sendUnbounded<C extends Command>(method: C, ...params: CommandParams<C>): Promise<CommandResult<C>> {
    return this.#call(method, params[0], false) as Promise<CommandResult<C>>;
  }

  /** Listens until the returned function is called or the session closes. */
  on<E extends EventName>(event: E, listener: (params: EventParams<E>) => void): () => void {
    const listeners = this.#listeners.get(event) ?? new Set();
    this.#listeners.set(event, listeners.add(listener));
    return () => void listeners.delete(listener);
  }

  /** Unlike `closed`, this is heard before the pending commands fail. */
  onClose(listener: (reason: Failure) => void): void {
    if (this.#closeReason) listener(this.#closeReason);
    else this.#closeListeners.push(listener);
  }

  receive({ id, method, params, result, error }: Incoming): void {
    if (id !== undefined) {
      const call = this.#take(id);
      if (error) call?.reject(new CdpError(`${call.method}: ${error.message}`));
      else call?.resolve(result);
      return;
    }
    for (const listener of (method && this.#listeners.get(method)) ?? []) {
      try {
        listener(params as never);
      } catch (thrown) {
        this.#wire.onError(thrown);
      }
    }
  }

  /** Chrome never answers calls that were pending on a crashed or closed target. */
  rejectPending(reason: Failure): void {
    for (const id of [...this.#pending.keys()]) this.#take(id)?.reject(reason);
  }

  close(reason: Failure): void {
    this.#closeReason ??= reason;
    this.#listeners.clear();
    for (const listener of this.#closeListeners.splice(0)) listener(reason);
    this.#closed.resolve(reason);
    this.rejectPending(reason);
  }

  #call(method: Command, params: unknown, bounded: boolean): Promise<unknown> {
    if (this.#closeReason) return Promise.reject(this.#closeReason);
    return new Promise((resolve, reject) => {
      const id = this.#wire.nextId();
      const expire = (): void => this.#take(id)?.reject(this.#silence(method));
      const timer = bounded ? setTimeout(expire, OPERATION_LIMIT_MS) : undefined;
      this.#pending.set(id, { method, sentAt: performance.now(), resolve, reject, timer });
      this.#wire.write({ id, method, params, sessionId: this.id });
    });
  }

  #take(id: number): PendingCall | undefined {
    const call = this.#pending.get(id);
    this.#pending.delete(id);
    clearTimeout(call?.timer);
    return call;
  }

  #silence(method: Command): Failure {
    const message = `did not answer ${method} within ${OPERATION_LIMIT_MS / 1000} s.`;
    return this.id
      ? new Failure("page_busy", `The page ${message}`, { advice: "leavePage" })
      : new Failure("browser_gone", `The browser ${message}`, "Try again: a browser that stays silent is replaced.");
  }
}

/** Lets a paused target run, and stops following it. */
export function releaseTarget(cdp: CdpSession, parent: CdpSession): void {
  cdp.send("Runtime.runIfWaitingForDebugger").catch(ignore);
  parent.send("Target.detachFromTarget", { sessionId: cdp.id }).catch(ignore);
}
