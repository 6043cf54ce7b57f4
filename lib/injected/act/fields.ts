import type { FieldKind, FieldState, FocusSelection, Obstacle } from "../../page-api/types.ts";
import { CODE_EDITOR, controlRole, isEditingHost, isToggleInput } from "../dom/roles.ts";
import { tidy } from "../dom/text.ts";
import { closest, focusedElement, holds, queryDeep } from "../dom/tree.ts";
import { isVisible } from "../dom/visibility.ts";
import { PageError } from "../page-error.ts";
import { elementById, factsOf, label } from "../query/resolve.ts";
import { holdsSecret, isPassword, markPassword } from "../read/secrets.ts";
import { checkedState, fieldValue, optionLabel, optionList } from "../read/states.ts";
import { entryOf } from "../refs/registry.ts";
import { withShortTimers } from "./activity.ts";
import { boxesAround } from "./code-boxes.ts";
import { recorderHooks } from "./recorder-hooks.ts";

/** Inputs that ignore typed text, with the form in which each takes its value. */
const DIRECT_FORMATS: Record<string, string> = {
  date: "2027-01-31",
  time: "14:30",
  "datetime-local": "2027-01-31T14:30",
  month: "2027-01",
  week: "2027-W05",
  color: "#ff8800",
  range: "50",
};

/** The value that a field had when the page was told of its change. */
const committed = new WeakMap<Element, string>();

export function kindOf(element: Element): FieldKind | undefined {
  const role = controlRole(element);
  if (element instanceof HTMLSelectElement) return "select";
  if (isToggleInput(element) || /checkbox|radio|switch/.test(role ?? "") || element.hasAttribute("aria-pressed"))
    return "toggle";
  if (element instanceof HTMLTextAreaElement) return "text";
  if (element instanceof HTMLInputElement) {
    if (element.type in DIRECT_FORMATS) return "direct";
    if (role === "combobox" && element.readOnly) return "picker";
    return role && role !== "button" ? "text" : undefined;
  }
  if (element.matches(CODE_EDITOR) || isEditingHost(element) || (element === document.body && role)) return "editor";
  if (role === "slider" || role === "spinbutton") return "slider";
  return role === "combobox" && !element.querySelector("input:not([type=hidden], [aria-hidden])")
    ? "picker"
    : undefined;
}

/** The field that an element is, labels, lies in or wraps. */
export function fieldOf(id: number): { id: number; kind: FieldKind } {
  const element = elementById(id);
  const editor = closest(element, (up) => up.matches(CODE_EDITOR) || isEditingHost(up));
  let field = [editor, element, (element as HTMLLabelElement).control].find(
    (candidate) => candidate && kindOf(candidate),
  );
  if (!field) {
    const inner = queryDeep(element, `input, textarea, select, [contenteditable], [role], ${CODE_EDITOR}`).filter(
      (candidate) =>
        kindOf(candidate) &&
        !candidate.parentElement?.closest(CODE_EDITOR) &&
        (isVisible(candidate) || isToggleInput(candidate)),
    );
    field = inner.length === 1 ? inner[0] : boxesAround(element)[0];
  }
  const kind = field && kindOf(field);
  if (field && kind) return { id: entryOf(field).id, kind };
  const next = { advice: element.matches("input[type=file]") ? "uploadFiles" : "clickInstead" } as const;
  throw new PageError("not_actionable", `${label(element)} is not a field.`, next);
}

export function readField(id: number): FieldState {
  const element = elementById(id);
  const value = kindOf(element) === "toggle" ? checkedState(element) : fieldValue(element);
  return { value, secret: isPassword(element), partial: element.matches(CODE_EDITOR) };
}

/** Whether a field is made for a secret. From then on no reply shows what it holds. */
export function conceal(field: Element): boolean {
  if (holdsSecret(field)) for (const one of [field, ...boxesAround(field)]) markPassword(one);
  return isPassword(field);
}

/** Focuses a text field or editor and selects all of it, or its end. Returns why keys would go elsewhere, if so. */
export async function focusField(id: number, selection: FocusSelection): Promise<Obstacle | undefined> {
  const element = elementById(id) as HTMLElement;
  const hiddenInput =
    element.isContentEditable || !element.matches(CODE_EDITOR)
      ? null
      : element.querySelector<HTMLElement>(".native-edit-context, textarea:not([aria-hidden]), [contenteditable]");
  // A mask draws its blanks on focus, and takes nothing after their end.
  const wasEmpty = element instanceof HTMLInputElement && element.value === "";
  if (!holds(element, focusedElement()))
    await withShortTimers(() => (hiddenInput ?? element).focus({ preventScroll: true }));
  const focused = focusedElement();
  if (!holds(element, focused))
    return focused && focused !== document.body ? { code: "focusHeld", by: factsOf(focused) } : { code: "unfocusable" };
  if (selection === "as-is") return undefined;
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) element.select();
  else if (!hiddenInput) getSelection()?.selectAllChildren(element);
  // `setSelectionRange` throws on email and number fields.
  if (selection === "end" && !hiddenInput && !wasEmpty) getSelection()?.modify("move", "forward", "documentboundary");
  return undefined;
}

