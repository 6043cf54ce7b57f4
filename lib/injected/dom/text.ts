// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what must not survive
const UNPRINTABLE = /[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u00ad\u200b\ue000-\uf8ff\ufeff]/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: as above
const UNTIDY = /\s\s|[^\S ]|[\x00-\x1f\x7f-\x9f\u00ad\u200b\ue000-\uf8ff]/;

/** Removes icon-font glyphs and control characters, so that page text cannot forge our markers. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, "");
}

/** Printable text with each run of white space as one space. */
export function collapse(text: string): string {
  return UNTIDY.test(text) ? printable(text).replace(/\s+/g, " ") : text;
}

export function tidy(text: string | null | undefined): string {
  return text ? collapse(text).trim() : "";
}

export function quote(text: string): string {
  return JSON.stringify(printable(text));
}

/** The text that `::before` or `::after` draws. */
export function generatedText(element: Element, pseudo: "::before" | "::after"): string {
  const style = getComputedStyle(element, pseudo);
  const { content } = style;
  if (content === "none" || content === "normal" || style.display === "none") return "";
  // In `content`, what follows a slash is the alt text of what precedes it.
  const parts: string[] = content.match(/url\("(?:[^"\\]|\\.)*"\)|"(?:[^"\\]|\\.)*"|\//g) ?? [];
  return parts
    .slice(parts.indexOf("/") + 1)
    .filter((part) => part.startsWith('"'))
    .map((part) => part.slice(1, -1).replace(/\\[\da-f]+ ?|\\(.)/g, (_escape, character?: string) => character ?? " "))
    .join("");
}
