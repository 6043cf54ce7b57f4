import { RECORDER_BINDING, type RecordedAction, type Report } from "../../page-api/recorder.ts";
import type { World } from "../world.entry.ts";

/** The recorder is a separate bundle, so it reaches stateful code, such as refs, through the main bundle. */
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

/** Listens for trusted events in the capture phase, until the recording stops. */
export function listen<Type extends keyof WindowEventMap>(
  type: Type,
  listener: (event: WindowEventMap[Type]) => void,
): void {
  // A passive wheel listener would run after the scroll event that the wheel caused.
  const options = { capture: true, passive: false, signal: stopping.signal };
  addEventListener(type, (event) => event.isTrusted && listener(event as WindowEventMap[Type]), options);
}

export function heldModifiers(event: KeyboardEvent | MouseEvent): string[] {
  return ["Control", "Alt", "Meta", "Shift"].filter((name) => event.getModifierState(name));
}

export function onStop(task: () => void): void {
  stopping.signal.addEventListener("abort", task);
}

export function stop(): void {
  flush();
  stopping.abort();
}
