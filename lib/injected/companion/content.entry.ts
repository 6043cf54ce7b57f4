/// <reference types="chrome" />
import type { ContentApi, MetDialog } from "../../page-api/companion.ts";
import type { PageApi } from "../../page-api/page.ts";
import type { PageAnswer } from "../../page-api/types.ts";
import type { PageError } from "../page-error.ts";
import type { World } from "../world.entry.ts";
import { DIALOG_EVENT } from "./dialogs.ts";
import { click, hasFocus, noteFocus, press } from "./input.ts";

/** Runs after `world.bundle.txt` in the extension's isolated world, and stands in for the debugger. */

declare const lattices: World;

const adopted = new WeakMap<Node, string>();
const frameElements = new Map<string, Element>();
let dialog: MetDialog | undefined;
let documentKey = 0;

function indexOfFrame(parent: Window, child: Window | null): number {
  for (let index = 0; index < parent.length; index++) if (parent[index] === child) return index;
  return -1;
}

function discoverIn(root: Document | ShadowRoot, frameIds: Record<number, string>): void {
  for (const element of root.querySelectorAll("*")) {
    if (element instanceof HTMLIFrameElement || element instanceof HTMLFrameElement) {
      const frameId = frameIds[indexOfFrame(window, element.contentWindow)] ?? "unreadable";
      frameElements.set(frameId, element);
      if (adopted.get(element) !== frameId) lattices.adopt([{ kind: "frame", frameId }], element);
      adopted.set(element, frameId);
    }
    const shadow = element instanceof HTMLElement && chrome.dom.openOrClosedShadowRoot(element);
    if (!shadow) continue;
    if (shadow.mode === "closed" && !adopted.has(shadow)) lattices.adopt([{ kind: "shadow" }], shadow);
    adopted.set(shadow, "");
    discoverIn(shadow, frameIds);
  }
}

const own: ContentApi = {
  indexInParent: () => indexOfFrame(parent, window),

  discover(frameIds) {
    frameElements.clear();
    discoverIn(document, frameIds);
  },

  frameOrigin(frameId) {
    const element = frameElements.get(frameId);
    const box = element?.getBoundingClientRect();
    return element && box && { x: box.x + element.clientLeft, y: box.y + element.clientTop };
  },

  click: (id, point) => click(lattices.elements.byId(id), point),
  press: (id, chord) => press(lattices.elements.byId(id), chord),

  async insertText(id, text) {
    const field = lattices.elements.byId(id);
    // The person may have chosen another field since this one was focused.
    if (!hasFocus(field)) await callWorld("focusField", [id, "all"]);
    if (hasFocus(field)) document.execCommand("insertText", false, text);
  },

  finish() {
    performance.dispatchEvent(new CustomEvent(DIALOG_EVENT));
    const met = dialog;
    dialog = undefined;
    return met;
  },
};

async function callWorld(method: keyof PageApi, args: unknown[]): Promise<string> {
  const announce = method === "focusField" ? noteFocus() : undefined;
  const answer = await lattices.call(documentKey, method, args);
  announce?.();
  return answer;
}

async function call(key: number, method: keyof ContentApi | keyof PageApi, json: string): Promise<string> {
  const { args, expiresAt } = JSON.parse(json) as { args: unknown[]; expiresAt: number };
  documentKey = key;
  try {
    // A busy page gets to a call late, when the agent has been told that it failed.
    if (Date.now() > expiresAt && method !== "endAction") throw new Error("The page was busy until the call was over.");
    if (!(method in own)) return await callWorld(method as keyof PageApi, args);
    // Any call tells the world the key that its labels carry.
    const { secrets } = JSON.parse(await callWorld(method === "finish" ? "findSecrets" : "title", [])) as PageAnswer;
    return JSON.stringify({
      secrets,
      value: await (own[method as keyof ContentApi] as (...given: unknown[]) => unknown)(...args),
    });
  } catch (error) {
    const { data, message } = error as PageError;
    return JSON.stringify({
      error: data ?? { code: "chrome_failed", message, next: { advice: "snapshotAgain" } },
    } satisfies PageAnswer);
  }
}

if (!Object.hasOwn(globalThis, "latticesCompanion")) {
  Object.defineProperty(globalThis, "latticesCompanion", { value: call });
  performance.addEventListener(DIALOG_EVENT, (event) => {
    const [, type, message] = /^(alert|confirm|prompt|popup) (.{0,1000})/s.exec((event as CustomEvent).detail) ?? [];
    if (type) dialog = { type, message } as MetDialog;
  });
}
