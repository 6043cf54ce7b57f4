import { RECORDER_BINDING, type RecordedAction, type Report } from "../../page-api/recorder.ts";
import type { World } from "../world.entry.ts";

/** The recorder is a bundle of its own, and reaches what has state through the world that is already there. */
export const page = (globalThis as unknown as { lattices: World }).lattices.elements;

const stopping = new AbortController();
let unsent: (() => void) | undefined;

export function report(message: Report): void {
  Reflect.get(globalThis, RECORDER_BINDING)?.(JSON.stringify(message));
}

export function record(action: RecordedAction): void {
  flush();
  report({ kind: "action", ...action });
}

/** Runs `send` once the page has handled the event, or before the next action if that comes first. */
export function sendSoon(send: () => void): void {
  flush();
  unsent = send;
  setTimeout(flush);
}

export function flush(): void {
  const send = unsent;
  unsent = undefined;
  send?.();
}

/** Hears a real event before the page does, until the recording stops. */
export function listen<Type extends keyof WindowEventMap>(
  type: Type,
  listener: (event: WindowEventMap[Type]) => void,
): void {
  // A passive wheel listener would hear of the wheel after the scroll that it caused.
  const options = { capture: true, passive: false, signal: stopping.signal };
  addEventListener(type, (event) => event.isTrusted && listener(event as WindowEventMap[Type]), options);
}

export function onStop(task: () => void): void {
  stopping.signal.addEventListener("abort", task);
}

export function stop(): void {
  flush();
  stopping.abort();
}
