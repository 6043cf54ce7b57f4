import type { Deadline } from "../../../lib/base/deadline.ts";
import { Failure, ignore } from "../../../lib/base/failure.ts";
import type { ContentApi, MetDialog, RequestEvent, WorkerApi } from "../../../lib/page-api/companion.ts";
import type { PageApi } from "../../../lib/page-api/page.ts";
import type { Point } from "../../../lib/page-api/types.ts";
import { settingsPageError } from "../../../lib/policy/urls.ts";
import { FRAME_TIMEOUT_MS } from "../../../lib/snapshot/read.ts";
import type { PageDriver, Projection } from "../../../lib/tab/driver.ts";
import type { Frame } from "../../../lib/tab/frame.ts";
import type { SessionState } from "../../../lib/tab/tab.ts";
import { Tab } from "../../../lib/tab/tab.ts";
import type { DocumentDriver, PageElement } from "../../../lib/tab/world.ts";
import { documentGone, World } from "../../../lib/tab/world.ts";
import type { AllowedDomains } from "../../../profiles/identity/allowed-domains.ts";
import type { CompanionLink } from "./link.ts";
import { ExtensionError } from "./link.ts";

const POLL_MS = 15;
const MAIN_FRAME = "0";
/** Stands for the rest of a page's loading, of which an extension hears only the end. */
const LOADING = "loading";

/** Why an agent may not see the document at this URL, if it may not. The person's own browsing is not limited. */
export function companionPolicyError(url: string, allowed: AllowedDomains): Failure | undefined {
  const protocol = URL.parse(url)?.protocol;
  if (protocol === "http:" || protocol === "https:") return settingsPageError(url) ?? allowed.policyErrorFor(url);
  return new Failure(
    "policy_denied",
    `The companion reaches only http and https pages, not ${protocol ?? "empty"} ones.`,
    { advice: "openPage" },
  );
}

/** A tab that is driven through the extension. Nothing is pushed from there, so its state is fetched when it matters. */
export class CompanionTab extends Tab {
  readonly link: CompanionLink;
  readonly tabId: number;
  readonly driver: PageDriver;
  /** This session opened it, so it may take it to another URL. */
  isOwn = false;
  /** The call that is using the tab. Calls through one extension take turns. */
  turn!: {
    deadline: Deadline;
    acceptsDialogs: boolean;
    dialog?: MetDialog;
    opens?: string;
    load?: RequestEvent & { type: "end" };
  };
  readonly #allowed: AllowedDomains;
  readonly #timedDocuments = new WeakSet<World>();
  #watched: { world: World | undefined; polling: Promise<void> } | undefined;
  #pageRequest: string | undefined;

  constructor(
    id: string,
    session: SessionState,
    link: CompanionLink,
    tabId: number,
    allowed: AllowedDomains,
    platform: NodeJS.Platform,
  ) {
    super(id, session, MAIN_FRAME);
    this.link = link;
    this.tabId = tabId;
    this.#allowed = allowed;
    this.addUrlPolicy((url) => allowed.policyErrorFor(url));
    this.driver = {
      platform,
      unreadableFrame: "(a frame that the companion cannot read)",
      input: {
        isTrusted: false,
        mouse: (events, target) => this.#click(events[0] as Point, target as PageElement),
        press: (chord, target) => this.#content(target?.world, "press", target?.id ?? 0, chord),
        insertText: (text, _endWithKeyUp, target) => this.#content(target?.world, "insertText", target?.id ?? 0, text),
      },
      createWorld: () => this.refresh(),
      projection: (frame) => this.#projection(frame),
      navigate: (url) => this.#navigate(url),
      stopLoading: () => {},
      beforeInput: (world) => this.#watch(world),
      afterAction: () => this.#unwatch(),
    };
  }

  close(): void {
    this.setClosed(new Failure("tab_gone", `${this.id} has closed.`, { advice: "seeTabs" }));
  }

