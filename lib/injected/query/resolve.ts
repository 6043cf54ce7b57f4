import { shorten } from "../../base/text.ts";
import type { ElementFacts } from "../../markup/markers.ts";
import { labelMarkup } from "../../markup/markers.ts";
import type { LabelDetail } from "../../page-api/types.ts";
import { controlRole } from "../dom/roles.ts";
import { PageError } from "../page-error.ts";
import { controlDetails, describe } from "../read/controls.ts";
import { entryById, entryOf, markedId } from "../refs/registry.ts";
import { rendering } from "./rendering.ts";

const MAX_LABEL_CHARS = 80;

/** The element that `id` refers to now. Throws `stale_ref` if there is none. */
export function elementById(id: number): Element {
  rendering.controls(false);
  const entry = entryById(id);
  if (entry?.element?.isConnected) return entry.element;
  const was = entry
    ? `The ${entry.role} ${JSON.stringify(shorten(entry.name, MAX_LABEL_CHARS))}${inRow(entry.keys)}`
    : "The element";
  const replacement = entry?.replacement?.element;
  if (!replacement?.isConnected) {
    throw new PageError("stale_ref", `${was} is no longer on the page.`, { advice: "snapshotAgain" });
  }
  const message = `${was} has changed; in its place is ${label(replacement) + inRow(entry?.replacement?.keys)}.`;
  throw new PageError("stale_ref", message, { advice: "useNewRef" });
}

function inRow(keys: string[] | undefined): string {
  const shown = keys?.slice(0, 3).map((key) => shorten(key, 40));
  return shown?.length ? ` of ${JSON.stringify(shown.join(", "))}` : "";
}

/** An element as a snapshot shows it, for a reply to name. */
export function factsOf(element: Element, detail: LabelDetail = "name"): ElementFacts {
  const entry = entryOf(element);
  const { role, name } = entry.role === element.localName ? describe(element) : entry;
  const all = detail === "states" && controlRole(element) ? controlDetails({ element, role, name }, {}) : "";
  const states = all.replace(/ options="(?:[^"\\]|\\.)*"/, "").replace(/ value="(?:[^"\\]|\\.){81,}"/, "");
  const key =
    detail === "row" && !entry.hasUniqueName && (role !== "link" || element.closest("tr, li")) && entry.keys?.[0];
  return {
    markedId: markedId(element),
    role,
    name: shorten(name, MAX_LABEL_CHARS),
    states,
    row: key ? shorten(key, 40) : undefined,
  };
}

/** The same for the text of an error. */
export function label(element: Element): string {
  return labelMarkup(factsOf(element));
}
