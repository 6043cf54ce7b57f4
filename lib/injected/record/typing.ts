import type { Named } from "../../page-api/recorder.ts";
import { CODE_EDITOR, isEditingHost } from "../dom/roles.ts";
import { fieldValue, optionLabel } from "../read/states.ts";
import { heldModifiers, listen, onStop, page, record, report, sendSoon } from "./channel.ts";
import { locatorFor } from "./locators.ts";

/** Records fields, keys and chosen files. A field is recorded by its final value, not by each key. */

const COMMAND_KEYS = /^(?:Enter|Tab|Escape|F(?:\d|1[012]))$/;
const NAVIGATION_KEYS = /^(?:Arrow\w+|Page(?:Up|Down)|Home|End|Backspace|Delete|Insert|ContextMenu)$/;
/** Chrome's own shortcuts. Unless the page cancels one, its result is recorded instead of the key. */
const BROWSER_SHORTCUT =
  /^(?:(?:Control|Meta)\+(?:Shift\+)?(?:[defhijlnprtw\d[\]=+-]|Tab)|Alt\+(?:d|Home|ArrowLeft|ArrowRight)|F(?:5|6|11|12))$/i;
const FOCUSABLE =
  "body, a, button, input, select, textarea, summary, dialog, video, audio, [tabindex], [contenteditable]";

/** The field being edited, with a locator made before the edit could change its name or its row. */
let editing: { field: Element; named: Named; key: string } | undefined;

function startEditing(field: Element): NonNullable<typeof editing> {
  if (editing?.field !== field) editing = { field, named: locatorFor(field), key: String(Math.random()) };
  return editing;
}

function fieldAround(element: Element): Element {
  const editor = page.closest(element, (up) => up.matches(CODE_EDITOR));
  return editor ?? page.closest(element, isEditingHost) ?? element;
}

function placeholderFor(field: Element, { place }: Named): string {
  const words = [place.name, field.getAttribute("name"), field.id, "password"].map((text) =>
    (text ?? "")
      .normalize("NFD")
      .replace(/\p{M}/gu, "")
      .toUpperCase()
      .match(/[A-Z\d]+/g),
  );
  return (words.find(Boolean) as string[]).slice(0, 4).join("_").slice(0, 40);
}

function noteValue(field: Element, replacesPress?: boolean): void {
  const { fromVault } = page.recorderHooks;
  // A code that is spread over boxes is one step.
  if (fromVault && fromVault.field !== field) return;
  const kind = page.kindOf(field);
  const { named: on, key } = startEditing(field);
  if (fromVault) return record({ type: "type", on, key, args: { from: fromVault.name } });
  if (field instanceof HTMLSelectElement) {
    const labels = [...field.selectedOptions].map((option) => optionLabel(option) || option.value);
    return record({ type: "fill", on, key, args: { value: field.multiple ? labels : (labels[0] ?? "") } });
  }
  const text = fieldValue(field);
  if (field.matches(CODE_EDITOR))
    report({ kind: "warning", message: "Of a long text in a code editor, only the lines in view are recorded." });
  if (text && page.conceal(field))
    return record({ type: "type", on, key, args: { secret: placeholderFor(field, on) } });
  if (kind === "direct") record({ type: "fill", on, key, args: { value: text } });
  else if (kind === "editor") record({ type: "fill", on, key, replacesPress, args: { value: text } });
  else record({ type: "type", on, key, replacesPress, args: { text } });
}

function noteEdit(source: Element, inputType = ""): void {
  const field = fieldAround(source);
  const kind = page.kindOf(field);
  if (field instanceof HTMLInputElement && field.files) return noteFiles(field);
  if (!kind || kind === "toggle") return;
  startEditing(field);
  // An editor makes the change itself, after the event.
  if (kind === "editor") sendSoon(() => noteValue(field, /^insert(?:LineBreak|Paragraph)$/.test(inputType)));
  else noteValue(field, inputType === "insertLineBreak");
}

export function noteFiles(input: HTMLInputElement): void {
  const files = [...(input.files ?? [])].map(({ name }) => name);
  if (files.length)
    record({ type: "set_file_input", on: input.isConnected ? locatorFor(input) : undefined, args: { files } });
}