  /** Fetches the tab's frames and their documents. */
  async refresh(): Promise<void> {
    let facts = await this.#ask("frames", this.tabId);
    for (let attempt = 0; facts?.length === 0; attempt++) {
      await this.turn.deadline.backOff(attempt);
      facts = await this.#ask("frames", this.tabId);
    }
    if (!facts) return this.close();
    const { frames } = this;
    for (const frame of frames.all) if (!facts.some(({ frameId }) => frameId === frame.id)) frames.remove(frame);
    for (const { frameId, parentId, documentId, url, failed } of facts) {
      const frame = Object.assign(frames.ensure(frameId, parentId), {
        url,
        unreachableUrl: failed ? url : undefined,
        isOutOfProcess: parentId !== undefined,
      });
      if (frame.documentId === documentId) continue;
      Object.assign(frame, { documentId, response: {} });
      const driver: DocumentDriver = {
        call: (_key, method, args) => this.#callPage(world, method, args),
        discover: () => this.#discover(world),
      };
      const world: World = new World(this, frame, driver);
      frames.setWorld(frame, world);
    }
    if (this.turn.load) frames.main.response = this.turn.load;
  }

  /** Why a frame's document may not be read. A frame without a URL is filled by its parent, and goes by that. */
  readError(frame: Frame): Failure | undefined {
    const above = frame.parent && this.readError(frame.parent);
    if (above || (frame.parent && /^about:(?:blank|srcdoc)/.test(frame.url))) return above;
    const next = "Check the address and the server, then open it again.";
    const failed = frame.unreachableUrl
      ? new Failure("navigation_failed", `The page in ${this.id} could not be loaded.`, next)
      : undefined;
    return companionPolicyError(frame.url, this.#allowed) ?? failed;
  }

  #ask<M extends keyof WorkerApi>(
    method: M,
    ...args: Parameters<WorkerApi[M]>
  ): Promise<Awaited<ReturnType<WorkerApi[M]>>> {
    return this.link.ask(this.turn.deadline, method, ...args);
  }

