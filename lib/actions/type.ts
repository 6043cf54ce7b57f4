import { Failure, ignore } from "../base/failure.ts";
import type { FieldKind } from "../page-api/types.ts";
import { describeElement, focusedElement } from "../snapshot/locate.ts";
import type { Target } from "../snapshot/target.ts";
import type { ElementInfo } from "../tab/refs.ts";
import type { PageElement } from "../tab/world.ts";
import type { Action } from "./action.ts";
import { NotYet, whenActionable } from "./actionable.ts";
import { deleteSelection, enterInEditor, focus, selectInEditor, whenFieldReady } from "./field.ts";
import { typeText } from "./keyboard.ts";

export interface Typed extends PageElement {
  info: ElementInfo;
  /** How many characters a dialog, a navigation or a full field kept from being typed. */
  untyped?: number;
}

/** Adds text at the end of a field, or at the caret if none is named, and returns the element that took it. */
export async function typeInto(
  action: Action,
  target: Target | undefined,
  text: string,
  { clearFirst, delayMs }: { clearFirst: boolean; delayMs: number },
): Promise<Typed> {
  const { tab, deadline } = action;
  const selection = clearFirst ? "all" : target ? "end" : "as-is";
  const enter = async (field: Typed, kind: FieldKind | undefined): Promise<Typed | NotYet> => {
    action.actOn(field);
    const unfocused = kind && (await focus(action, field, selection));
    if (unfocused) return unfocused;
    if (kind === "editor" && selection !== "as-is") await selectInEditor(action, field, selection);
    // In a plain field, text replaces the selection by itself.
    if (kind && clearFirst && (!text || kind === "editor")) await deleteSelection(action, field);
    // In a chat's editor or a text area, the Enter key may send the message.
    if (kind === "editor" && text.includes("\n")) return enterInEditor(action, field, text).then(() => field);
    const insertsNewlines = (await field.world.call(deadline, "tagOf", field.id)) === "textarea";
    return { ...field, untyped: await typeText(action, field, text, { insertsNewlines, delayMs }) };
  };
  if (target) {
    return whenFieldReady(action, target, (ready, kind) => {
      if (kind !== "toggle") return enter(ready, kind);
      throw new Failure("not_actionable", `${ready.info} takes no text.`, { advice: "fillToggle" });
    });
  }
  const focused = await focusedElement(tab, deadline);
  if (focused) {
    const { world } = focused;
    const field = await world.call(deadline, "fieldOf", focused.id).catch(ignore);
    // On a button or a link, a space or a newline would press it.
    const takesText = field
      ? field.kind !== "toggle"
      : !/^(?:button|a|input|summary)$/.test(await world.call(deadline, "tagOf", focused.id));
    const typed =
      takesText &&
      (await enter(
        { world, id: field?.id ?? focused.id, info: await describeElement(tab, focused, deadline) },
        field?.kind,
      ));
    if (typed && !(typed instanceof NotYet)) return typed;
  }
  throw new Failure(
    "not_actionable",
    "No field has the focus, so the text would go nowhere.",
    "Pass the field's ref, or click it first.",
  );
}

/** Focuses the element that is to get a key. */
export function focusTarget(action: Action, target: Target): Promise<PageElement> {
  return whenActionable<PageElement>(
    action,
    target,
    { need: "enabled", mayMove: true },
    async (ready) => (await focus(action, ready, "as-is")) ?? ready,
  );
}
