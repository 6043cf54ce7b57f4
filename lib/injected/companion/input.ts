/// <reference types="chrome" />
import type { Chord, Point } from "../../page-api/types.ts";
import type { World } from "../world.entry.ts";

/** In the content script: input made of DOM events, which is all that an extension has without the debugger. */

declare const lattices: World;

const BUBBLING = { bubbles: true, cancelable: true, composed: true };

function focused(): Element | null {
  const inside = (host: Element | null): Element | null | undefined =>
    host instanceof HTMLElement ? chrome.dom.openOrClosedShadowRoot(host)?.activeElement : null;
  let element = document.activeElement;
  for (let inner = inside(element); inner; inner = inside(inner)) element = inner;
  return element;
}

/** Chrome tells a page in the background nothing of a change of focus. The returned function makes up for that. */
export function noteFocus(): () => void {
  const before = focused();
  const wasTold = document.hasFocus();
  return () => {
    const after = focused();
    if (wasTold || document.hasFocus() || after === before) return;
    const fire = (target: Element | null, types: string[], relatedTarget: Element | null): void => {
      for (const type of target === document.body ? [] : types)
        target?.dispatchEvent(new FocusEvent(type, { composed: true, bubbles: type === types[1], relatedTarget }));
    };
    fire(before, ["blur", "focusout"], after);
    fire(after, ["focus", "focusin"], before);
  };
}

function focus(element: Element): void {
  const announce = noteFocus();
  (element as HTMLElement).focus({ preventScroll: true });
  announce();
}

/** The innermost part of `element` at a point, where a real pointer would land. */
function partAt(element: Element, { x, y }: Point): Element {
  const hit = (element.getRootNode() as Document | ShadowRoot).elementFromPoint(x, y);
  return hit && element.contains(hit) ? hit : element;
}

export function click(element: Element, point: Point): string | undefined {
  const target = partAt(element, point);
  const fire = (type: string, buttons = 0): boolean => {
    const init = { ...BUBBLING, view: window, clientX: point.x, clientY: point.y, buttons, detail: 1 };
    const pointer = { ...init, pointerId: 1, pointerType: "mouse", isPrimary: true };
    return target.dispatchEvent(
      type.startsWith("mouse") ? new MouseEvent(type, init) : new PointerEvent(type, pointer),
    );
  };
  for (const type of ["pointerover", "mouseover", "pointermove", "mousemove"]) fire(type);
  if (!fire("pointerdown", 1) || fire("mousedown", 1)) focus(element);
  fire("pointerup");
  fire("mouseup");
  const link = target.closest<HTMLAnchorElement>("a[href][target=_blank]:not([download])");
  let opens: string | undefined;
  const takeOver = (event: Event): void => {
    if (!link || event.defaultPrevented) return;
    event.preventDefault();
    opens = link.href;
  };
  addEventListener("click", takeOver);
  fire("click");
  removeEventListener("click", takeOver);
  return opens;
}

export function hasFocus(element: Element): boolean {
  return lattices.elements.holds(element, focused() ?? undefined);
}

/** The page's handlers see any key. Of what Chrome itself does for a key, only typing, Backspace and Enter are done. */
export function press(element: Element, { key: { key, code, keyCode, text }, modifiers }: Chord): void {
  const [altKey, ctrlKey, metaKey, shiftKey] = (["Alt", "Control", "Meta", "Shift"] as const).map((modifier) =>
    modifiers.includes(modifier),
  );
  const init = { ...BUBBLING, key, code, keyCode, which: keyCode, altKey, ctrlKey, metaKey, shiftKey };
  if (!hasFocus(element)) focus(element);
  const target = hasFocus(element) ? (focused() as Element) : element;
  const fire = (type: string, charCode?: number): boolean =>
    target.dispatchEvent(new KeyboardEvent(type, { ...init, charCode }));
  const isPlain = !altKey && !ctrlKey && !metaKey;
  if (fire("keydown") && isPlain && (!text || fire("keypress", text.charCodeAt(0)))) {
    if (key === "Enter" && !shiftKey) enter(target);
    else if (key !== "Enter" && hasFocus(element) && (text || key === "Backspace"))
      document.execCommand(text ? "insertText" : "delete", false, text);
  }
  fire("keyup");
}

function enter(element: Element): void {
  const isSubmit = (control: Element): boolean => /^(?:submit|image)$/.test((control as HTMLInputElement).type);
  if (element.matches("a[href], button, summary, input:is([type=button], [type=submit], [type=reset], [type=image])"))
    return (element as HTMLElement).click();
  const form = element instanceof HTMLInputElement && element.form;
  if (!form) return;
  // A field's name hides the form's own member of that name.
  const controls = [...(form.getRootNode() as ParentNode).querySelectorAll("button, input")].filter(
    (control) => (control as HTMLInputElement).form === form,
  );
  const button = controls.find(isSubmit) as HTMLElement | undefined;
  const fields = controls.filter((control) => control.matches("input:read-write"));
  if (button) button.click();
  else if (fields.length <= 1) HTMLFormElement.prototype.requestSubmit.call(form);
}