function onInput(event: Event): void {
  const source = event.composedPath()[0] as Element;
  const { inputType } = event as InputEvent;
  if (page.kindOf(fieldAround(source)) || source.matches("input")) return noteEdit(source, inputType);
  // A closed shadow root hides where the event began.
  const inner = page.shadowOf(source) && page.focusedElement();
  if (inner && inner !== source && page.holds(source, inner)) return noteEdit(inner, inputType);
  if (inputType) report({ kind: "warning", message: `Text that was typed in <${source.localName}> is left out.` });
}

/** Whether a key does something that the value of the focused field will not show. */
function isCommand({ key, ctrlKey, metaKey, altKey }: KeyboardEvent, focused: Element): boolean {
  const isCharacter = [...key].length === 1;
  if (COMMAND_KEYS.test(key)) return key === "Tab" || !focused.matches("select, option");
  if (!isCharacter && !NAVIGATION_KEYS.test(key)) return false;
  const field = fieldAround(focused);
  const kind = page.kindOf(field);
  if (focused.matches("option") || kind === "select" || kind === "direct") return false;
  // A focused element that is not focusable is the shadow host of a field we cannot see, perhaps a password.
  if (kind !== "text" && kind !== "editor") return !isCharacter || focused.matches(FOCUSABLE);
  if (isCharacter) return ctrlKey !== metaKey && !altKey && /^[b-uw]$/i.test(key) && !/c/i.test(key);
  if (key === "Backspace") return fieldValue(field) === "";
  return /^Arrow(?:Up|Down)$/.test(key) && field.matches("input:not([type=number]), [aria-autocomplete]");
}

/** Masks and editors cancel the event and make the change themselves, so no input event follows. */
function noteIfCancelled(event: Event): void {
  const focused = page.focusedElement();
  const field = focused && fieldAround(focused);
  if (!field || !/^(?:text|editor)$/.test(page.kindOf(field) ?? "")) return;
  const { named: on } = startEditing(field);
  const before = fieldValue(field);
  const { key = "" } = event as Partial<KeyboardEvent>;
  sendSoon(() => {
    const now = fieldValue(field);
    if (!event.defaultPrevented || now === before) return;
    // A key that turns the text into a tag empties the field. Record the key, not an empty value.
    if (now === "" && /^[,; ]$/.test(key)) record({ type: "press_key", on, args: { key: keyName(key) } });
    else noteValue(field);
  });
}

function keyName(key: string): string {
  return key === " " ? "Space" : key;
}

function onKey(event: KeyboardEvent): void {
  const focused = page.focusedElement();
  if (!focused || event.isComposing || !event.key) return;
  const field = fieldAround(focused);
  if (!isCommand(event, focused)) {
    const edits = [...event.key].length === 1 || /^(?:Backspace|Delete)$/.test(event.key);
    // An editor may draw its change a moment later, and take keys with no input event at all.
    if (edits && page.kindOf(field) === "editor" && !(/^[ac]$/.test(event.key) && (event.ctrlKey || event.metaKey)))
      noteEdit(field);
    else if (edits) noteIfCancelled(event);
    return;
  }
  const held = heldModifiers(event).filter((name) => !(name === "Shift" && /^[^a-z ]$/i.test(event.key)));
  const key = [...held, keyName(event.key)].join("+");
  const named = editing?.field === field ? editing.named : field === document.body ? undefined : locatorFor(field);
  const press = (): void => record({ type: "press_key", on: named?.byPosition ? undefined : named, args: { key } });
  if (BROWSER_SHORTCUT.test(key)) sendSoon(() => event.defaultPrevented && press());
  else press();
}

export function recordTyping(): void {
  listen("input", onInput);
  listen("keydown", onKey);
  listen("keypress", (event) => event.key !== "Enter" && noteIfCancelled(event));
  listen("beforeinput", (event) => /^insert(?:LineBreak|Paragraph)$/.test(event.inputType) || noteIfCancelled(event));
  listen("paste", noteIfCancelled);
  listen("focusin", () => {
    editing = undefined;
  });
  page.recorderHooks.edited = noteEdit;
  onStop(() => {
    page.recorderHooks.edited = undefined;
    editing = undefined;
  });
}
