import { EventEmitter } from "node:events";
import { log } from "../../../lib/base/log.ts";
import { buildId } from "../../../lib/base/self.ts";
import type { Toolset } from "../../../lib/settings/schema.ts";
import { BrowserPool } from "../../browsers/browser-pool.ts";
import { TAB_FEATURES } from "../../features/index.ts";
import type { ClientContext } from "../../session/client.ts";
import { Session } from "../../session/session.ts";

const TERMINAL_IDLE_MS = 60 * 60 * 1000;
/** Long enough for the client that started the daemon to reach it, and for a script's next command. */
const LINGER_MS = 2000;

/** The sessions and browsers of one LATTICES_HOME. It stops once it has no browser and no client. */
export class Daemon extends EventEmitter<{ stopping: []; toolsetsChanged: [sessionId: string, toolsets: Toolset[]] }> {
  readonly build = buildId();
  readonly pool = new BrowserPool();
  /** Running requests and connected companions. */
  activeTasks = 0;
  readonly #sessions = new Map<string, Session>();
  readonly #stopped = Promise.withResolvers<void>();
  #stopping: Promise<void> | undefined;
  #connections = 0;
  #linger: ReturnType<typeof setTimeout> | undefined;

  constructor() {
    super();
    // Every connection adds listeners.
    this.setMaxListeners(0);
    this.pool.on("emptied", () => this.#stopWhenUnused());
    setInterval(() => this.#endIdleTerminals(), 60_000).unref();
    this.#stopWhenUnused();
  }

  get sessions(): Session[] {
    return [...this.#sessions.values()];
  }

  /** Nothing would be lost if it ended now. */
  get isIdle(): boolean {
    return this.pool.isEmpty && this.activeTasks === 0 && !this.sessions.some(({ holdsWork }) => holdsWork);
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
      const made = new Session(this.pool, client, TAB_FEATURES);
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

  /** A terminal session stays, for the next command. */
  closeSession(id: string): void {
    const session = this.#sessions.get(id);
    if (session?.client.session.kind !== "terminal" && !this.isStopping) void session?.end();
  }

  connected(): void {
    this.#connections++;
    this.#stopWhenUnused();
  }

  disconnected(): void {
    this.#connections--;
    this.#stopWhenUnused();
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

  #stopWhenUnused(): void {
    clearTimeout(this.#linger);
    if (this.#connections > 0 || !this.pool.isEmpty) return;
    this.#linger = setTimeout(() => void this.stop(), LINGER_MS);
  }

  /** A session with a window is kept, as someone may be looking at it. */
  #endIdleTerminals(): void {
    for (const session of this.sessions) {
      const idle = session.client.session.kind === "terminal" && Date.now() - session.lastCallAt > TERMINAL_IDLE_MS;
      if (idle && this.pool.heldBy(session).every(({ started }) => started.headless)) void session.end();
    }
  }
}
