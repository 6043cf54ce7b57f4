import { shorten } from "../../base/text.ts";
import { imageOf } from "../dom/image-maps.ts";
import { CODE_EDITOR, controlRole, isNamedByContent, isToggleInput, NESTED_CONTROL } from "../dom/roles.ts";
import { quote, tidy } from "../dom/text.ts";
import { parentOf } from "../dom/tree.ts";
import { isPainted, isVisible } from "../dom/visibility.ts";
import { captionOf } from "./captions.ts";
import { watch } from "./changes.ts";
import { hoverListeners, listeners } from "./discovered.ts";
import { accessibleName, ariaName, hintOf, labelsOf } from "./names.ts";
import { checkedState, fieldValue, type StateOptions, statesOf } from "./states.ts";

const MAX_CLICKABLE_NAME_CHARS = 100;
const STATE_CLASS = /(?:^|\s)(?:is-)?(active|selected|on|open)(?:\s|$)/;
/** Attributes that a delegated handler on the document looks for. */
const DELEGATION_ATTRIBUTES = "[data-action], [data-toggle], [data-bs-toggle]";

export interface Control {
  element: Element;
  role: string;
  name: string;
}

export function controlName(element: Element, role: string): string {
  const inner =
    role === "textbox" && element.matches(CODE_EDITOR)
      ? element.querySelector("[aria-label]:is(textarea, [role=textbox])")
      : null;
  const standIn = (): Element | undefined => (isToggleInput(element) ? standInFor(element) : undefined);
  const name = accessibleName(element, role) || (inner ? accessibleName(inner, role) : tidy(standIn()?.textContent));
  const isField = !isNamedByContent(role) || /checkbox|radio|switch/.test(role);
  return name || !isField || role === "img"
    ? name
    : tidy(element.getAttribute("data-placeholder")) || captionOf(standIn() ?? element, role);
}

/** The text after a control's ref: its states, and any text, placeholder or hint that its name lacks. */
export function controlDetails({ element, role, name }: Control, options: StateOptions): string {
  let details = role === "clickable" ? "" : statesOf(element, role, options);
  if (element.matches("input, select, textarea")) watch(element, fieldSignature);
  else if (isNamedByContent(role) && element.hasAttribute("aria-label")) {
    const text = tidy((element as HTMLElement).innerText);
    if (/[\p{L}\d]{2}|\d/u.test(text) && !name.toLowerCase().includes(text.toLowerCase()))
      details += ` text=${quote(text)}`;
  }
  const placeholder = tidy(element.getAttribute("placeholder"));
  if (placeholder && placeholder !== name && !fieldValue(element)) details += ` placeholder=${quote(placeholder)}`;
  // Many tabs and toggles show their state only by a class.
  const stateClass =
    details === "" && /^(?:clickable|button|link)$/.test(role) && STATE_CLASS.exec(element.getAttribute("class") ?? "");
  if (stateClass) details = ` ${stateClass[1]}`;
  const hint = name ? "" : hintOf(element);
  return hint ? `${details} hint=${quote(hint)}` : details;
}

function fieldSignature(element: Element): string {
  return isToggleInput(element) ? checkedState(element) : fieldValue(element);
}

/** Whether a label's text is the name of its control, so that showing both would say it twice. */
export function repeatsName(label: HTMLLabelElement, control: Element): boolean {
  const authored = ariaName(control);
  return !authored || authored.toLowerCase() === tidy(label.textContent).toLowerCase();
}

/** Pages hide the real checkbox or file input, and style its label, its wrapper or its neighbour instead. */
export function standInFor(input: Element): Element | undefined {
  if (input.localName === "area") return imageOf(input);
  if (!isToggleInput(input) && !input.matches("input[type=file]")) return undefined;
  if (isVisible(input) && isPainted(input) && input.getBoundingClientRect().width > 1) return undefined;
  const [parent, next] = [parentOf(input) ?? null, input.nextElementSibling];
  const isOnlyControl = isToggleInput(input) && parent?.querySelectorAll(NESTED_CONTROL).length === 1;
  const neighbours = isOnlyControl
    ? [parent, next].filter((near): near is HTMLElement => near !== null && listeners.has(near) && canStandIn(near))
    : [];
  return [...labelsOf(input), ...neighbours].find(
    (drawn) => isVisible(drawn) && drawn.getBoundingClientRect().width > 0,
  );
}

