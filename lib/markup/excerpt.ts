import { holdsControl, wordsOf } from "./markdown.ts";
import { CLOSE, DIRECTIVE, OPEN, REF } from "./markers.ts";

export const LONG_LINE_CHARS = 1500;
const CONTEXT_CHARS = 200;

/** The part of a long rendered line around `from` to `to`, with the controls at its edges kept whole enough to use. */
export function excerpt(line: string, from: number, to: number): string {
  if (line.length <= LONG_LINE_CHARS) return line;
  let [start, end] = [Math.max(0, from - CONTEXT_CHARS), Math.min(line.length, to + CONTEXT_CHARS)];
  let [head, tail] = [start > 0 ? "…" : "", end < line.length ? "…" : ""];
  const first = controlAround(line, start);
  const last = controlAround(line, end);
  if (first && start > first.statesAt + CONTEXT_CHARS)
    head = `${first.open > 0 ? "…" : ""}${line.slice(first.open, first.statesAt)} value="…`;
  else if (first) start = first.open;
  if (last && end > last.statesAt && last.close - end > CONTEXT_CHARS) tail = `…"${CLOSE}`;
  else if (last) end = last.close + 1;
  return head + line.slice(start, end) + tail;
}

function controlAround(line: string, index: number): { open: number; statesAt: number; close: number } | undefined {
  const open = index > 0 ? line.lastIndexOf(OPEN, index - 1) : -1;
  const close = line.indexOf(CLOSE, open);
  return open === -1 || close < index ? undefined : { open, statesAt: line.lastIndexOf(REF, close) + 1, close };
}

/** Of a long line that takes the place of another, the part that differs. */
export function differingPart(line: string, before: string): string {
  const most = Math.min(line.length, before.length);
  let [start, end] = [0, 0];
  while (start < most && line[start] === before[start]) start++;
  while (start + end < most && line.at(-1 - end) === before.at(-1 - end)) end++;
  return excerpt(line, start, line.length - end);
}

/** A line as `find` shows it: of a long one, only what surrounds the matches. */
export function aroundMatches(line: string, words: string): string[] {
  if (line.length <= LONG_LINE_CHARS) return [line];
  const parts: string[] = [];
  let covered = -1;
  for (const { index } of line.matchAll(new RegExp(RegExp.escape(words), "gi"))) {
    if (index < covered) continue;
    covered = index + words.length + CONTEXT_CHARS;
    parts.push(excerpt(line, index, index + words.length));
  }
  return parts.length ? parts : [line];
}

/** Text as a search compares it. */
export function comparable(text: string): string {
  return text.replace(/\s+/g, " ").trim().toLowerCase();
}

/** The indexes of the rendered lines that hold `words` in their text or states, or a part that runs on to other lines. */
export function linesHolding(lines: readonly string[], words: string): Set<number> {
  const wanted = comparable(words);
  const found = new Set<number>();
  // The end of the text so far, as far back as a match could begin, line by line.
  let recent: { index: number; text: string }[] = [];
  for (const [index, line] of lines.entries()) {
    const text = line[0] === DIRECTIVE ? "" : comparable(wordsOf(line, false));
    if (line[0] !== DIRECTIVE && holdsControl(line) && comparable(wordsOf(line, true)).includes(wanted))
      found.add(index);
    if (!text) continue;
    if (text.includes(wanted)) found.add(index);
    if (!wanted.includes(" ")) continue;
    const before = recent.map((earlier) => earlier.text).join(" ");
    const at = `${before.slice(1 - wanted.length)} ${text.slice(0, wanted.length - 1)}`.indexOf(wanted);
    let reach = at === -1 ? 0 : Math.min(before.length, wanted.length - 1) - at;
    for (const earlier of recent.toReversed()) {
      if (reach > 0) found.add(earlier.index).add(index);
      reach -= earlier.text.length + 1;
    }
    if (before.length - (recent[0]?.text.length ?? 0) > wanted.length) recent = recent.slice(1);
    recent.push({ index, text: text.slice(-wanted.length) });
  }
  return found;
}
