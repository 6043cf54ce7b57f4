import type { Protocol } from "devtools-protocol";
import { isFailure } from "../base/failure.ts";
import {
  type Chord,
  characterKey,
  editingCommands,
  graphemes,
  type Key,
  MODIFIER_BITS,
  type Modifier,
  namedKey,
} from "../page-api/keys.ts";
import type { PageElement } from "../tab/refs.ts";
import type { Action } from "./action.ts";

type KeyEvent = Protocol.Input.DispatchKeyEventRequest;

/** Longer text goes in at once, as no page needs a key event for each letter of an essay. */
const MAX_KEYED_CHARS = 200;

export function modifierBits(modifiers: readonly Modifier[]): number {
  return modifiers.reduce((bits, modifier) => bits | MODIFIER_BITS[modifier], 0);
}

function keyEvents(chord: Chord, platform: NodeJS.Platform): KeyEvent[] {
  const { key: main, modifiers } = chord;
  const event = (type: "rawKeyDown" | "keyUp", { key, code, keyCode }: Key, held: readonly Modifier[]): KeyEvent => ({
    type,
    key,
    code,
    windowsVirtualKeyCode: keyCode,
    modifiers: modifierBits(held),
  });
  const held: Modifier[] = main.shifted ? [...modifiers, "Shift"] : modifiers;
  const text = modifiers.every((modifier) => modifier === "Shift") ? main.text : undefined;
  return [
    ...modifiers.map((modifier, index) => event("rawKeyDown", namedKey(modifier), modifiers.slice(0, index + 1))),
    {
      ...event("rawKeyDown", main, held),
      commands: editingCommands(chord, platform),
      ...(text ? { type: "keyDown" as const, text } : {}),
    },
    event("keyUp", main, held),
    ...modifiers.map((modifier, index) => event("keyUp", namedKey(modifier), modifiers.slice(0, index))).reverse(),
  ];
}

export async function press(action: Action, chord: Chord): Promise<void> {
  const { session, browser, keyEchoes } = action.tab;
  // A key event carries at most three UTF-16 units.
  if ((chord.key.text?.length ?? 0) > 3) return insertText(action, chord.key.key);
  const events = keyEvents(chord, browser.platform);
  await action.input(() =>
    keyEchoes.expect(() => Promise.all(events.map((event) => session.send("Input.dispatchKeyEvent", event)))),
  );
}

export function pressNamed(action: Action, name: string, ...modifiers: Modifier[]): Promise<void> {
  return press(action, { key: name.length === 1 ? characterKey(name) : namedKey(name), modifiers });
}

/** Enters text at the caret in one step, as an input method would. `endWithKeyUp` is for pages that watch only keys. */
export async function insertText(action: Action, text: string, endWithKeyUp = false): Promise<void> {
  const { session } = action.tab;
  const keyUp = { type: "keyUp", key: "Unidentified", windowsVirtualKeyCode: 229 } as const;
  await action.input(() =>
    Promise.all([
      session.send("Input.insertText", { text }),
      endWithKeyUp && session.send("Input.dispatchKeyEvent", keyUp),
    ]),
  );
}

/**
 * Types key by key, so that masks, suggestions and shortcuts see each one. `newline` enters a line break. Returns how
 * many characters were left when a dialog, a navigation or a full field cut it short.
 */
export async function typeText(
  action: Action,
  text: string,
  newline: () => Promise<void>,
  { world }: PageElement,
  delayMs = 0,
): Promise<number> {
  const lines = text.replace(/\r\n?/g, "\n").split(/(\n)/).filter(Boolean);
  const pieces = text.length > MAX_KEYED_CHARS && delayMs <= 1 ? lines : lines.flatMap((line) => graphemes(line));
  const read = (method: "makeRoomForKey" | "focusSignature"): Promise<unknown> =>
    world.call(action.deadline, method).catch((error: unknown) => {
      if (!isFailure(error, "stale_ref", "dialog_open", "tab_gone")) throw error;
      return undefined;
    });
  for (const [index, piece] of pieces.entries()) {
    const left = (): number => graphemes(pieces.slice(index).join("")).length;
    const isFull = piece !== "\n" && !action.isInterrupted && (await read("makeRoomForKey")) === false;
    if (action.isInterrupted) return left();
    // Some boxes pass the focus on only when the next key comes, so a full field is offered one more.
    const before = isFull ? await read("focusSignature") : undefined;
    if (piece === "\n") await newline();
    // A Tab key would leave the field.
    else if (piece.length > 1 || piece === "\t") await insertText(action, piece);
    else await press(action, { key: characterKey(piece), modifiers: [] });
    if (isFull && before === (await read("focusSignature"))) return left();
    if (delayMs > 1) await action.deadline.sleep(delayMs);
  }
  return 0;
}
