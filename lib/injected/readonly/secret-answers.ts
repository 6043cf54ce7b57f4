import { holdsSecret, isSecretField } from "../read/secrets.ts";

/**
 * Only the main isolated world remembers which text fields were password fields. The read-only world asks it about an
 * element by dispatching an event there. Cancelling the event means "no secret", so no answer means a secret.
 */

export function isSecretElement(element: Element): boolean {
  return isSecretField(element) || holdsSecret(element);
}

function answer(event: Event): void {
  const [target] = event.composedPath();
  if (target instanceof Element && !isSecretElement(target)) event.preventDefault();
  event.stopImmediatePropagation();
}

/** Called before each script, as `document.open()` removes all listeners. */
export function answerSecretQuestions(eventType: string): void {
  addEventListener(eventType, answer, true);
}
