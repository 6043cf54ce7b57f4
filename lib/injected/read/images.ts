import { areasOf } from "../dom/image-maps.ts";
import { tidy } from "../dom/text.ts";
import { type Control, controlName } from "./controls.ts";
import type { Lines } from "./lines.ts";
import { ariaName } from "./names.ts";
import { fieldValue } from "./states.ts";

/**
 * Writes an image or a progress bar, and returns whether that replaces its children. `kind` is its tag or role.
 * Without `markup` the output is plain text, which leaves images out.
 */
export function writeImage(element: Element, kind: string, out: Lines, markup?: (area: Control) => string): boolean {
  if (kind === "progress" || kind === "meter") {
    const { value, max } = element as HTMLProgressElement;
    out.writeApart(`(${kind} ${value} of ${max})`);
    return true;
  }
  if (kind === "progressbar" && !tidy(element.textContent))
    out.writeApart(`(${tidy(`progress ${ariaName(element)} ${fieldValue(element)}`)})`);
  if (kind !== "img") return false;
  const name = controlName(element, "img");
  if (markup) {
    if (name) out.writeApart(`![${name}]`);
    for (const area of areasOf(element))
      out.writeApart(markup({ element: area, role: "link", name: controlName(area, "link") }));
  }
  return name !== "";
}
