import { type Action, act } from "../../lib/actions/action.ts";
import { Failure, isFailure } from "../../lib/base/failure.ts";
import { log } from "../../lib/base/log.ts";
import { shorten } from "../../lib/base/text.ts";
import { redactor } from "../../lib/chromium/console/console.ts";
import { changedLines } from "../../lib/markup/diff.ts";
import { aroundMatches, comparable, linesHolding } from "../../lib/markup/excerpt.ts";
import { arrange, totalLength, withoutDirectives } from "../../lib/markup/paging.ts";
import { maskUrl, redactUrl } from "../../lib/secrets/redact.ts";
import { type Reading, readPage, searchable, unsearched } from "../../lib/snapshot/read.ts";
import { DEFAULT_MAX_CHARS } from "../definition/arguments.ts";
import type { PageContext, Reply, ToolContext } from "../definition/define-tool.ts";

/** How replies tell of a page, and of what an action did to it. */

const LISTED_ERRORS = 3;
const MAX_URL_CHARS = 1000;
const MAX_TITLE_CHARS = 200;

export interface Manner {
  maxChars?: number;
  find?: string;
  /** Give the page even if little has changed. */
  whole?: boolean;
  /** Controls whose values the reply gives elsewhere. */
  reported?: ReadonlySet<string>;
  /** Turns a line into Markdown, where the refs are not those of the session's tabs. */
  present?: (line: string) => string;
}

export function shownUrl(url: string): string {
  return shorten(maskUrl(url), MAX_URL_CHARS);
}

/** The address of a request, a download or an event. */
export function shownAddress(url: string): string {
  return shorten(redactUrl(url), MAX_URL_CHARS);
}

export function heading({ url, title }: Pick<Reading, "url" | "title">): Reply {
  return { url: shownUrl(url), title: shorten(title, MAX_TITLE_CHARS) || undefined };
}

/** The first part of a rendering, or its lines that contain `find`, with a cursor to the rest. */
export function pagePart(
  { session }: ToolContext,
  lines: string[],
  { maxChars = DEFAULT_MAX_CHARS, find, present }: Manner,
): Reply {
  if (!find) return session.cursors.start("page", arrange(lines, maxChars), maxChars, present);
  const words = comparable(find);
  const found = [...linesHolding(lines, words)].sort((a, b) => a - b).map((index) => lines[index] as string);
  const shown = found.flatMap((line) => aroundMatches(line, words));
  return { matches: found.length, ...(found.length ? session.cursors.start("page", shown, maxChars, present) : {}) };
}

/** Carries out an action and replies with what `perform` returns, then with what the action caused. */
export async function actAndReport(
  context: PageContext,
  perform: (action: Action) => Promise<Reply>,
  manner: Manner = {},
): Promise<Reply> {
  const { result, pending } = await act(context.tab, context.deadline, perform);
  return { ...result, ...(await effects(context, pending, manner)) };
}

/** What has happened on the tab since the session last saw it. It never fails, as the action is done. */
export async function effects(context: PageContext, pending: string[], manner: Manner = {}): Promise<Reply> {
  const { tab, caller } = context;
  let seen: Reply = {};
  let unread = false;
  if ((!caller.nested || manner.find) && !tab.dialog && !tab.session.isClosed && tab.frames.main.phase !== "started") {
    try {
      seen = { ...(await changes(context, manner)), errors: await newErrors(context) };
    } catch (error) {
      if (isFailure(error, "cancelled")) throw error;
      if (!(error instanceof Failure)) log("could not read a page after an action", error);
      unread = !tab.dialog && !tab.blockedBy && !tab.session.isClosed;
    }
  }
  if (tab.session.isClosed) context.session.tabs.noteLossReported(tab.id);
  const { cursor, ...shown } = seen;
  const inFlight = pending.length || !unread ? pending : ["the page, which has not been read yet"];
  return {
    ...shown,
    ...tab.takeNotices(),
    dialog: tab.dialog,
    closed: tab.session.isClosed ? tab.id : undefined,
    pending: inFlight.length && !tab.dialog ? inFlight : undefined,
    next:
      tab.dialog || tab.blockedBy
        ? `browser_dialog {action: "accept" or "dismiss"${tab.dialog ? "" : `, tab: "${tab.blockedBy?.id}"`}}`
        : inFlight.length
          ? "Do not repeat the action; browser_wait_for waits for its result."
          : undefined,
    cursor,
  };
}

async function changes(context: PageContext, manner: Manner): Promise<Reply> {
  const { tab, deadline } = context;
  const before = tab.seen;
  const now = await readPage(tab, deadline);
  tab.seen = now;
  const status = now.documentKey === before?.documentKey ? undefined : failingStatus(context);
  if (!manner.find) return difference(context, before, now, manner, status);
  const lines = await searchable(tab, deadline, now, manner.find);
  return { ...difference(context, before, { ...now, lines }, manner, status), unsearched: unsearched(tab, lines) };
}

/** The lines that differ between two readings, or the page itself where that is the better answer. */
export function difference(
  context: ToolContext,
  before: Reading | undefined,
  now: Reading,
  manner: Manner,
  status?: Reply,
): Reply {
  const { maxChars = DEFAULT_MAX_CHARS, present } = manner;
  const { url, title } = heading(now);
  const top = manner.whole
    ? { url, title }
    : { url: now.url === before?.url ? undefined : url, title: now.title === before?.title ? undefined : title };
  if (!manner.whole && before?.url === now.url && before.documentKey === now.documentKey) {
    const [old, current] = [withoutDirectives(before.lines), withoutDirectives(now.lines)];
    const changed = changedLines(old, current, { ...now, reported: manner.reported });
    if (changed?.length === 0) return top;
    // On a page of a few lines, what changed is the clearer answer even if it is a little longer.
    if (changed && totalLength(changed) <= Math.max(400, totalLength(current)))
      return { ...top, ...context.session.cursors.start("changed", changed, maxChars, present) };
    // A new alert must not be left for a later part of the page.
    const alerts = new Set(now.alerts).difference(new Set(old));
    if (totalLength(current) > maxChars && alerts.size > 0) {
      const lines = [...alerts, ...arrange(now.lines, maxChars).filter((line) => !alerts.has(line))];
      return { ...top, ...context.session.cursors.start("page", lines, maxChars, present) };
    }
  }
  return { ...top, ...status, ...pagePart(context, now.lines, manner) };
}

function failingStatus({ tab }: PageContext): Reply {
  const { response, error } = tab.requests.document ?? {};
  if (response) return response.status >= 400 ? { status: response.status } : {};
  return tab.frames.main.unreachableUrl ? { load_error: error ?? "the page could not be loaded" } : {};
}

async function newErrors({ tab, deadline }: PageContext): Promise<string[] | undefined> {
  const ownAddress = ` ${maskUrl(tab.url).replace(/[?#].*/, "")}`;
  const errors = tab.console
    .takeNewErrors()
    .filter(
      ({ source, text }) =>
        !(source === "network" && text.endsWith(ownAddress) && tab.requests.document?.response?.status !== 200),
    );
  if (errors.length === 0) return undefined;
  const redact = await redactor(tab, deadline);
  const brief = (text: string): string =>
    shorten(
      redact(text.split("\n")[0] ?? "")
        .replace("Failed to load resource: ", "")
        .replace("the server responded with a status of ", ""),
      200,
    );
  const more = errors.length > LISTED_ERRORS ? [`${errors.length - LISTED_ERRORS} more in browser_console`] : [];
  return [...errors.slice(0, LISTED_ERRORS).map(({ text }) => brief(text)), ...more];
}
