import type { Protocol } from "devtools-protocol";
import { ignore } from "../../base/failure.ts";
import type { Chord, Key, Modifier, Point } from "../../page-api/types.ts";
import type { InputDriver, MouseButton, MouseInput } from "../../tab/driver.ts";
import { editingCommands, MODIFIER_BITS, namedKey } from "../../tab/keys.ts";
import type { CdpSession } from "../cdp/session.ts";

type KeyEvent = Protocol.Input.DispatchKeyEventRequest;

const BUTTON_BITS: Record<MouseButton, number> = { left: 1, right: 2, middle: 4 };
const MOUSE_TYPES = { move: "mouseMoved", down: "mousePressed", up: "mouseReleased" } as const;
/** A page reports a key about when Chrome acknowledges it. Some, such as those that a list box takes, it never sees. */
const ECHO_MS = 2000;

/** Real input, which a page cannot tell from a person's. */
export class ChromiumInput implements InputDriver {
  readonly isTrusted = true;
  readonly #cdp: CdpSession;
  readonly #platform: NodeJS.Platform;
  readonly #screenOrigin: () => Promise<Point> | undefined;
  /** The keys that we have sent and the page has yet to report. */
  readonly #echoes: { expiresAt: number }[] = [];

  /** Chrome counts from the corner of what is on the screen, which `screenOrigin` gives where it may not be 0, 0. */
  constructor(cdp: CdpSession, platform: NodeJS.Platform, screenOrigin: () => Promise<Point> | undefined) {
    this.#cdp = cdp;
    this.#platform = platform;
    this.#screenOrigin = screenOrigin;
  }

  async mouse(events: MouseInput[]): Promise<unknown> {
    const origin = (await this.#screenOrigin()) ?? { x: 0, y: 0 };
    const send = ({ type, x, y, button, held = [], clickCount, modifiers = [] }: MouseInput): Promise<unknown> =>
      this.#cdp.send("Input.dispatchMouseEvent", {
        type: MOUSE_TYPES[type],
        x: x - origin.x,
        y: y - origin.y,
        button,
        buttons: held.reduce((bits, one) => bits | BUTTON_BITS[one], 0),
        force: held.length ? 0.5 : 0,
        clickCount,
        modifiers: modifierBits(modifiers),
      });
    return Promise.all(events.map(send));
  }

  async press(chord: Chord): Promise<void> {
    const echo = { expiresAt: Infinity };
    this.#dropLateEchoes();
    this.#echoes.push(echo);
    try {
      await Promise.all(
        keyEvents(chord, this.#platform).map((event) => this.#cdp.send("Input.dispatchKeyEvent", event)),
      );
    } finally {
      echo.expiresAt = performance.now() + ECHO_MS;
    }
  }

  insertText(text: string, endWithKeyUp: boolean): Promise<unknown> {
    const keyUp = { type: "keyUp", key: "Unidentified", windowsVirtualKeyCode: 229 } as const;
    return Promise.all([
      this.#cdp.send("Input.insertText", { text }),
      endWithKeyUp && this.#cdp.send("Input.dispatchKeyEvent", keyUp),
    ]);
  }

  cancelDrag(): void {
    this.#cdp.send("Input.cancelDragging").catch(ignore);
  }

  /** Whether a key that the page has just reported was ours. It reports a person's alike, so they are counted. */
  claimKey(): boolean {
    this.#dropLateEchoes();
    return this.#echoes.shift() !== undefined;
  }

  #dropLateEchoes(): void {
    while ((this.#echoes[0]?.expiresAt ?? Infinity) < performance.now()) this.#echoes.shift();
  }
}

function modifierBits(modifiers: readonly Modifier[]): number {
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
