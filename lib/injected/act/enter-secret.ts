import { focusedElement, queryDeep } from "../dom/tree.ts";
import { PageError } from "../page-error.ts";
import { elementById, label } from "../query/resolve.ts";
import { holdsSecret, markPassword } from "../read/secrets.ts";
import { withShortTimers } from "./activity.ts";
import { boxesAround, spreadOverBoxes } from "./code-boxes.ts";
import { recorderHooks } from "./recorder-hooks.ts";

/** The vault's side in the page. */

/** The document's own origin, which a sandboxed frame lacks, if the element or else any in view is made for a secret. */
export function originOfSecretField(id: number | null): string | undefined {
  const field = id === null ? undefined : elementById(id);
  const fields = field ? [field, ...boxesAround(field)] : queryDeep(document, "input");
  return fields.some((one) => one.checkVisibility() && holdsSecret(one)) ? origin : undefined;
}

/**
 * Enters a secret in the focused field, or over its row of boxes, whose ids it then returns. Keys from the browser go
 * wherever the focus is when they arrive, which may be another field or another site. Here the check and the entry are
 * one step, in one document.
 */
export async function enterSecret(id: number, name: string, text: string): Promise<number[] | undefined> {
  const first = elementById(id);
  const boxes = spreadOverBoxes(id, text);
  for (const [index, part] of (boxes ?? [{ id, text }]).entries()) {
    const field = elementById(part.id) as HTMLInputElement;
    if (index > 0) await withShortTimers(() => field.focus({ preventScroll: true }));
    field.select();
    if (focusedElement() !== field || !(boxes || holdsSecret(field))) {
      const message = `${label(first)} changed or lost the focus, so ${index ? "only a part" : "none"} of the secret was entered.`;
      throw new PageError("policy_denied", message, { advice: "snapshotAgain" });
    }
    markPassword(field);
    recorderHooks.fromVault = { name, field: first };
    document.execCommand("insertText", false, part.text);
    recorderHooks.fromVault = undefined;
  }
  return boxes?.map((box) => box.id);
}
