import { endsWithin } from "../../lib/base/deadline.ts";
import { Failure } from "../../lib/base/failure.ts";
import type { TabHost } from "../../lib/chromium/browser/browser.ts";
import type { ChromiumTab } from "../../lib/chromium/tab.ts";
import type { SessionState } from "../../lib/tab/tab.ts";
import type { AllowedDomains } from "../../profiles/identity/allowed-domains.ts";
import type { HeldBrowser } from "../browsers/held-browser.ts";
import type { SessionMemory } from "./memory.ts";

export const MAX_TABS = 50;
const MAX_LISTED_IDS = 10_000;
const CLOSE_TIMEOUT_MS = 2000;
const RESTARTED = "The daemon has restarted, and this session's tabs are gone.";

export interface TabChoice {
  ref?: string;
  tab?: string;
  pageIndex?: number;
  profile?: string;
}

export interface ListedTab {
  id: string;
  targetId: string;
  url: string;
  held: HeldBrowser;
  /** Undefined for a person's tab that the session has not used. */
  tab: ChromiumTab | undefined;
}

/** A session's tabs, across its identities, and which is selected. */
export class SessionTabs {
  readonly #memory: SessionMemory;
  readonly #session: SessionState;
  readonly #onTab: (tab: ChromiumTab) => void;
  readonly #allowedIn: (held: HeldBrowser) => AllowedDomains;
  readonly #tabs = new Map<ChromiumTab, HeldBrowser>();
  /** By the key of the browser. */
  readonly #selected = new Map<string, ChromiumTab>();
  /** The ids under which a person's pages have been listed, by target. */
  readonly #personsIds = new Map<string, string>();
  readonly #closing = new WeakSet<ChromiumTab>();
  /** The selected tab, if it went without the session closing it. */
  #lost: { id: string; reason: Failure } | undefined;
  /** Why all of a browser's tabs went, until a reply has said so. */
  #unreportedLoss: string | undefined;

  constructor(
    memory: SessionMemory,
    session: SessionState,
    onTab: (tab: ChromiumTab) => void,
    allowedIn: (held: HeldBrowser) => AllowedDomains,
  ) {
    this.#allowedIn = allowedIn;
    this.#memory = memory;
    this.#session = session;
    this.#onTab = onTab;
    if (memory.lostTabs) this.#unreportedLoss = RESTARTED;
  }

