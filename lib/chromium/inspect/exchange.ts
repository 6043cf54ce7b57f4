import type { Protocol } from "devtools-protocol";
import type { Deadline } from "../../base/deadline.ts";
import { CdpError } from "../cdp/session.ts";
import { durationOf, type TrackedRequest } from "../network/requests.ts";
import type { ChromiumTab } from "../tab.ts";

const MAX_BODY_CHARS = 5_000_000;
const BINARY_TYPE = /^(?:image\/(?!svg)|audio\/|video\/|font\/)|wasm|pdf|zip|protobuf/;

/** Its text, or why there is none. */
export type Body = { text: string; missing?: undefined } | { text?: undefined; missing: string };

/** In milliseconds; a phase that did not happen is undefined. `connect` includes `ssl`. */
export type Phases = Partial<Record<"blocked" | "dns" | "connect" | "ssl" | "send" | "wait" | "receive", number>>;

export interface Field {
  name: string;
  value: string;
}

/** A request and its response. */
export interface Exchange {
  url: string;
  requestHeaders: Field[];
  requestBody?: Body;
  status?: number;
  responseHeaders: Field[];
  responseBody?: Body;
  /** The request that this one redirected to. */
  next?: TrackedRequest;
}

export function headerOf(headers: Field[], wanted: string): string {
  return headers.find(({ name }) => name.toLowerCase() === wanted)?.value ?? "";
}

export async function readExchange(
  tab: ChromiumTab,
  tracked: TrackedRequest,

  withResponseBody: boolean,
  deadline: Deadline,
): Promise<Exchange> {
  const { response, cdp } = tracked;
  const { requestId, request } = tracked.sent;
  const hops = tab.requests.recent.filter(({ sent }) => sent.requestId === requestId);
  const hop = hops.indexOf(tracked);
  const next = hops[hop + 1];
  // A hop that a cache answered has no wire headers, and then it is unknown which the others belong to.
  const ofHop = <T>(all: T[] | undefined): T | undefined => (all?.length === hops.length ? all[hop] : undefined);
  const wire = tab.requests.wire.of(requestId);
  const answer = ofHop(wire?.responses) ?? response;
  const requestHeaders = fieldsOf(ofHop(wire?.requests) ?? request.headers);

  const fetchBody = async (
    type: string,
    fetch: () => Promise<Protocol.Network.GetResponseBodyResponse>,
  ): Promise<Body> => {
    if (BINARY_TYPE.test(type)) return { missing: "binary" };
    const gone = { missing: "Chrome does not hold it: it is too large, was never read, or its page has gone" };
    if (cdp.isClosed) return gone;
    try {
      const { body, base64Encoded } = await tab.race(deadline, fetch);
      const text = base64Encoded ? Buffer.from(body, "base64").toString() : body;
      if (text.length > MAX_BODY_CHARS) return { missing: "too large" };
      return text.includes("\0") ? { missing: "binary" } : { text: withoutFiles(text, type) };
    } catch (error) {
      if (error instanceof CdpError) return gone;
      throw error;
    }
  };
  const postData = async (): Promise<Protocol.Network.GetResponseBodyResponse> => {
    if (request.postData !== undefined) return { body: request.postData, base64Encoded: false };
    const { postData: body, base64Encoded } = await cdp.send("Network.getRequestPostData", { requestId });
    return { body, base64Encoded };
  };
  const requestBody = request.hasPostData
    ? await fetchBody(headerOf(requestHeaders, "content-type"), postData)
    : undefined;
  const responseHeaders = fieldsOf(answer?.headers ?? {});
  const exchange = { url: request.url, requestHeaders, requestBody, status: answer?.status, responseHeaders, next };
  if (!withResponseBody || !response || next || response.status === 204) return exchange;
  const responseBody =
    tracked.endedAt === undefined
      ? { missing: "it has not been read to its end" }
      : await fetchBody(response.mimeType, () => cdp.send("Network.getResponseBody", { requestId }));
  return { ...exchange, responseBody };
}

export function phasesOf(tracked: TrackedRequest): Phases {
  const timing = tracked.response?.timing;
  const total = durationOf(tracked);
  if (!timing) return { wait: total };
  // Chrome counts these from `requestTime`, and gives -1 for what did not happen.
  const span = (start: number, end: number): number | undefined => (start < 0 ? undefined : Math.max(0, end - start));
  const queued = Math.max(0, (timing.requestTime - tracked.sent.timestamp) * 1000);
  const firstStart = [timing.dnsStart, timing.connectStart, timing.sendStart].find((start) => start >= 0) ?? 0;
  return {
    blocked: queued + firstStart,
    dns: span(timing.dnsStart, timing.dnsEnd),
    connect: span(Math.max(timing.connectStart, timing.dnsEnd), timing.connectEnd),
    ssl: span(timing.sslStart, timing.sslEnd),
    send: span(timing.sendStart, timing.sendEnd),
    wait: span(Math.max(0, timing.sendEnd), timing.receiveHeadersEnd),
    receive: total === undefined ? undefined : span(queued + timing.receiveHeadersEnd, total),
  };
}

/** Chrome joins the values of a repeated header with newlines. */
function fieldsOf(headers: Protocol.Network.Headers): Field[] {
  return Object.entries(headers)
    .filter(([name]) => !name.startsWith(":"))
    .flatMap(([name, values]) => values.split("\n").map((value) => ({ name, value })));
}

/** A file that a person uploaded is not the agent's to read. */
function withoutFiles(body: string, contentType: string): string {
  const boundary = /^multipart\/.*boundary="?([^";]+)/i.exec(contentType)?.[1];
  if (!boundary) return body;
  const parts = body.split(`--${boundary}`);
  return parts
    .map((part) => part.replace(/^(\r\n[^\r]*filename=.*?\r\n\r\n).*/s, "$1(a file)\r\n"))
    .join(`--${boundary}`);
}
