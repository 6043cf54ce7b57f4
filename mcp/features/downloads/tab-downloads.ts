import type { ChromiumTab } from "../../../lib/chromium/tab.ts";
import { spelledOut } from "../../reply/advice.ts";
import { Notices, reporterOf } from "../../reply/notices.ts";
import type { Reply } from "../../reply/present.ts";
import type { Session } from "../../session/session.ts";
import { DownloadRouter } from "./download-router.ts";
import type { Download } from "./downloads.ts";
import { Downloads } from "./downloads.ts";
import { safeName } from "./move-into.ts";

/** Has the action that starts a download wait for it, and the next reply tell of it. */
export class TabDownloads {
  constructor(tab: ChromiumTab, session: Session) {
    const router = session.tabs.browserOf(tab).features.get(DownloadRouter);
    const notify = (describe: () => unknown): void =>
      session.tabFeature(reporterOf(tab), Notices).add("download", describe);
    router.add(tab, {
      session,
      onDownload(download) {
        const { effects } = reporterOf(tab);
        effects.downloadBegan(download.id, download.suggestedFilename);
        void download.ended.then(() => effects.downloadEnded(download.id));
        if (!session.feature(Downloads).choice?.quiet) notify(() => noticeOf(download));
      },
    });
    tab.on("download", (begun) => {
      const reporter = reporterOf(tab);
      if (!begun) return reporter.effects.downloadRequested();
      if (router.serves(session) || !(tab.owner === "agent" || reporter.action)) return;
      reporter.effects.downloadBegan(begun.id);
      const ask = spelledOut("browser_set_download_behavior", '{behavior: "accept"}');
      notify(
        () => `${safeName(begun.name).join("")} went to the attached Chrome's own folder; to get the next ones, ${ask}`,
      );
    });
  }
}

function noticeOf({ id, status, savedPath, bytes, error, problem, suggestedFilename, endedAt }: Download): Reply {
  if (savedPath) return { savedPath, bytes, problem };
  const event = JSON.stringify({ kind: "download", suggestedFilenameIncludes: suggestedFilename });
  const next = endedAt === undefined ? spelledOut("browser_wait_for_event", `{event: ${event}}`) : undefined;
  return { downloadId: id, suggestedFilename, status, error, problem, next };
}
