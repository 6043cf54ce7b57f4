import type { Splice } from "../../page-api/types.ts";

/**
 * What a reply should know of a line beside its text. A mark is a control character, which page text cannot hold. It
 * travels inside the line while the page is rendered, and is taken out before the line leaves the page.
 */

const ALERT = "\x06";
const TICKING = "\x07";
const CAUSED = "\x08";
const ANY_MARK = new RegExp(`[${ALERT}${TICKING}${CAUSED}]`, "g");
/** An element that the page changes this often with no action behind it is a clock, a ticker or the like. */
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

/** Notes whose doing a change of an element is. */
export function attributeChange(element: Element, isContent: boolean): void {
  const known = ticks.get(element) ?? { count: 0, at: -Infinity };
  if (isBackground()) {
    const at = performance.now();
    // Several changes in one go are one tick.
    if (isContent && at - known.at > 10) ticks.set(element, { count: known.count + 1, at });
  } else if (known.count < MIN_TICKS) {
    if (isContent) caused.add(element);
    if (isContent || !element.matches("input")) causedTotal++;
  }
}

/** A count that grows with each change that may be an action's doing. */
export function causedChanges(): number {
  return causedTotal;
}

/** The marks of an element's text, given those of the text around it. */
export function markOf(element: Element, outer: string): string {
  const cause = caused.has(element) ? CAUSED : (ticks.get(element)?.count ?? 0) >= MIN_TICKS ? TICKING : "";
  const isAlert = outer.includes(ALERT) || (element.hasAttributes() && isLive(element));
  return (isAlert ? ALERT : "") + (cause || outer.replace(ALERT, ""));
}

function isLive(element: Element): boolean {
  return /^(?:alert|status)$/.test(element.getAttribute("role") ?? "") || element.ariaLive === "assertive";
}

/** Puts a mark after the last word of each line, where it changes no line's start or spacing. */
export function marked(text: string, mark: string): string {
  return mark ? text.replace(/\S(?=[^\S\n]*(?:\n|$))/g, `$&${mark}`) : text;
}

/** Takes the marks out of lines, and says which lines had which. */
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
