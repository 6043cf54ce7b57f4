import type { Protocol } from "devtools-protocol";
import type { Action } from "../../actions/action.ts";
import { whenActionable } from "../../actions/actionable.ts";
import { click } from "../../actions/mouse.ts";
import { Failure, ignore } from "../../base/failure.ts";
import { findElement, labelOf, type Target } from "../../snapshot/locate.ts";
import type { PageElement } from "../../tab/refs.ts";
import type { Tab } from "../../tab/tab.ts";
import type { CdpSession } from "../cdp/session.ts";

/** A page may ask its server something between the click and the chooser. */
const CHOOSER_PATIENCE_MS = 2000;
const COPY = 1;

export interface Chooser extends Protocol.Page.FileChooserOpenedEvent {
  session: CdpSession;
}

/** The chooser that an action opened last in each tab, until it is answered or its document goes. */
const choosers = new WeakMap<Tab, Chooser>();

const preparations = new WeakMap<Tab, Promise<unknown>>();

/** Keeps the open chooser from being answered until `work` is done. */
export function beforeChooserAnswer(tab: Tab, work: Promise<unknown>): void {
  preparations.set(tab, work.catch(ignore));
}

export function openChooser(tab: Tab): Chooser | undefined {
  return choosers.get(tab);
}

/** Catches the file choosers that open during an action. At other times they are a person's, and Chrome shows them. */
export function catchChoosers(tab: Tab, onChooser: (chooser: Chooser) => void): void {
  const intercept = (session: CdpSession, enabled: boolean): undefined =>
    void session.send("Page.setInterceptFileChooserDialog", { enabled }).catch(ignore);
  tab.on("acting", (acting) => void tab.apply((session) => intercept(session, acting)));
  void tab.keep("choosers", (session) => {
    session.on("Page.fileChooserOpened", (event) => {
      const chooser = { ...event, session };
      choosers.set(tab, chooser);
      onChooser(chooser);
      tab.pulse();
    });
    session.on("Page.frameNavigated", ({ frame }) => {
      if (frame.id === tab.targetId || frame.id === choosers.get(tab)?.frameId) choosers.delete(tab);
    });
    return tab.action && intercept(session, true);
  });
}

function refuseSeveral(what: string, multiple: boolean, files: string[]): void {
  if (multiple || files.length < 2) return;
  throw new Failure("invalid_argument", `${what} takes one file, not ${files.length}.`, "Pass one file.");
}

export async function answerChooser(action: Action, files: string[]): Promise<void> {
  const chooser = choosers.get(action.tab);
  if (!chooser) {
    const next = "Name the file input, or the button that opens the chooser.";
    throw new Failure("wrong_state", "No element is named, and no file chooser is open.", next);
  }
  const { session, backendNodeId, mode } = chooser;
  if (backendNodeId === undefined) {
    const message = "The page uses a File System Access picker, which cannot be given files.";
    throw new Failure("not_actionable", message, "Try browser_drag_files on the page's drop zone.");
  }
  refuseSeveral("The file chooser", mode === "selectMultiple", files);
  choosers.delete(action.tab);
  await action.deadline.race(Promise.resolve(preparations.get(action.tab)));
  await action.input(() => session.send("DOM.setFileInputFiles", { files, backendNodeId }));
}

/** Gives files to a file input, visible or not, or to the chooser that a click on the element opens. */
export async function setFiles(action: Action, target: Target, files: string[]): Promise<string> {
  const { tab, deadline } = action;
  const element = await findElement(tab, target, deadline);
  const { world } = element;
  const input = await world.call(deadline, "fileInputOf", element.id);
  choosers.delete(tab);
  if (!input) return throughChooser(action, target, files);
  const label = await labelOf(element, deadline);
  if (input.disabled || input.folder) {
    const message = `${label} ${input.disabled ? "is disabled" : "takes a folder, which cannot be uploaded"}.`;
    throw new Failure("not_actionable", message, "Look for another way to add files with browser_snapshot.");
  }
  refuseSeveral(label, input.multiple, files);
  await world.call(deadline, "actOn", element.id);
  await fillInput(action, { world, id: input.id }, files);
  return label;
}

async function fillInput(action: Action, { world, id }: PageElement, files: string[]): Promise<void> {
  const { session } = world;
  const { objectId } = await action.tab.ask(action.deadline, () =>
    world.invoke("(id) => lattices.elements.byId(id)", [{ value: id }], "upload"),
  );
  try {
    await action.input(() => session.send("DOM.setFileInputFiles", { files, objectId }));
  } finally {
    session.send("Runtime.releaseObjectGroup", { objectGroup: "upload" }).catch(ignore);
  }
}

async function throughChooser(action: Action, target: Target, files: string[]): Promise<string> {
  const { tab, deadline } = action;
  const { label } = await click(action, target);
  if (!(await tab.until(deadline, Math.min(CHOOSER_PATIENCE_MS, deadline.remainingMs / 2), () => choosers.has(tab)))) {
    const next = "See with browser_snapshot what the click did; for a drop zone, use browser_drag_files.";
    throw new Failure("not_actionable", `${label} was clicked, but opened no file chooser.`, next);
  }
  await answerChooser(action, files);
  return label;
}

/** Drops files on an element as the desktop would, if the page accepts them there. */
export function dropFiles(action: Action, target: Target, files: string[]): Promise<string> {
  const { tab, deadline } = action;
  return whenActionable(tab, target, { need: "visible" }, deadline, async ({ world, point, label }) => {
    const event = { ...point, data: { items: [], files, dragOperationsMask: COPY } };
    const send = (type: Protocol.Input.DispatchDragEventRequest["type"]): Promise<unknown> =>
      tab.session.send("Input.dispatchDragEvent", { type, ...event });
    const refusal = new Failure(
      "not_actionable",
      `${label} does not accept dropped files.`,
      "Name the page's drop zone, or use browser_set_file_input.",
    );
    await world.call(deadline, "watchDrop");
    let dropped = false;
    try {
      await action.input(() => send("dragEnter"));
      // The first may only reveal the overlay that takes the second.
      for (let round = 0; round < 2; round++) {
        await world.call(deadline, "nextFrame");
        await action.input(() => send("dragOver"));
      }
      if (!(await world.call(deadline, "acceptsDrop"))) throw refusal;
      dropped = true;
      await action.input(() => send("drop"));
      if (action.isInterrupted || (await world.call(deadline, "endDrop").catch(() => true))) return label;
      throw refusal;
    } finally {
      if (!dropped) send("dragCancel").catch(ignore);
      world.send("endDrop").catch(ignore);
    }
  });
}
