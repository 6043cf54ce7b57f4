import { ignore } from "../../base/failure.ts";
import type { Tab } from "../../tab/tab.ts";
import type { TabProcesses } from "../cdp/processes.ts";
import type { CdpSession } from "../cdp/session.ts";

export interface FileChooser {
  takesSeveral: boolean;
  /** Undefined for a File System Access picker, which cannot be given files. */
  setFiles?(files: string[]): Promise<unknown>;
}

/** Catches the file choosers that open during an action. At other times they are a person's, and Chrome shows them. */
export class FileChoosers {
  /** The one that an action opened last, until it is answered or its document goes. */
  open: FileChooser | undefined;
  /** The open chooser is answered only after this. */
  ready: Promise<unknown> = Promise.resolve();
  #frameId = "";

  constructor(tab: Tab, processes: TabProcesses) {
    const intercept = (cdp: CdpSession): undefined =>
      void cdp.send("Page.setInterceptFileChooserDialog", { enabled: tab.action !== undefined }).catch(ignore);
    for (const event of ["actionStart", "actionEnd"] as const) tab.on(event, () => void processes.apply(intercept));
    tab.on("navigated", ({ id, parent }, { isSameDocument }) => {
      if (!isSameDocument && (!parent || id === this.#frameId)) this.open = undefined;
    });
    void processes.addSetup("choosers", (cdp) => {
      cdp.on("Page.fileChooserOpened", ({ frameId, mode, backendNodeId }) => {
        const setFiles = (files: string[]): Promise<unknown> =>
          cdp.send("DOM.setFileInputFiles", { files, backendNodeId });
        this.open = {
          takesSeveral: mode === "selectMultiple",
          setFiles: backendNodeId === undefined ? undefined : setFiles,
        };
        this.#frameId = frameId;
        tab.emit("fileChooser");
        tab.wakeWaiters();
      });
      return tab.action && intercept(cdp);
    });
  }
}
