import type { FileInput } from "../../page-api/types.ts";
import { DOWNLOAD_BINDING, type Point } from "../../page-api/types.ts";
import { isVisible } from "../dom/visibility.ts";
import { elementById } from "../query/resolve.ts";
import { mutationCount } from "../read/changes.ts";
import { surfaceOf } from "../read/controls.ts";
import { isDisabled } from "../read/states.ts";
import { entryOf } from "../refs/registry.ts";

/** The page's side of drags, uploads and downloads. */

/** SortableJS, for one, looks at where the pointer is every 50 ms. */
const POLL_MS = 60;
const MAX_SLIDE_MS = 500;
/** Items that are still sliding may swap again; other changes may be a clock that never stops. */
const DWELL_ROUNDS = { sliding: 25, changing: 3 };

function isFileInput(target: unknown): target is HTMLInputElement {
  return target instanceof HTMLInputElement && target.type === "file";
}

/** The file input that an element is, or is the label of. */
export function fileInputOf(id: number): FileInput | undefined {
  const element = elementById(id);
  const input = element instanceof HTMLLabelElement ? element.control : element;
  if (!isFileInput(input)) return undefined;
  return {
    id: entryOf(input).id,
    multiple: input.multiple,
    folder: input.webkitdirectory,
    disabled: isDisabled(input),
  };
}

/** The middle of what can be seen of an element, after scrolling no more than it takes. */
export function dropSpot(id: number, offset: Partial<Point>): Point | undefined {
  const surface = surfaceOf(elementById(id));
  if (!isVisible(surface)) return undefined;
  // Unlike `scrollIntoView`, this centres only what is out of sight, and so keeps it clear of sticky bars.
  (surface as Element & { scrollIntoViewIfNeeded(): void }).scrollIntoViewIfNeeded();
  const { left, right, top, bottom } = surface.getBoundingClientRect();
  return {
    x: offset.x === undefined ? (Math.max(0, left) + Math.min(innerWidth, right)) / 2 : left + offset.x,
    y: offset.y === undefined ? (Math.max(0, top) + Math.min(innerHeight, bottom)) / 2 : top + offset.y,
  };
}

/** Waits until the page has stopped making room for what is dragged. Our timer queues with its own, however slow it is. */
export async function dwell(): Promise<void> {
  if (matchMedia("(scripting: none)").matches) return;
  const isShort = ({ playState, effect }: Animation): boolean =>
    playState === "running" && Number(effect?.getComputedTiming().endTime) <= MAX_SLIDE_MS;
  const isSliding = (): boolean => document.getAnimations().some(isShort);
  const left = { ...DWELL_ROUNDS };
  while (left.sliding > 0 && left.changing > 0) {
    const [mutations, wasSliding] = [mutationCount(), isSliding()];
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (wasSliding || isSliding()) left.sliding--;
    else if (mutationCount() !== mutations) left.changing--;
    else return;
  }
}

/** The `dragover` that the dragged thing is at now. */
let over: Event | undefined;

export function listenForDrags(): void {
  const note = (event: Event): void => {
    if (event.isTrusted) over = event.type === "dragover" ? event : undefined;
  };
  for (const type of ["dragover", "dragleave", "drop", "dragend"]) addEventListener(type, note, true);
}

/** Whether an HTML drag is over something that will not take it. Fields and editors take text unasked. */
export function refusesDrag(): boolean {
  return over !== undefined && !over.defaultPrevented && !(over.target as Element).matches?.(":read-write");
}

let watched: { listeners: AbortController; native?: boolean; dropped?: boolean } | undefined;

/** Follows a drag of files, and keeps Chrome from opening a dropped file that the page does not claim. */
export function watchDrop(): void {
  endDrop();
  over = undefined;
  const watch: NonNullable<typeof watched> = { listeners: new AbortController() };
  const { signal } = watch.listeners;
  watched = watch;
  const onOver = (event: Event): void => {
    const [target] = event.composedPath();
    watch.native = isFileInput(target) && !target.disabled;
  };
  const onDrop = (event: Event): void => {
    watch.dropped = true;
    if (watch.native) return;
    // Last of all, as editors ignore an event that is already cancelled.
    for (const node of event.composedPath())
      node.addEventListener("drop", () => (event.cancelBubble || node === window) && event.preventDefault(), {
        signal,
      });
  };
  addEventListener("dragover", onOver, { capture: true, signal });
  addEventListener("drop", onDrop, { capture: true, signal });
}

export function acceptsDrop(): boolean {
  return Boolean(
    watched?.native || over?.defaultPrevented || (over?.target as HTMLElement | undefined)?.isContentEditable,
  );
}

/** Stops following, and says whether the page was given the files. */
export function endDrop(): boolean {
  const { listeners, dropped, native } = watched ?? {};
  listeners?.abort();
  watched = undefined;
  return Boolean(dropped || native);
}

/** The debugger hears of a link with `download` only when its server has answered. */
export function listenForDownloads(): void {
  (Reflect.get(globalThis, "navigation") as EventTarget | undefined)?.addEventListener("navigate", (event) => {
    if (event.isTrusted && Reflect.get(event, "downloadRequest") !== null)
      Reflect.get(globalThis, DOWNLOAD_BINDING)?.("");
  });
}

/** Saves what only this document can reach, such as a `blob:` URL. */
export function saveUrl(href: string): void {
  Object.assign(document.createElement("a"), { href, download: "" }).click();
}
