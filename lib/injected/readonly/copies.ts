import { MASK } from "../../secrets/names.ts";
import { documentOf, innerTreeOf, interfaceOf, isAttr, isInput, isNode, nodesOf, rootOf } from "./nodes.ts";
import { containsSecret, isSecret, isSecretAttribute, secretAttributeOf } from "./secret-fields.ts";

/** Copies of the page's nodes without their secrets, in documents that have no window, and so load and run nothing. */

const scratchDocuments = new WeakSet<Node>();
let twins = new WeakMap<Node, Map<Node, Node> | undefined>();
const originals = new WeakMap<Node, Node>();

export function forgetTwins(): void {
  twins = new WeakMap();
}

export function markScratch(scratch: Document): Document {
  scratchDocuments.add(scratch);
  return scratch;
}

/** Whether this is a node that a script may change. */
export function isScratch(value: unknown): boolean {
  return isNode(value) && scratchDocuments.has(documentOf(value));
}

const scratchByDocument = new WeakMap<Document, Document>();

/** An empty document with the same type and address as that of `node`. */
export function scratchDocumentFor(node: Node): Document {
  const source = documentOf(node);
  if (scratchDocuments.has(source)) return source;
  const scratch = scratchByDocument.get(source) ?? markScratch(Node.prototype.cloneNode.call(source) as Document);
  scratchByDocument.set(source, scratch);
  return scratch;
}

export function maskedCopy(node: Node, deep = true, onPair?: (original: Node, copy: Node) => void): Node {
  const copy = copyOf(node, deep);
  maskTree(node, copy, onPair);
  return copy;
}

function copyOf(node: Node, deep: boolean): Node {
  if (documentOf(node) === node) return markScratch(Node.prototype.cloneNode.call(node, deep) as Document);
  const scratch = scratchDocumentFor(node);
  if (interfaceOf(node) !== "ShadowRoot") return scratch.importNode(node, deep);
  const fragment = scratch.createDocumentFragment();
  for (const child of deep ? node.childNodes : []) fragment.append(scratch.importNode(child, true));
  return fragment;
}

function maskTree(root: Node, copyRoot: Node, onPair?: (original: Node, copy: Node) => void): void {
  const shown = onPair ? NodeFilter.SHOW_ALL : NodeFilter.SHOW_ELEMENT;
  const nodes = nodesOf(root, shown);
  for (const [index, copy] of nodesOf(copyRoot, shown).entries()) {
    const node = nodes[index] as Node;
    onPair?.(node, copy);
    if (isSecretAttribute(node)) copy.nodeValue &&= MASK;
    if (isSecret(node)) {
      const attribute = secretAttributeOf(copy as Element);
      if (attribute?.value) attribute.value = MASK;
      if (isInput(copy) && copy.type !== "file" && (node as HTMLInputElement).value) copy.value = MASK;
    }
    if (interfaceOf(node) === "HTMLOptionElement" && (node as HTMLOptionElement).selected)
      (copy as HTMLOptionElement).selected = true;
    const inner = innerTreeOf(copy);
    if (inner) maskTree(innerTreeOf(node) as Node, inner);
  }
}

/** `node` itself, unless its markup would show a secret. */
export function withoutSecrets(node: Node): Node {
  return containsSecret(node) ? maskedCopy(node) : node;
}

/**
 * The node that stands for `node` in a masked copy of its whole tree, where a selector or an XPath can test values
 * without spelling out a secret. It is `node` itself if the tree has none.
 */
export function twinOf(node: Node): Node {
  if (isAttr(node) && node.ownerElement) return attributeOn(twinOf(node.ownerElement), node);
  if (isScratch(node)) return node;
  const root = rootOf(node);
  if (!twins.has(root)) twins.set(root, containsSecret(root) ? copyTree(root) : undefined);
  const copies = twins.get(root);
  return copies ? (copies.get(node) as Node) : node;
}

function copyTree(root: Node): Map<Node, Node> {
  const copies = new Map<Node, Node>();
  maskedCopy(root, true, (original, copy) => {
    copies.set(original, copy);
    originals.set(copy, original);
  });
  return copies;
}

/** The reverse of `twinOf`. */
export function originalOf(node: Node | null): Node | null {
  if (node && isAttr(node) && node.ownerElement) return attributeOn(originalOf(node.ownerElement) as Node, node);
  return node && (originals.get(node) ?? node);
}

function attributeOn(element: Node, { namespaceURI, localName }: Attr): Attr {
  return Element.prototype.getAttributeNodeNS.call(element, namespaceURI, localName) as Attr;
}
