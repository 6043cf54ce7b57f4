import { rmSync, statfsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { diskFull } from "../../../lib/base/failure.ts";
import { isWithin } from "../../../lib/base/files.ts";
import { log } from "../../../lib/base/log.ts";
import type { BegunDownload, DownloadProgress } from "../../../lib/chromium/browser/downloads.ts";
import { BrowserDownloads } from "../../../lib/chromium/browser/downloads.ts";
import type { ChromiumTab } from "../../../lib/chromium/tab.ts";
import type { HeldBrowser } from "../../browsers/held-browser.ts";
import { reporterOf } from "../../reply/notices.ts";
import type { ClientContext } from "../../session/client.ts";
import type { Session } from "../../session/session.ts";
import { type Download, Downloads } from "./downloads.ts";
import { moveInto } from "./move-into.ts";

/** A popup that turns out to be a download closes before Chrome says so. */
const CLOSED_TAB_MS = 5000;
/** Chrome's own files come and go meanwhile, so a disk with less room than this counts as full. */
const FULL_DISK_BYTES = 8_000_000;

interface Route {
  session: Session;
  onDownload(download: Download): void;
}

/**
 * Chrome has one download setting for a whole browser, so one router sets it, and tells downloads apart by their frame.
 * While only agents use the browser, Chrome saves to a folder of ours and asks nothing. While a person does, Chrome
 * behaves as usual, and an agent's file is moved from wherever it lands.
 */
export class DownloadRouter {
  readonly #held: HeldBrowser;
  readonly #chrome: BrowserDownloads;
  readonly #routes = new Map<ChromiumTab, Route>();
  readonly #running = new Map<string, { name: string; download?: Download; owner?: Downloads }>();
  #incoming = "";
  #personsFolder = "";
  #savesToOurs: boolean | undefined;

  constructor(held: HeldBrowser) {
    this.#held = held;
    this.#chrome = new BrowserDownloads(held.browser, {
      onBegin: (begun) => this.#begin(begun),
      onProgress: (progress) => this.#progress(progress),
      onPagesChanged: () => this.update(),
    });
  }

  dispose(): void {
    for (const { download } of this.#running.values()) download?.end("canceled", "The browser closed.");
  }

  /** Whether a session's downloads are handled. A Chrome that the user started is left alone until asked. */
  serves(session: Session): boolean {
    return !this.#held.source.isExternal || session.feature(Downloads).choice !== undefined;
  }

  add(tab: ChromiumTab, route: Route): void {
    if (!this.#incoming) this.#chooseFolders(route.session.client);
    this.#routes.set(tab, route);
    tab.on("close", () => setTimeout(() => this.#routes.delete(tab), CLOSED_TAB_MS).unref());
    this.update();
  }

  /** Chrome handles this before any later input or navigation, so nothing need wait for it. */
  update(): void {
    const savesToOurs = !this.#held.source.isExternal && !this.#held.hasPerson;
    if (savesToOurs === this.#savesToOurs || ![...this.#routes.values()].some(({ session }) => this.serves(session)))
      return;
    this.#savesToOurs = savesToOurs;
    this.#chrome
      .saveTo(savesToOurs ? this.#incoming : undefined)
      .catch((error: unknown) => log("could not set where downloads go", error));
  }

  #chooseFolders({ settings, desktop }: ClientContext): void {
    const { identity } = this.#held.source;
    // A Snap or Flatpak browser can reach its identity's folder.
    this.#incoming = join(identity?.folder ?? settings.home, "lattices-incoming");
    // Left by a browser that was killed, or by a download whose page had gone, of which Chrome says nothing.
    if (identity) rmSync(this.#incoming, { recursive: true, force: true });
    this.#personsFolder = join(desktop.home, "Downloads");
  }

  #begin(begun: BegunDownload): void {
    const [tab, route] =
      [...this.#routes].find(
        ([one, { session }]) => one.frames.get(begun.frameId) && isAgents(one) && this.serves(session),
      ) ?? [];
    const owner = route?.session.feature(Downloads);
    const download = tab && owner?.begin(reporterOf(tab).id, begun, this.#chrome);
    this.#running.set(begun.guid, { name: begun.suggestedFilename, download, owner });
    if (download) route?.onDownload(download);
  }

  #progress({ guid, state, receivedBytes, totalBytes, filePath }: DownloadProgress): void {
    const running = this.#running.get(guid);
    if (!running) return;
    const { name, download, owner } = running;
    const source = filePath ?? join(this.#incoming, guid);
    // The event that ends a failed download counts no bytes.
    const bytes = state === "canceled" ? (download?.bytes ?? 0) : receivedBytes;
    if (download) Object.assign(download, { status: "inProgress", bytes, totalBytes });
    if (state === "inProgress") return;
    this.#running.delete(guid);
    if (state === "canceled") {
      if (download && !download.unwanted) this.#blameFullDisk(download, name);
      // Chrome would keep trying one that broke off.
      download?.cancel("The server refused it, the connection broke, or Chrome blocked it.");
      download?.end("canceled");
    } else if (download) void owner?.deliver(download, source);
    // A person's, which began before Chrome had gone back to its usual behaviour.
    else if (isWithin(this.#incoming, source))
      moveInto(this.#personsFolder, source, name).catch((error: unknown) => log("could not move a download", error));
  }

  /** Chrome does not say why a download failed, but a disk that has no room for more than what came tells. */
  #blameFullDisk(download: Download, name: string): void {
    const isOurs = this.#savesToOurs;
    const folder = isOurs ? dirname(this.#incoming) : this.#personsFolder;
    const partial = `${isOurs ? join(this.#incoming, download.guid) : join(folder, name)}.crdownload`;
    try {
      const { bavail, bsize } = statfsSync(folder);
      const room = bavail * bsize + (statSync(partial, { throwIfNoEntry: false })?.size ?? 0);
      if (room - download.bytes >= FULL_DISK_BYTES) return;
      const { code, message } = diskFull(folder);
      Object.assign(download, { error: code, problem: message });
    } catch (error) {
      log("could not measure the disk", error);
    }
  }
}

function isAgents(tab: ChromiumTab): boolean {
  return tab.owner === "agent" || tab.action !== undefined;
}
