import { headingLevel } from "../dom/roles.ts";
import { fenced, heading, prefixed, sideBySide } from "./lines.ts";

/** Gives the lines of a block the Markdown shape of its element. */
export function shaped(
  element: Element,
  tag: string,
  role: string | undefined,
  style: CSSStyleDeclaration,
  lines: string[],
): string[] {
  const level = headingLevel(element, tag, role);
  if (level) return heading(lines, level);
  if (tag === "pre" && (lines.length > 1 || !style.display.startsWith("inline"))) return fenced(lines);
  if (tag === "blockquote") return prefixed(lines, "> ", "> ");
  if (role === "listitem" && tag !== "li") return prefixed(lines, "- ", "  ");
  const isFlexRow = lines.length > 1 && style.display.endsWith("flex") && style.flexDirection.startsWith("row");
  return isFlexRow ? sideBySide(lines, element.childNodes.length) : lines;
}

/** The markers of list items, which are asked for in order. */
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
