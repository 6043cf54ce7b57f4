import { shorten } from "../../base/text.ts";
import { CLOSE, MIDDLE, OPEN, REF } from "../../page-api/types.ts";
import { imageOf } from "../dom/image-maps.ts";
import { CODE_EDITOR, controlRole, isNamedByContent, isToggleInput, NESTED_CONTROL } from "../dom/roles.ts";
import { quote, tidy } from "../dom/text.ts";
import { parentOf } from "../dom/tree.ts";
import { isPainted, isVisible } from "../dom/visibility.ts";
import { captionOf } from "./captions.ts";
import { watch } from "./changes.ts";
import { hoverListeners, listeners } from "./discovered.ts";
import { authoredName, hintOf, labelsOf, nameOf } from "./names.ts";
import { checkedState, fieldValue, type StateOptions, statesOf } from "./states.ts";

const MAX_CLICKABLE_NAME_CHARS = 100;
const STATE_CLASS = /(?:^|\s)(?:is-)?(active|selected|on|open)(?:\s|$)/;
/** Marks for a handler that listens on the whole document. */
const DELEGATION_MARKS = "[data-action], [data-toggle], [data-bs-toggle]";

export interface Control {
  element: Element;
  role: string;
  name: string;
}

export function controlMarkup({ role, name }: Omit<Control, "element">, id: number | string, states = ""): string {
  return `${OPEN}${name}${MIDDLE}${role === "link" ? "" : `${role} `}${REF}${id}${REF}${states}${CLOSE}`;
}

export function controlName(element: Element, role: string): string {
  const inner =
    role === "textbox" && element.matches(CODE_EDITOR)
      ? element.querySelector("[aria-label]:is(textarea, [role=textbox])")
      : null;
  const drawing = (): Element | undefined => (isToggleInput(element) ? standInFor(element) : undefined);
  const name = nameOf(element, role) || (inner ? nameOf(inner, role) : tidy(drawing()?.textContent));
  const isField = !isNamedByContent(role) || /checkbox|radio|switch/.test(role);
  return name || !isField || role === "img"
    ? name
    : tidy(element.getAttribute("data-placeholder")) || captionOf(drawing() ?? element, role);
}

/** The states of a control, and what else a reader needs to tell what it is. */
export function controlDetails({ element, role, name }: Control, options: StateOptions): string {
  let details = role === "clickable" ? "" : statesOf(element, role, options);
  if (element.matches("input, select, textarea")) watch(element, fieldSignature);
  else if (isNamedByContent(role) && element.hasAttribute("aria-label")) {
    const text = tidy((element as HTMLElement).innerText);
    if (/[\p{L}\d]{2}|\d/u.test(text) && !name.toLowerCase().includes(text.toLowerCase()))
      details += ` text=${quote(text)}`;
  }
  const prompt = tidy(element.getAttribute("placeholder"));
  if (prompt && prompt !== name && !fieldValue(element)) details += ` placeholder=${quote(prompt)}`;
  // Many tabs and toggles tell their state only by a class.
  const marked =
    details === "" && /^(?:clickable|button|link)$/.test(role) && STATE_CLASS.exec(element.getAttribute("class") ?? "");
  if (marked) details = ` ${marked[1]}`;
  const hint = name ? "" : hintOf(element);
  return hint ? `${details} hint=${quote(hint)}` : details;
}

function fieldSignature(element: Element): string {
  return isToggleInput(element) ? checkedState(element) : fieldValue(element);
}

/** Whether a label's text is the name of its control, so that showing both would say it twice. */
export function repeatsName(label: HTMLLabelElement, control: Element): boolean {
  const authored = authoredName(control);
  return !authored || authored.toLowerCase() === tidy(label.textContent).toLowerCase();
}

/** Pages hide the real checkbox or file input, and style its label, its wrapper or its neighbour instead. */
export function standInFor(input: Element): Element | undefined {
  if (input.localName === "area") return imageOf(input);
  if (!isToggleInput(input) && !input.matches("input[type=file]")) return undefined;
  if (isVisible(input) && isPainted(input) && input.getBoundingClientRect().width > 1) return undefined;
  const [parent, next] = [parentOf(input) ?? null, input.nextElementSibling];
  const isOnlyControl = isToggleInput(input) && parent?.querySelectorAll(NESTED_CONTROL).length === 1;
  const drawings = isOnlyControl
    ? [parent, next].filter((near): near is HTMLElement => near !== null && listeners.has(near) && isPlainDrawing(near))
    : [];
  return [...labelsOf(input), ...drawings].find((drawn) => isVisible(drawn) && drawn.getBoundingClientRect().width > 0);
}

/** What takes the pointer for an element: itself, or the label that a hidden input is drawn as. */
export function surfaceOf(element: Element): Element {
  return standInFor(element) ?? element;
}

function isPlainDrawing(element: Element): boolean {
  return !controlRole(element) && !isItem(element) && element.textContent.length <= MAX_CLICKABLE_NAME_CHARS;
}

/** The hidden checkbox that a clickable element is the drawing of. */
export function inputDrawnAs(element: Element): Element | undefined {
  const inputs = [element.querySelector(":scope > input"), element.previousElementSibling];
  return inputs.find((input): input is HTMLInputElement => isToggleInput(input) && standInFor(input) === element);
}

/** Whether something that its markup does not make a control takes clicks all the same. */
export function takesClicks(element: Element, parent: Element | undefined, startsPointerCursor: boolean): boolean {
  const mayTake =
    startsPointerCursor ||
    listeners.has(element) ||
    hoverListeners.has(element) ||
    (element.hasAttributes() && element.matches(DELEGATION_MARKS));
  if (!mayTake) return isDelegatedTo(element, parent) && !element.querySelector(NESTED_CONTROL);
  if (element === document.body || element === document.documentElement) return false;
  if (element instanceof HTMLLabelElement && element.control) return false;
  if (listeners.has(element) && inputDrawnAs(element)) return true;
  if (listeners.has(element) && isList(element)) return false;
  if (startsPointerCursor) return !wrapsOneControl(element);
  if (listeners.has(element)) return isItem(element) || !delegates(element);
  return !delegates(element);
}

function isItem(element: Element): boolean {
  const tag = element.localName;
  return tag === "li" || tag === "tr";
}

/** Whether an element is one of the like items of a container that listens for them all. */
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
    `${item.classList[0] ?? ""}${item
      .getAttributeNames()
      .filter((name) => name.startsWith("data-"))
      .slice(0, 1)}`;
  const isMarked =
    kind(first) !== "" ||
    (container.childElementCount > 2 && container.lastElementChild?.localName === first.localName);
  return (
    isMarked &&
    kind(first) === kind(second) &&
    /^(?:div|span|a|li|article)$/.test(first.localName) &&
    first.textContent.length < 300 &&
    tidy(first.textContent) !== ""
  );
}

/** A listener on a container is there for what is inside it. */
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
    authoredName(element) || tidy(element.getAttribute("alt") ?? (element as HTMLElement).innerText?.slice(0, 500));
  return { element, role: element.localName.replace(/[^\w-]/g, ""), name: shorten(text, 60) };
}
