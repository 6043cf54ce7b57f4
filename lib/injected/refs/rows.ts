import { tidy } from "../dom/text.ts";
import { forEachChild, isElement, isText, MAX_DEPTH, parentOf } from "../dom/tree.ts";
import { holdsSecret } from "../read/secrets.ts";

const MAX_PIECES = 24;
/** Around a link in running text, where the "row" may be a whole section. */
const MAX_PROSE_PIECES = 6;
const NO_ROW_TEXT = new Set(["script", "style", "select", "textarea"]);
const MAX_PIECE_CHARS = 200;
const MAX_LOOSE_SIBLINGS = 8;
/** Times, prices and shares change while a row stays the same item. */
const VOLATILE = /\bago$|^just now$|^\d+ ?[smhd]$|^\d+:\d\d|^[-+]?\p{Sc}?[\d,]*\.\d+ ?\p{Sc}?$|%$/u;

/** What surrounds one of several controls of the same name. */
export interface Row {
  /** The element whose changes can change `pieces`. */
  scope: Element;
  /** How far above the control the row is. */
  depth: number;
  /** It has no element of its own, so its extent depends on its peers. */
  isLoose?: boolean;
  pieces: string[];
  /** The pieces that no other row has. */
  distinct: string[];
}

/** The row of each peer: the largest part of the page that holds it and none of the others. */
export function rowsOf(peers: readonly Element[]): Row[] {
  const shared = new Set<Element>();
  const holding = new Set<Node>();
  for (const peer of peers) {
    let element: Element | undefined = peer;
    for (; element && !holding.has(element); element = parentOf(element)) holding.add(element);
    for (; element && !shared.has(element); element = parentOf(element)) shared.add(element);
  }
  const rows = peers.map((peer): Row => {
    let top = peer;
    let depth = 0;
    for (let parent = parentOf(top); parent && !shared.has(parent); parent = parentOf(top))
      [top, depth] = [parent, depth + 1];
    const pieces = piecesOf([top], peer);
    if (pieces.length) return { scope: top, depth, pieces, distinct: [] };
    // Without an element for each row, the label is in the nodes beside the control.
    const before = piecesOf(looseSiblings(top, "previousSibling", holding).reverse(), peer);
    const beside = before.length ? before : piecesOf(looseSiblings(top, "nextSibling", holding), peer);
    return { scope: parentOf(top) ?? top, depth: depth + 1, isLoose: true, pieces: beside, distinct: [] };
  });
  const counts = new Map<string, number>();
  for (const { pieces } of rows) for (const piece of pieces) counts.set(piece, (counts.get(piece) ?? 0) + 1);
  for (const row of rows) row.distinct = row.pieces.filter((piece) => counts.get(piece) === 1);
  return rows;
}

/** The row of a control that has no peer left to tell its extent by. */
export function rowAtDepth(control: Element, depth: number): Row {
  let scope = control;
  for (let level = 0; level < depth; level++) scope = parentOf(scope) ?? scope;
  const pieces = piecesOf([scope], control);
  return { scope, depth, pieces, distinct: pieces };
}

/** The list item or table row of a control that no other is named like, if a word there can identify it. */
export function loneRowOf(control: Element): { row: Row; key: string } | undefined {
  const item = control.localName === "a" ? null : control.closest("li, tr");
  if (!item) return undefined;
  let depth = 0;
  for (let element: Element | undefined = control; element && element !== item; element = parentOf(element)) depth++;
  const row = rowAtDepth(control, depth);
  const key = row.pieces.find((piece) => /^\D*\p{L}\D*$/u.test(piece) && piece !== (control as HTMLInputElement).value);
  return key ? { row, key } : undefined;
}

/** The text that identifies a row, the most telling first. `position` is its place among the rows, from 1. */
export function keysOf({ pieces, distinct }: Pick<Row, "pieces" | "distinct">, position: number): string[] {
  const lasting = (piece: string): boolean =>
    !VOLATILE.test(piece) &&
    Number(piece) !== position &&
    (steadyPart(piece) === piece || !distinct.includes(steadyPart(piece)));
  const telling = [distinct.filter(lasting), pieces.filter(lasting), pieces].find((keys) => keys.length) ?? [];
  const first = pieces.find((piece) => /\p{L}/u.test(piece) && lasting(piece));
  const worded = telling.filter((piece) => /\p{L}/u.test(piece));
  const keys = [...new Set([...worded, ...telling, ...(first ? [first] : [])])];
  // Rows that differ only in a number, such as "Invoice" and "3", are told apart by it.
  return distinct.some(lasting) ? keys : [...new Set([...distinct, ...keys])];
}

function looseSiblings(start: Node, side: "previousSibling" | "nextSibling", holding: Set<Node>): Node[] {
  const nodes: Node[] = [];
  for (let node = start[side]; node && !holding.has(node) && nodes.length < MAX_LOOSE_SIBLINGS; node = node[side])
    nodes.push(node);
  return nodes;
}

export function piecesOf(nodes: Node[], control: Element | undefined): string[] {
  const pieces = new Set<string>();
  const most = control?.localName === "a" && !control.closest("tr, li") ? MAX_PROSE_PIECES : MAX_PIECES;
  const visit = (node: Node, depth: number): void => {
    if ((node === control && !(node instanceof HTMLInputElement)) || pieces.size > most || depth > MAX_DEPTH) return;
    if (isText(node)) return void pieces.add(tidy(node.data.slice(0, MAX_PIECE_CHARS)));
    const tag = isElement(node) ? node.localName : "script";
    if (tag === "img") pieces.add(tidy((node as HTMLImageElement).alt));
    else if (tag === "input") pieces.add(textValue(node as HTMLInputElement));
    else if (!NO_ROW_TEXT.has(tag) && isDrawn(node as Element))
      forEachChild(node as Element, (child) => visit(child, depth + 1));
  };
  for (const node of nodes) visit(node, 0);
  pieces.delete("");
  return [...new Set([...pieces, ...[...pieces].map(steadyPart)])];
}

function textValue(input: HTMLInputElement): string {
  return /^(?:text|email|url|tel|search)$/.test(input.type) && !holdsSecret(input)
    ? tidy(input.value.slice(0, MAX_PIECE_CHARS))
    : "";
}

function isDrawn(element: Element): boolean {
  return element.checkVisibility() || getComputedStyle(element).display === "contents";
}

/** "Bob 0.948" is known by "Bob", as long as that tells it from the other rows. */
function steadyPart(piece: string): string {
  const rest = /\d[.:]\d/.test(piece) ? tidy(piece.replace(/\p{Sc}?[\d,]+(?:[.:]\d+)+%?/gu, "")) : piece;
  return /\p{L}{2}/u.test(rest) ? rest : piece;
}
