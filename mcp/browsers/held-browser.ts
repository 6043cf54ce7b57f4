import { setTimeout as sleep } from "node:timers/promises";
import { type Deadline, endsWithin } from "../../lib/base/deadline.ts";
import type { Desktop } from "../../lib/base/desktop.ts";
import { Features } from "../../lib/base/features.ts";
import { log } from "../../lib/base/log.ts";
import { Browser } from "../../lib/chromium/browser/browser.ts";
import { CookieSaver } from "../../lib/chromium/browser/cookie-saver.ts";
import { startWatchdog } from "../../lib/chromium/browser/watchdog.ts";
import type { LaunchedChrome } from "../../lib/chromium/launch/launch.ts";
import type { Settings } from "../../lib/settings/schema.ts";
import type { Identity } from "../../profiles/identity/identity.ts";
import type { DrivenTabs } from "../../profiles/launch/saved-tabs.ts";

const CLOSE_TABS_TIMEOUT_MS = 2000;
const SAVE_EVERY_MS = 1000;

/** The part of a client's context that decides which browser it gets. */
export interface BrowserClient {
  settings: Settings;
  desktop: Desktop;
}

/** A browser that has been launched, or attached to. */
export interface Started extends Pick<LaunchedChrome, "connection" | "port" | "close"> {
  /** Undefined for a browser that lattices did not launch. */
  process?: LaunchedChrome["process"];
  headless: boolean;
  /** Undefined for an attached browser. */
  tabs?: DrivenTabs;
}

/** How to launch or attach to a browser, according to one client's settings. */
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
  readonly features: Features<[HeldBrowser]> = new Features(this as HeldBrowser);
  readonly #cookies: CookieSaver;

  constructor(source: BrowserSource, started: Started) {
    this.source = source;
    this.started = started;

    const { platform, isExternal } = source;
    const isSealed = !isExternal && started.headless && started.port === undefined;
    this.browser = new Browser(started.connection, { platform, isExternal, isSealed });
    this.browser.onClose(() => this.features.dispose());
    this.#cookies = new CookieSaver(started.connection);
    if (!isExternal) void this.#keepSaving();
    startWatchdog(started.connection, {
      // The browser, or just one of its renderers, may have been suspended.
      onOverdue: () => started.process?.wake(),
      // The next call starts another. A browser with a person's tabs is left for them to close.
      onUnresponsive: () => {
        if (this.hasPerson) return;
        log(`the browser of ${source.name} does not answer`);
        started.connection.close();
      },
    });
  }

  get hasPerson(): boolean {
    return !this.source.isExternal && !this.started.headless && this.browser.personsPages().length > 0;
  }

  /** An attached browser keeps running, so the agents' tabs in it are closed first. */
  async close(): Promise<void> {
    const { browser, source, started } = this;
    if (source.isExternal)
      await endsWithin(CLOSE_TABS_TIMEOUT_MS, Promise.all(browser.tabs.map((tab) => browser.close(tab))));
    this.#savePersonsTabs();
    await started.close();
  }

  /** Returns whether the cookies are on disk. An attached browser is left to save them itself. */
  async saveCookies(): Promise<boolean> {
    return !this.source.isExternal && this.#cookies.save();
  }

  /** Cookies and a person's tabs also change between calls. */
  async #keepSaving(): Promise<void> {
    const { root } = this.started.connection;
    for (;;) {
      await sleep(SAVE_EVERY_MS);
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
}
