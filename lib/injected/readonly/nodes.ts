/** Facts about nodes of any frame. `instanceof` knows only one frame's, and a form's fields hide its properties. */

export function interfaceOf(object: object): string | undefined {
  return (object as { [Symbol.toStringTag]?: string })[Symbol.toStringTag];
}

function getter<T>(prototype: object, name: string): (node: object) => T {
  const get = Object.getOwnPropertyDescriptor(prototype, name)?.get as () => T;
  return (node) => get.call(node);
}

const ownerDocumentOf = getter<Document | null>(Node.prototype, "ownerDocument");
export const windowOf = getter<Window | null>(Document.prototype, "defaultView");
export const controlsOf = getter<HTMLFormControlsCollection>(HTMLFormElement.prototype, "elements");

export function documentOf(node: Node): Document {
  return ownerDocumentOf(node) ?? (node as Document);
}

export function rootOf(node: Node): Node {
  return Node.prototype.getRootNode.call(node);
}

export function isNode(value: unknown): value is Node {
  try {
    ownerDocumentOf(value as object);
    return true;
  } catch {
    return false;
  }
}

export function isAttr(node: Node): node is Attr {
  return interfaceOf(node) === "Attr";
}

export function isInput(node: object): node is HTMLInputElement {
  return interfaceOf(node) === "HTMLInputElement";
}

/** `root` and all below it, in document order. */
export function nodesOf(root: Node, whatToShow: number): Node[] {
  const walker = document.createTreeWalker(root, whatToShow);
  const nodes = [root];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  return nodes;
}

/** The trees that an element holds apart from its children. */
export function innerTreeOf(node: Node): DocumentFragment | null {
  const name = interfaceOf(node);
  if (name === "HTMLTemplateElement") return (node as HTMLTemplateElement).content;
  return name === "HTMLFormElement" ? null : ((node as Element).shadowRoot ?? null);
}
