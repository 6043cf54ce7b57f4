import { EventEmitter } from "node:events";
import { setTimeout as pause } from "node:timers/promises";
import type { Protocol } from "devtools-protocol";
import type { Deadline } from "../../base/deadline.ts";
import { type Failure, ignore } from "../../base/failure.ts";
import { isWebAddress, settingsPageRefusal } from "../../policy/urls.ts";
import { maskUrl } from "../../secrets/redact.ts";
import { Tab, type TabHost } from "../../tab/tab.ts";
import type { CdpConnection } from "../cdp/connection.ts";
import type { CdpSession } from "../cdp/session.ts";
import { NewPages } from "./new-pages.ts";
import { PAGE_FILTER, Pages } from "./pages.ts";
import { reviveIfDiscarded } from "./revive.ts";

const BLANK_WINDOW = { url: "about:blank", newWindow: true, background: true, width: 1280, height: 860 };
const MAX_REMEMBERED_CLOSED = 1000;

interface BrowserEvents {
  /** A page has gone, or has become a person's. */
  pagesChanged: [];
}

export interface BrowserTraits {
  platform: NodeJS.Platform;
  /** The user started it. */
  isExternal: boolean;
  /** It has no window and no port, so no person and no other program can open or use a page in it. */
  isSealed: boolean;
}

/** The pages of one browser, and whose each is. */
export class Browser extends EventEmitter<BrowserEvents> {
  readonly connection: CdpConnection;
  readonly platform: NodeJS.Platform;
  readonly pages: Pages;
  readonly #owners = new Map<string, Tab>();
  readonly #persons = new Set<string>();
  /** Agents' pages that have closed lately: a popup can arrive after its opener has gone. */
  readonly #closed = new Set<string>();
  readonly #tabs = new Set<Tab>();
  readonly #newPages: NewPages;
  readonly #shared = new Map<unknown, unknown>();
  readonly isExternal: boolean;
  readonly #isSealed: boolean;
  #placeholder: Promise<void> | undefined;

  constructor(connection: CdpConnection, { platform, isExternal, isSealed }: BrowserTraits) {
    super();
    this.isExternal = isExternal;
    this.#isSealed = isSealed;
    this.connection = connection;
    this.platform = platform;
    this.pages = new Pages(connection.root);
    this.#newPages = new NewPages(connection.root, (targetId, session) => this.#place(targetId, session));
  }

