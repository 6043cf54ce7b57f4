import { interfaceOf } from "./nodes.ts";
import { Run, refuse } from "./run.ts";

/**
 * Chrome checks a `<base>` and an inline event handler against the page's content security policy even in a document
 * without a window. If the policy asks for reports, that sends one.
 */

const REPORTED_MARKUP = /<(?:[^\s<>]*:)?base\b|<!entity|[\s"'/]on[a-z]+\s*=/i;

function refuseIf(isViolation: boolean): void {
  if (isViolation && Run.current.reportsViolations) refuse("markup with <base> or an event handler");
}

export function checkMarkup(markup: string): void {
  refuseIf(REPORTED_MARKUP.test(markup));
}

export function checkAttribute(element: object, name: string): void {
  refuseIf(/^on/i.test(name) || interfaceOf(element) === "HTMLBaseElement");
}
