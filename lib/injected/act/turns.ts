/** A frame that is out of sight may get no animation frames at all. */
const FRAME_TIMEOUT_MS = 100;

export function nextFrame(): Promise<void> {
  return new Promise((resolve) => {
    // Other callbacks and observers of the same frame run after ours.
    requestAnimationFrame(() => void nextTurn().then(resolve));
    // `setTimeout` does nothing in a frame that is sandboxed without scripts.
    AbortSignal.timeout(FRAME_TIMEOUT_MS).addEventListener("abort", () => resolve());
  });
}

/** Resolves after the tasks that are queued now. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(0);
  });
}
