import { EventEmitter } from "node:events";
import { log } from "../../../lib/base/log.ts";
import { buildId } from "../../../lib/base/self.ts";
import { BrowserPool } from "../../browsers/browser-pool.ts";
import type { ClientContext } from "../../session/client.ts";
import { Session } from "../../session/session.ts";

const TERMINAL_IDLE_MS = 60 * 60 * 1000;
/** Long enough for the client that started the daemon to reach it, and for a script's next command. */
const LINGER_MS = 2000;

/** The sessions and browsers of one LATTICES_HOME. It ends when it owns nothing. */
export class Daemon extends EventEmitter<{ stopping: [] }> {
  readonly build = buildId();
  readonly pool = new BrowserPool();
  /** Requests that are being served. */
  requests = 0;
  readonly #sessions = new Map<string, Session>();
  readonly #stopped = Promise.withResolvers<void>();
  #stopping: Promise<void> | undefined;
  #connections = 0;
  #linger: ReturnType<typeof setTimeout> | undefined;

  constructor() {
    super();
    // Each connection listens.
    this.setMaxListeners(0);
    this.pool.on("emptied", () => this.#review());
    setInterval(() => this.#endIdleTerminals(), 60_000).unref();
    this.#review();
  }

  get sessions(): Session[] {
    return [...this.#sessions.values()];
  }

  /** Nothing would be lost if it ended now. */
  get isIdle(): boolean {
    return this.pool.isEmpty && this.requests === 0 && !this.sessions.some(({ holdsWork }) => holdsWork);
  }

  get isStopping(): boolean {
    return this.#stopping !== undefined;
  }

  get stopped(): Promise<void> {
    return this.#stopped.promise;
  }

  /** The client's session, made or resumed on first use. */
  session(client: ClientContext): Session {
    const { id } = client.session;
    let session = this.#sessions.get(id);
    if (!session) {
      const made = new Session(this.pool, client);
      made.once("ended", () => {
        this.#sessions.delete(id);
        if (!this.isStopping) made.memory.forget();
      });
      this.#sessions.set(id, made);
      session = made;
    }
    session.follow(client);
    session.lastCallAt = Date.now();
    return session;
  }

  connected(): void {
    this.#connections++;
    this.#review();
  }

  disconnected(client: ClientContext | undefined): void {
    this.#connections--;
    if (client && client.session.kind !== "terminal" && !this.isStopping)
      void this.#sessions.get(client.session.id)?.end();
    this.#review();
  }

  /** Closes every browser gracefully. Sessions can resume under another daemon, without their tabs. */
  stop(): Promise<void> {
    const stop = async (): Promise<void> => {
      log("stopping");
      this.emit("stopping");
      for (const session of this.sessions) session.memory.suspend();
      await this.pool.closeAll();
      this.#stopped.resolve();
    };
    this.#stopping ??= stop();
    return this.#stopping;
  }

  #review(): void {
    clearTimeout(this.#linger);
    if (this.#connections > 0 || !this.pool.isEmpty) return;
    this.#linger = setTimeout(() => void this.stop(), LINGER_MS);
  }

  /** A window stays for as long as someone may be looking at it. */
  #endIdleTerminals(): void {
    for (const session of this.sessions) {
      const idle = session.client.session.kind === "terminal" && Date.now() - session.lastCallAt > TERMINAL_IDLE_MS;
      if (idle && this.pool.heldBy(session).every(({ started }) => started.headless)) void session.end();
    }
  }
}
