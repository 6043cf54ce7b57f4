import type { Protocol } from "devtools-protocol";
import { MAX_URL_CHARS } from "../../policy/urls.ts";
import type { Frame } from "../../tab/frame.ts";
import type { Tab } from "../../tab/tab.ts";
import type { CdpSession } from "../cdp/session.ts";
import { WireHeaders } from "./wire-headers.ts";

const MAX_REQUESTS = 500;
const BODY_BUFFERS = { maxTotalBufferSize: 20_000_000, maxResourceBufferSize: 5_000_000, maxPostDataSize: 65_536 };
/** What can change a page's text. Images, fonts, media, beacons and event streams cannot. */
const AWAITED_TYPES = new Set<Protocol.Network.ResourceType>(["XHR", "Fetch", "Script", "Stylesheet"]);

let lastSerial = 0;

/** One hop of a request: each redirect makes another, with the same `id`. */
export interface TrackedRequest {
  /** Orders the requests of all tabs. */
  serial: number;
  id: string;
  method: string;
  url: string;
  type: Protocol.Network.ResourceType;
  cdp: CdpSession;
  sent: Protocol.Network.RequestWillBeSentEvent;
  response?: Protocol.Network.Response;
  /** Chrome's name for why it failed. */
  error?: string;
  /** Bytes on the wire. */
  size?: number;
  /** On the clock of `sent.timestamp`, in seconds. */
  endedAt?: number;
}

/** A tab's recent requests. It also tells the tab's effect tracker of them. */
export class RequestLog {
  /** Oldest first. */
  readonly recent: TrackedRequest[] = [];
  /** How many no longer fit in `recent`. */
  dropped = 0;
  readonly wire: WireHeaders = new WireHeaders(MAX_REQUESTS);
  readonly #tab: Tab;
  readonly #open = new Map<string, TrackedRequest>();

  constructor(tab: Tab) {
    this.#tab = tab;
  }

  /** The request that brought a frame's document. */
  ofDocument({ documentId }: Frame): TrackedRequest | undefined {
    return this.recent.findLast(({ id }) => id === documentId);
  }

  follow(cdp: CdpSession): Promise<unknown> {
    const { effects } = this.#tab;
    this.wire.follow(cdp);
    cdp.on("Network.requestWillBeSent", (sent) => this.#start(sent, cdp));
    cdp.on("Network.responseReceived", ({ requestId, response }) => {
      const request = this.#open.get(requestId);
      if (!request) return;
      request.response = response;
      if (response.mimeType === "text/event-stream" || response.status === 204) effects.requestEnded(requestId);
      else this.#noteProgress(request);
    });
    cdp.on("Network.dataReceived", ({ requestId }) => this.#noteProgress(this.#open.get(requestId)));
    cdp.on("Network.loadingFinished", ({ requestId, timestamp, encodedDataLength }) =>
      this.#end(requestId, { endedAt: timestamp, size: encodedDataLength }),
    );
    cdp.on("Network.loadingFailed", ({ requestId, timestamp, errorText, blockedReason }) =>
      this.#end(requestId, { endedAt: timestamp, error: errorText || `blocked: ${blockedReason}` }),
    );
    cdp.on("Network.webSocketFrameSent", () => effects.socketSent());
    cdp.on("Network.webSocketFrameReceived", () => effects.socketReceived());
    return cdp.send("Network.enable", BODY_BUFFERS);
  }

  #start(sent: Protocol.Network.RequestWillBeSentEvent, cdp: CdpSession): void {
    if (!/^https?:/.test(sent.request.url)) return;
    const { effects } = this.#tab;
    const { requestId: id, type = "Other", frameId } = sent;
    sent.request.url = sent.request.url.slice(0, MAX_URL_CHARS);
    const { method, url } = sent.request;
    const previous = this.#open.get(id);
    // A worker's script has no loader, and is reported as finished to the worker alone.
    const canChangePage = AWAITED_TYPES.has(type) && sent.loaderId !== "";
    if (previous) {
      Object.assign(previous, { endedAt: sent.timestamp, response: sent.redirectResponse });
      effects.requestRedirected(id, method, url);
    } else effects.requestStarted({ id, method, url, frameId, canChangePage, signature: signatureOf(sent) });
    // The stack has served its purpose, and is most of the event's size.
    sent.initiator.stack = undefined;
    const request = { serial: ++lastSerial, id, method, url, type, cdp, sent };
    this.#open.set(id, request);
    if (this.recent.push(request) <= MAX_REQUESTS) return;
    const oldest = this.recent.shift() as TrackedRequest;
    this.dropped++;
    if (this.#open.get(oldest.id) === oldest) this.#end(oldest.id, {});
  }

  #end(id: string, outcome: Partial<TrackedRequest>): void {
    const request = this.#open.get(id);
    if (!request) return;
    const { frames, effects } = this.#tab;
    this.#open.delete(id);
    Object.assign(request, outcome);
    effects.requestEnded(id);
    const frame = frames.get(request.sent.frameId);
    if (!frame || request.type !== "Document" || request.error !== "net::ERR_ABORTED" || !request.response) return;
    // The navigation has had an answer, and yet ends without a document: it was a download, or the answer was empty.
    if (request.response.status === 200 && frame.documentId !== id) this.#tab.emit("download", undefined);
    const latest = this.recent.findLast(({ type, sent }) => type === "Document" && sent.frameId === frame.id);
    if (latest === request) frames.setPhase(frame.id, "idle", ["started"]);
  }

  #noteProgress(request: TrackedRequest | undefined): void {
    if (request?.type !== "Fetch" || !this.#tab.action) return;
    const headers = JSON.stringify(request.response?.headers ?? {});
    if (headers.includes("no-store"))
      this.#tab.effects.requestMayGoUnread(request.id, /"content-length"/i.test(headers));
  }
}

/** One `/graphql` serves pollers and actions alike, so the body and the calling code count too. Timestamps do not. */
function signatureOf({ request, initiator }: Protocol.Network.RequestWillBeSentEvent): string {
  const callers = initiator.stack?.callFrames.slice(0, 12).map((frame) => `${frame.lineNumber}:${frame.columnNumber}`);
  const what = `${request.method} ${request.url.slice(0, 500)} ${request.postData?.slice(0, 500) ?? ""}`;
  return `${what.replace(/\d{9,}/g, "")} ${callers?.join()}`;
}

/** Why a request failed. Chrome ends an empty answer and a download as aborted too. */
export function errorOf({ error, response }: TrackedRequest): string | undefined {
  return response && error === "net::ERR_ABORTED" ? undefined : error;
}

export function hasFailed(request: TrackedRequest): boolean {
  return errorOf(request) !== undefined || (request.response?.status ?? 0) >= 400;
}

/** In milliseconds, once it has ended. */
export function durationOf({ sent, endedAt }: TrackedRequest): number | undefined {
  return endedAt === undefined ? undefined : Math.max(0, (endedAt - sent.timestamp) * 1000);
}
