import { shorten } from "../../base/text.ts";
import { controlRole } from "../dom/roles.ts";
import { controlDetails, controlMarkup, describe } from "../read/controls.ts";
import { entryById, entryOf, markedId } from "../refs/registry.ts";
import { Refused } from "../refusal.ts";
import { rendering } from "./rendering.ts";

const MAX_LABEL_CHARS = 80;

/** The element that `id` refers to now. Throws `stale_ref` if there is none. */
export function elementById(id: number): Element {
  rendering.controls(false);
  const entry = entryById(id);
  if (entry?.element?.isConnected) return entry.element;
  const was = entry
    ? `The ${entry.role} ${JSON.stringify(shorten(entry.name, MAX_LABEL_CHARS))}${inRow(entry.keys, 3)}`
    : "The element";
  const replacement = entry?.replacement?.element;
  if (!replacement?.isConnected) {
    throw new Refused("stale_ref", `${was} is no longer on the page.`, "Take a new browser_snapshot.");
  }
  const message = `${was} has changed; in its place is ${label(replacement) + inRow(entry?.replacement?.keys, 3)}.`;
  throw new Refused("stale_ref", message, "Use the new ref if that is what you mean, or take a new browser_snapshot.");
}

function inRow(keys: string[] | undefined, count = 1): string {
  const shown = keys?.slice(0, count).map((key) => shorten(key, 40));
  return shown?.length ? ` of ${JSON.stringify(shown.join(", "))}` : "";
}

/** `row` adds the row's text where the name alone does not say which element it is. */
export type LabelDetail = "name" | "row" | "states";

/** An element as a snapshot shows it, for a reply to name. */
export function label(element: Element, detail: LabelDetail = "name"): string {
  const entry = entryOf(element);
  const { role, name } = entry.role === element.localName ? describe(element) : entry;
  const states = detail === "states" && controlRole(element) ? controlDetails({ element, role, name }, {}) : "";
  const brief = states.replace(/ options="(?:[^"\\]|\\.)*"/, "").replace(/ value="(?:[^"\\]|\\.){81,}"/, "");
  const row =
    detail === "row" && !entry.hasUniqueName && (role !== "link" || element.closest("tr, li")) ? inRow(entry.keys) : "";
  return controlMarkup({ role, name: shorten(name, MAX_LABEL_CHARS) }, markedId(element), brief) + row;
}
