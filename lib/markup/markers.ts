/**
 * A rendered control is OPEN name MIDDLE role REF id REF states CLOSE. These are control characters, which are
 * removed from all page text, so a page cannot forge one.
 */
export const OPEN = "\x01";
export const MIDDLE = "\x02";
export const REF = "\x03";
export const CLOSE = "\x04";
/** Starts a line that is structure, not text: a region's edge or the place of a frame. */
export const DIRECTIVE = "\x05";

export const REF_PATTERN = new RegExp(`${REF}([\\d.]+)${REF}`, "g");

export type Region = "modal" | "main";
export const regionStart = (region: Region): string => `${DIRECTIVE}<${region}`;
export const regionEnd = (region: Region): string => `${DIRECTIVE}>${region}`;
/** Where the address's fragment points. */
export const TARGET_DIRECTIVE = `${DIRECTIVE}target`;
/** Ends a rendering that stops short of its document's end. */
export const CUT_DIRECTIVE = `${DIRECTIVE}cut`;
/** Stands for a frame whose content is not known yet. */
export const UNREAD_DIRECTIVE = `${DIRECTIVE}unread`;
export const FRAME_DIRECTIVE = `${DIRECTIVE}frame `;

export function controlMarkup(
  { role, name }: { role: string; name: string },
  id: number | string,
  states = "",
): string {
  return `${OPEN}${name}${MIDDLE}${role === "link" ? "" : `${role} `}${REF}${id}${REF}${states}${CLOSE}`;
}

/** What the page tells of an element that a reply names. */
export interface ElementFacts {
  /** The document's key and the element's id, with a dot between. */
  markedId: string;
  role: string;
  name: string;
  states: string;
  row?: string;
  hint?: string;
}

export function labelMarkup(facts: ElementFacts): string {
  const { markedId, states, row, hint } = facts;
  return `${controlMarkup(facts, markedId, states)}${row ? ` of ${JSON.stringify(row)}` : ""}${hint ? ` ${hint}` : ""}`;
}
