import type { Splice } from "../../page-api/types.ts";

/**
 * Marks tell the diff which lines are alerts, which the action changed, and which change by themselves. A mark is a
 * control character, which page text cannot contain. It stays inside its line during rendering, and is removed before
 * the line is sent to the daemon.
 */

const ALERT = "\x06";
const TICKING = "\x07";
const CAUSED = "\x08";
const ANY_MARK = new RegExp(`[${ALERT}${TICKING}${CAUSED}]`, "g");
/** An element that changes this many times with no action behind it is a clock, a ticker or the like. */
const MIN_TICKS = 2;

const ticks = new WeakMap<Element, { count: number; at: number }>();
let caused = new WeakSet<Element>();
let causedTotal = 0;
let isBackground = (): boolean => true;

export function attributeChangesBy(test: () => boolean): void {
  isBackground = test;
}

export function forgetCaused(): void {
  caused = new WeakSet();
}

/** Records whether the current action or background activity changed an element. */
export function noteChangeCause(element: Element, isContent: boolean): void {
  const known = ticks.get(element) ?? { count: 0, at: -Infinity };
  if (isBackground()) {
    const at = performance.now();
    // A burst of changes counts as one tick.
    if (isContent && at - known.at > 10) ticks.set(element, { count: known.count + 1, at });
  } else if (known.count < MIN_TICKS) {
    if (isContent) caused.add(element);
    if (isContent || !element.matches("input")) causedTotal++;
  }
}

/** Increases with each change that an action may have caused. */
export function causedChanges(): number {
  return causedTotal;
}

/** The marks for an element's text. `outer` has those of its parent. */
export function markOf(element: Element, outer: string): string {
  const cause = caused.has(element) ? CAUSED : (ticks.get(element)?.count ?? 0) >= MIN_TICKS ? TICKING : "";
  const isAlert = outer.includes(ALERT) || (element.hasAttributes() && isLive(element));
  return (isAlert ? ALERT : "") + (cause || outer.replace(ALERT, ""));
}

function isLive(element: Element): boolean {
  return /^(?:alert|status)$/.test(element.getAttribute("role") ?? "") || element.ariaLive === "assertive";
}

/** Inserts a mark after the last word of each line, where it cannot affect the line's prefix or spacing. */
export function marked(text: string, mark: string): string {
  return mark ? text.replace(/\S(?=[^\S\n]*(?:\n|$))/g, `$&${mark}`) : text;
}

/** Removes the marks from `lines` in place, and returns the indexes of the lines that had them. */
export function takeMarks(lines: string[]): Pick<Splice, "alertLines" | "tickingLines"> {
  const found = { alertLines: [] as number[], tickingLines: [] as number[] };
  lines.forEach((line, index) => {
    if (line.search(ANY_MARK) === -1) return;
    if (line.includes(ALERT)) found.alertLines.push(index);
    else if (!line.includes(CAUSED)) found.tickingLines.push(index);
    lines[index] = line.replace(ANY_MARK, "");
  });
  return found;
}
