import { Failure, isFailure } from "../base/failure.ts";
import type { FieldKind, FieldState, FocusSelection } from "../page-api/types.ts";
import type { Target } from "../snapshot/target.ts";
import { primaryModifier } from "../tab/keys.ts";
import type { PageElement } from "../tab/world.ts";
import type { Action } from "./action.ts";
import type { ActionabilityOptions, ReadyElement } from "./actionable.ts";
import { NotYet, whenActionable } from "./actionable.ts";
import { insertText, pressNamed } from "./keyboard.ts";

/** What filling and typing share: finding a field, focusing it and reading it back. */

/** An editor's shortcut can take effect a moment later. */
const SHORTCUT_MS = 100;

/** Waits for the field that `target` is, labels or wraps. */
export function whenFieldReady<T>(
  action: Action,
  target: Target,
  attempt: (ready: ReadyElement, kind: FieldKind) => Promise<T | NotYet>,
): Promise<T> {
  let kind: FieldKind = "text";
  const retarget: ActionabilityOptions["retarget"] = async ({ world, id }) => {
    const field = await world.call(action.deadline, "fieldOf", id);
    kind = field.kind;
    return { world, id: field.id, need: kind === "toggle" || kind === "picker" ? "enabled" : "editable" };
  };
  return whenActionable(action, target, { need: "editable", retarget, mayMove: true }, (ready) => attempt(ready, kind));
}

export async function focus(
  { deadline }: Action,
  { world, id }: PageElement,
  selection: FocusSelection,
): Promise<NotYet | undefined> {
  const obstacle = await world.call(deadline, "focusField", id, selection);
  return obstacle ? new NotYet(obstacle) : undefined;
}

/** An editor keeps a selection of its own, which only its own shortcut is sure to set. */
export async function selectInEditor(action: Action, editor: PageElement, selection: "all" | "end"): Promise<void> {
  const primary = primaryModifier(action.tab.driver.platform);
  await pressNamed(action, editor, selection === "all" ? "a" : primary === "Meta" ? "ArrowDown" : "End", primary);
  await editor.world.call(action.deadline, "settle", SHORTCUT_MS);
}

export async function enterInEditor(action: Action, editor: PageElement, text: string): Promise<void> {
  if ((await action.input(() => editor.world.send("pasteText", text))) === false)
    await insertText(action, text, editor);
}

/** Deletes the selection. In an empty field, Backspace would remove a tag or move to the box before. */
export async function deleteSelection(action: Action, field: PageElement): Promise<void> {
  if ((await readBack(action, field))?.value) await pressNamed(action, field, "Backspace");
}

/** What the field holds now, or undefined if the page has moved on from it. The `boxes` of a code are read as one. */
export async function readBack(
  { tab, deadline }: Pick<Action, "tab" | "deadline">,
  { world, id, boxes = [id] }: PageElement & { boxes?: number[] },
): Promise<FieldState | undefined> {
  if (tab.frames.main.phase === "started") return undefined;
  try {
    const states = await Promise.all(boxes.map((box) => world.call(deadline, "readField", box)));
    return { ...(states[0] as FieldState), value: states.map(({ value }) => value).join("") };
  } catch (error) {
    if (isFailure(error, "stale_ref", "dialog_open", "tab_gone", "timeout", "page_busy")) return undefined;
    throw error;
  }
}

export function notForSecrets(field: string): Failure {
  const next = "Name a field for a password, a one-time code, a card or a token.";
  return new Failure("policy_denied", `${field} would show what it holds, so no secret is put in it.`, next);
}
