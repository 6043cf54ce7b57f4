import { isShadowedForm, ofForm } from "./forms.ts";

/** Traverses the flat tree: through shadow roots, open and closed, and through slots. */

// Cached, because the walk reads these for every node and global lookups are slow.
const { ELEMENT_NODE, TEXT_NODE } = Node;
const SLOT = HTMLSlotElement.prototype;
const { getPrototypeOf } = Object;

/** How deep a recursive pass may go. A script can nest elements further than the stack allows. */
export const MAX_DEPTH = 200;

const closedRoots = new WeakMap<Element, ShadowRoot>();
const closedSlots = new WeakMap<Node, HTMLSlotElement>();

/** Only CDP can reach a closed shadow root, so the daemon passes each one in. */
export function adoptClosedRoot(root: ShadowRoot): void {
  closedRoots.set(root.host, root);
}

export function shadowOf(element: Element): ShadowRoot | undefined {
  return element.shadowRoot ?? closedRoots.get(element);
}

export function isElement(node: Node): node is Element {
  return node.nodeType === ELEMENT_NODE;
}

export function isText(node: Node): node is Text {
  return node.nodeType === TEXT_NODE;
}

export function forEachChild(element: Element, visit: (child: Node) => void): void {
  const assigned = getPrototypeOf(element) === SLOT ? (element as HTMLSlotElement).assignedNodes() : undefined;
  if (assigned?.length) {
    for (const node of assigned) {
      // `assignedSlot` hides the slots of closed roots.
      closedSlots.set(node, element as HTMLSlotElement);
      visitOrEnter(node, visit);
    }
    return;
  }
  visitSiblings((shadowOf(element) ?? element).firstChild, visit);
}

function visitSiblings(first: Node | null, visit: (child: Node) => void): void {
  for (let node = first; node; ) node = visitOrEnter(node, visit);
}

/** Visits `node`, or its children if it is a shadowed form. Returns the next sibling. */
function visitOrEnter(node: Node, visit: (child: Node) => void): Node | null {
  if (!isShadowedForm(node)) {
    visit(node);
    return node.nextSibling;
  }
  if (ofForm(node, "checkVisibility").call(node)) visitSiblings(ofForm(node, "firstChild"), visit);
  return ofForm(node, "nextSibling");
}

export function parentOf(node: Node): Element | undefined {
  const parent = isShadowedForm(node) ? ofForm(node, "parentNode") : node.parentNode;
  if (!parent) return undefined;
  if (isShadowedForm(parent)) return parentOf(parent);
  if (!isElement(parent)) return parent instanceof ShadowRoot ? parent.host : undefined;
  if (!shadowOf(parent)) return parent;
  return (node as Element).assignedSlot ?? closedSlots.get(node) ?? parent;
}

export function closest(start: Element | undefined, test: (element: Element) => boolean): Element | undefined {
  let element = start;
  while (element && !test(element)) element = parentOf(element);
  return element;
}

export function holds(ancestor: Element, element: Element | undefined): boolean {
  return closest(element, (candidate) => candidate === ancestor) !== undefined;
}

export function elementAt(x: number, y: number): Element | undefined {
  let element = document.elementFromPoint(x, y) ?? undefined;
  if (element && isShadowedForm(element)) return parentOf(element);
  for (let root = element && shadowOf(element); root; root = element && shadowOf(element)) {
    const inner = root.elementFromPoint(x, y);
    if (!inner || inner === element) return slotOfTextAt(root, x, y) ?? element;
    element = inner;
  }
  return element;
}

/** `elementFromPoint` reports slotted text as the host, even if the shadow root wraps the slot in a button. */
function slotOfTextAt(root: ShadowRoot, x: number, y: number): Element | undefined {
  const range = new Range();
  const isHit = (node: Node): boolean => {
    range.selectNode(node);
    return [...range.getClientRects()].some(
      (box) => x >= box.left && x <= box.right && y >= box.top && y <= box.bottom,
    );
  };
  return [...root.querySelectorAll("slot")].find((slot) => slot.assignedNodes().filter(isText).some(isHit));
}

export function focusedElement(): Element | undefined {
  let element = document.activeElement ?? undefined;
  for (let inner = element; inner; inner = shadowOf(inner)?.activeElement ?? undefined) element = inner;
  return element;
}

/** `querySelectorAll` that also looks in every shadow root below `scope`. */
export function queryDeep(scope: Document | ShadowRoot | Element, selector: string): Element[] {
  const found = [...scope.querySelectorAll(selector)];
  for (const element of [...(isElement(scope) ? [scope] : []), ...scope.querySelectorAll("*")]) {
    const root = isShadowedForm(element) ? undefined : shadowOf(element);
    if (root) found.push(...queryDeep(root, selector));
  }
  return found;
}
