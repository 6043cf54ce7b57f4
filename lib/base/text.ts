/** Shortens text to `max` characters, marking the cut and never splitting a surrogate pair. */
export function shorten(text: string, max: number): string {
  if (text.length <= max) return text;
  // Joining makes a copy. A mere slice would keep all of a long text in memory.
  return [...text.slice(0, max - 1).replace(/[\ud800-\udbff]$/, ""), "…"].join("");
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** The items of a comma-separated list as people type it. */
export function splitList(text: string): string[] {
  return text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

/** The number, from 1, of the line that holds `offset`. */
export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

/** A URL without the content that a `data:` URL holds. */
export function withoutPayload(url: string): string {
  return /^(?:data|blob|javascript):/i.exec(url)?.[0].concat("…") ?? url;
}
