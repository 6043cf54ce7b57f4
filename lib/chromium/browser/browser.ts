import { EventEmitter } from "node:events";
import { setTimeout as pause } from "node:timers/promises";
import type { Protocol } from "devtools-protocol";
import type { Deadline } from "../../base/deadline.ts";
import { type Failure, ignore } from "../../base/failure.ts";
import { isWebAddress, settingsPageError } from "../../policy/urls.ts";
import type { SessionState } from "../../tab/tab.ts";
import type { CdpConnection } from "../cdp/connection.ts";
import type { CdpSession } from "../cdp/session.ts";
import { releaseTarget } from "../cdp/session.ts";
import { ChromiumTab } from "../tab.ts";
import { keepPersonsFocus } from "./focus.ts";
import { NewPages } from "./new-pages.ts";
import { PAGE_FILTER, Pages } from "./pages.ts";
import { reviveIfDiscarded } from "./revive.ts";

const BLANK_WINDOW = { url: "about:blank", newWindow: true, background: true, width: 1280, height: 860 };
const MAX_REMEMBERED_CLOSED = 1000;

/** The session that a tab belongs to. */
export interface TabHost {
  readonly session: SessionState;
  /** Throws when the session has too many tabs. */
  nextTabId(): string;
  /** Called before the tab runs anything. */
  adopt(tab: ChromiumTab): void;
}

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
  readonly #owners = new Map<string, ChromiumTab>();
  readonly #persons = new Set<string>();
  /** Agents' pages that have closed lately: a popup can arrive after its opener has gone. */
  readonly #closed = new Set<string>();
  readonly #hosts = new Map<ChromiumTab, TabHost>();
  readonly #newPages: NewPages;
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
    this.#newPages = new NewPages(connection.root, (targetId, cdp) => this.#place(targetId, cdp));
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

  onClose(listener: () => void): void {
    this.connection.root.onClose(listener);
  }

  get tabs(): ChromiumTab[] {
    return [...this.#hosts.keys()];
  }

  ownerOf(targetId: string): ChromiumTab | undefined {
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
    return this.personsPages().filter(({ url }) => isWebAddress(url) && !settingsPageError(url));
  }

  /** Opens a blank tab. Each gets a window of its own, as Chrome would put a plain tab in the person's window. */
  async open(host: TabHost, deadline: Deadline): Promise<ChromiumTab> {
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
    await this.#newPages.create({ url, newWindow: true }, (targetId, cdp) => this.#leave(targetId, cdp));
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
  async attach(host: TabHost, targetId: string, deadline: Deadline): Promise<ChromiumTab> {
    const attached = this.connection.root.send("Target.attachToTarget", { targetId, flatten: true });
    const cdp = this.connection.session((await deadline.race(attached)).sessionId);
    try {
      await deadline.race(reviveIfDiscarded(cdp));
      const tab = this.#addTab(host, targetId, cdp, false);
      await tab.race(deadline, () => tab.start());
      return tab;
    } catch (error) {
      releaseTarget(cdp, this.connection.root);
      throw error;
    }
  }

  /** Closes an agent's tab. From a person's, it only lets go. */
  async close(tab: ChromiumTab): Promise<void> {
    if (tab.cdp.isClosed) return;
    const { root } = this.connection;
    if (this.isExternal && this.personsPages().length === 0) await this.#keepRunning();
    if (tab.owner === "user") await root.send("Target.detachFromTarget", { sessionId: tab.cdp.id }).catch(ignore);
    else await this.#closePage(tab.targetId);
    await tab.cdp.closed;
  }

  /** Ends a session's hold on a page. The page is left to the person, unless the agent itself led it there. */
  takeAway(tab: ChromiumTab, reason: Failure): void {
    if (!tab.action) this.#handOver(tab.targetId);
    if (tab.owner === "agent") void this.#closePage(tab.targetId);
    releaseTarget(tab.cdp, this.connection.root);
    tab.cdp.close(reason);
  }

  /** A page that a session is using always believes that it has the focus. */
  #unusedPersonsPages(): string[] {
    return this.personsPages().flatMap(({ targetId }) =>
      this.tabs.some((tab) => tab.targetId === targetId) ? [] : targetId,
    );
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

  async #create(host: TabHost): Promise<ChromiumTab> {
    const tab = await this.#newPages.create(BLANK_WINDOW, (targetId, cdp) => this.#addTab(host, targetId, cdp, true));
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
  #discard(targetId: string, cdp: CdpSession): void {
    void this.#closePage(targetId);
    releaseTarget(cdp, this.connection.root);
  }

  /** A page that is no session's is a person's, where there can be one. */
  #leave(targetId: string, cdp: CdpSession): void {
    if (cdp.isClosed) return;
    if (this.#isSealed) return this.#discard(targetId, cdp);
    this.#persons.add(targetId);
    releaseTarget(cdp, this.connection.root);
  }

  #handOver(targetId: string): void {
    const tab = this.#owners.get(targetId);
    if (this.#isSealed || !tab) return;
    tab.handOver();
    this.#owners.delete(targetId);
    this.#persons.add(targetId);
    this.emit("pagesChanged");
  }

  #addTab(host: TabHost, targetId: string, cdp: CdpSession, owned: boolean): ChromiumTab {
    try {
      const { connection, platform, isExternal } = this;
      const page = { targetId, cdp, connection, platform, isExternal };
      const tab = new ChromiumTab({
        ...page,
        id: host.nextTabId(),
        session: host.session,
        owner: owned ? "agent" : "user",
      });
      if (owned) this.#owners.set(targetId, tab);
      this.#hosts.set(tab, host);
      tab.on("close", () => this.#hosts.delete(tab)).on("personTyped", () => this.#handOver(targetId));
      if (!this.#isSealed) keepPersonsFocus(tab, connection, () => this.#unusedPersonsPages());
      host.adopt(tab);
      return tab;
    } catch (error) {
      if (owned) this.#discard(targetId, cdp);
      throw error;
    }
  }

  #onAttached({ sessionId, targetInfo, waitingForDebugger }: Protocol.Target.AttachedToTargetEvent): void {
    const { targetId, openerId } = targetInfo;
    // A hidden page is no tab, and belongs to whoever attached to it.
    if (targetInfo.type !== "page") return;
    // We have asked for this view of a person's page.
    if (this.#persons.has(targetId) && !waitingForDebugger) return;
    const cdp = this.connection.session(sessionId);
    if (targetInfo.subtype) {
      // A prerendered page may yet become one of a person's tabs.
      if (!this.#isSealed) this.#persons.add(targetId);
      releaseTarget(cdp, this.connection.root);
    } else if (openerId) {
      const opener = this.tabs.find(
        (tab) => tab.targetId === openerId && (tab.owner === "agent" || tab.action || tab.adoptsPersonsPopups),
      );
      if (this.#closed.has(openerId)) this.#discard(targetId, cdp);
      else if (opener) this.#adoptPopup(opener, targetId, cdp);
      else this.#leave(targetId, cdp);
    } else this.#newPages.receive(targetId, cdp);
  }

  /** A link opened with a modifier or the middle button has no opener, but opens in its window or in a new one. */
  async #place(targetId: string, cdp: CdpSession): Promise<void> {
    const expecting = this.tabs.filter(({ effects }) => effects.expectsPopup);
    if (expecting.length === 0) return this.#leave(targetId, cdp);
    const neighbours = await this.pages.neighboursOf(targetId);
    const opener = expecting.find((tab) => neighbours.length === 0 || neighbours.includes(tab.targetId));
    if (!opener) this.#leave(targetId, cdp);
    else if (opener.isClosed) this.#discard(targetId, cdp);
    else this.#adoptPopup(opener, targetId, cdp);
  }

  #adoptPopup(opener: ChromiumTab, targetId: string, cdp: CdpSession): void {
    try {
      const popup = this.#addTab(this.#hosts.get(opener) as TabHost, targetId, cdp, true);
      opener.addPopup(popup);
      popup.start().catch(ignore);
    } catch {
      opener.emit("remark", "tooManyTabs", "");
    }
  }
}