  async start(): Promise<void> {
    const { root } = this.connection;
    root.on("Target.attachedToTarget", (event) => this.#onAttached(event));
    await Promise.all([
      this.pages.follow((targetId) => {
        if (this.#owners.delete(targetId)) this.#rememberClosed(targetId);
        this.#persons.delete(targetId);
        this.emit("pagesChanged");
      }),
      // New pages wait for us, so that a popup's first dialog or request is not missed.
      root.send("Target.setAutoAttach", {
        autoAttach: true,
        waitForDebuggerOnStart: true,
        flatten: true,
        filter: PAGE_FILTER,
      }),
    ]);
  }

  /** State that all sessions share in this browser, made on first use. */
  shared<T>(Kind: new (browser: Browser) => T): T {
    if (!this.#shared.has(Kind)) this.#shared.set(Kind, new Kind(this));
    return this.#shared.get(Kind) as T;
  }

  get tabs(): Tab[] {
    return [...this.#tabs];
  }

  ownerOf(targetId: string): Tab | undefined {
    return this.#owners.get(targetId);
  }

  /** Whether this is a page and no person's. A new one may take a moment to be placed. */
  async isAgentsPage(targetId: string): Promise<boolean> {
    const isPlaced = (): boolean => [this.#owners, this.#persons, this.#closed].some((pages) => pages.has(targetId));
    while (this.pages.has(targetId) && !isPlaced() && !this.connection.root.isClosed) await pause(5);
    return this.pages.has(targetId) && !this.#persons.has(targetId);
  }

  /** The pages that belong to no session. */
  personsPages(): Protocol.Target.TargetInfo[] {
    return this.pages.all.filter(({ targetId }) => this.#persons.has(targetId));
  }

  /** Those of them that an agent may be shown: not Chrome's settings, which hold passwords, nor ours, nor local files. */
  selectablePages(): Protocol.Target.TargetInfo[] {
    return this.personsPages().filter(({ url }) => isWebAddress(url) && !settingsPageRefusal(url));
  }

  /** Opens a blank tab. Each gets a window of its own, as Chrome would put a plain tab in the person's window. */
  async open(host: TabHost, deadline: Deadline): Promise<Tab> {
    deadline.check();
    const opening = this.#create(host);
    try {
      return await deadline.race(opening);
    } catch (error) {
      opening.then((tab) => this.close(tab)).catch(ignore);
      throw error;
    }
  }

  /** Opens a window that is the person's from the start. */
  async openForPerson(url: string): Promise<void> {
    await this.#newPages.create({ url, newWindow: true }, (targetId, session) => this.#leave(targetId, session));
  }

  /** Lends `use` a blank page that is no session's tab, and closes it afterwards. */
  async withBlankPage<T>(deadline: Deadline, use: (page: CdpSession) => Promise<T>): Promise<T> {
    const { targetId, page } = await this.#newPages.create(BLANK_WINDOW, (targetId, page) => ({ targetId, page }));
    try {
      await deadline.race(page.send("Runtime.runIfWaitingForDebugger"));
      return await use(page);
    } finally {
      await this.#closePage(targetId);
    }
  }

  /** Gives a session a view of a person's page. */
  async attach(host: TabHost, targetId: string, deadline: Deadline): Promise<Tab> {
    const attached = this.connection.root.send("Target.attachToTarget", { targetId, flatten: true });
    const session = this.connection.session((await deadline.race(attached)).sessionId);
    try {
      await deadline.race(reviveIfDiscarded(session));
      const tab = this.#addTab(host, targetId, session, false);
      await tab.ask(deadline, () => tab.start());
      return tab;
    } catch (error) {
      this.release(session);
      throw error;
    }
  }

  /** Closes an agent's tab. From a person's, it only lets go. */
  async close(tab: Tab): Promise<void> {
    if (tab.session.isClosed) return;
    const { root } = this.connection;
    if (this.isExternal && this.personsPages().length === 0) await this.#keepRunning();
    if (tab.owner === "user") await root.send("Target.detachFromTarget", { sessionId: tab.session.id }).catch(ignore);
    else await this.#closePage(tab.targetId);
    await tab.session.closed;
  }

  /** Ends a session's hold on a page. The page is left to the person, unless the agent itself led it there. */
  takeAway(tab: Tab, reason: Failure): void {
    if (!tab.action) this.#handOver(tab.targetId);
    if (tab.owner === "agent") void this.#closePage(tab.targetId);
    this.release(tab.session);
    tab.session.close(reason);
  }

  /** Lets a paused target run, and stops following it. */
  release(session: CdpSession, parent: CdpSession = this.connection.root): void {
    session.send("Runtime.runIfWaitingForDebugger").catch(ignore);
    parent.send("Target.detachFromTarget", { sessionId: session.id }).catch(ignore);
  }

  /** Outside macOS, a Chrome that the user started quits with its last tab. */
  #keepRunning(): Promise<void> {
    this.#placeholder ??= this.openForPerson("about:blank")
      .catch(ignore)
      .finally(() => {
        this.#placeholder = undefined;
      });
    return this.#placeholder;
  }

  async #create(host: TabHost): Promise<Tab> {
    const tab = await this.#newPages.create(BLANK_WINDOW, (targetId, session) =>
      this.#addTab(host, targetId, session, true),
    );
    try {
      await tab.start();
      return tab;
    } catch (error) {
      this.close(tab).catch(ignore);
      throw error;
    }
  }

  async #closePage(targetId: string): Promise<void> {
    this.#rememberClosed(targetId);
    await this.connection.root.send("Target.closeTarget", { targetId }).catch(ignore);
  }

  #rememberClosed(targetId: string): void {
    const [oldest = ""] = this.#closed.add(targetId);
    if (this.#closed.size > MAX_REMEMBERED_CLOSED) this.#closed.delete(oldest);
  }

  /** Its opener shares its process, and would stay paused with it. */
  #discard(targetId: string, session: CdpSession): void {
    void this.#closePage(targetId);
    this.release(session);
  }

  /** A page that is no session's is a person's, where there can be one. */
  #leave(targetId: string, session: CdpSession): void {
    if (session.isClosed) return;
    if (this.#isSealed) return this.#discard(targetId, session);
    this.#persons.add(targetId);
    this.release(session);
  }

  #handOver(targetId: string): void {
    if (this.#isSealed || !this.#owners.delete(targetId)) return;
    this.#persons.add(targetId);
    this.emit("pagesChanged");
  }

  #addTab(host: TabHost, targetId: string, session: CdpSession, owned: boolean): Tab {
    try {
      const tab = new Tab(this, host, targetId, session);
      if (owned) this.#owners.set(targetId, tab);
      this.#tabs.add(tab);
      void session.closed.then(() => this.#tabs.delete(tab));
      tab.on("personTyped", () => this.#handOver(targetId));
      host.adopt(tab);
      return tab;
    } catch (error) {
      if (owned) this.#discard(targetId, session);
      throw error;
    }
  }

  #onAttached({ sessionId, targetInfo, waitingForDebugger }: Protocol.Target.AttachedToTargetEvent): void {
    const { targetId, openerId } = targetInfo;
    // A hidden page is no tab, and belongs to whoever attached to it.
    if (targetInfo.type !== "page") return;
    // We have asked for this view of a person's page.
    if (this.#persons.has(targetId) && !waitingForDebugger) return;
    const session = this.connection.session(sessionId);
    if (targetInfo.subtype) {
      // A prerendered page may yet become one of a person's tabs.
      if (!this.#isSealed) this.#persons.add(targetId);
      this.release(session);
    } else if (openerId) {
      const opener = this.tabs.find(
        (tab) => tab.targetId === openerId && (tab.owner === "agent" || tab.action || tab.listenerCount("popup")),
      );
      if (this.#closed.has(openerId)) this.#discard(targetId, session);
      else if (opener) this.#adoptPopup(opener, targetId, session);
      else this.#leave(targetId, session);
    } else this.#newPages.receive(targetId, session);
  }

  /** A link opened with a modifier or the middle button has no opener, but opens in its window or in a new one. */
  async #place(targetId: string, session: CdpSession): Promise<void> {
    const expecting = this.tabs.filter(({ action }) => action?.expectsTab);
    if (expecting.length === 0) return this.#leave(targetId, session);
    const neighbours = await this.pages.neighboursOf(targetId);
    const opener = expecting.find((tab) => neighbours.length === 0 || neighbours.includes(tab.targetId));
    if (!opener) this.#leave(targetId, session);
    else if (opener.session.isClosed) this.#discard(targetId, session);
    else this.#adoptPopup(opener, targetId, session);
  }

  #adoptPopup(opener: Tab, targetId: string, session: CdpSession): void {
    try {
      const popup = this.#addTab(opener.host, targetId, session, true);
      popup.opener = opener;
      opener.emit("popup", popup);
      popup.start().catch(ignore);
      opener.notify("new_tab", () => ({
        tab: popup.id,
        url: maskUrl(popup.frames.main.phase === "started" ? popup.frames.main.destination : popup.url),
        dialog: popup.dialog,
        closed: session.isClosed || undefined,
      }));
      opener.action?.opened(popup);
    } catch {
      opener.notify("blocked", "a popup, as the session has too many tabs");
      opener.action?.opened(undefined);
    }
  }
}
