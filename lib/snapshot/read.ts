import type { Deadline } from "../base/deadline.ts";
import { Failure, ignore, isFailure } from "../base/failure.ts";
import { discover } from "../chromium/driver/discover.ts";
import type { ViewOptions } from "../injected/query/views.ts";
import {
  CUT_DIRECTIVE,
  FRAME_DIRECTIVE,
  regionEnd,
  regionStart,
  TARGET_DIRECTIVE,
  UNREAD_DIRECTIVE,
} from "../page-api/types.ts";
import { isWebAddress } from "../policy/urls.ts";
import type { Frame } from "../tab/frames.ts";
import type { PageElement } from "../tab/refs.ts";
import type { Tab } from "../tab/tab.ts";
import type { World } from "../tab/world.ts";

export const FRAME_PATIENCE_MS = 2000;
const SLUGGISH_PATIENCE_MS = 30;
/** A frame's own main content is not the page's. */
export const PAGE_DIRECTIVES = new Set([regionStart("main"), regionEnd("main"), TARGET_DIRECTIVE]);

export interface Reading {
  url: string;
  title: string;
  documentKey: number;
  /** Rendered lines of the page and its frames, in reading order, with their directives. */
  lines: string[];
  /** Those of the lines that are in an alert, and those that the page keeps changing by itself. */
  alerts?: ReadonlySet<string>;
  ticking?: ReadonlySet<string>;
}

export interface ReadOptions {
  /** Render all of it again, rather than what has changed. */
  whole?: boolean;
  /** Another manner of rendering. */
  view?: ViewOptions;
  within?: PageElement;
  /** Only the lines that hold these words, sought in all of each document. */
  search?: string;
}

/** A person's tab can go to Chrome's settings, a local file or a forbidden domain after an agent has selected it. */
export function refuseUnlessWeb(tab: Tab): void {
  const refusal = tab.refusalOf(tab.url);
  if (refusal) throw refusal;
  if (isWebAddress(tab.frames.main.url)) return;
  const message = `${tab.id} shows a ${tab.frames.main.url.split(":")[0]}: page, which agents may not see or act on.`;
  throw new Failure("policy_denied", message, "Open a web page with browser_open.");
}

/** Repeats `work` on the new document if the page navigates under it. It must have no effect. */
export async function onCurrentDocument<T>(
  tab: Tab,
  deadline: Deadline,
  work: (world: World) => Promise<T>,
): Promise<T> {
  for (let attempt = 0; ; attempt++) {
    let world: World | undefined;
    try {
      world = await tab.mainWorld(deadline);
      refuseUnlessWeb(tab);
      return await work(world);
    } catch (error) {
      const replaced = !world || world !== tab.frames.main.world || tab.frames.main.isNavigating;
      if (!isFailure(error, "stale_ref") || !replaced) throw error;
      await tab.until(deadline, deadline.remainingMs / 2, () => !tab.frames.main.isNavigating);
      await deadline.backOff(attempt);
    }
  }
}

export function readPage(tab: Tab, deadline: Deadline, options: ReadOptions = {}): Promise<Reading> {
  return onCurrentDocument(tab, deadline, async (main) => {
    const [title, lines] = await Promise.all([
      main.call(deadline, "title"),
      linesOf(options.within?.world ?? main, deadline, options),
    ]);
    const marked = (kind: "alerts" | "ticking"): Set<string> =>
      new Set(tab.frames.worlds().flatMap(({ rendering }) => rendering[kind]));
    return { url: tab.url, title, documentKey: main.key, lines, alerts: marked("alerts"), ticking: marked("ticking") };
  });
}

/** Runs `work` in a child frame, unless that has gone or hangs: a stuck advertisement must not hold up its page. */
export async function inFrame<T>(
  tab: Tab,
  frame: Frame | undefined,
  deadline: Deadline,
  work: (world: World) => Promise<T>,
): Promise<T | undefined> {
  // Chrome holds back questions to a frame that waits for its server.
  if (frame?.phase === "started") return undefined;
  if (frame && tab.refusalOf(frame.url)) return undefined;
  const ownProcess = frame?.session !== tab.session;
  const patience = frame?.world?.sluggish
    ? SLUGGISH_PATIENCE_MS
    : Math.min(FRAME_PATIENCE_MS, deadline.remainingMs / 2);
  const working = tab.frames.worldOf(frame, deadline).then(async (world) => [await work(world)]);
  try {
    const done = await (ownProcess ? deadline.within(patience, working) : working);
    if (!done && frame?.world) frame.world.sluggish = true;
    return done?.[0];
  } catch (error) {
    if (isFailure(error, "stale_ref") || (isFailure(error, "tab_gone") && !tab.crashed && !tab.session.isClosed))
      return undefined;
    throw error;
  }
}

