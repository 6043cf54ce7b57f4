import type { Action } from "../../lib/actions/action.ts";
import { act } from "../../lib/actions/action.ts";
import type { Deadline } from "../../lib/base/deadline.ts";
import { Failure, isFailure } from "../../lib/base/failure.ts";
import { log } from "../../lib/base/log.ts";
import { shorten } from "../../lib/base/text.ts";
import type { ConsoleEntry } from "../../lib/chromium/console/console.ts";
import { ChromiumTab } from "../../lib/chromium/tab.ts";
import { changedLines } from "../../lib/markup/diff.ts";
import { aroundMatches, comparable, linesHolding } from "../../lib/markup/excerpt.ts";
import { arrange, totalLength, withoutDirectives } from "../../lib/markup/paging.ts";
import type { PageSnapshot } from "../../lib/snapshot/read.ts";
import { readPage, searchable, unsearched } from "../../lib/snapshot/read.ts";
import type { Pending } from "../../lib/tab/effects.ts";
import type { Frame } from "../../lib/tab/frame.ts";
import { markedIdOf } from "../../lib/tab/refs.ts";
import type { Dialog, Tab } from "../../lib/tab/tab.ts";
import type { PageElement } from "../../lib/tab/world.ts";
import type { Session } from "../session/session.ts";
import { SessionVault } from "../session/vault.ts";
import type { NoticeValues } from "./notices.ts";
import { Notices } from "./notices.ts";
import { heading } from "./urls.ts";

/** What a reply tells of a page, and of what an action did to it. */

export const DEFAULT_MAX_CHARS = 12_000;
const LISTED_ERRORS = 3;
/** On a page of a few lines, what changed is the clearer answer even if it is a little longer. */
const SHORT_CHANGE_CHARS = 400;

export interface ReportContext<OfTab extends Tab = Tab> {
  session: Session;
  tab: OfTab;
  deadline: Deadline;
  /** False for a step whose changes its batch or replay reports at the end. */
  reportsChanges: boolean;
}

export interface ReportOptions {
  maxChars?: number;
  find?: string;
  /** Give the page even if little has changed. */
  whole?: boolean;
  /** The controls whose values the reply gives elsewhere. */
  reported?: PageElement[];
}

export interface PageText {
  url?: string;
  title?: string;
  status?: number;
  load_error?: string;
  matches?: number;
  changed?: string;
  page?: string;
  unsearched?: string;
  cursor?: string;
}

export interface PageReport extends PageText, NoticeValues {
  errors?: string[];
  /** The names of the vault's secrets that fit a field of the page. */
  secrets?: string[];
  dialog?: Dialog;
  /** The id of another tab, whose dialog stops this one. */
  blockedBy?: string;
  closed?: string;
  pending: Pending[];
}

/** What the session last saw of a tab, against which the next change is told. */
export class LastSeen {
  snapshot: PageSnapshot | undefined;
  secrets: string[] | undefined;
}

/** The first part of a rendering, or its lines that contain `find`, with a cursor to the rest. */
export function pagePart(
  { session, tab }: ReportContext,
  lines: string[],
  { maxChars = DEFAULT_MAX_CHARS, find }: ReportOptions,
): PageText {
  if (!find) return session.cursors.start("page", arrange(lines, maxChars), maxChars, tab.refs.present);
  const words = comparable(find);
  const found = [...linesHolding(lines, words)].sort((a, b) => a - b).map((index) => lines[index] as string);
  const shown = found.flatMap((line) => aroundMatches(line, words));
  const part = found.length ? session.cursors.start("page", shown, maxChars, tab.refs.present) : {};
  return { matches: found.length, ...part, unsearched: unsearched(tab, lines) };
}

/** Carries out an action, and returns what `perform` does with a report of what the action caused. */
export async function actAndReport<OfTab extends Tab, Result extends object>(
  context: ReportContext<OfTab>,
  perform: (action: Action<OfTab>) => Promise<Result>,
  options: ReportOptions = {},
): Promise<Result & { report: PageReport }> {
  const { result, pending } = await act(context.tab, context.deadline, perform);
  return { ...result, report: await reportEffects(context, pending, options) };
}

