import { Deadline } from "../../../lib/base/deadline.ts";
import { Failure } from "../../../lib/base/failure.ts";
import { DEFAULT_WAIT_MS } from "../../definition/catalog.ts";
import { budgetOf } from "../../dispatch/budget.ts";
import type { ClientContext } from "../../session/client.ts";
import type { Operation, OperationParams, OperationResult } from "../host/operations.ts";
import { MAX_ARGUMENT_BYTES } from "../protocol.ts";
import type { RequestOptions } from "./connection.ts";
import { DaemonConnector } from "./connector.ts";

/** One session's requests to the daemon. It reconnects by itself, and never resends a request that has begun. */
export class DaemonClient implements Disposable {
  readonly #context: () => ClientContext;
  readonly #connector: DaemonConnector;
  readonly #ownsConnector: boolean;
  #sessionId: string | undefined;

  /** `context` is called before each request, so a change to the settings needs no reconnect. */
  constructor(context: () => ClientContext, sharedConnector?: DaemonConnector) {
    this.#context = context;
    this.#connector = sharedConnector ?? new DaemonConnector();
    this.#ownsConnector = !sharedConnector;
  }

  /** Whether a daemon is running; this starts none. */
  async isRunning(): Promise<boolean> {
    return (await this.#connector.reach(this.#context().settings.home)) !== undefined;
  }

  async request<O extends Operation>(
    operation: O,
    params: OperationParams<O>,
    options: RequestOptions = {},
  ): Promise<OperationResult<O>> {
    const madeAt = Date.now();
    const context = this.#context();
    this.#sessionId = context.session.id;
    if (Buffer.byteLength(JSON.stringify(params)) > MAX_ARGUMENT_BYTES) {
      const message = `A call's arguments can be ${MAX_ARGUMENT_BYTES / 2 ** 20} MiB at most.`;
      throw new Failure("limit_exceeded", message, "Pass less, or split the work over several calls.");
    }
    const budgetMs = operation === "call" ? await budgetOf(params as OperationParams<"call">) : DEFAULT_WAIT_MS;
    using deadline = new Deadline(budgetMs, options.signal, Date.now() - madeAt);
    for (;;) {
      deadline.check();
      deadline.waitingFor = "the daemon";
      const connection = await deadline.race(this.#connector.connect(context.settings.home));
      const outcome = await connection.exchange({ operation, params, madeAt, context }, deadline, options);
      if (outcome) return outcome.result as OperationResult<O>;
    }
  }

  /** Resolves when the daemon has closed the connection. */
  async disconnected(): Promise<void> {
    await this.#connector.connection?.closed;
  }

  /** Closes the session, unless it is a terminal session. */
  [Symbol.dispose](): void {
    if (this.#sessionId) this.#connector.connection?.closeSession(this.#sessionId);
    if (this.#ownsConnector) this.#connector[Symbol.dispose]();
  }
}
