import type { Protocol } from "devtools-protocol";
import type { Deadline } from "../base/deadline.ts";
import { ignore } from "../base/failure.ts";
import type { CdpSession } from "../chromium/cdp/session.ts";
import worldSource from "../generated/world.bundle.txt" with { type: "text" };
import type { Tab } from "./tab.ts";
import { documentGone, WORLD_NAME, World } from "./world.ts";

/** `requested` may come to nothing; `started` waits for a server; `parsing` for the document; `loading` for its images. */
export type LoadPhase = "idle" | "requested" | "started" | "parsing" | "loading";

export class Frame {
  readonly id: string;
  parent: Frame | undefined;
  /** The session of the process that draws it. */
  session: CdpSession;
  url = "";
  /** Where it is going, while it is `started`. */
  destination = "";
  /** The address that failed, while the frame shows Chrome's error page. */
  unreachableUrl: string | undefined;
  loaderId = "";
  nextLoaderId = "";
  /** How its document was requested; undefined if that was before we followed the tab. */
  method: string | undefined;
  phase: LoadPhase = "idle";
  phaseSince = 0;
  world: World | undefined;

  constructor(id: string, session: CdpSession) {
    this.id = id;
    this.session = session;
  }

  get isNavigating(): boolean {
    return this.phase === "started" || this.phase === "parsing";
  }
}

/** A tab's frames and our world in each, across all the processes that draw them. */
export class Frames {
  readonly main: Frame;
  readonly #tab: Tab;
  readonly #frames = new Map<string, Frame>();

  constructor(tab: Tab) {
    this.#tab = tab;
    // A tab's main frame has the id of its target.
    this.main = this.#ensure(tab.targetId, tab.session);
  }

  get(id: string): Frame | undefined {
    return this.#frames.get(id);
  }

  all(): Frame[] {
    return [...this.#frames.values()];
  }

  childrenOf(frame: Frame): Frame[] {
    return this.all().filter(({ parent }) => parent === frame);
  }

  worlds(): World[] {
    return this.all().flatMap((frame) => frame.world ?? []);
  }

  /** A frame that has never run a script gets its world only on request. */
  async worldOf(frame: Frame | undefined, deadline: Deadline): Promise<World> {
    if (frame && !frame.world) {
      const { session } = frame;
      await this.#tab.ask(deadline, async () => {
        const created = await session
          .send("Page.createIsolatedWorld", { frameId: frame.id, worldName: WORLD_NAME })
          .catch(ignore);
        if (created)
          await session
            .send("Runtime.evaluate", { expression: worldSource, contextId: created.executionContextId })
            .catch(ignore);
      });
    }
    if (!frame?.world) throw documentGone();
    return frame.world;
  }

  setPhase(frameId: string, phase: LoadPhase, from?: LoadPhase[]): void {
    const frame = this.#frames.get(frameId);
    if (!frame || (from && !from.includes(frame.phase))) return;
    frame.phase = phase;
    frame.phaseSince = performance.now();
    this.#tab.pulse();
  }

  follow(session: CdpSession): Promise<unknown> {
    session.on("Page.frameAttached", ({ frameId, parentFrameId }) => this.#ensure(frameId, session, parentFrameId));
    session.on("Page.frameDetached", ({ frameId, reason }) => reason === "remove" && this.#remove(this.get(frameId)));
    session.on("Page.frameRequestedNavigation", ({ frameId, disposition }) => {
      if (disposition === "currentTab") this.setPhase(frameId, "requested", ["idle", "loading"]);
    });
    session.on("Page.frameStartedNavigating", ({ frameId, url, loaderId, navigationType }) => {
      if (/sameDocument/i.test(navigationType)) return;
      Object.assign(this.#ensure(frameId, session), { destination: url, nextLoaderId: loaderId });
      this.setPhase(frameId, "started");
    });
    session.on("Page.frameNavigated", ({ frame, type }) => {
      for (const child of this.childrenOf(this.#update(frame, session))) this.#remove(child);
      if (frame.id === this.main.id) this.main.method = this.#tab.requests.document?.sent.request.method ?? "GET";
      this.setPhase(frame.id, type === "Navigation" ? "parsing" : "idle");
    });
    session.on("Page.navigatedWithinDocument", ({ frameId, url, navigationType }) => {
      const frame = Object.assign(this.#ensure(frameId, session), { url });
      // Chrome forgets a form's data once the page has rewritten its own address.
      if (navigationType === "historyApi") frame.method = "GET";
      this.setPhase(frameId, "idle", ["requested"]);
    });
    session.on("Page.lifecycleEvent", ({ frameId, loaderId, name }) => {
      // A frame can commit in a new process before we follow it; Chrome then repeats only these events.
      if (name === "DOMContentLoaded" && this.get(frameId)?.nextLoaderId === loaderId)
        this.setPhase(frameId, "parsing", ["started"]);
      if (name === "DOMContentLoaded") this.setPhase(frameId, "loading", ["parsing"]);
      else if (name === "load") this.setPhase(frameId, "idle", ["parsing", "loading"]);
    });
    session.on("Page.frameStoppedLoading", ({ frameId }) =>
      this.setPhase(frameId, "idle", ["started", "parsing", "loading"]),
    );
    session.on("Runtime.executionContextCreated", ({ context }) => this.#addContext(context, session));
    session.on("Runtime.executionContextDestroyed", ({ executionContextUniqueId }) =>
      this.#dropWorlds(({ context }) => context.uniqueId === executionContextUniqueId),
    );
    const dropAll = (): void => this.#dropWorlds((world) => world.session === session);
    session.on("Runtime.executionContextsCleared", dropAll);
    session.on("Inspector.targetCrashed", dropAll);
    void session.closed.then(dropAll);
    const addTree = ({ frame, childFrames = [] }: Protocol.Page.FrameTree): void => {
      // An event that overtook this answer knows better.
      if (!this.get(frame.id)?.loaderId) this.#update(frame, session);
      childFrames.forEach(addTree);
    };
    return session.send("Page.getFrameTree").then(({ frameTree }) => addTree(frameTree));
  }

  #ensure(id: string, session: CdpSession, parentId?: string): Frame {
    const frame = this.#frames.get(id) ?? new Frame(id, session);
    this.#frames.set(id, frame);
    if (parentId) frame.parent = this.#ensure(parentId, session);
    return frame;
  }

  #update(
    { id, parentId, url, urlFragment = "", unreachableUrl, loaderId }: Protocol.Page.Frame,
    session: CdpSession,
  ): Frame {
    return Object.assign(this.#ensure(id, session, parentId), {
      session,
      url: url + urlFragment,
      unreachableUrl,
      loaderId,
    });
  }

  #remove(frame: Frame | undefined): void {
    if (!frame) return;
    this.#dropWorlds((world) => world === frame.world);
    this.#frames.delete(frame.id);
    for (const child of this.childrenOf(frame)) this.#remove(child);
    this.#tab.pulse();
  }

  #addContext(context: Protocol.Runtime.ExecutionContextDescription, session: CdpSession): void {
    const { frameId } = (context.auxData ?? {}) as { frameId?: string };
    if (!frameId || context.name !== WORLD_NAME) return;
    const frame = this.#ensure(frameId, session);
    this.#dropWorlds((world) => world === frame.world);
    frame.session = session;
    frame.world = new World(this.#tab, frame, session, context);
    this.#tab.refs.addWorld(frame.world);
  }

  #dropWorlds(test: (world: World) => boolean): void {
    for (const world of this.worlds().filter(test)) {
      world.frame.world = undefined;
      this.#tab.refs.dropWorld(world);
    }
  }
}
