import type { ChromiumTab } from "../../lib/chromium/tab.ts";
import { spelledOut } from "../reply/advice.ts";
import { Notices, reporterOf } from "../reply/notices.ts";
import type { Session } from "../session/session.ts";

/** Has the next reply say how to answer a file chooser, or to save a PDF that Chrome shows. */
export class FileNotices {
  constructor(tab: ChromiumTab, session: Session) {
    tab.on("fileChooser", () => {
      const chooser = tab.fileChoosers.open;
      const call = spelledOut("browser_set_file_input", `{tab: "${tab.id}", files: [PATH]}`);
      const advice = chooser?.setFiles
        ? `for ${chooser.takesSeveral ? "several files" : "one file"}; ${call}`
        : "of a kind that cannot be answered";
      session
        .tabFeature(tab, Notices)
        .add("file_chooser", () => (tab.fileChoosers.open === chooser ? `opened, ${advice}` : undefined));
    });
    tab.on("navigated", ({ parent }, { mimeType }) => {
      if (parent || mimeType !== "application/pdf") return;
      session
        .tabFeature(reporterOf(tab), Notices)
        .add("pdf", () => `to save it, ${spelledOut("browser_download", `{tab: "${tab.id}"}`)}`);
    });
  }
}
