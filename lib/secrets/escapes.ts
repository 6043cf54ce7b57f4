/** A stretch of a text, from `start` up to `end`. */
export type Span = [start: number, end: number];

export interface Unescaped {
  text: string;
  /** Where a stretch of `text` stands in the original. */
  original(span: Span): Span;
}

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: " " };
const PERCENT = "%(?:25){0,3}";
const ESCAPE = new RegExp(
  [
    // One character of UTF-8, which may have been encoded again.
    `${PERCENT}[c-f][\\da-f](?:${PERCENT}[89ab][\\da-f]){1,3}|${PERCENT}[0-7][\\da-f]`,
    String.raw`&(?:amp;){0,2}(?:#(\d{1,7})|#x([\da-f]{1,6})|(amp|lt|gt|quot|apos|nbsp));`,
    String.raw`\\{1,8}(?:u([\da-f]{4})|x([\da-f]{2}))?`,
  ].join("|"),
  "gi",
);

function characterOf([whole, decimal, hex, entity, unit, byte]: RegExpExecArray): string {
  if (entity) return ENTITIES[entity.toLowerCase()] as string;
  if (whole[0] === "%") return Buffer.from(whole.replace(/%(?:25)*(?=[\da-f]{2})/gi, ""), "hex").toString();
  const code = decimal ? Number(decimal) : Number.parseInt(hex ?? unit ?? byte ?? "5c", 16);
  return code <= 0x10ffff ? String.fromCodePoint(code) : "";
}

/**
 * Undoes the escapes of URLs, HTML, JSON and Markdown, in any mixture. Each encoder chooses other characters to escape,
 * so no list of spellings would do. Backslashes go altogether, as each level of quoting doubles them.
 */
export function unescapeAll(source: string): Unescaped | undefined {
  let text = "";
  let position = 0;
  /** For each escape, where it ends in the result and in the source. */
  const ends: number[] = [];
  const sourceEnds: number[] = [];
  for (const match of source.matchAll(ESCAPE)) {
    const character = characterOf(match);
    text += source.slice(position, match.index) + (character === "\\" ? "" : character);
    position = match.index + match[0].length;
    ends.push(text.length);
    sourceEnds.push(position);
  }
  if (position === 0) return undefined;
  const inSource = (index: number): number => {
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      // A backslash belongs to the character after it.
      const isDropped = ends[middle] === index && source[(sourceEnds[middle] as number) - 1] === "\\";
      if ((ends[middle] as number) <= index && !isDropped) low = middle + 1;
      else high = middle;
    }
    return index - (ends[low - 1] ?? 0) + (sourceEnds[low - 1] ?? 0);
  };

  return { text: text + source.slice(position), original: ([start, end]) => [inSource(start), inSource(end)] };
}
