import { MASK } from "../../secrets/names.ts";
import { documentOf, innerTreeOf, interfaceOf, isAttr, isInput, nodesOf, windowOf } from "./nodes.ts";
import { isSecretElement } from "./secret-answers.ts";

let eventType = "";
let verdicts = new WeakMap<Node, boolean>();

/** The page stands still during a step, and no longer. */
export function forgetSecretFields(questionType: string): void {
  eventType = questionType;
  verdicts = new WeakMap();
}

export function isSecret(node: Node): node is Element {
  if (!isInput(node) && interfaceOf(node) !== "HTMLMetaElement") return false;
  let verdict = verdicts.get(node);
  if (verdict === undefined) {
    // No event reaches a window from a template's content.
    verdict = windowOf(documentOf(node))
      ? node.dispatchEvent(new Event(eventType, { cancelable: true, composed: true }))
      : isSecretElement(node as Element);
    verdicts.set(node, verdict);
  }
  return verdict;
}

export function secretAttributeOf(field: Element): Attr | null {
  return field.getAttributeNode(isInput(field) ? "value" : "content");
}

export function isSecretAttribute(node: Node): boolean {
  const field = isAttr(node) ? node.ownerElement : null;
  return field !== null && isSecret(field) && secretAttributeOf(field) === node;
}

/** Whether the markup of `root` would show a secret. */
export function containsSecret(root: Node): boolean {
  return nodesOf(root, NodeFilter.SHOW_ELEMENT).some((node) => {
    if (isSecret(node)) return secretAttributeOf(node) !== null;
    const inner = innerTreeOf(node);
    return inner ? containsSecret(inner) : isSecretAttribute(node);
  });
}

/** An empty field is seen to be empty. */
export function mask(value: unknown): unknown {
  return value && MASK;
}
