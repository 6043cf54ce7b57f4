import { tidy } from "../dom/text.ts";
import { forEachChild, isElement, isText, MAX_DEPTH, parentOf } from "../dom/tree.ts";
import { isRendered } from "../dom/visibility.ts";
import { holdsSecret } from "../read/secrets.ts";

const MAX_TEXTS = 24;
/** The limit for a link in running text, where the "row" may be a whole section. */
const MAX_PROSE_TEXTS = 6;
const NO_ROW_TEXT = new Set(["script", "style", "select", "textarea"]);
const MAX_TEXT_CHARS = 200;
const MAX_SIBLINGS = 8;
/** Times, prices and shares change while a row stays the same item. */
const VOLATILE = /\bago$|^just now$|^\d+ ?[smhd]$|^\d+:\d\d|^[-+]?\p{Sc}?[\d,]*\.\d+ ?\p{Sc}?$|%$/u;

/** The context that tells a control from its peers, which are the controls with the same role and name. */
export interface Row {
  /** The element whose changes can change `texts`. */
  scope: Element;
  /** The number of ancestors from the control up to `scope`. */
  depth: number;
  /** The row is a run of siblings with no element of its own, so its extent depends on the peers. */
  isSiblingRun?: boolean;
  texts: string[];
  /** The texts that no other row has. */
  distinct: string[];
}

/** The row of each peer: its largest ancestor that contains no other peer. */
export function rowsOf(peers: readonly Element[]): Row[] {
  const shared = new Set<Element>();
  const peerAncestors = new Set<Node>();
  for (const peer of peers) {
    let element: Element | undefined = peer;
    for (; element && !peerAncestors.has(element); element = parentOf(element)) peerAncestors.add(element);
    for (; element && !shared.has(element); element = parentOf(element)) shared.add(element);
  }
  const rows = peers.map((peer): Row => {
    let top = peer;
    let depth = 0;
    for (let parent = parentOf(top); parent && !shared.has(parent); parent = parentOf(top))
      [top, depth] = [parent, depth + 1];
    const texts = textsIn([top], peer);
    if (texts.length) return { scope: top, depth, texts, distinct: [] };
    // Without an element for each row, the label is in the nodes beside the control.
    const before = textsIn(siblingsUpToPeer(top, "previousSibling", peerAncestors).reverse(), peer);
    const beside = before.length ? before : textsIn(siblingsUpToPeer(top, "nextSibling", peerAncestors), peer);
    return { scope: parentOf(top) ?? top, depth: depth + 1, isSiblingRun: true, texts: beside, distinct: [] };
  });
  const counts = new Map<string, number>();
  for (const { texts } of rows) for (const text of texts) counts.set(text, (counts.get(text) ?? 0) + 1);
  for (const row of rows) row.distinct = row.texts.filter((text) => counts.get(text) === 1);
  return rows;
}

/** The row of a control whose peers have gone, found at the depth that it had before. */
export function rowAtDepth(control: Element, depth: number): Row {
  let scope = control;
  for (let level = 0; level < depth; level++) scope = parentOf(scope) ?? scope;
  const texts = textsIn([scope], control);
  return { scope, depth, texts, distinct: texts };
}

/** The `li` or `tr` of a control with a unique name, if it has a text without digits to identify it. */
export function uniqueControlRow(control: Element): { row: Pick<Row, "scope" | "depth">; keys: string[] } | undefined {
  const item = control.localName === "a" ? null : control.closest("li, tr");
  if (!item) return undefined;
  let depth = 0;
  for (let element: Element | undefined = control; element && element !== item; element = parentOf(element)) depth++;
  const { scope, texts } = rowAtDepth(control, depth);
  const key = texts.find((text) => /^\D*\p{L}\D*$/u.test(text) && text !== (control as HTMLInputElement).value);
  return key ? { row: { scope, depth }, keys: [key] } : undefined;
}

/** The texts that identify a row, the most distinctive first. `position` counts from 1. */
export function keysOf({ texts, distinct }: Pick<Row, "texts" | "distinct">, position: number): string[] {
  const isStable = (text: string): boolean =>
    !VOLATILE.test(text) &&
    Number(text) !== position &&
    (stablePart(text) === text || !distinct.includes(stablePart(text)));
  const best = [distinct.filter(isStable), texts.filter(isStable), texts].find((keys) => keys.length) ?? [];
  const first = texts.find((text) => /\p{L}/u.test(text) && isStable(text));
  const worded = best.filter((text) => /\p{L}/u.test(text));
  const keys = [...new Set([...worded, ...best, ...(first ? [first] : [])])];
  // Rows that differ only in a number, such as "Invoice" and "3", are told apart by it.
  return distinct.some(isStable) ? keys : [...new Set([...distinct, ...keys])];
}

function siblingsUpToPeer(start: Node, side: "previousSibling" | "nextSibling", peerAncestors: Set<Node>): Node[] {
  const nodes: Node[] = [];
  for (let node = start[side]; node && !peerAncestors.has(node) && nodes.length < MAX_SIBLINGS; node = node[side])
    nodes.push(node);
  return nodes;
}

/** The visible texts inside `nodes`, without those of `control` itself. */
export function textsIn(nodes: Node[], control: Element | undefined): string[] {
  const texts = new Set<string>();
  const most = control?.localName === "a" && !control.closest("tr, li") ? MAX_PROSE_TEXTS : MAX_TEXTS;
  const visit = (node: Node, depth: number): void => {
    if ((node === control && !(node instanceof HTMLInputElement)) || texts.size > most || depth > MAX_DEPTH) return;
    if (isText(node)) return void texts.add(tidy(node.data.slice(0, MAX_TEXT_CHARS)));
    const tag = isElement(node) ? node.localName : "script";
    if (tag === "img") texts.add(tidy((node as HTMLImageElement).alt));
    else if (tag === "input") texts.add(textValue(node as HTMLInputElement));
    else if (!NO_ROW_TEXT.has(tag) && isRendered(node as Element))
      forEachChild(node as Element, (child) => visit(child, depth + 1));
  };
  for (const node of nodes) visit(node, 0);
  texts.delete("");
  return [...new Set([...texts, ...[...texts].map(stablePart)])];
}

function textValue(input: HTMLInputElement): string {
  return /^(?:text|email|url|tel|search)$/.test(input.type) && !holdsSecret(input)
    ? tidy(input.value.slice(0, MAX_TEXT_CHARS))
    : "";
}

/** A text without its volatile numbers: "Bob 0.948" gives "Bob". */
function stablePart(text: string): string {
  const rest = /\d[.:]\d/.test(text) ? tidy(text.replace(/\p{Sc}?[\d,]+(?:[.:]\d+)+%?/gu, "")) : text;
  return /\p{L}{2}/u.test(rest) ? rest : text;
}
