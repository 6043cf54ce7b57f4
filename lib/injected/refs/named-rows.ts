import { tidy } from "../dom/text.ts";
import { closest, holds, parentOf } from "../dom/tree.ts";
import { keysOf, piecesOf, rowsOf } from "./rows.ts";

/** The `row` argument: which of several like elements is meant, by a text beside it. */

const ROW = "tr, li, [role=row], [role=listitem]";

/** With no peer to tell a row's extent by, it ends at a wrapper that adds nothing, as a list of one item is. */
function loneRow(element: Element): string[] {
  let pieces: string[] = [];
  for (let up = parentOf(element); up && !up.matches("body, main"); up = parentOf(up)) {
    const more = piecesOf([up], element);
    if (pieces.length && more.length === pieces.length) break;
    pieces = more;
  }
  return pieces;
}

/** The texts of each peer's row. */
function textsOf(peers: readonly Element[]): string[][] {
  const rows = peers.length > 1 ? rowsOf(peers) : [];
  const marked = peers.map((peer, index): string[] => {
    const item = closest(peer, (up) => up.matches(ROW));
    const scope = rows[index]?.scope;
    return item && (!scope || holds(scope, item)) ? piecesOf([item], item === peer ? undefined : peer) : [];
  });
  const counts = Map.groupBy(marked.flat(), (piece) => piece);
  // What holds only one peer may hold other rows too, so a row that the markup names comes first.
  return peers.map((peer, index) => {
    const own = marked[index] as string[];
    if (own.some((piece) => counts.get(piece)?.length === 1)) return own;
    return rows[index]?.pieces ?? loneRow(peer);
  });
}

/** A part of a text does not count: once "Lamp" has gone, it must not come to mean "Lamp shade". */
function hasText(pieces: string[], wanted: string): boolean {
  return pieces.some((_piece, start) => {
    let joined = "";
    for (let end = start; end < pieces.length && joined.length < wanted.length; end++)
      joined = `${joined} ${pieces[end]}`.trimStart().toLowerCase();
    return joined === wanted;
  });
}

/** For each peer, whether its row holds all of these texts. */
export function areInRow(peers: readonly Element[], row: string | string[]): boolean[] {
  const wanted = [row].flat().map((text) => tidy(text).toLowerCase());
  return textsOf(peers).map((pieces) => wanted.every((text) => hasText(pieces, text)));
}

/** The texts that could name the row of one of the peers, the most telling first. */
export function rowKeys(peers: readonly Element[], peer: Element): string[] {
  const all = textsOf(peers);
  const index = peers.indexOf(peer);
  const pieces = all[index] ?? [];
  const others = new Set(all.toSpliced(index, 1).flat());
  return keysOf({ pieces, distinct: pieces.filter((piece) => !others.has(piece)) }, index + 1);
}
