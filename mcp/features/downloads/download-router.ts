import { rmSync, statfsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Protocol } from "devtools-protocol";
import { diskFull } from "../../../lib/base/failure.ts";
import { isWithin } from "../../../lib/base/files.ts";
import { log } from "../../../lib/base/log.ts";
import type { Tab } from "../../../lib/tab/tab.ts";
import type { HeldBrowser } from "../../browsers/held-browser.ts";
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

const routers = new WeakMap<HeldBrowser, DownloadRouter>();

export function routerOf(held: HeldBrowser, session: Session): DownloadRouter {
  const router = routers.get(held) ?? new DownloadRouter(held, session);
  routers.set(held, router);
  return router;
}

/**
 * Chrome has one download setting for a whole browser, so one router sets it, and tells downloads apart by their frame.
 * Where only agents are, Chrome saves to a folder of ours and asks nothing. Where a person is, it keeps its own ways,
 * and an agent's file is fetched from where it lands.
 */
export class DownloadRouter {
  readonly #held: HeldBrowser;
  readonly #incoming: string;
  readonly #personsFolder: string;
  readonly #routes = new Map<Tab, Route>();
  readonly #running = new Map<string, { name: string; download?: Download; owner?: Downloads }>();
  #behavior: "allowAndName" | "default" | undefined;

  constructor(held: HeldBrowser, { client }: Session) {
    const { root } = held.browser.connection;
    this.#held = held;
    // A Snap or Flatpak browser can reach its identity's folder.
    this.#incoming = join(held.source.identity?.folder ?? client.settings.home, "lattices-incoming");
    // Left by a browser that was killed, or by a download whose page had gone, of which Chrome says nothing.
    if (held.source.identity) rmSync(this.#incoming, { recursive: true, force: true });
    this.#personsFolder = join(client.desktop.home, "Downloads");
    root.on("Browser.downloadWillBegin", (begun) => this.#begin(begun));
    root.on("Browser.downloadProgress", (progress) => this.#progress(progress));
    root.on("Target.targetCreated", () => this.update());
    root.on("Target.detachedFromTarget", () => this.update());
    held.browser.on("pagesChanged", () => this.update());
    void root.closed.then(() => {
      for (const { download } of this.#running.values()) download?.end("canceled", "The browser closed.");
    });
  }

  /** Whether a session's downloads are taken in hand. A Chrome that the user started is left alone until asked. */
  serves(session: Session): boolean {
    return !this.#held.source.isExternal || session.state(Downloads).choice !== undefined;
  }

  add(tab: Tab, route: Route): void {
    this.#routes.set(tab, route);
    void tab.session.closed.then(() => setTimeout(() => this.#routes.delete(tab), CLOSED_TAB_MS).unref());
    this.update();
  }

  /** Chrome handles this before any later input or navigation, so nothing need wait for it. */
  update(): void {
    const { source, hasPerson, browser } = this.#held;
    const behavior = source.isExternal || hasPerson ? "default" : "allowAndName";
    if (behavior === this.#behavior || ![...this.#routes.values()].some(({ session }) => this.serves(session))) return;
    this.#behavior = behavior;
    browser.connection.root
      .send("Browser.setDownloadBehavior", { behavior, downloadPath: this.#incoming, eventsEnabled: true })
      .catch((error: unknown) => log("could not set where downloads go", error));
  }

  #begin(begun: Protocol.Browser.DownloadWillBeginEvent): void {
    const [tab, route] =
      [...this.#routes].find(
        ([one, { session }]) => one.frames.get(begun.frameId) && isAgents(one) && this.serves(session),
      ) ?? [];
    const owner = route?.session.state(Downloads);
    const download = tab && owner?.begin(reporterOf(tab).id, begun, this.#held.browser.connection.root);
    this.#running.set(begun.guid, { name: begun.suggestedFilename, download, owner });
    if (download) route?.onDownload(download);
  }

  #progress({ guid, state, receivedBytes, totalBytes, filePath }: Protocol.Browser.DownloadProgressEvent): void {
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
    // A person's, which began before Chrome had gone back to its own ways.
    else if (isWithin(this.#incoming, source))
      moveInto(this.#personsFolder, source, name).catch((error: unknown) => log("could not move a download", error));
  }

  /** Chrome does not say why a download failed, but a disk that has no room for more than what came tells. */
  #blameFullDisk(download: Download, name: string): void {
    const isOurs = this.#behavior === "allowAndName";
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

/** The tab in which the agent will look for news of a download: not a popup that was opened only for it. */
export function reporterOf(tab: Tab): Tab {
  return tab.isBlank ? (tab.opener ?? tab) : tab;
}

function isAgents(tab: Tab): boolean {
  return tab.owner === "agent" || tab.action !== undefined || (tab.session.isClosed && reporterOf(tab) !== tab);
}
