import { rm } from "node:fs/promises";
import { messageOf, toFailure } from "../../../lib/base/failure.ts";
import type { FailureCode } from "../../../lib/base/failure-codes.ts";
import type { Feature } from "../../../lib/base/features.ts";
import type { BegunDownload, BrowserDownloads } from "../../../lib/chromium/browser/downloads.ts";
import { allowedPath } from "../../../lib/policy/files.ts";
import { MAX_URL_CHARS } from "../../../lib/policy/urls.ts";
import type { Reply } from "../../reply/present.ts";
import { shortenedUrl } from "../../reply/urls.ts";
import type { Session } from "../../session/session.ts";
import { moveInto, safeName } from "./move-into.ts";

const MAX_LISTED = 200;
const MAX_AT_ONCE = 50;

export class Download {
  readonly id: string;
  readonly guid: string;
  readonly url: string;
  readonly suggestedFilename: string;
  readonly tabId: string;
  status: "started" | "inProgress" | "completed" | "canceled" = "started";
  bytes = 0;
  totalBytes = 0;
  savedPath: string | undefined;
  /** Why it was stopped, or is not where it should be. */
  problem: string | undefined;
  /** Set where the cause lies on this machine, as with a full disk. */
  error: FailureCode | undefined;
  endedAt: number | undefined;
  /** It is to leave no file, even if Chrome finishes it first. */
  unwanted = false;
  /** Chrome has all of it, so it is too late to cancel. */
  arrived = false;
  readonly #browser: BrowserDownloads;
  readonly #ended = Promise.withResolvers<void>();

  constructor(id: string, tabId: string, begun: BegunDownload, browser: BrowserDownloads) {
    this.id = id;
    this.tabId = tabId;
    this.guid = begun.guid;
    this.url = begun.url.slice(0, MAX_URL_CHARS);
    this.suggestedFilename = safeName(begun.suggestedFilename).join("");
    this.#browser = browser;
  }

  get ended(): Promise<void> {
    return this.#ended.promise;
  }

  cancel(why: string): void {
    if (this.arrived) return;
    this.unwanted = true;
    this.problem ??= why;
    this.#browser.cancel(this.guid);
  }

  end(status: "completed" | "canceled", problem?: string): void {
    this.status = status;
    this.problem ??= problem;
    this.endedAt = performance.now();
    this.#ended.resolve();
  }
}

export function describeDownload(download: Download): Reply {
  const { id, url, suggestedFilename, status, savedPath, bytes, totalBytes, error, problem } = download;
  return {
    downloadId: id,
    status,
    savedPath,
    suggestedFilename,
    url: shortenedUrl(url),
    bytes,
    totalBytes: totalBytes > bytes ? totalBytes : undefined,
    error,
    problem,
  };
}

/** A session's downloads, and where they go. */
export class Downloads implements Feature {
  /** Oldest first. */
  readonly all: Download[] = [];
  /** What browser_set_download_behavior has set. */
  choice: { deny: boolean; quiet: boolean; folder?: string; workingFolder?: string } | undefined;
  readonly #session: Session;
  count = 0;

  constructor(session: Session) {
    this.#session = session;
  }

  get #running(): Download[] {
    return this.all.filter(({ endedAt }) => endedAt === undefined);
  }

  begin(tabId: string, begun: BegunDownload, browser: BrowserDownloads): Download {
    const download = new Download(`download-${++this.count}`, tabId, begun, browser);
    if (this.choice?.deny) download.cancel("Downloads are denied; browser_set_download_behavior accepts them.");
    else if (this.#running.length >= MAX_AT_ONCE) download.cancel(`${MAX_AT_ONCE} others were running.`);
    const oldest = this.all.findIndex(({ endedAt, unwanted }) => unwanted || endedAt !== undefined);
    if (this.all.push(download) > MAX_LISTED) this.all.splice(oldest, 1);
    return download;
  }

  /** Takes a finished file from where Chrome has put it. */
  async deliver(download: Download, source: string): Promise<void> {
    download.arrived = true;
    try {
      if (download.unwanted) await rm(source, { force: true });
      else download.savedPath = await this.#save(download, source);
      download.end(download.savedPath ? "completed" : "canceled");
    } catch (error) {
      download.error = toFailure(error).code;
      download.end("completed", `It could not be moved from ${source}: ${messageOf(error)}`);
    }
  }

  dispose(): void {
    for (const download of this.#running) download.cancel("The session ended.");
  }

  async #save(download: Download, source: string): Promise<string> {
    const { folder, workingFolder } = this.choice ?? {};
    const access = this.#session.fileAccess({ workingFolder });
    try {
      // The settings, or a link on the way, may have changed since the folder was chosen.
      if (folder) return await moveInto(allowedPath(folder, "download", access), source, download.suggestedFilename);
    } catch (error) {
      download.problem = messageOf(error);
    }
    return moveInto(access.sessionFolder, source, download.suggestedFilename);
  }
}
