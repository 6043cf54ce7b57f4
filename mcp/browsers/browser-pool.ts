import { EventEmitter } from "node:events";
import { Deadline } from "../../lib/base/deadline.ts";
import { Failure, ignore } from "../../lib/base/failure.ts";
import { resolveLinks } from "../../lib/base/files.ts";
import { log } from "../../lib/base/log.ts";
import { ATTACHED } from "../../lib/settings/schema.ts";
import { type Identity, identityNamed } from "../../profiles/identity/identity.ts";
import { launchIdentity } from "../../profiles/launch/launch.ts";
import { attachedSource } from "./attached.ts";
import { adviseCompanion } from "./companion-advice.ts";
import { type BrowserClient, type BrowserSource, HeldBrowser } from "./held-browser.ts";

const START_TIMEOUT_MS = 60_000;
const SOURCE_CACHE_MS = 1000;

/** What keeps a browser open: a session, or a task such as an import. */
export interface Holder {
  /** Who it is, for `status` and for errors. */
  readonly description: string;
}

interface Slot {
  source: BrowserSource;
  holders: Set<Holder>;
  /** The holders whose settings were checked against the running browser, and agree with it. */
  admitted: WeakSet<Holder>;
  ready: Promise<HeldBrowser>;
  held?: HeldBrowser;
  /** Set once the browser begins to close. Its folder is free when this resolves. */
  closed?: Promise<void>;
}

export function identitySource(identity: Identity, { settings, desktop }: BrowserClient): BrowserSource {
  return {
    key: resolveLinks(identity.folder),
    name: identity.name,
    identity,
    isExternal: false,
    platform: desktop.platform,
    wants: { headless: settings.headless, port: settings.debug_port },
    start: (deadline) => launchIdentity(identity, settings, desktop, deadline).catch(adviseCompanion),
  };
}

const recentSources = new Map<string, BrowserSource>();

/** The browser that a client means by an identity's name. This reads the disk, so the answer is kept for a moment. */
export function sourceFor(name: string, { settings, desktop }: BrowserClient): BrowserSource {
  if (settings.attach && name === ATTACHED) return attachedSource(settings.attach, { settings, desktop });
  const key = JSON.stringify([name, settings, desktop]);
  const recent = recentSources.get(key);
  if (recent) return recent;
  const source = identitySource(identityNamed(name, settings, desktop), { settings, desktop });
  recentSources.set(key, source);
  setTimeout(() => recentSources.delete(key), SOURCE_CACHE_MS).unref();
  return source;
}

/** Every browser that the daemon has: one for each identity, closed once no session and no person holds it. */
export class BrowserPool extends EventEmitter<{ emptied: [] }> {
  readonly #slots = new Map<string, Slot>();
  readonly #stopping = new AbortController();

  get isEmpty(): boolean {
    return this.#slots.size === 0;
  }

