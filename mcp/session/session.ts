import { EventEmitter } from "node:events";
import type { Deadline } from "../../lib/base/deadline.ts";
import { Failure } from "../../lib/base/failure.ts";
import { Features } from "../../lib/base/features.ts";
import { makePrivateFolder } from "../../lib/base/files.ts";
import { log } from "../../lib/base/log.ts";
import type { ChromiumTab } from "../../lib/chromium/tab.ts";
import type { FileAccess } from "../../lib/policy/files.ts";
import { SecretStore } from "../../lib/secrets/store.ts";
import { ATTACHED, type AttachTarget, type Toolset } from "../../lib/settings/schema.ts";
import { refuseUnlessWeb } from "../../lib/snapshot/read.ts";
import { Refs } from "../../lib/tab/refs.ts";
import type { Tab } from "../../lib/tab/tab.ts";
import { AllowedDomains } from "../../profiles/identity/allowed-domains.ts";
import type { Identity } from "../../profiles/identity/identity.ts";
import { type BrowserPool, type Holder, sourceFor } from "../browsers/browser-pool.ts";
import type { BrowserSource, HeldBrowser } from "../browsers/held-browser.ts";
import type { ClientContext } from "./client.ts";
import { Cursors } from "./cursors.ts";
import { SessionMemory } from "./memory.ts";
import type { TabChoice } from "./tabs.ts";
import { SessionTabs } from "./tabs.ts";

/** A feature that each tab of a session gets before it runs anything. */
export type TabFeature = new (tab: ChromiumTab, session: Session) => object;

/** One MCP connection or one terminal session, with its own tabs, refs and settings. */
export class Session extends EventEmitter<{ ended: [] }> implements Holder {
  /** As the client sent it with its latest call. */
  client: ClientContext;
  /** Toolsets that the agent has asked for at run time. */
  readonly toolsets = new Set<Toolset>();
  readonly pool: BrowserPool;
  readonly memory: SessionMemory;
  readonly refs: Refs;
  readonly secrets = new SecretStore();
  readonly cursors: Cursors;
  readonly tabs: SessionTabs;
  lastCallAt = Date.now();

  readonly #features: Features<[Session]> = new Features(this as Session);
  readonly #tabFeatures = new WeakMap<Tab, Features<[never, Session]>>();
  readonly #allowed = new Map<string | undefined, AllowedDomains>();
  #attachedByFlag: AttachTarget | undefined;
  #hasEnded = false;

  constructor(pool: BrowserPool, client: ClientContext, tabFeatures: readonly TabFeature[]) {
    super();
    this.pool = pool;
    this.client = client;
    this.memory = new SessionMemory(client.settings.home, client.session.id);
    this.refs = new Refs(() => this.memory.next("ref"), this.memory.last("ref"));
    this.cursors = new Cursors(() => this.memory.next("cursor"), this.secrets);
    this.tabs = new SessionTabs(
      this.memory,
      this,
      (tab) => {
        for (const Kind of tabFeatures) this.tabFeature(tab, Kind);
      },
      (held) => this.allowedIn(held.source.identity),
    );
  }

  get description(): string {
    return this.client.session.description;
  }

  get identityName(): string {
    const { attach, startsAttached, profile } = this.client.settings;
    const chosen = this.memory.identity === ATTACHED && !attach ? undefined : this.memory.identity;
    return chosen ?? (startsAttached ? ATTACHED : profile);
  }

  /** The session's own folder, for screenshots and downloads. */
  get folder(): string {
    return makePrivateFolder(this.memory.folder);
  }

  fileAccess({ workingFolder }: { workingFolder?: string }): FileAccess {
    const { settings, desktop } = this.client;
    return {
      sessionFolder: this.folder,
      uploadRoots: settings.upload_roots,
      downloadRoots: settings.download_roots,
      workingFolder,
      userHome: desktop.home,
      stateFolder: settings.home,
    };
  }

