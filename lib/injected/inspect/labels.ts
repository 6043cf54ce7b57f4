import { shorten } from "../../base/text.ts";
import type { ElementFacts } from "../../markup/markers.ts";
import type { World } from "../world.entry.ts";

/** The main bundle, which owns the refs, is already loaded in this world. */
declare const lattices: World;

/** An element's label and ref, followed by its id or classes, which a developer can search the source for. */
export function labelOf(element: Element): ElementFacts {
  const classes = [...element.classList].slice(0, 2).map((name) => `.${name}`);
  const hint = element.id ? `#${element.id}` : classes.join("");
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they would let a page forge a control.
  return { ...lattices.elements.facts(element), hint: shorten(hint.replace(/[\x00-\x1f]/g, ""), 60) || undefined };
}

/** The label for a performance entry's node, which may be a text node or detached. */
export function labelOfNode(node: Node | null | undefined): ElementFacts | undefined {
  const element = node instanceof Element ? node : node?.parentElement;
  return element?.isConnected ? labelOf(element) : undefined;
}
