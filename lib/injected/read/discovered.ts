import type { Discovery } from "../../page-api/types.ts";
import { isShadowedForm } from "../dom/forms.ts";
import { adoptClosedRoot } from "../dom/tree.ts";
import { invalidate } from "./changes.ts";

/** Facts about a document that only CDP can discover. The daemon passes them in. */

export const listeners = new WeakSet<Element>();
export const hoverListeners = new WeakSet<Element>();
export const frameIds = new WeakMap<Element, string>();

export function adopt(node: Node, discovery: Discovery): void {
  const element = node instanceof ShadowRoot ? node.host : node;
  if (!(element instanceof Element) || isShadowedForm(element)) return;
  if (discovery.kind === "frame") frameIds.set(element, discovery.frameId);
  else if (discovery.kind === "listener") listeners.add(element);
  else if (discovery.kind === "hover") hoverListeners.add(element);
  else adoptClosedRoot(node as ShadowRoot);
  invalidate(element);
}