/** Offers text as a paste, which editors take as it is, with no indenting or closing of brackets. */
export function pasteText(text: string): boolean {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  const event = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true });
  const editor = focusedElement();
  editor?.dispatchEvent(event);
  if (editor) recorderHooks.edited?.(editor);
  return event.defaultPrevented;
}

function announceChange(element: Element): void {
  recorderHooks.edited?.(element);
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Tells the page that the focused field has changed, which Chrome does only when it is left. Leaving it here would close
 * its suggestions, and a second event when it is left could repeat what the first one did.
 */
export function commitField(id: number, isCleared: boolean): void {
  const field = elementById(id) as HTMLInputElement;
  // A field that has emptied itself has no change to tell of.
  if (focusedElement() !== field || (field.value === "" && !isCleared)) return;
  field.dispatchEvent(new Event("change", { bubbles: true }));
  committed.set(field, field.value);
  const root = field.getRootNode();
  (root === document ? window : root).addEventListener("change", stopRepeatedChange, true);
}

function stopRepeatedChange(event: Event): void {
  const field = event.target as HTMLInputElement;
  if (!event.isTrusted) return;
  if (committed.get(field) === field.value) event.stopImmediatePropagation();
  committed.delete(field);
}

/** A number field drops what is no number, and its old value with it. */
export function checkText(id: number, text: string): void {
  const element = elementById(id);
  if (!element.matches("input[type=number]") || Number.isFinite(Number(text))) return;
  throw new PageError(
    "invalid_argument",
    `${label(element)} takes a number, not ${JSON.stringify(text)}.`,
    "Write it like 1234.5.",
  );
}

/** Sets an input that ignores typing, and returns the value in the form that reading it back should give. */
export function setValue(id: number, wanted: string): string {
  const input = elementById(id) as HTMLInputElement;
  const value = wanted.trim();
  const probe = Object.assign(document.createElement("input"), { type: input.type, value });
  const valid = { range: value !== "" && Number.isFinite(Number(value)), color: CSS.supports("color", value) }[
    input.type
  ];
  if (!(valid ?? (probe.value !== "" || value === ""))) {
    const message = `${JSON.stringify(value)} is not a value that ${label(input)} takes.`;
    throw new PageError("invalid_argument", message, `Write it like ${DIRECT_FORMATS[input.type]}.`);
  }
  input.focus({ preventScroll: true });
  // A framework's own setter lives in the page's world, so this looks to it like a change by the user.
  input.value = value;
  announceChange(input);
  return input.type === "range" ? String(Number(value)) : probe.value;
}

/** Selects options by label or value, and returns the labels. */
export function chooseOptions(id: number, wanted: string[]): string {
  const select = elementById(id) as HTMLSelectElement;
  const options = [...select.options];
  const find = (text: string): HTMLOptionElement | undefined =>
    options.find((option) => optionLabel(option) === tidy(text)) ??
    options.find((option) => option.value === text) ??
    options.find((option) => optionLabel(option).toLowerCase() === tidy(text).toLowerCase());
  const [only] = wanted;
  const listed = select.multiple && wanted.length === 1 && only !== undefined && !find(only);
  const chosen = (listed ? only.split(",").filter(tidy) : wanted).map((text) => {
    const option = find(text);
    if (option && !option.matches(":disabled")) return option;
    const message = `${label(select)} has ${option ? "disabled the" : "no"} option ${JSON.stringify(text)}.`;
    throw new PageError(option ? "not_actionable" : "not_found", message, `Choose from: ${optionList(select, 60)}`);
  });
  if (!select.multiple && chosen.length !== 1)
    throw new PageError("invalid_argument", `${label(select)} takes one option.`, "Pass one value.");
  select.focus({ preventScroll: true });
  for (const option of options) option.selected = chosen.includes(option);
  const labels = fieldValue(select);
  announceChange(select);
  return labels;
}

export function sliderPosition(id: number): number {
  return Number(elementById(id).getAttribute("aria-valuenow"));
}