  get all(): HeldBrowser[] {
    return [...this.#slots.values()].flatMap(({ held, closed }) => (held && !closed ? [held] : []));
  }

  running(key: string): HeldBrowser | undefined {
    return this.all.find(({ source }) => source.key === key);
  }

  heldBy(holder: Holder): HeldBrowser[] {
    return this.all.filter(({ source }) => this.#slots.get(source.key)?.holders.has(holder));
  }

  holdersOf(held: HeldBrowser): string[] {
    const holders = [...(this.#slots.get(held.source.key)?.holders ?? [])].map(({ description }) => description);
    return held.hasPerson ? [...holders, "a person's window"] : holders;
  }

  /** Holds the browser, starting it if need be. Concurrent callers share one start. */
  async acquire(source: BrowserSource, holder: Holder, deadline: Deadline): Promise<HeldBrowser> {
    deadline.waitingFor = "the browser to start";
    let slot = this.#slots.get(source.key);
    for (; slot?.closed; slot = this.#slots.get(source.key)) await deadline.race(slot.closed);
    deadline.check();
    this.#stopping.signal.throwIfAborted();
    slot ??= this.#start(source);
    // A call that runs out of time keeps its hold, so that trying again finds the browser ready.
    slot.holders.add(holder);
    const held = await deadline.race(slot.ready);
    const conflict = slot.admitted.has(holder) ? undefined : this.#conflict(source, held, holder);
    if (conflict) {
      slot.holders.delete(holder);
      void this.#closeIfUnheld(slot);
      throw conflict;
    }
    slot.admitted.add(holder);
    return held;
  }

  /** Runs `tidy` on each browser that `holder` holds, then releases it. Returns the holders that remain. */
  async release(holder: Holder, tidy?: (held: HeldBrowser) => Promise<void>): Promise<string[]> {
    const slots = [...this.#slots.values()].filter(({ holders }) => holders.has(holder));
    const remaining = slots.map(async (slot) => {
      const { held } = slot;
      if (held) await tidy?.(held);
      slot.holders.delete(holder);
      slot.admitted.delete(holder);
      await this.#closeIfUnheld(slot);
      return held && !slot.closed ? this.holdersOf(held) : [];
    });
    return (await Promise.all(remaining)).flat();
  }

  /** No browser starts after this. */
  async closeAll(): Promise<void> {
    this.#stopping.abort(new Failure("browser_gone", "lattices was stopped, and its browsers with it.", "Call again."));
    await Promise.all([...this.#slots.values()].map((slot) => this.#close(slot)));
  }

  #start(source: BrowserSource): Slot {
    const start = async (): Promise<HeldBrowser> => {
      // The start has a deadline of its own, as several calls may be waiting for it.
      using deadline = new Deadline(START_TIMEOUT_MS, this.#stopping.signal);
      const started = await source.start(deadline);
      const held = new HeldBrowser(source, started);
      slot.held = held;
      void started.connection.root.closed.then(() => this.#close(slot));
      await held.browser.start();
      held.browser.on("pagesChanged", () => void this.#closeIfUnheld(slot));
      log(`started the browser of ${source.name}`);
      return held;
    };
    const slot: Slot = { source, holders: new Set(), admitted: new WeakSet(), ready: start() };
    this.#slots.set(source.key, slot);
    slot.ready.then(
      () => this.#closeIfUnheld(slot),
      () => this.#close(slot),
    );
    return slot;
  }

  async #closeIfUnheld(slot: Slot): Promise<void> {
    if (slot.held && slot.holders.size === 0 && !slot.held.hasPerson) await this.#close(slot);
  }

  #close(slot: Slot): Promise<void> {
    const close = async (): Promise<void> => {
      await slot.ready.catch(ignore);
      await slot.held?.close().catch((error: unknown) => log("could not close a browser", error));
      if (slot.held) log(`closed the browser of ${slot.source.name}`);
      this.#slots.delete(slot.source.key);
      if (this.isEmpty) this.emit("emptied");
    };
    slot.closed ??= close();
    return slot.closed;
  }

  /** A running browser cannot change between headless and windowed, or change its debugging port. */
  #conflict({ wants, name }: BrowserSource, held: HeldBrowser, asker: Holder): Failure | undefined {
    const { headless, port } = held.started;
    const modeClash = wants.headless !== undefined && wants.headless !== headless;
    const portClash = wants.port !== undefined && (wants.port === "auto" ? port === undefined : wants.port !== port);
    if (!modeClash && !portClash) return undefined;
    const state = modeClash
      ? headless
        ? "headless"
        : "in a window"
      : port
        ? `on debugging port ${port}`
        : "without a debugging port";
    const holders = this.holdersOf(held).filter((holder) => holder !== asker.description);
    const next =
      "Use it as it runs, choose another identity, or close it first (`lattices stop` closes every browser).";
    return new Failure(
      "identity_busy",
      `"${name}" is already running ${state}, held by ${holders.join(" and ") || "another session"}.`,
      next,
    );
  }
}
