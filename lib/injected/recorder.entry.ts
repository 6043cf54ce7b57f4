import { flush, listen, onStop, page, report, stop } from "./record/channel.ts";
import { recordHovering } from "./record/hovering.ts";
import { frameSelector } from "./record/locators.ts";
import { recordPointing } from "./record/pointing.ts";
import { recordScrolling } from "./record/scrolling.ts";
import { noteFiles, recordTyping } from "./record/typing.ts";

/** Loaded into the isolated world of each document in a tab, only while that tab is being recorded. */

const INSPECTION_PAUSE_MS = 300;

/** No snapshot precedes a person's actions, so the daemon is asked to inspect elements as they are added. */
function askForInspections(): void {
  let isDue = false;
  const ask = (whole: boolean): void => {
    isDue = false;
    report({ kind: "inspect", whole });
  };
  const observer = new MutationObserver(() => {
    if (!isDue) setTimeout(ask, INSPECTION_PAUSE_MS, false);
    isDue = true;
  });
  observer.observe(document, { subtree: true, childList: true });
  onStop(() => observer.disconnect());
  // Attaching a shadow root or a listener causes no mutation.
  listen("DOMContentLoaded", () => ask(true));
  const seenTags = new Set<string>();
  const lookInto = ({ target }: Event): void => {
    if (!(target instanceof Element) || !target.localName.includes("-") || page.shadowOf(target)) return;
    if (!seenTags.has(target.localName)) ask(true);
    seenTags.add(target.localName);
  };
  listen("pointerover", lookInto);
  listen("focusin", lookInto);
  ask(true);
}

const recorder = {
  flush,
  frameSelector,

  /** Events from a detached file input do not reach the window. */
  watchChooser(input: HTMLInputElement): void {
    const note = (): void => {
      if (!input.isConnected) noteFiles(input);
    };
    input.addEventListener("input", note, { once: true });
  },

  stop(): void {
    stop();
    Reflect.deleteProperty(globalThis, "latticesRecorder");
  },
};

if (!Object.hasOwn(globalThis, "latticesRecorder")) {
  Object.assign(globalThis, { latticesRecorder: recorder });
  recordHovering();
  recordPointing();
  recordScrolling();
  recordTyping();
  askForInspections();
}
