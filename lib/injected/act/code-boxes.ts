import { focusedElement, parentOf, queryDeep } from "../dom/tree.ts";
import { elementById } from "../query/resolve.ts";
import { causedCount } from "../read/changes.ts";
import { entryOf } from "../refs/registry.ts";
import { settle } from "./activity.ts";

/** A code that is entered in a row of boxes, a character or a few in each. */

const MIN_BOXES = 3;
const MAX_BOX_CHARS = 4;
/** Boxes that state no length are told by their shape. */
const MAX_BOX_PX = 72;
const MAX_WRAPPERS = 3;
const PASS_FOCUS_MS = 600;

function isBox(element: Element): element is HTMLInputElement {
  if (!(element instanceof HTMLInputElement) || !/^(?:text|tel|number|password)$/.test(element.type)) return false;
  const { maxLength, offsetWidth } = element;
  return offsetWidth > 0 && (maxLength > 0 && maxLength <= MAX_BOX_CHARS ? true : offsetWidth <= MAX_BOX_PX);
}

export function capacityOf({ maxLength }: HTMLInputElement): number {
  return maxLength > 0 && maxLength <= MAX_BOX_CHARS ? maxLength : 1;
}

/** The row of boxes that an element is one of, or holds. Empty if there is none. */
export function boxesAround(element: Element): HTMLInputElement[] {
  let scope = isBox(element) ? parentOf(element) : element;
  for (let level = 0; scope && level <= MAX_WRAPPERS; level++, scope = parentOf(scope)) {
    const inputs = queryDeep(scope, "input").filter((input) => (input as HTMLElement).offsetWidth > 1);
    const boxes = inputs.filter(isBox);
    const top = boxes[0]?.getBoundingClientRect().top ?? 0;
    const row = boxes.filter((box) => Math.abs(box.getBoundingClientRect().top - top) < box.offsetHeight / 2);
    if (row.length >= MIN_BOXES && (row.includes(element as HTMLInputElement) || row.length === inputs.length))
      return row;
    if (inputs.length > boxes.length || !isBox(element)) break;
  }
  return [];
}

/** How `text` divides over the boxes from the named one on. Undefined where it is meant for one field. */
export function spreadOverBoxes(id: number, text: string): { id: number; text: string }[] | undefined {
  const element = elementById(id);
  const row = boxesAround(element);
  const boxes = row.slice(Math.max(0, row.indexOf(element as HTMLInputElement)));
  const room = boxes.reduce((sum, box) => sum + capacityOf(box), 0);
  // A code is often shown in groups, as 481 526.
  let rest = text.length > room ? text.replace(/[\s-]/g, "") : text;
  const [first] = boxes;
  if (!first || rest.length <= capacityOf(first) || rest.length > room) return undefined;
  // Narrow fields side by side may as well be three amounts.
  if (boxes.some(({ maxLength }) => maxLength < 0) && (rest.length !== room || room < 4)) return undefined;
  return boxes.map((box) => {
    const part = rest.slice(0, capacityOf(box));
    rest = rest.slice(part.length);
    return { id: entryOf(box).id, text: part };
  });
}

/** Whether the focused field has no room for another key, so that the page may be about to move the focus on. */
export function isFocusFull(): boolean {
  const field = focusedElement();
  if (!(field instanceof HTMLInputElement) || field.selectionStart !== field.selectionEnd) return false;
  if (field.maxLength > 0 && field.value.length >= field.maxLength) return true;
  return field.value.length === 1 && isBox(field) && boxesAround(field).length > 0;
}

/** Lets the page pass the focus on from a full field. False if it stays in one that takes no more. */
export async function makeRoomForKey(): Promise<boolean> {
  if (!isFocusFull()) return true;
  await settle(PASS_FOCUS_MS, () => !isFocusFull());
  return !isFocusFull() || (focusedElement() as HTMLInputElement).maxLength < 0;
}

/** Changes when a key has had an effect on the focused field, or has moved the focus. */
export function focusSignature(): string {
  const field = focusedElement();
  return field ? `${entryOf(field).id} ${(field as HTMLInputElement).value?.length} ${causedCount()}` : "";
}
