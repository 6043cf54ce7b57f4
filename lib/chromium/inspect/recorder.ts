import type { Protocol } from "devtools-protocol";
import type { Deadline } from "../../base/deadline.ts";
import { ignore } from "../../base/failure.ts";
import recorderSource from "../../generated/recorder.bundle.txt" with { type: "text" };
import { RECORDER_BINDING, type Report } from "../../page-api/recorder.ts";
import { isWebAddress } from "../../policy/urls.ts";
import type { Frame } from "../../tab/frame.ts";
import type { Tab } from "../../tab/tab.ts";
import type { World } from "../../tab/world.ts";
import type { CdpSession } from "../cdp/session.ts";
import { WORLD_NAME } from "../driver/context.ts";
import { documentOf } from "../driver/document.ts";
import type { ChromiumTab } from "../tab.ts";

export type RecordedEvent =
  | { kind: "page"; world: World; report: Report }
  /** One that the page did not ask for: from the address bar, a toolbar button or an agent. */
  | { kind: "navigation"; how: "address" | "reload" | "history"; url: string }
  | { kind: "dialog"; message: string; accepted: boolean; text?: string }
  | { kind: "chooser" }
  | { kind: "popup"; tab: ChromiumTab };

/** Tells of all that is done to a tab, by a person or an agent, in each of its documents until it is stopped. */
export class TabRecorder {
  readonly tab: ChromiumTab;
  readonly #emit: (event: RecordedEvent) => void;
  readonly #scripts = new WeakMap<CdpSession, Promise<string | undefined>>();
  readonly #stopListening: (() => void)[] = [];

  constructor(tab: ChromiumTab, emit: (event: RecordedEvent) => void) {
    this.tab = tab;
    this.#emit = emit;
  }

  start(): Promise<void> {
    const { tab } = this;
    const onPopup = (popup: Tab): void => this.#emit({ kind: "popup", tab: popup as ChromiumTab });
    tab.adoptsPersonsPopups = true;
    tab.on("popup", onPopup);
    this.#stopListening.push(() => tab.off("popup", onPopup));
    this.#watchNavigations();
    this.#watchDialogs();
    return tab.processes.addSetup("recorder", (cdp) => this.#install(cdp));
  }

  /** Resolves when what the pages have reported so far has arrived. */
  drain(): Promise<unknown> {
    return this.#inEachDocument("() => globalThis.latticesRecorder?.flush()");
  }

  async stop(): Promise<void> {
    this.tab.adoptsPersonsPopups = false;
    const removing = this.tab.processes.removeSetup("recorder", async (cdp) => {
      const identifier = await this.#scripts.get(cdp);
      if (identifier) await cdp.send("Page.removeScriptToEvaluateOnNewDocument", { identifier });
      await cdp.send("Page.enable", { enableFileChooserOpenedEvent: false });
    });
    removing.catch(ignore);
    await this.#inEachDocument("() => globalThis.latticesRecorder?.stop()");
    for (const stop of this.#stopListening) stop();
  }

  #inEachDocument(source: string): Promise<unknown> {
    const { frames, dialog } = this.tab;
    const asked = Promise.allSettled(frames.worlds.map((world) => documentOf(world).invoke(source, [])));
    // Chrome holds the question back until the dialog is answered, or the server has.
    return dialog || frames.main.phase === "started" ? Promise.resolve() : asked;
  }

  #install(cdp: CdpSession): Promise<unknown> {
    this.#stopListening.push(
      cdp.on("Runtime.bindingCalled", ({ name, payload, executionContextId }) => {
        const world = this.tab.frames.worlds.find(
          (one) => documentOf(one).cdp === cdp && documentOf(one).id === executionContextId,
        );
        if (name === RECORDER_BINDING && world && isWebAddress(this.tab.frames.main.url))
          this.#emit({ kind: "page", world, report: JSON.parse(payload) as Report });
      }),
      cdp.on("Page.fileChooserOpened", (event) => {
        this.#emit({ kind: "chooser" });
        this.tab.fileChoosers.ready = this.#watchChooser(event).catch(ignore);
      }),
      // A document that comes back from the history's cache is not a new one.
      cdp.on("Page.frameNavigated", ({ type }) => {
        if (type === "BackForwardCacheRestore") void this.#inEachDocument(`() => {${recorderSource}}`);
      }),
    );
    const bound = cdp.send("Runtime.addBinding", { name: RECORDER_BINDING, executionContextName: WORLD_NAME });
    const script = { source: recorderSource, worldName: WORLD_NAME, runImmediately: true };
    const added = cdp.send("Page.addScriptToEvaluateOnNewDocument", script);
    this.#scripts.set(
      cdp,
      added.then(({ identifier }) => identifier, ignore),
    );
    return Promise.all([bound, added, cdp.send("Page.enable", { enableFileChooserOpenedEvent: true })]);
  }

  async #watchChooser({ frameId, backendNodeId }: Protocol.Page.FileChooserOpenedEvent): Promise<void> {
    const world = this.tab.frames.worldIn(this.tab.frames.get(frameId));
    if (!world || backendNodeId === undefined) return;
    const { object } = await documentOf(world).cdp.send("DOM.resolveNode", {
      backendNodeId,
      executionContextId: documentOf(world).id,
    });
    await documentOf(world).invoke("(input) => latticesRecorder.watchChooser(input)", [{ objectId: object.objectId }]);
  }

  #watchNavigations(): void {
    const { cdp, targetId, frames } = this.tab;
    let asked: string | undefined;
    // A popup's first navigation is its opener's doing.
    let isOpening = frames.main.documentId === "";
    this.#stopListening.push(
      cdp.on("Page.frameRequestedNavigation", ({ frameId, url, disposition }) => {
        if (frameId === targetId && disposition === "currentTab") asked = url;
      }),
      cdp.on("Page.frameNavigated", ({ frame }) => {
        if (frame.id === targetId) isOpening = false;
      }),
      cdp.on("Page.frameStartedNavigating", ({ frameId, url, navigationType }) => {
        if (frameId !== targetId) return;
        const isPages = isOpening || asked?.split("#")[0] === url.split("#")[0];
        asked = undefined;
        const how = /^reload/.test(navigationType) ? "reload" : /^history/.test(navigationType) ? "history" : "address";
        if (!isPages) this.#emit({ kind: "navigation", how, url });
      }),
    );
  }

  #watchDialogs(): void {
    let open: Protocol.Page.JavascriptDialogOpeningEvent | undefined;
    this.#stopListening.push(
      this.tab.cdp.on("Page.javascriptDialogOpening", (dialog) => {
        open = dialog;
      }),
      this.tab.cdp.on("Page.javascriptDialogClosed", ({ result: accepted, userInput }) => {
        const text = accepted && open?.type === "prompt" ? userInput : undefined;
        if (open) this.#emit({ kind: "dialog", message: open.message, accepted, text });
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
export async function frameSelectorOf(frame: Frame, tab: ChromiumTab, deadline: Deadline): Promise<string | undefined> {
  const outermost = outermostFrame(frame);
  if (!outermost) return undefined;
  const ask = async (): Promise<void> => {
    const main = await tab.mainWorld(deadline);
    await main.discover(deadline);
    const { value } = await documentOf(main).invoke("(id) => latticesRecorder.frameSelector(id)", [
      { value: outermost.id },
    ]);
    if (value) selectors.set(outermost, value as string);
  };
  if (!selectors.has(outermost)) await ask().catch(ignore);
  return selectors.get(outermost);
}
