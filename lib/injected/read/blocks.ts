import { headingLevel } from "../dom/roles.ts";
import { isStructure, prefixed } from "./lines.ts";

const MAX_JOINED_CHARS = 300;

/** Formats a block's lines as the Markdown for its element. */
export function formatBlock(element: Element, style: CSSStyleDeclaration, lines: string[], role?: string): string[] {
  const tag = element.localName;
  const level = headingLevel(element, tag, role);
  if (level) return heading(lines, level);
  if (tag === "pre" && (lines.length > 1 || !style.display.startsWith("inline"))) return fenced(lines);
  if (tag === "blockquote") return prefixed(lines, "> ", "> ");
  if (role === "listitem" && tag !== "li") return prefixed(lines, "- ", "  ");
  const isFlexRow = lines.length > 1 && style.display.endsWith("flex") && style.flexDirection.startsWith("row");
  return isFlexRow ? sideBySide(lines, element.childNodes.length) : lines;
}

function heading(lines: string[], level: number): string[] {
  if (lines.length === 0 || lines.some(isStructure)) return lines;
  return [`${"#".repeat(level)} ${lines.join(" ")}`];
}

function fenced(lines: string[]): string[] {
  const last = lines.findLastIndex(Boolean);
  if (last === -1) return [];
  const longest = lines.reduce((most, line) => Math.max(most, /^\s*(`*)/.exec(line)?.[1]?.length ?? 0), 2);
  const fence = "`".repeat(longest + 1);
  return [fence, ...lines.slice(lines.findIndex(Boolean), last + 1), fence];
}

/** Joins the items of a flex row into one line, as they are drawn, unless they are Markdown blocks themselves. */
function sideBySide(lines: string[], items: number): string[] {
  if (lines.length < 2 || lines.length > items || lines.some((line) => isStructure(line) || line.startsWith("- ")))
    return lines;
  const joined = lines.join(" ");
  return joined.length > MAX_JOINED_CHARS ? lines : [joined];
}

/** Numbers list items. Call `next` in document order. */
export class Bullets {
  readonly #ordinals = new WeakMap<Element, number>();

  next(item: Element): string {
    const list = item.parentElement;
    if (!(list instanceof HTMLOListElement)) return "- ";
    const previous = this.#ordinals.get(list);
    const first = list.reversed && !list.hasAttribute("start") ? list.childElementCount : list.start;
    const next = previous === undefined ? first : previous + (list.reversed ? -1 : 1);
    const ordinal = item.hasAttribute("value") ? (item as HTMLLIElement).value : next;
    this.#ordinals.set(list, ordinal);
    return `${ordinal}. `;
  }
}
