import { shorten } from "../../base/text.ts";
import type { Splice } from "../../page-api/types.ts";
import { tidy } from "../dom/text.ts";

/** Collects what an action causes but a snapshot misses: failed form validation, and alerts that have gone again. */

const MAX_REMARKS = 5;
const ALERT = "[role=alert], [aria-live=assertive]";

const invalidFields = new Set<HTMLInputElement>();
const alerts = new Set<string>();
let listening = false;

export function collectRemarks(on: boolean): void {
  listening = on;
  addEventListener("invalid", noteInvalid, true);
}

function noteInvalid({ target }: Event): void {
  if (listening && invalidFields.size < MAX_REMARKS) invalidFields.add(target as HTMLInputElement);
}

export function noteAlert(changed: Element): void {
  if (!listening || alerts.size >= MAX_REMARKS) return;
  const alert = changed.closest(ALERT) ?? changed.firstElementChild?.closest(ALERT);
  if (alert?.checkVisibility()) alerts.add(shorten(tidy((alert as HTMLElement).innerText), 200));
}

export function takeRemarks(label: (element: Element) => string): Splice["remarks"] {
  const fields = [...invalidFields].filter((field) => field.isConnected && field.validationMessage);
  const present = alerts.size
    ? [...document.querySelectorAll<HTMLElement>(ALERT)].filter((alert) => alert.checkVisibility())
    : [];
  const remarks = {
    invalid: fields.map((field) => `${label(field)}: ${shorten(tidy(field.validationMessage), 200)}`),
    alerts: [...alerts].filter(
      (text) => text && !present.some((alert) => tidy(alert.innerText).includes(text.replace(/…$/, ""))),
    ),
  };
  invalidFields.clear();
  alerts.clear();
  return remarks;
}
