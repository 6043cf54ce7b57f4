import { NESTED_CONTROL } from "../dom/roles.ts";
import { tidy } from "../dom/text.ts";
import { isElement, isText, parentOf } from "../dom/tree.ts";
import { dependsOn } from "./changes.ts";

const MAX_CAPTION_CHARS = 50;
const MAX_WRAPPERS = 2;

/** The text beside a field that a user reads as its label, although no markup associates the two. */
export function captionOf(field: Element, role: string): string {
  const sides = ["previousSibling", "nextSibling"] as const;
  const isToggle = /checkbox|radio|switch/.test(role);
  let wrapper: Element | undefined = field;
  for (let level = 0; wrapper && level <= MAX_WRAPPERS; level++) {
    const parent = parentOf(wrapper);
    for (const side of isToggle ? sides.toReversed() : sides) {
      const node = neighbour(wrapper, side);
      // Text after a text field is a unit or help text, unless it is a floating label.
      const isCaption = isToggle || side === "previousSibling" || node instanceof HTMLLabelElement;
      const words = node && isCaption ? captionText(node) : "";
      if (words && parent) dependsOn(field, parent);
      if (words) return words;
    }
    const addsText = !parent || tidy(parent.textContent.replace(field.textContent, ""));
    wrapper = addsText || parent.querySelectorAll(NESTED_CONTROL)[1] ? undefined : parent;
  }
  return "";
}

function neighbour(start: Node, side: "previousSibling" | "nextSibling"): Node | null {
  let node = start[side];
  while (node && (isText(node) ? !node.data.trim() : !isElement(node) || node.localName === "br")) node = node[side];
  return node;
}

function captionText(node: Node): string {
  if (isElement(node)) {
    const hasOtherPurpose =
      node.matches(`${NESTED_CONTROL}, h1, h2, h3, form`) ||
      node.querySelector(NESTED_CONTROL) ||
      (node as HTMLLabelElement).control;
    if (hasOtherPurpose || !node.checkVisibility({ visibilityProperty: true })) return "";
  }
  const words = tidy(isElement(node) ? (node as HTMLElement).innerText : node.textContent).replace(/ ?[:*]+$/, "");
  return words.length <= MAX_CAPTION_CHARS && /\p{L}/u.test(words) ? words : "";
}
