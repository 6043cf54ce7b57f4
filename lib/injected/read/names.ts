import { controlRole, explicitRole, isNamedByContent } from "../dom/roles.ts";
import { generatedText, tidy } from "../dom/text.ts";
import { forEachChild, isElement, isText, MAX_DEPTH, shadowOf } from "../dom/tree.ts";
import { dependsOn } from "./changes.ts";
import { isPassword } from "./secrets.ts";

const DEFAULT_LABELS: Record<string, string> = { submit: "Submit", reset: "Reset", image: "Submit" };

/** `input.labels` searches the document for each input, so each root's labels are indexed once. */
let labelIndex = new WeakMap<Node, Map<Element | null, HTMLLabelElement[]>>();

export function forgetLabels(): void {
  labelIndex = new WeakMap();
}

export function labelsOf(element: Element): HTMLLabelElement[] {
  const root = element.getRootNode() as Document | ShadowRoot;
  const index = labelIndex.get(root) ?? Map.groupBy(root.querySelectorAll("label"), (label) => label.control);
  labelIndex.set(root, index);
  return index.get(element) ?? [];
}

/** The accessible name, by the steps of the accname specification that Chrome follows. */
export function accessibleName(element: Element, role: string): string {
  return (
    ariaName(element) ||
    nativeName(element) ||
    (isNamedByContent(role) && tidy(contentText(element, element))) ||
    tidy(element.getAttribute("title")) ||
    tidy(element.getAttribute("placeholder") ?? element.getAttribute("aria-placeholder"))
  );
}

/** The name from `aria-labelledby` or `aria-label`. */
export function ariaName(element: Element): string {
  const sources = element.hasAttribute("aria-labelledby") ? element.ariaLabelledByElements : undefined;
  const referenced = sources?.map((source) => {
    dependsOn(element, source);
    return textOf(source, element, !source.checkVisibility({ visibilityProperty: true }));
  });
  return tidy(referenced?.join(" ")) || tidy(element.getAttribute("aria-label"));
}

function nativeName(element: Element, depth = 0): string {
  const tag = element.localName;
  if (tag === "input" || tag === "select" || tag === "textarea" || tag === "button" || tag.includes("-")) {
    const labels = labelsOf(element).map((label) => {
      dependsOn(element, label);
      return tidy(label.getAttribute("aria-label")) || contentText(label, element, false, depth);
    });
    const name = tidy(labels.join(" "));
    if (name) return name;
  }
  if (element instanceof HTMLInputElement) {
    const { type, value, alt } = element;
    if (type === "button" || type in DEFAULT_LABELS) return tidy(alt) || tidy(value) || (DEFAULT_LABELS[type] ?? "");
  }
  return imageName(element);
}

function imageName(element: Element): string {
  const tag = element.localName;
  if (tag === "img" || tag === "area") return tidy(element.getAttribute("alt"));
  return element instanceof SVGElement ? tidy(element.querySelector(":scope > title")?.textContent) : "";
}

/** The text that `element` contributes to the accessible name of `owner`. */
function textOf(element: Element, owner: Element, withHidden: boolean, depth = 0): string {
  const role = element === owner ? undefined : controlRole(element);
  if (role && !isNamedByContent(role)) return embeddedValue(element);
  return (
    tidy(element.getAttribute("aria-label")) ||
    (element instanceof HTMLInputElement && role === "button" ? nativeName(element, depth) : imageName(element)) ||
    contentText(element, owner, withHidden, depth) ||
    (element.getAttribute("alt") === "" ? "" : (element.getAttribute("title") ?? ""))
  );
}

function embeddedValue(element: Element): string {
  if (isPassword(element)) return "";
  if (element instanceof HTMLSelectElement) return element.selectedOptions[0]?.label ?? "";
  return (element as HTMLInputElement).value ?? element.textContent;
}

function contentText(element: Element, owner: Element, withHidden = false, depth = 0): string {
  if (depth > MAX_DEPTH) return element.textContent;
  let text = "";
  forEachChild(element, (child) => {
    if (isText(child)) text += applyTextTransform(child.data, element);
    if (!isElement(child) || child === owner || /^(?:script|style|title|desc)$/.test(child.localName)) return;
    const { display, visibility } = getComputedStyle(child);
    const hidden = display === "none" || visibility !== "visible" || child.getAttribute("aria-hidden") === "true";
    // A tree item's or menu item's children are no part of its name.
    if ((hidden && !withHidden) || /^(?:group|menu)$/.test(explicitRole(child) ?? "")) return;
    const inner = textOf(child, owner, withHidden, depth + 1);
    const flows = /^(?:inline|contents)$/.test(display) && !/^(?:br|img|svg)$/.test(child.localName);
    text += flows && !child.hasAttribute("aria-label") ? inner : ` ${inner} `;
  });
  // Looking at pseudo-elements is slow, and they seldom hold words where there is other text.
  if (text.trim() || shadowOf(element)) return text;
  return generatedText(element, "::before") + text + generatedText(element, "::after");
}

function applyTextTransform(text: string, parent: Element): string {
  const transform = text.trim() && getComputedStyle(parent).textTransform;
  if (transform === "capitalize") return text.replace(/(?<![\p{L}\d'’])\p{L}/gu, (letter) => letter.toUpperCase());
  return transform === "uppercase" ? text.toUpperCase() : transform === "lowercase" ? text.toLowerCase() : text;
}

const NOISE_WORDS = /^(?:icons?|btn|button|fa[a-z]?|bi|mdi|glyphicon|lucide|svg|material|solid|regular|outlined?)$/;

/** A hint for a control with no accessible name, taken from its attributes, its classes or its icon. */
export function hintOf(element: Element): string {
  const icon = element.querySelector("use, img, svg, i, [class*=icon]");
  const source = icon?.querySelector("use") ?? icon;
  const iconUrl = source?.getAttribute("href") ?? source?.getAttribute("src")?.replace(/^data:.*/s, "");
  const path = element.getAttribute("href")?.replace(/[?#].*/s, "");
  const classes = [...(icon?.classList ?? []), ...element.classList];
  const hints = [
    tidy(element.matches("input, select, textarea") ? element.getAttribute("name") : element.textContent),
    element.getAttribute("data-tooltip") ?? element.getAttribute("data-original-title"),
    icon?.getAttribute("data-icon"),
    /([\w-]+)(?:\.\w+)?$/.exec(iconUrl ?? "")?.[1],
    ...classes.filter((name) => /icon|^(?:fa|bi|mdi|lucide)-/.test(name)),
    element.getAttribute("data-testid"),
    element.getAttribute("id"),
    path?.split("/").findLast(Boolean),
    ...classes,
  ];
  for (const hint of hints) {
    const words = hint?.split(/[-_\s]+/).filter((word) => word && !NOISE_WORDS.test(word));
    if (words?.length) return words.join(" ").slice(0, 30);
  }
  return "";
}