  /** Every question to a document passes the allowed domains here. */
  async #call(world: World, method: string, args: unknown[]): Promise<string> {
    const { frame, key } = world;
    if (this.frames.worldIn(frame) !== world) throw documentGone();
    const forbidden = this.readError(frame);
    if (forbidden) throw frame.parent ? documentGone() : forbidden;
    const given = JSON.stringify({ args, expiresAt: Date.now() + this.turn.deadline.remainingMs });
    const answer = await this.#ask("call", this.tabId, frame.documentId, key, method, given).catch((error: unknown) => {
      if (
        !(error instanceof ExtensionError) ||
        !(frame.parent || /No (?:document|tab|frame) with|not ready|was removed/.test(error.message))
      )
        throw error;
    });
    if (answer) return answer;
    await this.refresh();
    throw documentGone();
  }

  async #callPage(world: World, method: keyof PageApi, args: unknown[]): Promise<string> {
    if (method !== "settle" || !this.#watched) return this.#call(world, method, args);
    // The extension can hear of a request later than the page's answer that it has nothing left to do.
    for (let round = 0; ; round++) {
      const answer = await this.#call(world, method, args).finally(() => this.#poll());
      if (round > 0 || !this.effects.isIdle) return answer;
    }
  }

  async #content<M extends keyof ContentApi>(
    world: World | undefined,
    method: M,
    ...args: Parameters<ContentApi[M]>
  ): Promise<Awaited<ReturnType<ContentApi[M]>>> {
    if (!world) throw documentGone();
    return world.unwrap(await this.#call(world, method, args)) as Awaited<ReturnType<ContentApi[M]>>;
  }

  async #discover(world: World): Promise<void> {
    const { deadline } = this.turn;
    const places = this.frames.childrenOf(world.frame).map(async (frame) => {
      const asked = this.#content(this.frames.worldIn(frame), "indexInParent").catch(ignore);
      return [await deadline.within(deadline.atMost(FRAME_TIMEOUT_MS), asked), frame.id] as const;
    });
    // A frame inside a shadow root has no place in `window.frames`.
    await this.#content(
      world,
      "discover",
      Object.fromEntries((await Promise.all(places)).filter(([index = -1]) => index >= 0)),
    );
  }

  async #projection(frame: Frame): Promise<Projection> {
    const parent = frame.parent as Frame;
    const outer = await this.projectionOf(parent, this.turn.deadline);
    const { x, y } = (await this.#content(this.frames.worldIn(parent), "frameOrigin", frame.id)) ?? { x: 0, y: 0 };
    const shift = (point: Point, sign: number): Point => ({ x: point.x + sign * x, y: point.y + sign * y });
    return { toTab: (point) => outer.toTab(shift(point, 1)), fromTab: (point) => shift(outer.fromTab(point), -1) };
  }

  async #click(point: Point, { world, id }: PageElement): Promise<void> {
    const [url, projection] = await Promise.all([
      world.send("linkUrl", id),
      this.projectionOf(world.frame, this.turn.deadline),
    ]);
    // Refused now, the link costs the person's tab nothing.
    const forbidden = url && !url.startsWith("javascript:") && companionPolicyError(url, this.#allowed);
    if (forbidden) throw forbidden;
    this.turn.opens = await this.#content(world, "click", id, projection.fromTab(point));
  }

  async #navigate(url: string): Promise<string | undefined> {
    await this.#ask("navigate", this.tabId, url);
    Object.assign(this.frames.main, { destination: url });
    this.frames.setPhase(MAIN_FRAME, "started");
    await this.waitUntil(this.turn.deadline, () => this.frames.main.phase !== "started");
    return this.turn.load?.error;
  }

  async #watch(world: World | undefined): Promise<void> {
    if (this.#watched) return;
    const { deadline, acceptsDialogs } = this.turn;
    const watched = { world, polling: Promise.resolve() };
    this.#watched = watched;
    if (world) {
      await this.#ask(
        "prepare",
        this.tabId,
        world.frame.documentId,
        !this.#timedDocuments.has(world),
        acceptsDialogs,
        deadline.remainingMs,
      );
      this.#timedDocuments.add(world);
    }
    await this.#ask("watch", this.tabId, this.#allowed.list ?? null);
    const keepPolling = async (): Promise<void> => {
      for (await deadline.sleep(POLL_MS); this.#watched === watched; await deadline.sleep(POLL_MS)) await this.#poll();
    };
    keepPolling().catch(ignore);
  }

  async #unwatch(): Promise<void> {
    const watched = this.#watched;
    if (!watched) return;
    [this.#watched, this.#pageRequest] = [undefined, undefined];
    this.link.tell("unwatch", this.tabId);
    if (this.frames.main.phase === "started") this.frames.setPhase(MAIN_FRAME, "idle");
    if (watched.world) this.turn.dialog = await this.#content(watched.world, "finish");
  }

  /** Tells the effect tracker what the tab has done since the last time. */
  #poll(): Promise<void> {
    const watched = this.#watched;
    const poll = async (): Promise<void> => {
      const { events, isLoading } = await this.#ask("takeEvents", this.tabId).catch(() =>
        this.refresh().then(() => ({ events: [], isLoading: false })),
      );
      if (this.#watched !== watched) return;
      for (const event of events) this.#noteRequest(event);
      const { main } = this.frames;
      if (this.#pageRequest || (main.phase === "started" && isLoading && !this.turn.load)) return;
      await this.refresh();
      if (isLoading)
        this.effects.requestStarted({
          id: LOADING,
          method: "GET",
          url: main.url,
          signature: crypto.randomUUID(),
          canChangePage: true,
        });
      else this.effects.requestEnded(LOADING);
      if (main.phase === "started") this.frames.setPhase(MAIN_FRAME, "idle");
    };
    if (watched) watched.polling = watched.polling.then(poll);
    return watched?.polling ?? Promise.resolve();
  }

  #noteRequest(event: RequestEvent): void {
    const { id, url, isPage } = event;
    if (event.type === "start" && isPage) {
      [this.#pageRequest, this.frames.main.destination] = [id, url];
      this.effects.documentLeft();
      this.frames.setPhase(MAIN_FRAME, "started");
    } else if (event.type === "start") {
      this.effects.requestStarted({
        id,
        url,
        method: event.method,
        signature: `${event.method} ${url.split("?")[0]}`,
        canChangePage: true,
      });
    } else if (id === this.#pageRequest) {
      this.#pageRequest = undefined;
      // A download aborts its navigation.
      if (event.error !== "net::ERR_ABORTED") this.turn.load = event;
    } else this.effects.requestEnded(id);
  }
}
