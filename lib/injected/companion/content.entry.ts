/// <reference types="chrome" />

import type { Chord } from "../../page-api/keys.ts";
import type { Point, Refusal } from "../../page-api/types.ts";
import { maskSecrets } from "../../secrets/redact.ts";
import type { PageApi } from "../api.ts";
import type { Answer, World } from "../world.entry.ts";
import { DIALOG_EVENT, type Dialog } from "./dialogs.ts";
import { click, insertText, noteFocus, offerKey, press } from "./input.ts";

/** Runs after `world.bundle.txt` in the extension's isolated world, and stands in for the debugger. */

declare const lattices: World;

const adopted = new WeakMap<Node, string>();
const frameElements = new Map<number, Element>();
let timersShimmed = false;
let dialog: Dialog | undefined;

function indexOfFrame(parent: Window, child: Window | null): number {
  for (let index = 0; index < parent.length; index++) if (parent[index] === child) return index;
  return -1;
}

function discoverIn(root: Document | ShadowRoot): void {
  for (const element of root.querySelectorAll("*")) {
    if (element instanceof HTMLIFrameElement || element instanceof HTMLFrameElement) {
      const index = indexOfFrame(window, element.contentWindow);
      frameElements.set(index, element);
      if (adopted.get(element) !== String(index)) lattices.adopt([{ kind: "frame", frameId: String(index) }], element);
      adopted.set(element, String(index));
    }
    const shadow = element instanceof HTMLElement && chrome.dom.openOrClosedShadowRoot(element);
    if (!shadow) continue;
    if (shadow.mode === "closed" && !adopted.has(shadow)) lattices.adopt([{ kind: "shadow" }], shadow);
    adopted.set(shadow, "");
    discoverIn(shadow);
  }
}

const own = {
  /** Hands over closed shadow roots and frames. A frame's id is its place in `window.frames`; this returns our own. */
  discover(): number {
    frameElements.clear();
    discoverIn(document);
    return indexOfFrame(parent, window);
  },

  frameElement(index: number): number | undefined {
    const element = frameElements.get(index);
    return element && lattices.elements.idOf(element);
  },

  /** True once in a document's life. */
  needsTimerShim(): boolean {
    const needed = !timersShimmed;
    timersShimmed = true;
    return needed;
  },

  /** Ends an action, and returns the last dialog that it met. */
  async finish(): Promise<Dialog | undefined> {
    performance.dispatchEvent(new CustomEvent(DIALOG_EVENT));
    await viaWorld("endAction");
    const met = dialog;
    dialog = undefined;
    return met && { ...met, message: maskSecrets(met.message, (await viaWorld("knownSecrets")) as string[]) };
  },

  click: (id: number, point: Point): string | undefined => click(lattices.elements.byId(id), point),
  press: (id: number, chord: Chord): void => press(lattices.elements.byId(id), chord),

  /** Focuses and types in one turn, so that the text cannot land in a field that the person has just chosen. */
  async replaceText(id: number, text: string, inEditor: boolean): Promise<string | undefined> {
    const focus = async (selection: "all" | "as-is"): Promise<unknown> => {
      const announce = noteFocus();
      const unfocused = await viaWorld("focusField", id, selection);
      announce();
      return unfocused;
    };
    let unfocused = await focus("all");
    if (inEditor && !unfocused) {
      // An editor keeps a selection of its own, which follows its shortcut or, a task later, the document's.
      offerKey("a");
      await viaWorld("nextFrame");
      unfocused = await focus("as-is");
    }
    if (unfocused) return unfocused as string;
    const taken = inEditor && (text ? await viaWorld("pasteText", text) : offerKey("Backspace"));
    if (!taken) insertText(text);
    return undefined;
  },
};

export type ContentApi = PageApi & typeof own;

let documentKey = 0;

async function viaWorld(method: keyof PageApi, ...args: unknown[]): Promise<unknown> {
  const { value, refusal } = JSON.parse(await lattices.call(documentKey, method, args)) as Answer;
  if (refusal) throw Object.assign(new Error(refusal.message), { refusal });
  return value;
}

async function call(key: number, method: keyof ContentApi, json: string): Promise<string> {
  const { args, expiresAt } = JSON.parse(json) as { args: unknown[]; expiresAt: number };
  documentKey = key;
  try {
    // A busy page gets to a call late, when the agent has been told that it failed.
    if (Date.now() > expiresAt) throw new Error("The page was busy until the call was over.");
    if (!(method in own)) return await lattices.call(key, method as keyof PageApi, args);
    // Any call tells the world the key that its labels carry.
    await viaWorld("title");
    const value = await (own[method as keyof typeof own] as (...given: unknown[]) => unknown)(...args);
    return JSON.stringify({ value } satisfies Answer);
  } catch (error) {
    const { refusal, message } = error as Error & { refusal?: Refusal };
    return JSON.stringify(refusal ? { refusal } : { error: message });
  }
}

if (!Object.hasOwn(globalThis, "latticesCompanion")) {
  Object.defineProperty(globalThis, "latticesCompanion", { value: call });
  performance.addEventListener(DIALOG_EVENT, (event) => {
    const [, type, message] = /^(alert|confirm|prompt|popup) (.{0,1000})/s.exec((event as CustomEvent).detail) ?? [];
    if (type) dialog = { type, message } as Dialog;
  });
}
