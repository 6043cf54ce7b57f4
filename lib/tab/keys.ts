import { Failure } from "../base/failure.ts";
import type { Chord, Key, Modifier } from "../page-api/types.ts";

export const MODIFIER_BITS = { Alt: 1, Control: 2, Meta: 4, Shift: 8 } as const;

const NAMED_KEY_CODES: Record<string, number> = {
  Backspace: 8,
  Tab: 9,
  Enter: 13,
  Shift: 16,
  Control: 17,
  Alt: 18,
  CapsLock: 20,
  Escape: 27,
  PageUp: 33,
  PageDown: 34,
  End: 35,
  Home: 36,
  ArrowLeft: 37,
  ArrowUp: 38,
  ArrowRight: 39,
  ArrowDown: 40,
  Insert: 45,
  Delete: 46,
  Meta: 91,
  ContextMenu: 93,
  ...Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`F${index + 1}`, 112 + index])),
};

const SPELLINGS: Record<string, string> = {
  ctrl: "Control",
  cmd: "Meta",
  command: "Meta",
  super: "Meta",
  option: "Alt",
  esc: "Escape",
  return: "Enter",
  del: "Delete",
  up: "ArrowUp",
  down: "ArrowDown",
  left: "ArrowLeft",
  right: "ArrowRight",
  space: " ",
  plus: "+",
  ...Object.fromEntries(Object.keys(NAMED_KEY_CODES).map((name) => [name.toLowerCase(), name])),
};

/** The US layout beyond letters: each key's character, its shifted character, its code and its key code. */
const SYMBOL_KEYS: [string, string, string, number][] = [
  ...[...")!@#$%^&*("].map((shifted, digit): [string, string, string, number] => [
    `${digit}`,
    shifted,
    `Digit${digit}`,
    48 + digit,
  ]),
  [" ", " ", "Space", 32],
  [";", ":", "Semicolon", 186],
  ["=", "+", "Equal", 187],
  [",", "<", "Comma", 188],
  ["-", "_", "Minus", 189],
  [".", ">", "Period", 190],
  ["/", "?", "Slash", 191],
  ["`", "~", "Backquote", 192],
  ["[", "{", "BracketLeft", 219],
  ["\\", "|", "Backslash", 220],
  ["]", "}", "BracketRight", 221],
  ["'", '"', "Quote", 222],
];

export function namedKey(name: string): Key {
  return {
    key: name,
    code: name in MODIFIER_BITS ? `${name}Left` : name,
    keyCode: NAMED_KEY_CODES[name] ?? 0,
    text: name === "Enter" ? "\r" : undefined,
  };
}

export function characterKey(character: string): Key {
  const upper = character.toUpperCase();
  if (/^[a-z]$/i.test(character)) {
    return {
      key: character,
      code: `Key${upper}`,
      keyCode: upper.charCodeAt(0),
      text: character,
      shifted: character === upper,
    };
  }
  const [plain = character, , code = "", keyCode = 0] =
    SYMBOL_KEYS.find(([low, high]) => low === character || high === character) ?? [];
  return { key: character, code, keyCode, text: character, shifted: plain !== character };
}

export function graphemes(text: string): string[] {
  return Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);
}

export function parseModifiers(names: readonly string[], platform: NodeJS.Platform): Modifier[] {
  return names.map((name) => {
    const spelling = name.trim().toLowerCase();
    const modifier = /^(?:controlormeta|mod)$/.test(spelling) ? primaryModifier(platform) : SPELLINGS[spelling];
    if (typeof modifier === "string" && modifier in MODIFIER_BITS) return modifier as Modifier;
    throw new Failure(
      "invalid_argument",
      `${JSON.stringify(name)} is not a modifier key.`,
      "Use Control, Shift, Alt or Meta, as in Control+a.",
    );
  });
}

export function primaryModifier(platform: NodeJS.Platform): Modifier {
  return platform === "darwin" ? "Meta" : "Control";
}

/** Reads `Enter`, `Control+a`, `é` or `Shift++`. */
export function parseChord(text: string, held: readonly string[], platform: NodeJS.Platform): Chord {
  const parts = text.split(/\+(?=.)/s);
  const given = parts.pop() ?? "";
  let modifiers = [...new Set(parseModifiers([...held, ...parts], platform))];
  const spelling = given.trim().toLowerCase();
  let name = Object.hasOwn(SPELLINGS, spelling)
    ? (SPELLINGS[spelling] as string)
    : given.replace(/^(?:Key|Digit)(.)$/, (_code, one: string) => one.toLowerCase());
  if (Object.hasOwn(NAMED_KEY_CODES, name)) return { key: namedKey(name), modifiers };
  if (graphemes(name).length !== 1) {
    const next = { advice: "notAKey" } as const;
    throw new Failure("invalid_argument", `${JSON.stringify(given)} is not a key.`, next);
  }
  if (modifiers.includes("Shift")) name = SYMBOL_KEYS.find(([low]) => low === name)?.[1] ?? name.toUpperCase();
  else if (modifiers.length) name = name.toLowerCase();
  // Select all, copy, paste, cut and undo mean the same on every platform, whichever modifier the agent names.
  if (/^[acvxz]$/i.test(name))
    modifiers = modifiers.map((one) => (one === "Control" || one === "Meta" ? primaryModifier(platform) : one));
  return { key: characterKey(name), modifiers };
}

const MAC_COMMANDS: Record<string, string> = {
  "Meta+a": "selectAll",
  "Meta+c": "copy",
  "Meta+v": "paste",
  "Meta+x": "cut",
  "Meta+z": "undo",
  "Meta+Shift+Z": "redo",
  "Meta+Backspace": "deleteToBeginningOfLine",
  "Meta+ArrowLeft": "moveToBeginningOfLine",
  "Meta+ArrowRight": "moveToEndOfLine",
  "Meta+ArrowUp": "moveToBeginningOfDocument",
  "Meta+ArrowDown": "moveToEndOfDocument",
  "Alt+Backspace": "deleteWordBackward",
  "Alt+ArrowLeft": "moveWordLeft",
  "Alt+ArrowRight": "moveWordRight",
};

/** On macOS the system, not Chrome, turns these chords into edits, so a synthetic key has to name the edit. */
export function editingCommands({ key, modifiers }: Chord, platform: NodeJS.Platform): string[] {
  const command = platform === "darwin" ? MAC_COMMANDS[[...modifiers.toSorted(), key.key].join("+")] : undefined;
  return command ? [command] : [];
}
