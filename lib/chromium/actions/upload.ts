import type { Protocol } from "devtools-protocol";
import type { Action } from "../../actions/action.ts";
import { whenActionable } from "../../actions/actionable.ts";
import { click } from "../../actions/mouse.ts";
import { Failure, ignore } from "../../base/failure.ts";
import { describeElement, findElement } from "../../snapshot/locate.ts";
import type { Target } from "../../snapshot/target.ts";
import type { ElementInfo } from "../../tab/refs.ts";
import { documentOf } from "../driver/document.ts";
import type { ChromiumTab } from "../tab.ts";

/** A page may ask its server something between the click and the chooser. */
const CHOOSER_TIMEOUT_MS = 2000;
const COPY = 1;

function refuseSeveral(what: string, multiple: boolean, files: string[]): void {
  if (multiple || files.length < 2) return;
  throw new Failure("invalid_argument", `${what} takes one file, not ${files.length}.`, "Pass one file.");
}

export async function answerChooser(action: Action<ChromiumTab>, files: string[]): Promise<void> {
  const { fileChoosers } = action.tab;
  const chooser = fileChoosers.open;
  if (!chooser) {
    const next = "Name the file input, or the button that opens the chooser.";
    throw new Failure("wrong_state", "No element is named, and no file chooser is open.", next);
  }
  const { setFiles } = chooser;
  if (!setFiles) {
    const message = "The page uses a File System Access picker, which cannot be given files.";
    throw new Failure("not_actionable", message, { advice: "dropFiles" });
  }
  refuseSeveral("The file chooser", chooser.takesSeveral, files);
  fileChoosers.open = undefined;
  await action.deadline.race(fileChoosers.ready);
  await action.input(() => setFiles(files));
}

/** Gives files to a file input, visible or not, or to the chooser that a click on the element opens. */
export async function setFiles(
  action: Action<ChromiumTab>,
  target: Target,
  files: string[],
): Promise<ElementInfo | undefined> {
  const { tab, deadline } = action;
  const element = await findElement(tab, target, deadline);
  const { world } = element;
  const input = await world.call(deadline, "fileInputOf", element.id);
  tab.fileChoosers.open = undefined;
  if (!input) return throughChooser(action, target, files);
  const info = await describeElement(tab, element, deadline);
  if (input.disabled || input.folder) {
    const message = `${info} ${input.disabled ? "is disabled" : "takes a folder, which cannot be uploaded"}.`;
    throw new Failure("not_actionable", message, { advice: "seePage" });
  }
  refuseSeveral(String(info), input.multiple, files);
  action.actOn(element);
  const document = documentOf(world);
  await document.withHandle(input.id, (objectId) =>
    action.input(() => document.cdp.send("DOM.setFileInputFiles", { files, objectId })),
  );
  return info;
}

async function throughChooser(
  action: Action<ChromiumTab>,
  target: Target,
  files: string[],
): Promise<ElementInfo | undefined> {
  const { tab, deadline } = action;
  const { element } = await click(action, target);
  if (!(await tab.waitUntil(deadline, () => tab.fileChoosers.open !== undefined, deadline.atMost(CHOOSER_TIMEOUT_MS))))
    throw new Failure("not_actionable", `${element ?? "The page"} was clicked, but opened no file chooser.`, {
      advice: "dropFiles",
    });
  await answerChooser(action, files);
  return element;
}

/** Drops files on an element as the desktop would, if the page accepts them there. */
export function dropFiles(action: Action<ChromiumTab>, target: Target, files: string[]): Promise<ElementInfo> {
  const { tab, deadline } = action;
  return whenActionable(action, target, { need: "visible" }, async ({ world, point, info }) => {
    const event = { ...point, data: { items: [], files, dragOperationsMask: COPY } };
    const send = (type: Protocol.Input.DispatchDragEventRequest["type"]): Promise<unknown> =>
      tab.cdp.send("Input.dispatchDragEvent", { type, ...event });
    const refusal = new Failure("not_actionable", `${info} does not accept dropped files.`, { advice: "uploadFiles" });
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
      if (action.isInterrupted || (await world.call(deadline, "endDrop").catch(() => true))) return info;
      throw refusal;
    } finally {
      if (!dropped) send("dragCancel").catch(ignore);
      world.send("endDrop").catch(ignore);
    }
  });
}
