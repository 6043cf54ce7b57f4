import { isShadowedForm } from "../dom/forms.ts";
import { forEachChild, isElement, parentOf } from "../dom/tree.ts";
import { causedChanges, noteChangeCause } from "./marks.ts";
import { noteAlert } from "./remarks.ts";
import { markPassword } from "./secrets.ts";

/** Which parts of the document have changed since they were rendered. */
export interface Changes {
  /** Elements whose whole subtree must be rendered again. */
  stale: Set<Element>;
  /** Stale elements and the ancestors of any change. Their other children can come from the cache. */
  touched: Set<Element>;
  everything: boolean;
}

type Probe = (element: Element) => unknown;

const MAX_TRACKED_NODES = 2000;
/** A class or style change on an element this big, such as `modal-open` on the body, is left to the probes. */
const BIG_SUBTREE_ELEMENTS = 500;

const dependents = new WeakMap<Element, Set<Element>>();
const probes = new Map<Probe, Map<Element, unknown>>();
let changes = noChanges(true);
let added: Element[] = [];
let count = 0;
const restyled = new WeakMap<Node, number>();
const observer = new MutationObserver((records) => records.forEach(onMutation));

function noChanges(everything = false): Changes {
  return { stale: new Set(), touched: new Set(), everything };
}

export function observe(root: Document | ShadowRoot): void {
  observer.observe(root, {
    subtree: true,
    childList: true,
    characterData: true,
    attributes: true,
    attributeOldValue: true,
  });
}

function onMutation({ type, target, attributeName, oldValue, addedNodes, removedNodes }: MutationRecord): void {
  const element =
    !isShadowedForm(target) && isElement(target) ? target : (parentOf(target) ?? (target as ShadowRoot).host);
  if (attributeName && element?.getAttribute(attributeName) === oldValue) return;
  count++;
  if (element) noteChangeCause(element, type !== "attributes");
  if (attributeName === "type" && oldValue === "password") markPassword(element);
  if (attributeName === "style") restyled.set(target, performance.now());
  const addedElements = [...addedNodes].flatMap((node) =>
    isShadowedForm(node) ? (element ?? []) : isElement(node) ? node : [],
  );
  if (element && type !== "attributes")
    for (const changed of addedElements.length ? addedElements.slice(0, 3) : [element]) noteAlert(changed);
  if (added.length <= MAX_TRACKED_NODES) added.push(...addedElements.slice(0, MAX_TRACKED_NODES + 1));
  if (changes.everything) return;
  const changesStyleSheets = [element, ...addedElements, ...removedNodes].some(
    (node) => node instanceof HTMLStyleElement || node instanceof HTMLLinkElement,
  );
  if (!element || changesStyleSheets || changes.touched.size > MAX_TRACKED_NODES * 10) {
    changes = noChanges(true);
    return;
  }
  const cosmetic = attributeName === "class" || attributeName === "style";
  if (type === "attributes" && !(cosmetic && element.getElementsByTagName("*")[BIG_SUBTREE_ELEMENTS]))
    invalidate(element);
  else touch(element);
  for (const child of addedElements) invalidate(child);
  // Slotted nodes are rendered under their slot, which the mutation record does not mention.
  if (type === "childList")
    forEachChild(element, (child) => child.parentNode !== element && isElement(child) && invalidate(child));
}

export function invalidate(element: Element): void {
  count++;
  changes.stale.add(element);
  touch(element);
}

function touch(start: Element | undefined): void {
  for (let element = start; element && !changes.touched.has(element); element = parentOf(element)) {
    changes.touched.add(element);
    for (const dependent of dependents.get(element) ?? []) invalidate(dependent);
  }
}

/** Renders `element` again whenever `source`, such as its label, changes. */
export function dependsOn(element: Element, source: Element): void {
  dependents.set(source, (dependents.get(source) ?? new Set()).add(element));
}

/** Renders `element` again when `probe` stops giving `value`: CSS and field values change without a mutation. */
export function watch(element: Element, probe: Probe, value: unknown = probe(element)): void {
  const values = probes.get(probe) ?? new Map<Element, unknown>();
  probes.set(probe, values.set(element, value));
}

export function runProbes(): void {
  for (const [probe, values] of probes) {
    for (const [element, value] of values) {
      if (probe(element) === value) continue;
      values.delete(element);
      if (element.isConnected) invalidate(element);
    }
  }
}

export function forgetProbes(): void {
  probes.clear();
}

/** Increases with each change. */
export function mutationCount(): number {
  observer.takeRecords().forEach(onMutation);
  return count;
}

export function takeChanges(): Changes {
  mutationCount();
  const taken = changes;
  changes = noChanges();
  return taken;
}

/** The common ancestor of all elements added since the last call. */
export function takeAddedRoot(): Element | undefined {
  mutationCount();
  const elements = added.filter((element) => element.isConnected);
  const overflowed = added.length > MAX_TRACKED_NODES;
  added = [];
  if (overflowed) return document.documentElement;
  let root = elements[0];
  for (const element of elements) while (root && !root.contains(element)) root = parentOf(root);
  return elements.length ? (root ?? document.documentElement) : undefined;
}

export function wasRestyledWithin(ms: number, element: Element): boolean {
  return performance.now() - (restyled.get(element) ?? -Infinity) < ms;
}

export function causedCount(): number {
  mutationCount();
  return causedChanges();
}
