import type { Filled } from "../../lib/actions/fill.ts";
import { shorten } from "../../lib/base/text.ts";
import type { FieldState } from "../../lib/page-api/types.ts";
import type { Pending } from "../../lib/tab/effects.ts";
import type { ElementInfo } from "../../lib/tab/refs.ts";
import type { PageReport } from "./page-report.ts";
import { shownUrl } from "./urls.ts";

/** The last step of a call, where a tool's data gets its wording and its advice. */

const LISTED_PENDING = 3;
const PENDING_URL_CHARS = 150;

/** A tool's data as a client gets it. An `ElementInfo` in it becomes Markdown when it is turned into JSON. */
export type Reply = Record<string, unknown>;

export interface Attachment {
  mimeType: string;
  /** In base64. */
  data: string;
}

/** Puts a page's report, if the data holds one, after the tool's own keys. Their `next` and `cursor` win. */
export function presentReply({ report, ...own }: Reply & { report?: PageReport }): Reply {
  if (!report) return own;
  const { cursor, blockedBy, pending, ...shown } = report;
  const { next: ownNext, cursor: ownCursor, ...ownShown } = own;
  const isPending = pending.length > 0 && !report.dialog;
  const answer = `browser_dialog {action: "accept" or "dismiss"${report.dialog ? "" : `, tab: "${blockedBy}"`}}`;
  const next =
    (report.dialog ?? blockedBy)
      ? answer
      : isPending
        ? "Do not repeat the action; browser_wait_for waits for its result."
        : undefined;
  const given = Object.entries(shown).filter(([key, value]) => value !== undefined && own[key] === undefined);
  return {
    ...ownShown,
    ...Object.fromEntries(given),
    pending: isPending ? listPending(pending) : undefined,
    next: ownNext ?? next,
    cursor: ownCursor ?? cursor,
  };
}

function listPending(pending: Pending[]): string[] {
  const distinct = [...new Set(pending.map(describePending))];
  const more = distinct.length - LISTED_PENDING;
  return more > 0 ? [...distinct.slice(0, LISTED_PENDING), `${more} more`] : distinct;
}

function describePending(pending: Pending): string {
  switch (pending.kind) {
    case "navigation":
      return `navigation to ${shownUrl(pending.url, PENDING_URL_CHARS)}`;
    case "frame":
      return `frame ${shownUrl(pending.url, PENDING_URL_CHARS)}`;
    case "request":
      return `${pending.method} ${shownUrl(pending.url, PENDING_URL_CHARS)}`;
    case "download":
      return pending.name === undefined
        ? "a download, which is lost if you leave this page before it begins"
        : `download ${shorten(pending.name, 80)}`;
    case "selector":
      return `selector ${JSON.stringify(pending.selector)}${pending.gone ? " to go" : ""}${pending.problem ? `: ${pending.problem}` : ""}`;
    case "socket":
      return "a WebSocket's answer";
    case "scripts":
      return "the page's own scripts";
    case "silence":
      return "the page, which does not answer yet";
    case "unread":
      return "the page, which has not been read yet";
  }
}

/** What the pointer is over. */
export function presentHit(element: ElementInfo | undefined): ElementInfo | string {
  return element ?? "the page";
}

/** A field that holds something other than what was entered. */
export interface Kept {
  filled: Filled;
  state: FieldState;
}

export function describeKept({ filled: { info, expected }, state: { value, secret } }: Kept): string {
  return `${info} holds ${secret ? `${value.length} of ${expected.length} characters, not what was entered` : JSON.stringify(shorten(value, 500))}`;
}
