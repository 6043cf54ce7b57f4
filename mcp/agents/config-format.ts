/** How a client's config file is read, and changed in place so that the rest of its text stays. */
export interface ConfigFormat {
  /** Throws an error that names the line. */
  parse(text: string): unknown;
  set(text: string, path: string[], value: unknown): string;
}

export function lineEndOf(text: string): string {
  return text.includes("\r\n") ? "\r\n" : "\n";
}

/**
 * Replaces a string or a list of strings, which JSON and TOML write alike. The old list's comments go first in the new.
 */
export function replaceValue(text: string, [start, end]: [number, number], value: unknown, comments: string[]): string {
  const indent = /^[\t ]*/.exec(text.slice(text.lastIndexOf("\n", start) + 1))?.[0] ?? "";
  const lineEnd = lineEndOf(text) + indent;
  const items = [value]
    .flat()
    .map((item) => JSON.stringify(item))
    .join(", ");
  const inside = comments.length === 0 ? items : ["", ...comments, items].join(`${lineEnd}  `) + lineEnd;
  return text.slice(0, start) + (Array.isArray(value) ? `[${inside}]` : items) + text.slice(end);
}
