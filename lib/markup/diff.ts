import { diffArrays } from "diff";
import { shorten } from "../base/text.ts";
import { differingPart } from "./excerpt.ts";
import { mapLine } from "./markdown.ts";
import { REF_PATTERN } from "./markers.ts";

const MAX_EDITS = 1000;
const REMOVED_LINES_SHOWN = 4;
const TICKING_LINES_SHOWN = 3;
const REMOVED_LINE_CHARS = 100;

export interface DiffOptions {
  /** The controls whose values do not count, as the reply gives them elsewhere. */
  reported?: ReadonlySet<string>;
  alerts?: ReadonlySet<string>;
  ticking?: ReadonlySet<string>;
}

/**
 * The lines that came and went, as `+` and `-` lines, or undefined if they are too many to be of use. Alerts come first,
 * and numbers that the page keeps changing by itself are one line at the end.
 */
export function changedLines(
  before: readonly string[],
  after: readonly string[],
  { reported = new Set(), alerts, ticking }: DiffOptions = {},
): string[] | undefined {
  const steady = withoutTicks(before, after, ticking);
  const ticks = steady.filter((line, index) => line !== after[index]).length;
  const isFolded = ticks > TICKING_LINES_SHOWN;
  const changed = differences(before, isFolded ? steady : after, reported);
  if (!changed) return undefined;
  const { true: first = [], false: rest = [] } = Object.groupBy(
    changed,
    (line) => `${line[0] === "+" && alerts?.has(line.slice(2)) === true}`,
  );
  return [...first, ...rest, ...(isFolded ? [`~ ${ticks} lines whose numbers the page keeps changing by itself`] : [])];
}

/** The later lines, with each ticking one as it was before, if only its numbers differ. */
function withoutTicks(
  before: readonly string[],
  after: readonly string[],
  ticking: ReadonlySet<string> | undefined,
): readonly string[] {
  if (!ticking?.size) return after;
  // Refs are numbers too, and tell rows apart.
  const shapeOf = (line: string): string => line.replace(/[-+−▲▼]? ?\d[\d.,]*/g, "0") + line.match(REF_PATTERN);
  const [old, current] = [new Set(before), new Set(after)];
  const gone = Map.groupBy(before.filter((line) => !current.has(line)).reverse(), shapeOf);
  return after.map((line) => (ticking.has(line) && !old.has(line) && gone.get(shapeOf(line))?.pop()) || line);
}

function differences(
  before: readonly string[],
  after: readonly string[],
  reported: ReadonlySet<string>,
): string[] | undefined {
  let start = 0;
  let end = 0;
  const most = Math.min(before.length, after.length);
  while (start < most && before[start] === after[start]) start++;
  while (start + end < most && before.at(-1 - end) === after.at(-1 - end)) end++;
  const [old, current] = [before, after].map((lines) => lines.slice(start, lines.length - end)) as [string[], string[]];
  const stillThere = new Set(current.flatMap((line) => line.match(REF_PATTERN) ?? []));
  const removed = (lines: string[]): string[] => summarizeRemoved(lines, stillThere);
  const added = (lines: string[], replaced: string[] = []): string[] =>
    lines.map((line, index) => `+ ${differingPart(line, replaced[index] ?? "")}`);
  // The search costs the square of the number of edits, so the plain cases skip it.
  if (old.length === 0 || current.length === 0) return [...removed(old), ...added(current)];
  const comparable = (line: string): string => (reported.size ? withoutValues(line, reported) : line);
  let [oldAt, currentAt] = [0, 0];
  return diffArrays(old.map(comparable), current.map(comparable), { maxEditLength: MAX_EDITS })?.flatMap(
    (part, index, parts) => {
      if (!part.added) oldAt += part.count;
      if (!part.removed) currentAt += part.count;
      if (part.added)
        return added(
          current.slice(currentAt - part.count, currentAt),
          old.slice(Math.max(0, oldAt - part.count), oldAt),
        );
      if (!part.removed) return [];
      const successors = parts[index + 1]?.added ? current.slice(currentAt, currentAt + part.count) : [];
      return removed(old.slice(oldAt - part.count, oldAt).map((line, at) => changedCells(line, successors[at] ?? "")));
    },
  );
}

/** Of a table row in which one cell has changed, only that cell: the `+` line that follows has the rest. */
function changedCells(row: string, successor: string): string {
  if (!row.startsWith("| ")) return row;
  const [cells = [], later = []] = [row, successor].map((line) => line.slice(2, -2).split(" | "));
  const [at, other] = cells.flatMap((cell, index) => (cell === later[index] ? [] : [index]));
  if (cells.length < 3 || cells.length !== later.length || !at || other !== undefined) return row;
  return `… | ${cells[at]} |${at < cells.length - 1 ? " …" : ""}`;
}

function withoutValues(line: string, reported: ReadonlySet<string>): string {
  return mapLine(line, ({ name, role, markedId, states }) => {
    const kept = reported.has(markedId)
      ? states.replace(/ (?:(?:value|options|placeholder)="(?:[^"\\]|\\.)*"|checked|mixed|filled|password)/g, "")
      : states;
    return `[${name}](${role}${markedId}${kept})`;
  });
}

/** What has gone needs only to be recognised, and its refs would only invite a call that fails. */
function summarizeRemoved(lines: string[], stillThere: ReadonlySet<string>): string[] {
  const shown = lines.length > REMOVED_LINES_SHOWN + 1 ? lines.slice(0, REMOVED_LINES_SHOWN) : lines;
  const brief = shown.map((line) => {
    const keepsRefs =
      line.length <= 2 * REMOVED_LINE_CHARS && line.match(REF_PATTERN)?.every((ref) => stillThere.has(ref));
    if (keepsRefs) return `- ${line}`;
    const words = mapLine(line, ({ name, role }) => `[${name || role.trim() || "link"}]`);
    return `- ${shorten(words, REMOVED_LINE_CHARS)}`;
  });
  return shown === lines ? brief : [...brief, `- … and ${lines.length - shown.length} more lines`];
}
