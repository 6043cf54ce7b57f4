import { controlRole, explicitRole, isNamedByContent } from "../dom/roles.ts";
import { generatedText, tidy } from "../dom/text.ts";
import { forEachChild, isElement, isText, MAX_DEPTH, shadowOf } from "../dom/tree.ts";
import { dependsOn } from "./changes.ts";
import { isPassword } from "./secrets.ts";

const DEFAULT_LABELS: Record<string, string> = { submit: "Submit", reset: "Reset", image: "Submit" };

/** `input.labels` searches the document for each input, so each root's labels are indexed once. */
let labelIndex = new WeakMap<Node, Map<Element, HTMLLabelElement[]>>();

export function forgetLabels(): void {
  labelIndex = new WeakMap();
}

export function labelsOf(element: Element): HTMLLabelElement[] {
  const root = element.getRootNode() as Document | ShadowRoot;
  let index = labelIndex.get(root);
  if (!index) {
    index = new Map();
    for (const label of root.querySelectorAll("label")) {
      const { control } = label;
      if (control) index.set(control, [...(index.get(control) ?? []), label]);
    }
    labelIndex.set(root, index);
  }
  return index.get(element) ?? [];
}

/** The accessible name, by the steps of the accname specification that Chrome follows. */
export function nameOf(element: Element, role: string): string {
  return (
    authoredName(element) ||
    nativeName(element) ||
    (isNamedByContent(role) && tidy(contentText(element, element))) ||
    tidy(element.getAttribute("title")) ||
    tidy(element.getAttribute("placeholder") ?? element.getAttribute("aria-placeholder"))
  );
}

export function authoredName(element: Element): string {
  const sources = element.hasAttribute("aria-labelledby") ? element.ariaLabelledByElements : undefined;
  const referenced = sources?.map((source) => {
    dependsOn(element, source);
    return textOf(source, element, !source.checkVisibility({ visibilityProperty: true }));
  });
  return tidy(referenced?.join(" ")) || tidy(element.getAttribute("aria-label"));
}

function nativeName(element: Element): string {
  const tag = element.localName;
  if (tag === "input" || tag === "select" || tag === "textarea" || tag === "button" || tag.includes("-")) {
    const labels = labelsOf(element).map((label) => {
      dependsOn(element, label);
      return tidy(label.getAttribute("aria-label")) || contentText(label, element);
    });
    const name = tidy(labels.join(" "));
    if (name) return name;
  }
  if (element instanceof HTMLInputElement) {
    const { type, value, alt } = element;
    if (type === "button" || type in DEFAULT_LABELS) return tidy(alt) || tidy(value) || (DEFAULT_LABELS[type] ?? "");
  }
  return pictureName(element);
}

function pictureName(element: Element): string {
  const tag = element.localName;
  if (tag === "img" || tag === "area") return tidy(element.getAttribute("alt"));
  return element instanceof SVGElement ? tidy(element.querySelector(":scope > title")?.textContent) : "";
}

/** What `element` adds to the name of `owner`. */
function textOf(element: Element, owner: Element, withHidden: boolean): string {
  const role = element === owner ? undefined : controlRole(element);
  if (role && !isNamedByContent(role)) return embeddedValue(element);
  return (
    tidy(element.getAttribute("aria-label")) ||
    (element instanceof HTMLInputElement && role === "button" ? nativeName(element) : pictureName(element)) ||
    contentText(element, owner, withHidden) ||
    (element.getAttribute("alt") === "" ? "" : (element.getAttribute("title") ?? ""))
  );
}

function embeddedValue(element: Element): string {
  if (isPassword(element)) return "";
  if (element instanceof HTMLSelectElement) return element.selectedOptions[0]?.label ?? "";
  return (element as HTMLInputElement).value ?? element.textContent;
}

let depth = 0;

function contentText(element: Element, owner: Element, withHidden = false): string {
  if (depth > MAX_DEPTH) return element.textContent;
  depth++;
  try {
    return textOfChildren(element, owner, withHidden);
  } finally {
    depth--;
  }
}

function textOfChildren(element: Element, owner: Element, withHidden: boolean): string {
  let text = "";
  forEachChild(element, (child) => {
    if (isText(child)) text += asDrawn(child.data, element);
    if (!isElement(child) || child === owner || /^(?:script|style|title|desc)$/.test(child.localName)) return;
    const { display, visibility } = getComputedStyle(child);
    const hidden = display === "none" || visibility !== "visible" || child.getAttribute("aria-hidden") === "true";
    // A tree item's or menu item's children are no part of its name.
    if ((hidden && !withHidden) || /^(?:group|menu)$/.test(explicitRole(child) ?? "")) return;
    const inner = textOf(child, owner, withHidden);
    const flows = /^(?:inline|contents)$/.test(display) && !/^(?:br|img|svg)$/.test(child.localName);
    text += flows && !child.hasAttribute("aria-label") ? inner : ` ${inner} `;
  });
  // Looking at pseudo-elements is slow, and they seldom hold words where there is other text.
  if (text.trim() || shadowOf(element)) return text;
  return generatedText(element, "::before") + text + generatedText(element, "::after");
}

function asDrawn(text: string, parent: Element): string {
  const transform = text.trim() && getComputedStyle(parent).textTransform;
  if (transform === "capitalize") return text.replace(/(?<![\p{L}\d'’])\p{L}/gu, (letter) => letter.toUpperCase());
  return transform === "uppercase" ? text.toUpperCase() : transform === "lowercase" ? text.toLowerCase() : text;
}

const NOISE_WORDS = /^(?:icons?|btn|button|fa[a-z]?|bi|mdi|glyphicon|lucide|svg|material|solid|regular|outlined?)$/;

/** A clue to a control without a name, from the names that its author gave it or its icon. */
export function hintOf(element: Element): string {
  const icon = element.querySelector("use, img, svg, i, [class*=icon]");
  const source = icon?.querySelector("use") ?? icon;
  const classes = [...(icon?.classList ?? []), ...element.classList];
  const clues = [
    tidy(element.matches("input, select, textarea") ? element.getAttribute("name") : element.textContent),
    element.getAttribute("data-tooltip") ?? element.getAttribute("data-original-title"),
    icon?.getAttribute("data-icon"),
    /([\w-]+)(?:\.\w+)?$/.exec(
      source?.getAttribute("href") ?? source?.getAttribute("src")?.replace(/^data:.*/s, "") ?? "",
    )?.[1],
    ...classes.filter((name) => /icon|^(?:fa|bi|mdi|lucide)-/.test(name)),
    element.getAttribute("data-testid"),
    element.getAttribute("id"),
    element
      .getAttribute("href")
      ?.replace(/[?#].*/s, "")
      .split("/")
      .findLast(Boolean),
    ...classes,
  ];
  for (const clue of clues) {
    const words = clue?.split(/[-_\s]+/).filter((word) => word && !NOISE_WORDS.test(word));
    if (words?.length) return words.join(" ").slice(0, 30);
  }
  return "";
}
