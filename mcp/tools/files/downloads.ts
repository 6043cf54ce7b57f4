import { statSync } from "node:fs";
import { z } from "zod";
import { Failure } from "../../../lib/base/failure.ts";
import { saveAs } from "../../../lib/chromium/actions/save-as.ts";
import { allowedPath } from "../../../lib/policy/files.ts";
import { MAX_URL_CHARS, openableUrl } from "../../../lib/policy/urls.ts";
import { ref, shortText } from "../../definition/arguments.ts";
import { definePageTool, defineTool } from "../../definition/define-tool.ts";
import { DownloadRouter } from "../../features/downloads/download-router.ts";
import { Downloads, describeDownload } from "../../features/downloads/downloads.ts";
import { actAndReport } from "../../reply/page-report.ts";
import { linkUrl } from "../core/open.ts";

export const download = definePageTool({
  name: "browser_download",
  toolset: "files",
  description: "Save a url, a link's ref or the tab's own document as a file, even a PDF that Chrome would show.",
  example: "example.com/report.pdf",
  positional: ["url"],
  waitMs: 15_000,
  input: { url: z.string().max(MAX_URL_CHARS).optional(), ref: ref.optional() },
  async run(context, args) {
    const { tab, deadline } = context;
    if (args.url !== undefined && args.ref !== undefined)
      throw new Failure("invalid_argument", "Both url and ref are given.", "Pass one of them.");
    // Saving is a navigation, and would cancel one that is under way, with the answer that it waits for.
    deadline.waitingFor = "the tab's navigation to end";
    await tab.waitUntil(deadline, () => !tab.frames.main.isNavigating);
    if ((args.url ?? args.ref) === undefined && (tab.frames.main.response.method ?? "GET") !== "GET") {
      const message = "This page is the answer to a form, which Chrome can save only by sending the form again.";
      throw new Failure("wrong_state", message, "Print it with browser_pdf, or read it with browser_snapshot.");
    }
    const own = args.ref ? await linkUrl(context, args.ref) : tab.url;
    const url = args.url === undefined && own.startsWith("blob:http") ? own : openableUrl(args.url ?? own);
    if (url === "about:blank") throw new Failure("invalid_argument", "A blank page is no file.", "Pass a url.");
    if (tab.owner === "user") {
      const message = `${tab.id} is a person's tab, and saving could take it to another page.`;
      throw new Failure("policy_denied", message, "Open the address with browser_open, and save it from there.");
    }
    const reply = await actAndReport(context, (action) => saveAs(action, url).then(() => ({})));
    const { error, problem } = (reply.report.download ?? {}) as { error?: string; problem: string };
    if (error === "storage_failed") throw new Failure(error, problem, "Make room on that disk, then try again.");
    return reply;
  },
});

export const setDownloadBehavior = defineTool({
  name: "browser_set_download_behavior",
  toolset: "files",
  description: "Accept or deny this session's downloads, or choose their folder. By default they go to its own.",
  example: "accept --download-path ./out",
  positional: ["behavior"],
  input: { behavior: z.enum(["accept", "deny"]), downloadPath: shortText.min(1).optional() },
  unlisted: { eventsEnabled: z.boolean().default(true).describe("false keeps downloads out of other replies") },
  async run({ session, caller }, { behavior, downloadPath, eventsEnabled }) {
    const deny = behavior === "deny";
    if (deny && downloadPath) throw new Failure("invalid_argument", "deny takes no downloadPath.", "Leave it out.");
    const access = session.fileAccess(caller);
    const folder = downloadPath && allowedPath(downloadPath, "download", access);
    if (folder && statSync(folder, { throwIfNoEntry: false })?.isDirectory() === false)
      throw new Failure("invalid_argument", `${downloadPath} is not a folder.`, "Name a folder; it need not exist.");
    session.feature(Downloads).choice = { deny, quiet: !eventsEnabled, folder, workingFolder: access.workingFolder };
    for (const held of session.pool.heldBy(session)) held.features.get(DownloadRouter).update();
    return { behavior, downloadPath: deny ? undefined : (folder ?? access.sessionFolder) };
  },
});

export const listDownloads = defineTool({
  name: "browser_list_downloads",
  toolset: "files",
  description: "List this session's downloads, newest first.",
  effect: "read",
  input: { limit: z.int().min(1).max(200).default(20) },
  async run({ session }, { limit }) {
    const { all, count } = session.feature(Downloads);
    const newest = all.slice(-limit).reverse();
    return {
      downloads: newest.map((one) => ({ ...describeDownload(one), guid: one.guid })),
      older: count - newest.length || undefined,
    };
  },
});

export const cancelDownload = defineTool({
  name: "browser_cancel_download",
  toolset: "files",
  description: "Cancel a download that is still running.",
  example: "download-1",
  positional: ["downloadId"],
  input: { downloadId: shortText.trim().optional() },
  unlisted: { guid: shortText.trim().optional().describe("Chrome's id for it, in place of downloadId") },
  async run({ session, deadline }, { downloadId, guid }) {
    const next = "browser_list_downloads has each one's downloadId and status.";
    if ((downloadId ?? guid) === undefined) throw new Failure("invalid_argument", "No download is named.", next);
    const found = session
      .feature(Downloads)
      .all.find((one) => one.id === (downloadId ?? one.id) && one.guid === (guid ?? one.guid));
    if (!found) throw new Failure("not_found", `This session has no download ${downloadId ?? guid}.`, next);
    if (found.endedAt === undefined) found.cancel("browser_cancel_download stopped it.");
    await deadline.race(found.ended);
    if (found.status === "completed") throw new Failure("wrong_state", `${found.id} has already completed.`, next);
    return { canceled: found.id };
  },
});
