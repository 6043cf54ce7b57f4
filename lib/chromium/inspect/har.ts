import type { Deadline } from "../../base/deadline.ts";
import { VERSION } from "../../base/version.ts";
import { errorOf, type TrackedRequest } from "../network/requests.ts";
import type { ChromiumTab } from "../tab.ts";
import { type Exchange, headerOf, phasesOf, readExchange } from "./exchange.ts";

const MAX_BODIES_CHARS = 20_000_000;
const TYPES_WITH_BODIES = new Set(["Document", "XHR", "Fetch"]);

/** These requests of a tab as HAR 1.2. */
export async function harOf(tab: ChromiumTab, requests: TrackedRequest[], deadline: Deadline): Promise<object> {
  const entries: object[] = [];
  let room = MAX_BODIES_CHARS;
  for (const request of requests) {
    const exchange = await readExchange(tab, request, room > 0 && TYPES_WITH_BODIES.has(request.type), deadline);
    if (room <= 0 && exchange.requestBody) exchange.requestBody = { missing: "the file is full" };
    room -= (exchange.responseBody?.text?.length ?? 0) + (exchange.requestBody?.text?.length ?? 0);
    entries.push(entryOf(request, exchange));
  }
  return { log: { version: "1.2", creator: { name: "lattices", version: VERSION }, entries } };
}

/** The format has -1 for what is unknown, and lets names that start with `_` extend it. */
function entryOf(tracked: TrackedRequest, exchange: Exchange): object {
  const { sent, response } = tracked;
  const { url, requestHeaders, requestBody, responseHeaders, responseBody } = exchange;
  const { blocked = -1, dns = -1, connect = -1, ssl = -1, send = 0, wait = 0, receive = 0 } = phasesOf(tracked);
  const common = { httpVersion: response?.protocol ?? "", cookies: [], headersSize: -1, bodySize: -1 };
  return {
    startedDateTime: new Date(sent.wallTime * 1000).toISOString(),
    time: [blocked, dns, connect, send, wait, receive].reduce((sum, ms) => sum + Math.max(0, ms), 0),
    request: {
      method: sent.request.method,
      // Chrome leaves some characters in an address that a URI may not hold.
      url: url.replace(/(?<=\/\/[^/]*\/.*)(?:[[\]{}|\\^`]|%(?![\da-f]{2}))/gi, encodeURIComponent),
      ...common,
      headers: requestHeaders,
      queryString: [...new URL(url).searchParams].map(([name, value]) => ({ name, value })),
      postData: requestBody && {
        mimeType: headerOf(requestHeaders, "content-type"),
        text: requestBody.text ?? "",
        comment: requestBody.missing,
      },
    },
    response: {
      status: exchange.status ?? 0,
      statusText: response?.statusText ?? "",
      ...common,
      headers: responseHeaders,
      content: {
        size: responseBody?.text === undefined ? (tracked.size ?? 0) : Buffer.byteLength(responseBody.text),
        mimeType: response?.mimeType ?? "x-unknown",
        text: responseBody?.text,
        comment: responseBody?.missing,
      },
      redirectURL: headerOf(responseHeaders, "location"),
      _transferSize: tracked.size,
      _error: errorOf(tracked),
    },
    cache: {},
    timings: { blocked, dns, connect, ssl, send, wait, receive },
    _resourceType: tracked.type.toLowerCase(),
  };
}
