import type { Protocol } from "devtools-protocol";
import { ignore } from "../../base/failure.ts";
import worldSource from "../../generated/world.bundle.txt" with { type: "text" };
import type { Frame } from "../../tab/frame.ts";
import type { Tab } from "../../tab/tab.ts";
import { World } from "../../tab/world.ts";
import type { CdpSession } from "../cdp/session.ts";
import type { RequestLog } from "../network/requests.ts";
import { WORLD_NAME } from "./context.ts";
import { ChromiumDocument, documentOf } from "./document.ts";

/** Keeps a tab's frame tree in step with Chrome's, across all the processes that draw it. */
export class FrameManager {
  readonly #tab: Tab;
  readonly #main: CdpSession;
  readonly #requests: RequestLog;
  readonly #processes = new WeakMap<Frame, CdpSession>();
  readonly #nextLoaders = new WeakMap<Frame, string>();

  constructor(tab: Tab, main: CdpSession, requests: RequestLog) {
    this.#tab = tab;
    this.#main = main;
    this.#requests = requests;
  }

  /** The CDP session of the process that draws a frame. */
  cdpOf(frame: Frame): CdpSession {
    return this.#processes.get(frame) ?? this.#main;
  }

  async createWorld(frame: Frame): Promise<void> {
    const cdp = this.cdpOf(frame);
    const created = await cdp
      .send("Page.createIsolatedWorld", { frameId: frame.id, worldName: WORLD_NAME })
      .catch(ignore);
    if (created)
      await cdp
        .send("Runtime.evaluate", { expression: worldSource, contextId: created.executionContextId })
        .catch(ignore);
  }

  follow(cdp: CdpSession): Promise<unknown> {
    const { frames, effects } = this.#tab;
    cdp.on("Page.frameAttached", ({ frameId, parentFrameId }) => this.#ensure(frameId, cdp, parentFrameId));
    cdp.on("Page.frameDetached", ({ frameId, reason }) => {
      if (reason !== "remove") return;
      effects.documentLeft(frameId);
      frames.remove(frames.get(frameId));
    });
    cdp.on("Page.windowOpen", () => effects.popupRequested());
    cdp.on("Page.frameRequestedNavigation", ({ frameId, disposition }) => {
      if (disposition.startsWith("new")) effects.popupRequested();
      else if (disposition === "currentTab" && !frames.get(frameId)?.isNavigating) effects.navigationRequested(frameId);
    });
    cdp.on("Page.frameStartedNavigating", ({ frameId, url, loaderId, navigationType }) => {
      if (/sameDocument/i.test(navigationType)) return;
      this.#nextLoaders.set(Object.assign(this.#ensure(frameId, cdp), { destination: url }), loaderId);
      frames.setPhase(frameId, "started");
    });
    cdp.on("Page.frameNavigated", ({ frame: navigated, type }) => {
      const frame = this.#update(navigated, cdp);
      const { method = "GET", response, error } = this.#requests.ofDocument(frame) ?? {};
      frame.response = { method, status: response?.status, error };
      effects.documentLeft(frame.parent && frame.id);
      for (const child of frames.childrenOf(frame)) frames.remove(child);
      frames.setPhase(frame.id, type === "Navigation" ? "parsing" : "idle");
      this.#tab.emit("navigated", frame, { isSameDocument: false, mimeType: navigated.mimeType });
    });
    cdp.on("Page.navigatedWithinDocument", ({ frameId, url, navigationType }) => {
      const frame = Object.assign(this.#ensure(frameId, cdp), { url });
      // Chrome forgets a form's data once the page has rewritten its own URL.
      if (navigationType === "historyApi") frame.response.method = "GET";
      effects.navigatedWithinDocument(frameId);
      this.#tab.emit("navigated", frame, { isSameDocument: true });
    });
    cdp.on("Page.lifecycleEvent", ({ frameId, loaderId, name }) => {
      const frame = frames.get(frameId);
      // A frame can commit in a new process before we follow it. Chrome then repeats only these events.
      const isNext = frame && this.#nextLoaders.get(frame) === loaderId;
      if (name === "DOMContentLoaded")
        frames.setPhase(frameId, "loading", isNext ? ["started", "parsing"] : ["parsing"]);
      else if (name === "load") frames.setPhase(frameId, "idle", ["parsing", "loading"]);
    });
    cdp.on("Page.frameStoppedLoading", ({ frameId }) =>
      frames.setPhase(frameId, "idle", ["started", "parsing", "loading"]),
    );
    this.#followContexts(cdp);
    const addTree = ({ frame, childFrames = [] }: Protocol.Page.FrameTree): void => {
      // An event that overtook this answer is newer.
      if (!frames.get(frame.id)?.documentId) this.#update(frame, cdp);
      childFrames.forEach(addTree);
    };
    return cdp.send("Page.getFrameTree").then(({ frameTree }) => addTree(frameTree));
  }

  #followContexts(cdp: CdpSession): void {
    const { frames } = this.#tab;
    const drop = (test: (document: ChromiumDocument) => boolean): void => {
      for (const world of frames.worlds) if (test(documentOf(world))) frames.setWorld(world.frame, undefined);
    };
    const dropAll = (): void => drop((document) => document.cdp === cdp);
    cdp.on("Runtime.executionContextCreated", ({ context }) => {
      const { frameId } = (context.auxData ?? {}) as { frameId?: string };
      if (!frameId || context.name !== WORLD_NAME) return;
      const frame = this.#setProcess(frames.ensure(frameId), cdp);
      const childFrameIds = (): string[] => frames.childrenOf(frame).map(({ id }) => id);
      frames.setWorld(
        frame,
        new World(this.#tab, frame, new ChromiumDocument(cdp, this.#main, context, childFrameIds)),
      );
    });
    cdp.on("Runtime.executionContextDestroyed", ({ executionContextUniqueId }) =>
      drop(({ uniqueId }) => uniqueId === executionContextUniqueId),
    );
    cdp.on("Runtime.executionContextsCleared", dropAll);
    cdp.on("Inspector.targetCrashed", dropAll);
    void cdp.closed.then(dropAll);
  }

  #ensure(id: string, cdp: CdpSession, parentId?: string): Frame {
    const frame = this.#tab.frames.ensure(id, parentId);
    return this.#processes.has(frame) ? frame : this.#setProcess(frame, cdp);
  }

  #setProcess(frame: Frame, cdp: CdpSession): Frame {
    this.#processes.set(frame, cdp);
    return Object.assign(frame, { isOutOfProcess: cdp !== this.#main });
  }

  #update(
    { id, parentId, url, urlFragment = "", unreachableUrl, loaderId, domainAndRegistry }: Protocol.Page.Frame,
    cdp: CdpSession,
  ): Frame {
    const site = domainAndRegistry || (URL.parse(url)?.hostname ?? "");
    const frame = this.#setProcess(this.#tab.frames.ensure(id, parentId), cdp);
    return Object.assign(frame, { url: url + urlFragment, site, unreachableUrl, documentId: loaderId });
  }
}
