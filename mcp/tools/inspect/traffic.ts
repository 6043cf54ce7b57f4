import { z } from "zod";
import { Failure } from "../../../lib/base/failure.ts";
import { shorten } from "../../../lib/base/text.ts";
import type { Field } from "../../../lib/chromium/inspect/exchange.ts";
import { type Body, phasesOf, readExchange } from "../../../lib/chromium/inspect/exchange.ts";
import { durationOf, errorOf, hasFailed, type TrackedRequest } from "../../../lib/chromium/network/requests.ts";
import type { ChromiumTab } from "../../../lib/chromium/tab.ts";
import { refuseUnlessWeb } from "../../../lib/snapshot/read.ts";
import { maxChars } from "../../definition/arguments.ts";
import { definePageTool, defineTool } from "../../definition/define-tool.ts";
import { fileSaver } from "../../reply/save-file.ts";
import { overwrite, path } from "./arguments.ts";

const BODY_CHARS = 4000;
const MAX_VALUE_CHARS = 500;
const MAX_FIELDS = 60;
/** What Chrome adds to every request. */
const ROUTINE_HEADER =
  /^(?:sec-ch-ua|sec-fetch-)|^(?:accept-encoding|connection|host|keep-alive|priority|upgrade-insecure-requests|user-agent)$/i;

export const request = defineTool({
  name: "browser_request",
  toolset: "inspect",
  description: "Read one request's headers, timing and bodies, with credentials masked.",
  example: "r12",
  positional: ["id"],
  effect: "read",
  input: {
    id: z
      .string()
      .trim()
      .regex(/^r\d+$/, "must be a request's id, such as r12")
      .describe("From browser_list_requests or browser_console"),
  },
  unlisted: { maxChars: maxChars.default(BODY_CHARS).describe("For each body") },
  async run({ session, deadline }, { id, maxChars: budget }) {
    const [found] = session.tabs.all.flatMap((tab) =>
      shownRequests(tab)
        .filter(({ serial }) => `r${serial}` === id)
        .map((tracked) => ({ tab, tracked })),
    );
    if (!found) {
      const message = `${id} is not among the recent requests of this session's tabs.`;
      throw new Failure("not_found", message, "Take an id from browser_list_requests.");
    }
    const { tab, tracked } = found;
    refuseUnlessWeb(tab);
    const exchange = await readExchange(tab, tracked, true, deadline);
    const { requestBody, responseBody, next } = exchange;
    const phases = Object.entries({ total: durationOf(tracked), ...phasesOf(tracked) });
    const { fromDiskCache, fromServiceWorker } = tracked.response ?? {};
    return {
      method: tracked.method,
      url: shorten(exchange.url, 2000),
      status: exchange.status,
      failed: errorOf(tracked),
      pending: tracked.endedAt === undefined || undefined,
      redirected_to: next && `r${next.serial}`,
      from: fromServiceWorker ? "service worker" : fromDiskCache ? "cache" : undefined,
      bytes: tracked.size,
      ms: Object.fromEntries(phases.flatMap(([phase, ms = 0]) => (ms >= 1 ? [[phase, Math.round(ms)]] : []))),
      request_headers: toMap(exchange.requestHeaders.filter(({ name }) => !ROUTINE_HEADER.test(name))),
      request_body: requestBody && shorten(textOf(requestBody), budget),
      response_headers: toMap(exchange.responseHeaders),
      ...(responseBody && session.cursors.startText("response_body", textOf(responseBody), budget)),
    };
  },
});

export const har = definePageTool({
  name: "browser_har",
  toolset: "inspect",
  description: "Save this tab's recent requests as a HAR file, with credentials masked.",
  example: "session.har",
  positional: ["path"],
  waitMs: 30_000,
  input: { path },
  unlisted: { overwrite },
  async run({ caller, tab, session, deadline }, destination) {
    refuseUnlessWeb(tab);
    const save = fileSaver({ session, caller }, destination, "requests.har");
    const { harOf } = await import("../../../lib/chromium/inspect/har.ts");
    const requests = shownRequests(tab);
    const failed = requests.filter(hasFailed);
    const file = await harOf(tab, requests, deadline);
    return {
      path: save({ json: file }),
      requests: requests.length,
      failed: failed.length || undefined,
      dropped: tab.requests.dropped || undefined,
    };
  },
});

/** A person's tab may have been to a domain that the session may not see. */
function shownRequests(tab: ChromiumTab): TrackedRequest[] {
  return tab.requests.recent.filter(({ sent }) => !tab.policyError(sent.documentURL));
}

function textOf({ text, missing }: Body): string {
  return text ?? `(not shown: ${missing})`;
}

function toMap(fields: Field[]): Record<string, string | string[] | undefined> | undefined {
  if (fields.length === 0) return undefined;
  const byName = [...Map.groupBy(fields.slice(0, MAX_FIELDS), ({ name }) => name.toLowerCase())].map(([name, all]) => {
    const values = all.map(({ value }) => shorten(value, MAX_VALUE_CHARS));
    return [name, values.length > 1 ? values : values[0]] as const;
  });
  return Object.fromEntries(byName);
}