  /** Takes a client's latest settings. Like an identity's name, one terminal command's --cdp holds for the next. */
  follow(client: ClientContext): void {
    const { session, settings } = client;
    if (session.kind === "terminal" && settings.attach?.source === "--cdp") {
      this.#attachedByFlag = settings.attach;
      this.memory.update({ identity: ATTACHED });
    }
    this.client = this.#attachedByFlag
      ? { ...client, settings: { ...settings, attach: this.#attachedByFlag } }
      : client;
  }

  get holdsWork(): boolean {
    return this.#features.holdsWork;
  }

  feature<T extends object>(Kind: new (session: Session) => T): T {
    return this.#features.get(Kind);
  }

  tabFeature<OfTab extends Tab, T extends object>(tab: OfTab, Kind: new (tab: OfTab, session: Session) => T): T {
    const features = this.#tabFeatures.get(tab) ?? new Features(tab as never, this as Session);
    if (!this.#tabFeatures.has(tab))
      this.#tabFeatures.set(
        tab.on("close", () => features.dispose()),
        features,
      );
    return features.get(Kind);
  }

  /** The domains that this session's agent may visit in an identity, or in a browser that is none. */
  allowedIn(identity: Identity | undefined): AllowedDomains {
    const key = identity?.folder;
    const allowed = this.#allowed.get(key) ?? new AllowedDomains(identity, () => this.client.settings.allow);
    this.#allowed.set(key, allowed);
    return allowed;
  }

  /** Choosing an identity sticks, and closes nothing. */
  useIdentity(name: string): void {
    sourceFor(name, this.client);
    this.memory.update({ identity: name });
  }

  /** The browser of the current identity, started if need be, and held until the session lets go. */
  browser(deadline: Deadline): Promise<HeldBrowser> {
    return this.#hold(sourceFor(this.identityName, this.client), deadline);
  }

  /** The same without starting anything. */
  async runningBrowser(deadline: Deadline): Promise<HeldBrowser | undefined> {
    const source = sourceFor(this.identityName, this.client);
    return source.isExternal ? this.browser(deadline) : this.pool.running(source.key);
  }

  /** The tab that was selected last in the current identity. */
  get selectedTab(): ChromiumTab | undefined {
    return this.tabs.selectedIn(sourceFor(this.identityName, this.client).key);
  }

  select(tab: ChromiumTab): void {
    const { source } = this.tabs.select(tab);
    if (source.name !== this.identityName) this.memory.update({ identity: source.name });
  }

  /** `id` is that of a tab whose place the new one takes. */
  async openTab(deadline: Deadline, id?: string): Promise<ChromiumTab> {
    const held = await this.browser(deadline);
    deadline.waitingFor = "a new tab";
    const tab = await held.browser.open(this.tabs.hostIn(held, id), deadline);
    this.select(tab);
    return tab;
  }

  /** The tab that a call names, if it names one. A person's tab is attached to when it is first used. */
  async namedTab({ ref, tab, pageIndex, profile }: TabChoice, deadline: Deadline): Promise<ChromiumTab | undefined> {
    if (profile !== undefined) this.useIdentity(profile);
    if (tab !== undefined && pageIndex !== undefined) {
      throw new Failure("invalid_argument", "Both a tab's id and pageIndex are given.", "Pass one of them.");
    }
    if (tab === undefined && pageIndex === undefined)
      return ref === undefined ? undefined : this.tabs.get(this.refs.element(ref).world.tab.id);
    const own = tab === undefined ? undefined : this.tabs.get(tab);
    if (own?.owner === "user") refuseUnlessWeb(own);
    if (own) return own;
    const current = await this.runningBrowser(deadline);
    this.tabs.refuseIfOutside(tab, current);
    const listed = this.tabs.list(current);
    const entry = pageIndex === undefined ? listed.find(({ id }) => id === tab) : listed[pageIndex];
    if (!entry) throw this.tabs.missing(tab ?? `tab at pageIndex ${pageIndex}`);
    if (entry.tab) return entry.tab;
    await this.#hold(entry.held.source, deadline);
    return entry.held.browser.attach(this.tabs.hostIn(entry.held, entry.id), entry.targetId, deadline);
  }

  async chooseTab(choice: TabChoice, deadline: Deadline): Promise<ChromiumTab> {
    const tab = (await this.namedTab(choice, deadline)) ?? this.selectedTab;
    if (!tab) throw this.tabs.missing(undefined);
    this.tabs.refuseIfSelectionLost(choice);
    if (tab.owner === "user") refuseUnlessWeb(tab);

    return tab;
  }

  /** Closes the session's tabs and lets go of its browsers. Returns who still holds them. */
  async closeBrowsers(): Promise<string[]> {
    return this.pool.release(this, (held) => this.tabs.closeAllIn(held));
  }

  async end(): Promise<void> {
    this.#hasEnded = true;
    this.emit("ended");
    this.#features.dispose();
    await this.closeBrowsers().catch((error: unknown) => log("could not close a session's browsers", error));
  }

  /** Nobody would ever let go of a browser that a call took after its session's end. */
  async #hold(source: BrowserSource, deadline: Deadline): Promise<HeldBrowser> {
    if (!this.#hasEnded) return this.pool.acquire(source, this, deadline);
    throw new Failure("wrong_state", "The session was closed during this call.", "Call again, which starts a new one.");
  }
}
