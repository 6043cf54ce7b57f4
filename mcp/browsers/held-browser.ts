import { setTimeout as pause } from "node:timers/promises";
import { type Deadline, endsWithin } from "../../lib/base/deadline.ts";
import { log } from "../../lib/base/log.ts";
import { Browser } from "../../lib/chromium/browser/browser.ts";
import { CookieSaver } from "../../lib/chromium/browser/cookie-saver.ts";
import type { CdpConnection } from "../../lib/chromium/cdp/connection.ts";
import type { ChromeProcess } from "../../lib/chromium/launch/process.ts";
import type { Identity } from "../../profiles/identity/identity.ts";
import type { DrivenTabs } from "../../profiles/launch/saved-tabs.ts";

const TIDY_MS = 2000;
const SAVE_EVERY_MS = 1000;
/** Silence is counted in ticks, so that a daemon which was itself held up does not blame the browser. */
const TICK_MS = 100;
const TICKS_TO_DROP = 80;

/** A browser that has been started, or attached to. */
export interface Started {
  connection: CdpConnection;
  /** Undefined for a browser that lattices did not start. */
  process?: ChromeProcess;
  headless: boolean;
  port: number | undefined;
  /** Undefined for a browser that is no identity's. */
  tabs?: DrivenTabs;
  close(): Promise<void>;
}

/** Where a browser comes from, as one client's settings have it. */
export interface BrowserSource {
  /** The same for all who share one browser. */
  key: string;
  name: string;
  identity?: Identity;
  /** A browser that the user started: it is never closed, and its tabs do not keep the daemon alive. */
  isExternal: boolean;
  platform: NodeJS.Platform;
  /** What the client has explicitly asked for. */
  wants: { headless?: boolean; port?: number | "auto" };
  start(deadline: Deadline): Promise<Started>;
}

/** A running browser that the daemon owns or is attached to. */
export class HeldBrowser {
  readonly source: BrowserSource;
  readonly started: Started;
  readonly browser: Browser;
  readonly #cookies: CookieSaver;

  #checking: Promise<void> | undefined;

  constructor(source: BrowserSource, started: Started) {
    this.source = source;
    this.started = started;

    const { platform, isExternal } = source;
    const isSealed = !isExternal && started.headless && started.port === undefined;
    this.browser = new Browser(started.connection, { platform, isExternal, isSealed });
    this.#cookies = new CookieSaver(started.connection);
    if (!isExternal) void this.#keepSaving();
  }

  get hasPerson(): boolean {
    return !this.source.isExternal && !this.started.headless && this.browser.personsPages().length > 0;
  }

  /** A browser that stays must not be left with the agents' tabs. */
  async close(): Promise<void> {
    const { browser, source, started } = this;
    if (source.isExternal) await endsWithin(TIDY_MS, Promise.all(browser.tabs.map((tab) => browser.close(tab))));
    this.#savePersonsTabs();
    await started.close();
  }

  /** Says whether they are on disk. A browser that the user started keeps its own schedule. */
  async saveCookies(): Promise<boolean> {
    return !this.source.isExternal && this.#cookies.save();
  }

  /** Pages and people change things between calls too. */
  async #keepSaving(): Promise<void> {
    const { root } = this.started.connection;
    for (;;) {
      await pause(SAVE_EVERY_MS);
      if (root.isClosed) return;
      this.#savePersonsTabs();
      await endsWithin(SAVE_EVERY_MS, this.saveCookies());
    }
  }

  #savePersonsTabs(): void {
    const pages = this.hasPerson ? this.browser.selectablePages().filter(({ url }) => /^https?:/.test(url)) : [];
    try {
      this.started.tabs?.save(new Map(pages.map(({ targetId, url }) => [targetId, url])));
    } catch (error) {
      log(`could not save the person's tabs in ${this.source.name}`, error);
    }
  }

  /** Wakes a browser that was stopped; one that stays silent is dropped, so that the next call starts another. */
  checkHealth(): Promise<void> {
    this.#checking ??= this.#check().finally(() => {
      this.#checking = undefined;
    });
    return this.#checking;
  }

  async #check(): Promise<void> {
    const { connection, process } = this.started;
    // A single renderer can be stopped too, which no question to the browser would show.
    process?.wake();
    const answer = connection.root.sendUnbounded("Browser.getVersion");
    let [received, ticks] = [connection.received, 0];
    while (!(await endsWithin(TICK_MS, answer))) {
      process?.wake();
      // One that is still talking is only busy, and one with a person's work in it is theirs to end.
      ticks = connection.received === received && !this.hasPerson ? ticks + 1 : 0;
      received = connection.received;
      if (ticks < TICKS_TO_DROP) continue;
      log(`the browser of ${this.source.name} does not answer`);
      connection.close();
    }
  }
}
