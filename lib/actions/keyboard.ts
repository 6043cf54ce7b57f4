import { isFailure } from "../base/failure.ts";
import type { Chord, Modifier } from "../page-api/types.ts";
import { characterKey, graphemes, namedKey } from "../tab/keys.ts";
import type { PageElement } from "../tab/world.ts";
import type { Action } from "./action.ts";

/** Longer text goes in at once, as no page needs a key event for each letter of an essay. */
const MAX_KEYED_CHARS = 200;

export async function press(action: Action, chord: Chord, target?: PageElement): Promise<void> {
  // A key event carries at most three UTF-16 units.
  if ((chord.key.text?.length ?? 0) > 3) return insertText(action, chord.key.key, target);
  await action.input(() => action.tab.driver.input.press(chord, target));
}

export function pressNamed(action: Action, target: PageElement, name: string, ...modifiers: Modifier[]): Promise<void> {
  return press(action, { key: name.length === 1 ? characterKey(name) : namedKey(name), modifiers }, target);
}

/** Enters text at the caret in one step, as an input method would. */
export async function insertText(
  action: Action,
  text: string,
  target?: PageElement,
  endWithKeyUp = false,
): Promise<void> {
  await action.input(() => action.tab.driver.input.insertText(text, endWithKeyUp, target));
}

export interface TypeTextOptions {
  /** How a newline is entered; by default with the Enter key. */
  insertsNewlines?: boolean;
  delayMs?: number;
}

/**
 * Types key by key, so that masks, suggestions and shortcuts see each one. Returns how many characters were left when a
 * dialog, a navigation or a full field cut it short.
 */
export async function typeText(
  action: Action,
  field: PageElement,
  text: string,
  { insertsNewlines, delayMs = 0 }: TypeTextOptions = {},
): Promise<number> {
  const lines = text.replace(/\r\n?/g, "\n").split(/(\n)/).filter(Boolean);
  const pieces = text.length > MAX_KEYED_CHARS && delayMs <= 1 ? lines : lines.flatMap((line) => graphemes(line));
  const ask = (method: "makeRoomForKey" | "focusSignature"): Promise<unknown> =>
    field.world.call(action.deadline, method).catch((error: unknown) => {
      if (!isFailure(error, "stale_ref", "dialog_open", "tab_gone")) throw error;
    });
  for (const [index, piece] of pieces.entries()) {
    const left = (): number => graphemes(pieces.slice(index).join("")).length;
    const isFull = piece !== "\n" && !action.isInterrupted && (await ask("makeRoomForKey")) === false;
    if (action.isInterrupted) return left();
    // Some boxes pass the focus on only when the next key comes, so a full field is offered one more.
    const before = isFull ? await ask("focusSignature") : undefined;
    if (piece === "\n" && !insertsNewlines) await pressNamed(action, field, "Enter");
    // A Tab key would leave the field.
    else if (piece.length > 1 || piece === "\t" || piece === "\n") await insertText(action, piece, field);
    else await pressNamed(action, field, piece);
    if (isFull && before === (await ask("focusSignature"))) return left();
    if (delayMs > 1) await action.deadline.sleep(delayMs);
  }
  return 0;
}
