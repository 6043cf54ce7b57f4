import { tidy } from "../dom/text.ts";
import { closest, holds, parentOf } from "../dom/tree.ts";
import { keysOf, rowsOf, textsIn } from "./rows.ts";

/** The `row` argument, which picks one of several matching elements (the peers) by a text near it. */

const ROW = "tr, li, [role=row], [role=listitem]";

/** The row of an element with no peers. It ends at the first ancestor that adds no text, such as a one-item list. */
function textsWithoutPeers(element: Element): string[] {
  let texts: string[] = [];
  for (let up = parentOf(element); up && !up.matches("body, main"); up = parentOf(up)) {
    const more = textsIn([up], element);
    if (texts.length && more.length === texts.length) break;
    texts = more;
  }
  return texts;
}

function textsOfRows(peers: readonly Element[]): string[][] {
  const rows = peers.length > 1 ? rowsOf(peers) : [];
  const fromMarkup = peers.map((peer, index): string[] => {
    const item = closest(peer, (up) => up.matches(ROW));
    const scope = rows[index]?.scope;
    return item && (!scope || holds(scope, item)) ? textsIn([item], item === peer ? undefined : peer) : [];
  });
  const counts = Map.groupBy(fromMarkup.flat(), (text) => text);
  // A row from the markup is preferred, as the largest ancestor with only one peer may span other rows.
  return peers.map((peer, index) => {
    const own = fromMarkup[index] as string[];
    if (own.some((text) => counts.get(text)?.length === 1)) return own;
    return rows[index]?.texts ?? textsWithoutPeers(peer);
  });
}

/** Matches whole texts only: once "Lamp" has gone, it must not match "Lamp shade". */
function hasText(texts: string[], wanted: string): boolean {
  return texts.some((_text, start) => {
    let joined = "";
    for (let end = start; end < texts.length && joined.length < wanted.length; end++)
      joined = `${joined} ${texts[end]}`.trimStart().toLowerCase();
    return joined === wanted;
  });
}

/** For each peer, whether its row holds all of these texts. */
export function areInRow(peers: readonly Element[], row: string | string[]): boolean[] {
  const wanted = [row].flat().map((one) => tidy(one).toLowerCase());
  return textsOfRows(peers).map((texts) => wanted.every((one) => hasText(texts, one)));
}

/** The texts that could identify a peer's row, the most distinctive first. */
export function rowKeys(peers: readonly Element[], peer: Element): string[] {
  const all = textsOfRows(peers);
  const index = peers.indexOf(peer);
  const texts = all[index] ?? [];
  const others = new Set(all.toSpliced(index, 1).flat());
  return keysOf({ texts, distinct: texts.filter((text) => !others.has(text)) }, index + 1);
}
