import { Failure, ignore } from "../base/failure.ts";
import type { FieldKind } from "../page-api/types.ts";
import { focusedElement, labelOf, type Target } from "../snapshot/locate.ts";
import type { PageElement } from "../tab/refs.ts";
import type { Action } from "./action.ts";
import { NotYet } from "./actionable.ts";
import { enterInEditor, focus, onField, readBack, selectInEditor } from "./fill.ts";
import { insertText, pressNamed, typeText } from "./keyboard.ts";

export interface Typed extends PageElement {
  label: string;
  /** How many characters a dialog, a navigation or a full field kept from being typed. */
  untyped?: number;
}

export interface TypeOptions {
  clearFirst: boolean;
  delayMs: number;
}

/** Adds text at the end of a field, or at the caret if none is named, and returns the element that took it. */
export async function type(
  action: Action,
  target: Target | undefined,
  text: string,
  { clearFirst, delayMs }: TypeOptions,
): Promise<Typed> {
  const { tab, deadline } = action;
  const selection = clearFirst ? "all" : target ? "end" : "as-is";
  const enter = async (field: Typed, kind: FieldKind | undefined): Promise<Typed | NotYet> => {
    field.world.send("actOn", field.id).catch(ignore);
    const unfocused = kind && (await focus(action, field, selection));
    if (unfocused) return unfocused;
    if (kind === "editor" && selection !== "as-is") await selectInEditor(action, field, selection);
    // Text replaces the selection by itself. In an empty field, Backspace removes a tag or leaves for the box before.
    if (kind && clearFirst && (!text || kind === "editor") && (await readBack(action, field))?.value !== "")
      await pressNamed(action, "Backspace");
    // In a chat's editor or a text area, the Enter key may send the message.
    if (kind === "editor" && text.includes("\n")) {
      await enterInEditor(action, field, text);
      return field;
    }
    const multiline = (await field.world.call(deadline, "tagOf", field.id)) === "textarea";
    const newline = (): Promise<void> => (multiline ? insertText(action, "\n") : pressNamed(action, "Enter"));
    return { ...field, untyped: await typeText(action, text, newline, field, delayMs) };
  };
  if (target) {
    return onField(action, target, (ready, kind) => {
      if (kind !== "toggle") return enter(ready, kind);
      throw new Failure("not_actionable", `${ready.label} takes no text.`, "Use browser_fill with true or false.");
    });
  }
  const focused = await focusedElement(tab, deadline);
  const field = focused && (await focused.world.call(deadline, "fieldOf", focused.id).catch(ignore));
  // On a button or a link, a space or a newline would press it.
  const typeable =
    focused &&
    (field
      ? field.kind !== "toggle"
      : !/^(?:button|a|input|summary)$/.test(await focused.world.call(deadline, "tagOf", focused.id)));
  const result =
    typeable &&
    (await enter(
      { world: focused.world, id: field?.id ?? focused.id, label: await labelOf(focused, deadline) },
      field?.kind,
    ));
  if (result && !(result instanceof NotYet)) return result;
  throw new Failure(
    "not_actionable",
    "No field has the focus, so the text would go nowhere.",
    "Pass the field's ref, or click it first.",
  );
}
