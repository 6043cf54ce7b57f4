import type { Protocol } from "devtools-protocol";
import { ignore } from "../../base/failure.ts";
import type { CdpSession } from "../cdp/session.ts";
import type { Browser } from "./browser.ts";

export type BegunDownload = Protocol.Browser.DownloadWillBeginEvent;
export type DownloadProgress = Protocol.Browser.DownloadProgressEvent;

export interface DownloadListener {
  onBegin(download: BegunDownload): void;
  onProgress(progress: DownloadProgress): void;
  /** A page has come or gone, which may change whether a person is there. */
  onPagesChanged(): void;
}

/** Chrome's downloads, which have one setting and one stream of events for the whole browser. */
export class BrowserDownloads {
  readonly #root: CdpSession;

  constructor(browser: Browser, listener: DownloadListener) {
    this.#root = browser.connection.root;
    this.#root.on("Browser.downloadWillBegin", (download) => listener.onBegin(download));
    this.#root.on("Browser.downloadProgress", (progress) => listener.onProgress(progress));
    for (const event of ["Target.targetCreated", "Target.detachedFromTarget"] as const)
      this.#root.on(event, () => listener.onPagesChanged());
    browser.on("pagesChanged", () => listener.onPagesChanged());
  }

  /** With a folder, Chrome asks nothing and saves each file there under its `guid`. Without, it behaves as usual. */
  saveTo(folder: string | undefined): Promise<unknown> {
    return this.#root.send("Browser.setDownloadBehavior", {
      behavior: folder ? "allowAndName" : "default",
      downloadPath: folder,
      eventsEnabled: true,
    });
  }

  cancel(guid: string): void {
    this.#root.send("Browser.cancelDownload", { guid }).catch(ignore);
  }
}
