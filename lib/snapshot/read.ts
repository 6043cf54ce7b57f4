import type { Deadline } from "../base/deadline.ts";
import { endsWithin } from "../base/deadline.ts";
import { Failure, isFailure } from "../base/failure.ts";
import {
  CUT_DIRECTIVE,
  FRAME_DIRECTIVE,
  regionEnd,
  regionStart,
  TARGET_DIRECTIVE,
  UNREAD_DIRECTIVE,
} from "../markup/markers.ts";
import type { ViewOptions } from "../page-api/types.ts";
import { isWebAddress } from "../policy/urls.ts";
import type { Frame } from "../tab/frame.ts";
import type { Tab } from "../tab/tab.ts";
import type { PageElement, World } from "../tab/world.ts";

export const FRAME_TIMEOUT_MS = 2000;
const UNRESPONSIVE_TIMEOUT_MS = 30;
const SECRETS_TIMEOUT_MS = 250;
/** A frame's own main content is not the page's. */
const PAGE_DIRECTIVES = new Set([regionStart("main"), regionEnd("main"), TARGET_DIRECTIVE]);

export interface PageSnapshot {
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
  /** Render it in another way. */
  view?: ViewOptions;
  within?: PageElement;
  /** Only the lines that hold these words, sought in all of each document. */
  search?: string;
}

/** A person's tab can go to Chrome's settings, a local file or a forbidden domain after an agent has selected it. */
export function refuseUnlessWeb(tab: Tab): void {
  const refusal = tab.policyError(tab.url);
  if (refusal) throw refusal;
  if (isWebAddress(tab.frames.main.url)) return;
  const message = `${tab.id} shows a ${tab.frames.main.url.split(":")[0]}: page, which agents may not see or act on.`;
  throw new Failure("policy_denied", message, { advice: "openPage" });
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
      const replaced = !world || world !== tab.frames.worldIn(tab.frames.main) || tab.frames.main.isNavigating;
      if (!isFailure(error, "stale_ref") || !replaced) throw error;
      await tab.waitUntil(deadline, () => !tab.frames.main.isNavigating, deadline.atMost(Infinity));
      await deadline.backOff(attempt);
    }
  }
}

export function readPage(tab: Tab, deadline: Deadline, options: ReadOptions = {}): Promise<PageSnapshot> {
  return onCurrentDocument(tab, deadline, async (main) => {
    const [title, lines] = await Promise.all([
      main.call(deadline, "title"),
      linesOf(tab, options.within?.world ?? main, deadline, options),
    ]);
    if (!options.view?.links && !options.within && options.search === undefined)
      tab.secrets.noteDisplayed(tab.id, lines);
    // A private key takes many lines, and a reply may show any of them.
    if (lines.some((line) => line.includes("PRIVATE KEY-----"))) tab.secrets.learnFromText(lines.join("\n"));
    const marked = (kind: "alerts" | "ticking"): Set<string> =>
      new Set(tab.frames.worlds.flatMap(({ rendering }) => rendering[kind]));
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
  if (frame && tab.policyError(frame.url)) return undefined;
  const known = tab.frames.worldIn(frame);
  const working = tab.worldOf(frame, deadline).then(async (world) => [await work(world)]);
  try {
    const maxMs = known?.isUnresponsive ? UNRESPONSIVE_TIMEOUT_MS : deadline.atMost(FRAME_TIMEOUT_MS);
    const done = await (frame?.isOutOfProcess ? deadline.within(maxMs, working) : working);
    const world = tab.frames.worldIn(frame);
    if (!done && world) world.isUnresponsive = true;
    return done?.[0];
  } catch (error) {
    if (isFailure(error, "stale_ref") || (isFailure(error, "tab_gone") && !tab.crashed && !tab.isClosed))
      return undefined;
    throw error;
  }
}

async function linesOf(tab: Tab, world: World, deadline: Deadline, options: ReadOptions): Promise<string[]> {
  const { whole = false, view, within, search } = options;
  await world.discover(deadline, whole);
  const own =
    search !== undefined
      ? await world.call(deadline, "search", within?.id ?? null, search, view ?? {})
      : view || within
        ? await world.call(deadline, "view", within?.id ?? null, view ?? {})
        : await rendering(tab, world, deadline, whole);
  if (tab.frames.childrenOf(world.frame).length === 0) return own;
  const parts = own.map(async (line): Promise<string[] | string> => {
    if (!line.startsWith(FRAME_DIRECTIVE)) return line;
    const frame = tab.frames.get(line.slice(FRAME_DIRECTIVE.length));
    if (!frame && tab.driver.unreadableFrame) return tab.driver.unreadableFrame;
    if (frame && tab.policyError(frame.unreachableUrl ?? frame.url)) return "(a frame outside the allowed domains)";
    if (frame?.unreachableUrl) return "(a frame that could not be loaded)";
    const inner = await inFrame(tab, frame, deadline, (child) =>
      linesOf(tab, child, deadline, { whole, view, search }),
    );
    return (
      inner?.filter((text) => !PAGE_DIRECTIVES.has(text)) ?? [
        "(a frame that has not answered yet)",
        ...(frame ? [UNREAD_DIRECTIVE] : []),
      ]
    );
  });
  return (await Promise.all(parts)).flat();
}

async function rendering(tab: Tab, world: World, deadline: Deadline, whole: boolean): Promise<string[]> {
  const held = world.rendering;
  const { version, keepStart, keepEnd, remarks, ...splice } = await world.call(
    deadline,
    "snapshot",
    whole,
    held.version,
  );
  for (const field of remarks.invalid) tab.emit("remark", "invalidField", tab.refs.present(field));
  for (const text of remarks.alerts) tab.emit("remark", "briefAlert", tab.refs.present(text));
  const lines = held.lines.slice(0, keepStart).concat(splice.lines, held.lines.slice(held.lines.length - keepEnd));
  const linesAt = (indexes: number[]): string[] => indexes.map((index) => lines[index] as string);
  world.rendering = { version, lines, alerts: linesAt(splice.alertLines), ticking: linesAt(splice.tickingLines) };
  return world.rendering.lines;
}

/** What a search of these lines could not cover. */
export function unsearched(tab: Tab, lines: readonly string[]): string | undefined {
  if (tab.frames.main.isNavigating) return "the rest of the page, which is still loading";
  const isLoading = tab.frames.all.some(({ phase }) => phase === "parsing");
  return isLoading || lines.includes(UNREAD_DIRECTIVE) ? "a frame that has not loaded yet" : undefined;
}

/** The lines in which `words` can be found: those of the reading, unless it leaves out text that might hold them. */
export async function searchable(
  tab: Tab,
  deadline: Deadline,
  { lines }: PageSnapshot,
  words: string,
  options: ReadOptions = {},
): Promise<string[]> {
  const isPartial = lines.some((line) => line === CUT_DIRECTIVE || /\|…\d+ more"/.test(line));
  return isPartial ? (await readPage(tab, deadline, { ...options, search: words })).lines : lines;
}

/** Asks each document for the secrets that its scripts have made since it was last read. False if one cannot answer. */
export async function findSecrets(tab: Tab, deadline: Deadline): Promise<boolean> {
  if (tab.dialog || tab.blockedBy || tab.frames.main.phase === "started") return false;
  const asked = tab.frames.worlds.flatMap((world) => (world.isUnresponsive ? [] : world.send("findSecrets")));
  return endsWithin(Math.min(SECRETS_TIMEOUT_MS, deadline.remainingMs), Promise.allSettled(asked));
}
