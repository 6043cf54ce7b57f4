import { DIRECTIVE, regionEnd, regionStart, TARGET_DIRECTIVE } from "./markers.ts";

/** A place in a frozen rendering. */
export interface Position {
  lines: readonly string[];
  index: number;
  /** What is left of that line, as the agent reads it. */
  rest?: string;
}

export function withoutDirectives(lines: readonly string[]): string[] {
  return lines.filter((line) => line[0] !== DIRECTIVE);
}

export function totalLength(lines: readonly string[]): number {
  return lines.reduce((sum, line) => sum + line.length + 1, 0);
}

/**
 * Puts the useful part first: an open modal and then, if the page does not fit in one reply, what the address points at
 * and the main content. Every line is kept, once.
 */
export function arrange(lines: readonly string[], maxChars: number): string[] {
  const fits = totalLength(lines) <= maxChars;
  const modals: string[][] = [];
  const groups: Record<"target" | "main" | "rest", string[]> = { target: [], main: [], rest: [] };
  const hasMain = lines.includes(regionStart("main"));
  const firstHeading = hasMain ? -1 : lines.findIndex((line) => line.startsWith("# "));
  const startOfMain = firstHeading > 0 && totalLength(lines.slice(0, firstHeading)) > maxChars / 4 ? firstHeading : 0;
  let [modalDepth, mainDepth, targeted] = [0, 0, false];
  lines.forEach((line, index) => {
    if (line[0] !== DIRECTIVE) {
      const inMain = hasMain ? mainDepth > 0 : index >= startOfMain;
      const group = fits || !inMain ? groups.rest : targeted ? groups.target : groups.main;
      (modalDepth > 0 ? modals[0] : group)?.push(line);
    } else if (line === regionStart("modal") && modalDepth++ === 0) modals.unshift([]);
    else if (line === regionEnd("modal")) modalDepth--;
    else if (line === regionStart("main")) mainDepth++;
    else if (line === regionEnd("main")) mainDepth--;
    else if (line === TARGET_DIRECTIVE) targeted = true;
  });
  return [...modals.flat(), ...groups.target, ...groups.main, ...groups.rest];
}

/** The next reply's worth of text, each line ending in a newline, and where the one after it starts. */
export function takePart(
  from: Position,
  maxChars: number,
  present: (line: string) => string,
  beforeCut: (line: string) => string = String,
): { text: string; next?: Position } {
  const { lines } = from;
  let text = "";
  for (let { index, rest } = from; index < lines.length; index++, rest = undefined) {
    const whole = rest ?? present(lines[index] as string);
    const room = maxChars - text.length - 1;
    const line = whole.length > room ? beforeCut(whole) : whole;
    if (line.length <= room) {
      text += `${line}\n`;
      continue;
    }
    if (text && (line.length < maxChars || room < maxChars / 2)) return { text, next: { lines, index, rest: line } };
    const cut = cutPoint(line, room);
    return { text: `${text}${line.slice(0, cut)}\n`, next: { lines, index, rest: line.slice(cut) } };
  }
  return { text };
}

/** Where to break a long line: before a control or a word where one is near, and never inside a character. */
function cutPoint(line: string, room: number): number {
  const head = line.slice(0, room);
  const near = (index: number): boolean => index > room / 2;
  const control = head.lastIndexOf("[");
  const controlEnd = /\]\((?:"(?:\\.|[^"\\])*"|[^)"])*\)/.exec(head.slice(control));
  if (near(control) && !controlEnd) return control - (head[control - 1] === "\\" ? 1 : 0);
  const word = Math.max(head.lastIndexOf(" ") + 1, controlEnd ? control + controlEnd.index + controlEnd[0].length : 0);
  if (near(word)) return word;
  return /[\ud800-\udbff]$/.test(head) ? room - 1 : room;
}
