import type { Protocol } from "devtools-protocol";
import { MAX_URL_CHARS } from "../../policy/urls.ts";
import type { Tab } from "../../tab/tab.ts";
import type { CdpSession } from "../cdp/session.ts";
import { WireHeaders } from "./wire-headers.ts";

const MAX_REQUESTS = 500;
const MAX_HABITS = 200;
const BODY_BUFFERS = { maxTotalBufferSize: 20_000_000, maxResourceBufferSize: 5_000_000, maxPostDataSize: 65_536 };
/** What can change a page's text; images, fonts, media, beacons and streams cannot. */
const AWAITED_TYPES = new Set<Protocol.Network.ResourceType>(["XHR", "Fetch", "Script", "Stylesheet"]);
const LONG_POLL_GAP_MS = 100;
const UNREAD_MS = 150;
const UNREAD_STREAM_MS = 600;

let lastSerial = 0;

export interface TrackedRequest {
  /** Orders the requests of all tabs. */
  serial: number;
  session: CdpSession;
  sent: Protocol.Network.RequestWillBeSentEvent;
  type: Protocol.Network.ResourceType;
  response?: Protocol.Network.Response;
  /** Chrome's name for why it failed. */
  error?: string;
  /** Bytes on the wire. */
  size?: number;
  /** On the clock of `sent.timestamp`, in seconds. */
  endedAt?: number;
  /** What it has in common with its repeats. */
  habit: string;
  unreadTimer?: ReturnType<typeof setTimeout>;
}

/** A tab's recent requests, and which of them the current action has to wait for. */
export class Requests {
  /** Oldest first. Each hop of a redirect is a request of its own. */
  readonly recent: TrackedRequest[] = [];
  /** Those that the current action began, and that are still in flight. */
  readonly awaited = new Set<TrackedRequest>();
  /** How many have been awaited so far. */
  claimed = 0;
  /** How many no longer fit in `recent`. */
  dropped = 0;
  readonly wire: WireHeaders = new WireHeaders(MAX_REQUESTS);
  readonly #tab: Tab;
  readonly #open = new Map<string, TrackedRequest>();
  readonly #habits = new Map<string, { outside: number; endedAt: number }>();

  constructor(tab: Tab) {
    this.#tab = tab;
  }

  /** The request that brought the main frame's document. */
  get document(): TrackedRequest | undefined {
    const { loaderId } = this.#tab.frames.main;
    return this.recent.findLast(({ sent }) => sent.requestId === loaderId);
  }

  follow(session: CdpSession): Promise<unknown> {
    this.wire.follow(session);
    session.on("Network.requestWillBeSent", (sent) => this.#start(sent, session));
    session.on("Network.responseReceived", ({ requestId, response }) => {
      const request = this.#open.get(requestId);
      if (!request) return;
      request.response = response;
      if (response.mimeType === "text/event-stream" || response.status === 204) this.#stopAwaiting(request);
      else this.#giveUpIfUnread(request);
    });
    session.on("Network.dataReceived", ({ requestId }) => this.#giveUpIfUnread(this.#open.get(requestId)));
    session.on("Network.loadingFinished", ({ requestId, timestamp, encodedDataLength }) =>
      this.#end(requestId, { endedAt: timestamp, size: encodedDataLength }),
    );
    session.on("Network.loadingFailed", ({ requestId, timestamp, errorText, blockedReason }) =>
      this.#end(requestId, { endedAt: timestamp, error: errorText || `blocked: ${blockedReason}` }),
    );
    // Chrome reports no end for what a document leaves in flight.
    const abandon = (frameId: string): void => {
      const all = frameId === this.#tab.targetId;
      for (const request of this.awaited) if (all || request.sent.frameId === frameId) this.#stopAwaiting(request);
      if (all) this.#habits.clear();
    };
    session.on("Page.frameNavigated", ({ frame }) => abandon(frame.id));
    session.on("Page.frameDetached", ({ frameId }) => abandon(frameId));
    return session.send("Network.enable", BODY_BUFFERS);
  }

  #start(sent: Protocol.Network.RequestWillBeSentEvent, session: CdpSession): void {
    if (!/^https?:/.test(sent.request.url)) return;
    sent.request.url = sent.request.url.slice(0, MAX_URL_CHARS);
    const previous = this.#open.get(sent.requestId);
    const followsAwaited = previous !== undefined && this.awaited.has(previous);
    if (previous) this.#end(sent.requestId, { endedAt: sent.timestamp, response: sent.redirectResponse });
    const type = sent.type ?? "Other";
    const request: TrackedRequest = { serial: ++lastSerial, session, sent, type, habit: habitOf(sent) };
    // The stack has served its purpose, and is most of the event's size.
    sent.initiator.stack = undefined;
    this.#open.set(sent.requestId, request);
    if (this.recent.push(request) > MAX_REQUESTS) {
      this.dropped++;
      const oldest = this.recent.shift() as TrackedRequest;
      if (this.#open.get(oldest.sent.requestId) === oldest) this.#open.delete(oldest.sent.requestId);
      this.#stopAwaiting(oldest);
    }
    if (this.#tab.action) this.#tab.action.effectCount++;
    // A worker's script is reported as finished to the worker alone.
    if (!AWAITED_TYPES.has(type) || !sent.loaderId) return;
    if (!(previous ? followsAwaited : this.#isEffect(request))) return;
    this.awaited.add(request);
    this.claimed++;
  }

  /** A request that the page also makes on its own, such as a poll, is background. */
  #isEffect({ habit }: TrackedRequest): boolean {
    const known = this.#habits.get(habit);
    const polling = known && (known.outside > 1 || performance.now() - known.endedAt < LONG_POLL_GAP_MS);
    if (!polling && this.#tab.action?.claims(habit)) return true;
    if (this.#habits.size > MAX_HABITS) this.#habits.clear();
    this.#habits.set(habit, { outside: (known?.outside ?? 0) + 1, endedAt: -Infinity });
    return false;
  }

  #end(requestId: string, outcome: Partial<TrackedRequest>): void {
    const request = this.#open.get(requestId);
    if (!request) return;
    this.#open.delete(requestId);
    Object.assign(request, outcome);
    const habit = this.#habits.get(request.habit);
    if (habit) habit.endedAt = performance.now();
    this.#stopAwaiting(request);
    // A download or an empty answer ends a navigation without a new document.
    const { frameId } = request.sent;
    if (!frameId || request.error !== "net::ERR_ABORTED" || !request.response) return;
    const latest = this.recent.findLast(({ type, sent }) => type === "Document" && sent.frameId === frameId);
    if (latest === request) this.#tab.frames.setPhase(frameId, "idle", ["started"]);
  }

  /** Chrome never finishes a `no-store` answer whose body the page leaves unread. */
  #giveUpIfUnread(request: TrackedRequest | undefined): void {
    if (request?.type !== "Fetch" || !this.awaited.has(request)) return;
    const headers = JSON.stringify(request.response?.headers ?? {});
    if (!headers.includes("no-store")) return;
    clearTimeout(request.unreadTimer);
    const patience = /"content-length"/i.test(headers) ? UNREAD_MS : UNREAD_STREAM_MS;
    request.unreadTimer = setTimeout(() => this.#stopAwaiting(request), patience);
  }

  #stopAwaiting(request: TrackedRequest): void {
    if (this.awaited.delete(request)) this.#tab.pulse();
  }
}

/** One `/graphql` serves pollers and actions alike, so the body and the calling code count too. Timestamps do not. */
function habitOf({ request, initiator }: Protocol.Network.RequestWillBeSentEvent): string {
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
