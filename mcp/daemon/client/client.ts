import { Deadline } from "../../../lib/base/deadline.ts";
import { Failure, ignore } from "../../../lib/base/failure.ts";
import { budgetOf, DEFAULT_WAIT_MS } from "../../dispatch/budget.ts";
import type { ClientContext } from "../../session/client.ts";
import type { Operation, OperationParams, OperationResult } from "../host/operations.ts";
import { MAX_ARGUMENT_BYTES } from "../protocol.ts";
import { ensureDaemon, reachDaemon } from "./connect.ts";
import type { Link, RequestOptions } from "./link.ts";

/** A client's way to the daemon. It reconnects by itself, and never sends again a request that a daemon has begun. */
export class DaemonClient implements Disposable {
  readonly #context: () => ClientContext;
  #link: Link | undefined;
  #connecting: Promise<Link> | undefined;

  /** `context` is asked before each request, so a change to the settings needs no reconnect. */
  constructor(context: () => ClientContext) {
    this.#context = context;
  }

  /** Whether a daemon is running; this starts none. */
  async isRunning(home: string = this.#context().settings.home): Promise<boolean> {
    if (!this.#link?.isUsable) this.#link = await reachDaemon(home);
    return this.#link !== undefined;
  }

  async request<O extends Operation>(
    operation: O,
    params: OperationParams<O>,
    options: RequestOptions = {},
  ): Promise<OperationResult<O>> {
    const madeAt = Date.now();
    const context = this.#context();
    if (Buffer.byteLength(JSON.stringify(params)) > MAX_ARGUMENT_BYTES) {
      const message = `A call's arguments can be ${MAX_ARGUMENT_BYTES / 2 ** 20} MiB at most.`;
      throw new Failure("limit_exceeded", message, "Pass less, or split the work over several calls.");
    }
    const budgetMs = operation === "call" ? await budgetOf(params as OperationParams<"call">) : DEFAULT_WAIT_MS;
    using deadline = new Deadline(budgetMs, options.signal, Date.now() - madeAt);
    for (;;) {
      deadline.check();
      deadline.waitingFor = "the daemon";
      const link = this.#link?.isUsable ? this.#link : await deadline.race(this.#connect(context.settings.home));
      const outcome = await link.exchange({ operation, params, madeAt }, context, deadline, options);
      if (outcome) return outcome.result as OperationResult<O>;
    }
  }

  /** Resolves when the daemon has closed the connection. */
  async disconnected(): Promise<void> {
    await this.#link?.closed;
  }

  [Symbol.dispose](): void {
    this.#link?.close();
    this.#connecting?.then((link) => link.close(), ignore);
  }

  #connect(home: string): Promise<Link> {
    const connect = async (): Promise<Link> => {
      this.#link = await ensureDaemon(home);
      return this.#link;
    };
    this.#connecting ??= connect().finally(() => {
      this.#connecting = undefined;
    });
    return this.#connecting;
  }
}