/** Makes sure that the document's side knows what only the debugger can see. */
export function inspect(world: World, deadline: Deadline, whole = false): Promise<void> {
  return world.tab.ask(deadline, () => {
    // One at a time: a reading must not overtake the search of an earlier call, which has taken what was new.
    const earlier = world.inspection;
    const inspection = earlier ? earlier.then(() => discover(world, whole)) : discover(world, true);
    world.inspection = inspection.catch(ignore);
    return inspection;
  });
}

async function linesOf(world: World, deadline: Deadline, options: ReadOptions): Promise<string[]> {
  const { whole = false, view, within, search } = options;
  const { tab } = world;
  await inspect(world, deadline, whole);
  const own =
    search !== undefined
      ? await world.call(deadline, "search", within?.id ?? null, search, view ?? {})
      : view || within
        ? await world.call(deadline, "view", within?.id ?? null, view ?? {})
        : await rendering(world, deadline, whole);
  if (tab.frames.childrenOf(world.frame).length === 0) return own;
  const parts = own.map(async (line): Promise<string[] | string> => {
    if (!line.startsWith(FRAME_DIRECTIVE)) return line;
    const frame = tab.frames.get(line.slice(FRAME_DIRECTIVE.length));
    if (frame && tab.refusalOf(frame.unreachableUrl ?? frame.url)) return "(a frame outside the allowed domains)";
    if (frame?.unreachableUrl) return "(a frame that could not be loaded)";
    const inner = await inFrame(tab, frame, deadline, (child) => linesOf(child, deadline, { whole, view, search }));
    return (
      inner?.filter((text) => !PAGE_DIRECTIVES.has(text)) ?? [
        "(a frame that has not answered yet)",
        ...(frame ? [UNREAD_DIRECTIVE] : []),
      ]
    );
  });
  return (await Promise.all(parts)).flat();
}

async function rendering(world: World, deadline: Deadline, whole: boolean): Promise<string[]> {
  const held = world.rendering;
  const { version, keepStart, keepEnd, remarks, ...splice } = await world.call(
    deadline,
    "snapshot",
    whole,
    held.version,
  );
  const { tab } = world;
  for (const field of remarks.invalid) tab.notify("invalid", tab.refs.present(field));
  for (const text of remarks.alerts) tab.notify("alert_shown_briefly", tab.refs.present(text));
  const lines = held.lines.slice(0, keepStart).concat(splice.lines, held.lines.slice(held.lines.length - keepEnd));
  const linesAt = (indexes: number[]): string[] => indexes.map((index) => lines[index] as string);
  world.rendering = { version, lines, alerts: linesAt(splice.alertLines), ticking: linesAt(splice.tickingLines) };
  return world.rendering.lines;
}

/** What a search of these lines could not cover. */
export function unsearched(tab: Tab, lines: readonly string[]): string | undefined {
  if (tab.frames.main.isNavigating) return "the rest of the page, which is still loading";
  const isLoading = tab.frames.all().some(({ phase }) => phase === "parsing");
  return isLoading || lines.includes(UNREAD_DIRECTIVE) ? "a frame that has not loaded yet" : undefined;
}

/** The lines in which `words` can be found: those of the reading, unless it leaves out text that might hold them. */
export async function searchable(
  tab: Tab,
  deadline: Deadline,
  { lines }: Reading,
  words: string,
  options: ReadOptions = {},
): Promise<string[]> {
  const isPartial = lines.some((line) => line === CUT_DIRECTIVE || /\|…\d+ more"/.test(line));
  return isPartial ? (await readPage(tab, deadline, { ...options, search: words })).lines : lines;
}
