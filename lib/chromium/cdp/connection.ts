import { Failure } from "../../base/failure.ts";
import { log } from "../../base/log.ts";
import { CdpSession, type EventParams, type Incoming, type Wire } from "./session.ts";
import type { Transport } from "./transport.ts";

/** One link to a browser, shared by all its targets and routed by session id. */
export class CdpConnection {
  readonly root: CdpSession;
  /** How many messages have come. */
  received = 0;
  onCommand: (() => void) | undefined;
  readonly #transport: Transport;
  readonly #wire: Wire;
  readonly #sessions = new Map<string, { session: CdpSession; parent: CdpSession }>();

  constructor(transport: Transport) {
    let lastId = 0;
    this.#transport = transport;
    this.#wire = {
      nextId: () => ++lastId,
      write: (message) => {
        transport.send(JSON.stringify(message));
        this.onCommand?.();
      },
      onError: (error) => log("event listener failed", error),
    };
    this.root = new CdpSession(this.#wire);
    transport.onMessage = (message) => this.#route(JSON.parse(message) as Incoming);
    transport.onOversize = (start, end) => {
      // An event is lost, but an answer must not be waited for.
      const [id, sessionId] = [/^\{"id":(\d+)/.exec(start)?.[1], /"sessionId":"(\w+)"\}$/.exec(end)?.[1]];
      if (id) this.#route({ id: Number(id), sessionId, error: { message: "the answer is too long" } });
    };
    transport.onClose = () => this.close();
  }

  /** When the oldest unanswered command of any target was sent, by `performance.now()`; Infinity if there is none. */
  get unansweredSince(): number {
    const targets = [...this.#sessions.values()].map(({ session }) => session.unansweredSince);
    return Math.min(this.root.unansweredSince, ...targets);
  }

  /** The session that a `Target.attachedToTarget` event or a `Target.attachToTarget` result names. */
  session(id: string): CdpSession {
    const session = this.#sessions.get(id)?.session;
    if (!session) throw tabClosed();
    return session;
  }

  close(): void {
    if (this.root.isClosed) return;
    const next = { advice: "openAgain" } as const;
    this.#closeTree(this.root, new Failure("browser_gone", "The browser closed, and its tabs are gone.", next));
    this.#transport.close();
  }

  #route(message: Incoming): void {
    this.received++;
    const session = message.sessionId ? this.#sessions.get(message.sessionId)?.session : this.root;
    if (!session) return;
    if (message.method === "Target.attachedToTarget") {
      const { sessionId } = message.params as EventParams<"Target.attachedToTarget">;
      this.#sessions.set(sessionId, { session: new CdpSession(this.#wire, sessionId), parent: session });
    } else if (message.method === "Target.detachedFromTarget") {
      const { sessionId } = message.params as EventParams<"Target.detachedFromTarget">;
      const detached = this.#sessions.get(sessionId)?.session;
      if (detached) this.#closeTree(detached, tabClosed());
    }
    session.receive(message);
  }

  /** Chrome sends no event for the sessions below a detached one. */
  #closeTree(top: CdpSession, reason: Failure): void {
    if (top.id) this.#sessions.delete(top.id);
    top.close(reason);
    for (const { session, parent } of this.#sessions.values()) if (parent === top) this.#closeTree(session, reason);
  }
}

function tabClosed(): Failure {
  return new Failure("tab_gone", "The tab was closed.", { advice: "seeTabs" });
}
