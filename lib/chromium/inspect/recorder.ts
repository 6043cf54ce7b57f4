import type { Protocol } from "devtools-protocol";
import type { Deadline } from "../../base/deadline.ts";
import { ignore } from "../../base/failure.ts";
import recorderSource from "../../generated/recorder.bundle.txt" with { type: "text" };
import { RECORDER_BINDING, type Report } from "../../page-api/recorder.ts";
import { isWebAddress } from "../../policy/urls.ts";
import { inspect } from "../../snapshot/read.ts";
import type { Frame } from "../../tab/frames.ts";
import type { Tab } from "../../tab/tab.ts";
import { WORLD_NAME, type World } from "../../tab/world.ts";
import { beforeChooserAnswer } from "../actions/upload.ts";
import type { CdpSession } from "../cdp/session.ts";

export type Happening =
  | { kind: "page"; world: World; report: Report }
  /** One that the page did not ask for: from the address bar, a toolbar button or `browser_open`. */
  | { kind: "navigation"; how: "address" | "reload" | "history"; url: string }
  | { kind: "dialog"; message: string; accepted: boolean; text?: string }
  | { kind: "chooser" }
  | { kind: "popup"; tab: Tab };

/** Tells of all that is done to a tab, by a person or an agent, in each of its documents until it is stopped. */
export class TabWatch {
  readonly tab: Tab;
  readonly #tell: (happening: Happening) => void;
  readonly #scripts = new WeakMap<CdpSession, Promise<string | undefined>>();
  readonly #stopListening: (() => void)[] = [];

  constructor(tab: Tab, tell: (happening: Happening) => void) {
    this.tab = tab;
    this.#tell = tell;
  }

  start(): Promise<void> {
    const { tab } = this;
    const onPopup = (popup: Tab): void => this.#tell({ kind: "popup", tab: popup });
    tab.on("popup", onPopup);
    this.#stopListening.push(() => tab.off("popup", onPopup));
    this.#watchNavigations();
    this.#watchDialogs();
    return tab.keep("recorder", (session) => this.#install(session));
  }

  /** Resolves when what the pages have reported so far has arrived. */
  drain(): Promise<unknown> {
    return this.#inEachDocument("() => globalThis.latticesRecorder?.flush()");
  }

  async stop(): Promise<void> {
    const removing = this.tab.drop("recorder", async (session) => {
      const identifier = await this.#scripts.get(session);
      if (identifier) await session.send("Page.removeScriptToEvaluateOnNewDocument", { identifier });
      await session.send("Page.enable", { enableFileChooserOpenedEvent: false });
    });
    removing.catch(ignore);
    await this.#inEachDocument("() => globalThis.latticesRecorder?.stop()");
    for (const stop of this.#stopListening) stop();
  }

  #inEachDocument(source: string): Promise<unknown> {
    const { frames, dialog } = this.tab;
    const asked = Promise.allSettled(frames.worlds().map((world) => world.invoke(source, [])));
    // Chrome holds the question back until the dialog is answered, or the server has.
    return dialog || frames.main.phase === "started" ? Promise.resolve() : asked;
  }

  #install(session: CdpSession): Promise<unknown> {
    this.#stopListening.push(
      session.on("Runtime.bindingCalled", ({ name, payload, executionContextId }) => {
        const world = this.tab.frames
          .worlds()
          .find((one) => one.session === session && one.context.id === executionContextId);
        if (name === RECORDER_BINDING && world && isWebAddress(this.tab.frames.main.url))
          this.#tell({ kind: "page", world, report: JSON.parse(payload) as Report });
      }),
      session.on("Page.fileChooserOpened", (event) => {
        this.#tell({ kind: "chooser" });
        beforeChooserAnswer(this.tab, this.#watchChooser(event));
      }),
      // A document that comes back from the history's cache is not a new one.
      session.on("Page.frameNavigated", ({ type }) => {
        if (type === "BackForwardCacheRestore") void this.#inEachDocument(`() => {${recorderSource}}`);
      }),
    );
    const bound = session.send("Runtime.addBinding", { name: RECORDER_BINDING, executionContextName: WORLD_NAME });
    const script = { source: recorderSource, worldName: WORLD_NAME, runImmediately: true };
    const added = session.send("Page.addScriptToEvaluateOnNewDocument", script);
    this.#scripts.set(
      session,
      added.then(({ identifier }) => identifier, ignore),
    );
    return Promise.all([bound, added, session.send("Page.enable", { enableFileChooserOpenedEvent: true })]);
  }

  async #watchChooser({ frameId, backendNodeId }: Protocol.Page.FileChooserOpenedEvent): Promise<void> {
    const world = this.tab.frames.get(frameId)?.world;
    if (!world || backendNodeId === undefined) return;
    const { object } = await world.session.send("DOM.resolveNode", {
      backendNodeId,
      executionContextId: world.context.id,
    });
    await world.invoke("(input) => latticesRecorder.watchChooser(input)", [{ objectId: object.objectId }]);
  }

  #watchNavigations(): void {
    const { session, targetId, frames } = this.tab;
    let asked: string | undefined;
    // A popup's first navigation is its opener's doing.
    let isOpening = frames.main.loaderId === "";
    this.#stopListening.push(
      session.on("Page.frameRequestedNavigation", ({ frameId, url, disposition }) => {
        if (frameId === targetId && disposition === "currentTab") asked = url;
      }),
      session.on("Page.frameNavigated", ({ frame }) => {
        if (frame.id === targetId) isOpening = false;
      }),
      session.on("Page.frameStartedNavigating", ({ frameId, url, navigationType }) => {
        if (frameId !== targetId) return;
        const isPages = isOpening || asked?.split("#")[0] === url.split("#")[0];
        asked = undefined;
        const how = /^reload/.test(navigationType) ? "reload" : /^history/.test(navigationType) ? "history" : "address";
        if (!isPages) this.#tell({ kind: "navigation", how, url });
      }),
    );
  }

  #watchDialogs(): void {
    let open: Protocol.Page.JavascriptDialogOpeningEvent | undefined;
    this.#stopListening.push(
      this.tab.session.on("Page.javascriptDialogOpening", (dialog) => {
        open = dialog;
      }),
      this.tab.session.on("Page.javascriptDialogClosed", ({ result: accepted, userInput }) => {
        const text = accepted && open?.type === "prompt" ? userInput : undefined;
        if (open) this.#tell({ kind: "dialog", message: open.message, accepted, text });
        open = undefined;
      }),
    );
  }
}

/** The child of the main frame that a frame is, or lies in. */
export function outermostFrame(frame: Frame): Frame | undefined {
  if (!frame.parent) return undefined;
  return outermostFrame(frame.parent) ?? frame;
}

const selectors = new WeakMap<Frame, string>();

/** The `frameSelector` that leads to a frame of a watched tab. */
export async function frameSelectorOf(frame: Frame, tab: Tab, deadline: Deadline): Promise<string | undefined> {
  const outermost = outermostFrame(frame);
  if (!outermost) return undefined;
  const ask = async (): Promise<void> => {
    const main = await tab.mainWorld(deadline);
    await inspect(main, deadline);
    const { value } = await main.invoke("(id) => latticesRecorder.frameSelector(id)", [{ value: outermost.id }]);
    if (value) selectors.set(outermost, value as string);
  };
  if (!selectors.has(outermost)) await ask().catch(ignore);
  return selectors.get(outermost);
}