  get all(): ChromiumTab[] {
    return [...this.#tabs.keys()].filter(({ isClosed }) => !isClosed);
  }

  get isSelectionLost(): boolean {
    return this.#lost !== undefined;
  }

  get(id: string): ChromiumTab | undefined {
    return this.all.findLast((tab) => tab.id === id);
  }

  browserOf(tab: ChromiumTab): HeldBrowser {
    const held = this.#tabs.get(tab);
    if (!held) throw this.missing(tab.id);
    return held;
  }

  selectedIn(browserKey: string): ChromiumTab | undefined {
    return this.#selected.get(browserKey);
  }

  select(tab: ChromiumTab): HeldBrowser {
    const held = this.browserOf(tab);
    this.#selected.set(held.source.key, tab);
    this.#lost = undefined;
    return held;
  }

  /** The session's own tabs, and a person's in the current browser, oldest first. */
  list(current: HeldBrowser | undefined): ListedTab[] {
    const own = [...this.#tabs].map(
      ([tab, held]): ListedTab => ({ id: tab.id, targetId: tab.targetId, url: tab.url, held, tab }),
    );
    const pages =
      current?.browser.selectablePages().filter((page) => !own.some(({ targetId }) => targetId === page.targetId)) ??
      [];
    for (const targetId of this.#personsIds.keys().take(Math.max(0, this.#personsIds.size - MAX_LISTED_IDS)))
      this.#personsIds.delete(targetId);
    const persons = pages.map(({ targetId, url }): ListedTab => {
      const id = this.#personsIds.get(targetId) ?? `t${this.#memory.next("tab")}`;
      this.#personsIds.set(targetId, id);
      return { id, targetId, url, held: current as HeldBrowser, tab: undefined };
    });
    return [...own, ...persons]
      .filter((listed) => this.#isShown(listed))
      .sort((a, b) => Number(a.id.slice(1)) - Number(b.id.slice(1)));
  }

  /** Throws for a person's tab, listed earlier, that is now outside the identity's allowed domains. */
  refuseIfOutside(id: string | undefined, current: HeldBrowser | undefined): void {
    const page = current?.browser.personsPages().find(({ targetId }) => id && this.#personsIds.get(targetId) === id);
    const refusal = page && current && this.#allowedIn(current).policyErrorFor(page.url);
    if (refusal) throw refusal;
  }

  /** What a browser needs to make a tab for this session. `firstId` is the id under which a page was listed. */
  hostIn(held: HeldBrowser, firstId?: string): TabHost {
    const reserved = firstId ? [firstId] : [];
    return {
      session: this.#session,
      nextTabId: () => {
        if (this.#tabs.size < MAX_TABS) return reserved.pop() ?? `t${this.#memory.next("tab")}`;
        throw new Failure(
          "limit_exceeded",
          `A session can have ${MAX_TABS} tabs.`,
          "Close some with browser_close {tab}.",
        );
      },
      adopt: (tab) => {
        this.#tabs.set(tab, held);
        this.#memory.lostTabs = false;
        this.#memory.update({ hadTabs: true });
        tab.on("close", (reason) => this.#remove(tab, held, reason));
        this.#onTab(tab);
      },
    };
  }

  async close(tab: ChromiumTab): Promise<void> {
    this.#closing.add(tab);
    await this.#tabs.get(tab)?.browser.close(tab);
  }

  async closeAllIn(held: HeldBrowser): Promise<void> {
    const tabs = this.all.filter((tab) => this.#tabs.get(tab) === held);
    await endsWithin(CLOSE_TIMEOUT_MS, Promise.all(tabs.map((tab) => this.close(tab))));
    this.#lost = undefined;
  }

  /** A reply has told the agent that this tab closed. */
  noteLossReported(id: string): void {
    if (this.#lost?.id === id) this.#lost = undefined;
  }

  takeUnreportedTabLoss(): string | undefined {
    const loss = this.#unreportedLoss;
    this.#unreportedLoss = undefined;
    if (loss && this.#tabs.size === 0) this.#memory.update({ hadTabs: false });
    return loss;
  }

  /** A call meant for a tab that has gone must not land on the one that is selected in its place. */
  refuseIfSelectionLost({ ref, tab, pageIndex }: TabChoice): void {
    if (this.#lost && (ref ?? tab ?? pageIndex) === undefined) throw this.missing(undefined);
  }

  /** Why there is no such tab, or no selected one. */
  missing(id: string | undefined): Failure {
    const lost = this.#lost;
    if (lost && (id === undefined || id === lost.id)) {
      this.#lost = undefined;
      return new Failure(
        lost.reason.code,
        `${lost.id} is gone. ${lost.reason.message}`,
        lost.reason.advice ?? lost.reason.next,
      );
    }
    const next = "Open a page with browser_open, or see browser_tabs.";
    if (this.#memory.lostTabs) return new Failure("tab_gone", RESTARTED, next);
    if (id === undefined) return new Failure("no_tab", "This session has no open tab.", next);
    const existed = /^t\d+$/.test(id) && Number(id.slice(1)) <= this.#memory.last("tab");
    return new Failure(
      existed ? "tab_gone" : "no_tab",
      existed ? `${id} has been closed.` : `This session has no ${id}.`,
      next,
    );
  }

  #isShown({ tab, url, held }: ListedTab): boolean {
    if (tab && this.#closing.has(tab)) return false;
    return tab?.owner === "agent" || !this.#allowedIn(held).policyErrorFor(url);
  }

  #remove(tab: ChromiumTab, held: HeldBrowser, reason: Failure): void {
    const { key } = held.source;
    const siblings = [...this.#tabs].flatMap(([other, browser]) => (browser === held ? [other] : []));
    this.#tabs.delete(tab);
    if (reason.code === "browser_gone" && !this.#closing.has(tab)) this.#unreportedLoss = reason.message;
    if (this.#tabs.size === 0 && this.#closing.has(tab)) this.#memory.update({ hadTabs: false });
    if (this.#selected.get(key) !== tab) return;
    if (!this.#closing.has(tab)) this.#lost ??= { id: tab.id, reason };
    // The selection falls to the tab before.
    const index = siblings.indexOf(tab);
    const fallback = siblings[index - 1] ?? siblings[index + 1];
    if (fallback) this.#selected.set(key, fallback);
    else this.#selected.delete(key);
  }
}
