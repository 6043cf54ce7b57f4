import type { Deadline } from "../../../lib/base/deadline.ts";
import { Failure } from "../../../lib/base/failure.ts";
import { resolveLinks } from "../../../lib/base/files.ts";
import { Queue } from "../../../lib/base/queue.ts";
import type { Question, Response, WorkerApi } from "../../../lib/page-api/companion.ts";
import type { Identity } from "../../../profiles/identity/identity.ts";

/** Chrome's own refusal, such as for a tab or a document that has gone. */
export class ExtensionError extends Error {}

/** The daemon's end of one running extension. */
export class CompanionLink {
  /** The user has opened this browser to agents. */
  readonly shared: boolean;
  /** All sessions share the person's tabs, so their calls take turns. */
  readonly queue = new Queue();
  readonly #send: (question: Question) => void;
  readonly #waiting = new Map<number, PromiseWithResolvers<unknown>>();
  #closed = false;
  /** An extension outlives a daemon, and may yet answer what the last one asked. */
  #lastId = Date.now() * 1000;

  constructor(shared: boolean, send: (question: Question) => void) {
    this.shared = shared;
    this.#send = send;
  }

  async ask<M extends keyof WorkerApi>(
    deadline: Deadline,
    method: M,
    ...args: Parameters<WorkerApi[M]>
  ): Promise<Awaited<ReturnType<WorkerApi[M]>>> {
    deadline.check();
    if (this.#closed) throw gone();
    const answer = Promise.withResolvers<unknown>();
    const id = this.tell(method, ...args);
    this.#waiting.set(id, answer);
    try {
      return (await deadline.race(answer.promise)) as Awaited<ReturnType<WorkerApi[M]>>;
    } finally {
      this.#waiting.delete(id);
    }
  }

  /** The same for tidying up, which needs no answer and must happen after the deadline too. */
  tell<M extends keyof WorkerApi>(method: M, ...args: Parameters<WorkerApi[M]>): number {
    this.#send({ id: ++this.#lastId, method, args });
    return this.#lastId;
  }

  receive({ id, value, error }: Response): void {
    if (error === undefined) this.#waiting.get(id)?.resolve(value);
    else this.#waiting.get(id)?.reject(new ExtensionError(error));
  }

  close(): void {
    this.#closed = true;
    for (const { reject } of this.#waiting.values()) reject(gone());
  }
}

function gone(): Failure {
  return new Failure("browser_gone", "The companion has disconnected.", "See browser_companion_status.");
}

/** By the identity's folder. */
export const links = new Map<string, CompanionLink>();

export function linkOf({ folder }: Identity): CompanionLink | undefined {
  return links.get(resolveLinks(folder));
}
