import type { Protocol } from "devtools-protocol";
import type { Action } from "../../../lib/actions/action.ts";
import { shorten } from "../../../lib/base/text.ts";
import { DOWNLOAD_BINDING } from "../../../lib/page-api/types.ts";
import type { Tab } from "../../../lib/tab/tab.ts";
import { WORLD_NAME } from "../../../lib/tab/world.ts";
import type { Reply } from "../../definition/define-tool.ts";
import { spelledOut } from "../../reply/spelled-out.ts";
import type { TabHook } from "../tab-hooks.ts";
import { reporterOf, routerOf } from "./download-router.ts";
import { type Download, Downloads } from "./downloads.ts";
import { safeName } from "./move-into.ts";

/** For each action, the downloads that it has asked for and those that have begun. Either may be heard of first. */
const tallies = new WeakMap<Action, { asked: (() => void)[]; begun: number }>();

function tallyOf(action: Action): { asked: (() => void)[]; begun: number } {
  const tally = tallies.get(action) ?? { asked: [], begun: 0 };
  tallies.set(action, tally);
  return tally;
}

function expectDownload({ action }: Tab): void {
  if (!action) return;
  const { asked, begun } = tallyOf(action);
  const { promise, resolve } = Promise.withResolvers<void>();
  if (asked.push(resolve) > begun)
    action.hold("a download, which is lost if you leave this page before it begins", promise);
}

function noteBegun({ action }: Tab): void {
  const tally = action && tallyOf(action);
  tally?.asked[tally.begun++]?.();
}

/** Has the action that starts a download wait for it, and the next reply tell of it. */
export const reportDownloads: TabHook = (session, tab, held) => {
  const router = routerOf(held, session);
  router.add(tab, {
    session,
    onDownload(download) {
      const reporter = reporterOf(tab);
      reporter.action?.hold(`download ${shorten(download.suggestedFilename, 80)}`, download.ended);
      noteBegun(reporter);
      if (!session.state(Downloads).choice?.quiet) reporter.notify("download", () => news(download));
    },
  });
  void tab.keep("downloads", (cdp) => {
    cdp.on("Runtime.bindingCalled", ({ name }) => name === DOWNLOAD_BINDING && expectDownload(tab));
    cdp.on("Network.loadingFailed", (failed) => {
      if (becameDownload(tab, failed)) expectDownload(reporterOf(tab));
    });
    cdp.on("Page.downloadWillBegin", ({ suggestedFilename }) => {
      const reporter = reporterOf(tab);
      if (router.serves(session) || !(tab.owner === "agent" || reporter.action)) return;
      noteBegun(reporter);
      const ask = spelledOut("browser_set_download_behavior", '{behavior: "accept"}');
      const name = safeName(suggestedFilename).join("");
      reporter.notify("download", `${name} went to the attached Chrome's own folder; to get the next ones, ${ask}`);
    });
    return cdp.send("Runtime.addBinding", { name: DOWNLOAD_BINDING, executionContextName: WORLD_NAME });
  });
  tab.session.on("Page.frameNavigated", ({ frame }) => {
    if (frame.parentId || frame.mimeType !== "application/pdf") return;
    reporterOf(tab).notify("pdf", `to save it, ${spelledOut("browser_download", `{tab: "${tab.id}"}`)}`);
  });
};

/** A navigation that has an answer with content, and yet ends without a document. */
function becameDownload(
  { requests, frames }: Tab,
  { requestId, type, errorText }: Protocol.Network.LoadingFailedEvent,
): boolean {
  if (type !== "Document" || errorText !== "net::ERR_ABORTED") return false;
  const { response, sent } = requests.recent.findLast((request) => request.sent.requestId === requestId) ?? {};
  const committed = frames.get(sent?.frameId ?? "")?.loaderId === requestId;
  return response?.status === 200 && !committed;
}

function news({ id, status, savedPath, bytes, error, problem, suggestedFilename, endedAt }: Download): Reply {
  if (savedPath) return { savedPath, bytes, problem };
  const event = JSON.stringify({ kind: "download", suggestedFilenameIncludes: suggestedFilename });
  const next = endedAt === undefined ? spelledOut("browser_wait_for_event", `{event: ${event}}`) : undefined;
  return { downloadId: id, suggestedFilename, status, error, problem, next };
}