/** What has happened in the tab since the session last saw it. It never fails, as the action is done. */
export async function reportEffects(
  context: ReportContext,
  pending: Pending[],
  options: ReportOptions = {},
): Promise<PageReport> {
  const { tab, session } = context;
  let seen: Omit<PageReport, "pending"> = {};
  let isUnread = false;
  if ((context.reportsChanges || options.find) && !tab.dialog && !tab.isClosed && tab.frames.main.phase !== "started") {
    try {
      const text = await readChanges(context, options);
      seen = { ...text, errors: newErrors(context), secrets: await fittingSecrets(context, text) };
    } catch (error) {
      if (isFailure(error, "cancelled")) throw error;
      if (!(error instanceof Failure)) log("could not read a page after an action", error);
      isUnread = !tab.dialog && !tab.blockedBy && !tab.isClosed;
    }
  }
  if (tab.isClosed) session.tabs.noteLossReported(tab.id);
  return {
    ...seen,
    ...session.tabFeature(tab, Notices).take(),
    dialog: tab.dialog,
    blockedBy: tab.blockedBy?.id,
    closed: tab.isClosed ? tab.id : undefined,
    pending: isUnread && pending.length === 0 ? [{ kind: "unread" }] : pending,
  };
}

/** The lines that have changed, or the page itself where that is the better answer. */
export async function readChanges(context: ReportContext, options: ReportOptions): Promise<PageText> {
  const { session, tab, deadline } = context;
  const { whole, find, maxChars = DEFAULT_MAX_CHARS } = options;
  const seen = session.tabFeature(tab, LastSeen);
  const [before, now] = [seen.snapshot, await readPage(tab, deadline)];
  seen.snapshot = now;
  const isNew = (key: "url" | "title"): boolean => whole || now[key] !== before?.[key];
  const { url, title } = heading(now);
  const top = { url: isNew("url") ? url : undefined, title: isNew("title") ? title : undefined };
  const isSameDocument = before?.documentKey === now.documentKey;
  if (!isNew("url") && before && isSameDocument) {
    const [old, current] = [withoutDirectives(before.lines), withoutDirectives(now.lines)];
    const changed = changedLines(old, current, { ...now, reported: new Set(options.reported?.map(markedIdOf)) });
    if (changed?.length === 0) return top;
    if (changed && totalLength(changed) <= Math.max(SHORT_CHANGE_CHARS, totalLength(current)))
      return { ...top, ...session.cursors.start("changed", changed, maxChars, tab.refs.present) };
    // A new alert must not be left for a later part of the page.
    const alerts = new Set(now.alerts).difference(new Set(old));
    if (totalLength(current) > maxChars && alerts.size > 0) {
      const lines = [...alerts, ...arrange(now.lines, maxChars).filter((line) => !alerts.has(line))];
      return { ...top, ...session.cursors.start("page", lines, maxChars, tab.refs.present) };
    }
  }
  const lines = find ? await searchable(tab, deadline, now, find) : now.lines;
  return { ...top, ...(isSameDocument ? {} : loadProblem(tab.frames.main)), ...pagePart(context, lines, options) };
}

/** They are named with each page, and with a change that brings the first field for them. */
async function fittingSecrets(
  { session, tab, deadline }: ReportContext,
  { page, changed }: PageText,
): Promise<string[] | undefined> {
  if ((page ?? changed) === undefined) return undefined;
  const seen = session.tabFeature(tab, LastSeen);
  const told = seen.secrets;
  seen.secrets = await session.feature(SessionVault).namesFor(tab, deadline);
  return page !== undefined || !told ? seen.secrets : undefined;
}

function loadProblem({ response: { status, error }, unreachableUrl }: Frame): PageText {
  if (status !== undefined) return status >= 400 ? { status } : {};
  return unreachableUrl ? { load_error: error ?? "the page could not be loaded" } : {};
}

function newErrors({ tab }: ReportContext): string[] | undefined {
  if (!(tab instanceof ChromiumTab)) return undefined;
  // The document's own failure is told by its status.
  const errors = tab.console
    .takeNewErrors()
    .filter(({ networkRequestId }) => networkRequestId !== tab.frames.main.documentId);
  if (errors.length === 0) return undefined;

  const brief = ({ text }: ConsoleEntry): string =>
    shorten(
      (text.split("\n")[0] ?? "").replace(/^Failed to load resource: (?:the server responded with a status of )?/, ""),
      200,
    );
  const more = errors.length > LISTED_ERRORS ? [`${errors.length - LISTED_ERRORS} more in browser_console`] : [];
  return [...errors.slice(0, LISTED_ERRORS).map(brief), ...more];
}
