import { shorten } from "../../base/text.ts";
import type { World } from "../world.entry.ts";

/** The script that keeps the refs has run in this world before us. */
declare const lattices: World;

/** An element's label with its ref, and what its author would search the source for. */
export function nameOf(element: Element): string {
  const classes = [...element.classList].slice(0, 2).map((name) => `.${name}`);
  const hint = element.id ? `#${element.id}` : classes.join("");
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they would let a page forge a control.
  return `${lattices.elements.label(element)} ${shorten(hint.replace(/[\x00-\x1f]/g, ""), 60)}`.trimEnd();
}

/** The same for what a performance entry points to, which may be text, or gone. */
export function nameOfNode(node: Node | null | undefined): string | undefined {
  const element = node instanceof Element ? node : node?.parentElement;
  return element?.isConnected ? nameOf(element) : undefined;
}