/** The element to point at: the element itself, or the stand-in of a hidden input. */
export function surfaceOf(element: Element): Element {
  return standInFor(element) ?? element;
}

function canStandIn(element: Element): boolean {
  return !controlRole(element) && !isItem(element) && element.textContent.length <= MAX_CLICKABLE_NAME_CHARS;
}

/** The inverse of `standInFor`: the hidden checkbox or radio that `element` stands in for. */
export function inputBehind(element: Element): Element | undefined {
  const inputs = [element.querySelector(":scope > input"), element.previousElementSibling];
  return inputs.find((input): input is HTMLInputElement => isToggleInput(input) && standInFor(input) === element);
}

/** Whether an element with no interactive role is clickable, judged by its listeners and its cursor. */
export function isClickable(element: Element, parent: Element | undefined, startsPointerCursor: boolean): boolean {
  const hasClickHint =
    startsPointerCursor ||
    listeners.has(element) ||
    hoverListeners.has(element) ||
    (element.hasAttributes() && element.matches(DELEGATION_ATTRIBUTES));
  if (!hasClickHint) return isDelegatedTo(element, parent) && !element.querySelector(NESTED_CONTROL);
  if (element === document.body || element === document.documentElement) return false;
  if (element instanceof HTMLLabelElement && element.control) return false;
  if (listeners.has(element) && inputBehind(element)) return true;
  if (listeners.has(element) && isList(element)) return false;
  if (startsPointerCursor) return !wrapsOneControl(element);
  if (listeners.has(element)) return isItem(element) || !delegates(element);
  return !delegates(element);
}

function isItem(element: Element): boolean {
  const tag = element.localName;
  return tag === "li" || tag === "tr";
}

/** Whether an element is an item of a list that handles its clicks by event delegation. */
function isDelegatedTo(element: Element, list: Element | undefined): boolean {
  if (!list) return false;
  if (listeners.has(list))
    return isItem(element)
      ? list.localName !== "thead"
      : isList(list) && !controlRole(list) && tidy(element.textContent) !== "";
  return element.localName === "tr" && list.localName === "tbody" && listeners.has(list.parentElement as Element);
}

function isList(container: Element): boolean {
  const first = container.firstElementChild;
  const second = first?.nextElementSibling;
  if (!first || !second || isItem(container) || container === document.body || first.localName !== second.localName)
    return false;
  const kind = (item: Element): string =>
    (item.classList[0] ?? "") + (item.getAttributeNames().find((name) => name.startsWith("data-")) ?? "");
  const looksRepeated =
    kind(first) !== "" ||
    (container.childElementCount > 2 && container.lastElementChild?.localName === first.localName);
  return (
    looksRepeated &&
    kind(first) === kind(second) &&
    /^(?:div|span|a|li|article)$/.test(first.localName) &&
    first.textContent.length < 300 &&
    tidy(first.textContent) !== ""
  );
}

/** Whether an element's listener is probably a delegate for its descendants. */
function delegates(element: Element): boolean {
  if (element.matches("ul, ol, table, tbody, form, main") || element.querySelector(NESTED_CONTROL)) return true;
  const { width, height } = element.getBoundingClientRect();
  return element.childElementCount > 0 && width * height > (innerWidth * innerHeight) / 2;
}

function wrapsOneControl(element: Element): boolean {
  const [inner, second] = element.querySelectorAll(NESTED_CONTROL);
  if (!inner || second || !controlRole(inner)) return false;
  return isVisible(inner) && tidy(element.textContent) === tidy(inner.textContent);
}

/** Whether a clickable element is small enough to be one control named by all its text. */
export function isCompact(element: Element): boolean {
  if (element.localName === "tr" || element.querySelector(`${NESTED_CONTROL}, ul, table, h1, h2, h3`)) return false;
  if ([...element.querySelectorAll("*")].some((inner) => listeners.has(inner))) return false;
  return tidy(element.textContent).length <= MAX_CLICKABLE_NAME_CHARS;
}

/** The role and name of any element, for one that was found by a selector or a point rather than in a snapshot. */
export function describe(element: Element): Control {
  const role = controlRole(element);
  if (role) return { element, role, name: controlName(element, role) };
  const text =
    ariaName(element) || tidy(element.getAttribute("alt") ?? (element as HTMLElement).innerText?.slice(0, 500));
  return { element, role: element.localName.replace(/[^\w-]/g, ""), name: shorten(text, 60) };
}
