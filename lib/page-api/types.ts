/** What the code in the page and the daemon agree on. Nothing here touches the DOM. */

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

/** The event by which the timer shim, in the page's own world, reports to ours. */
export const TIMER_EVENT = "lattices-timer";
/** Stack frames of this name are the timer shim's, not the page's. */
export const SHIM_URL = "lattices:timers";
/** The function by which our world tells the daemon that a key was pressed. */
export const KEY_BINDING = "latticesKeyPressed";
/** The function by which it tells what a password field holds now. */
export const PASSWORD_BINDING = "latticesPasswordTyped";

/** The same for a link that starts a download. */
export const DOWNLOAD_BINDING = "latticesDownloadAsked";

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export interface Rect extends Point, Size {}

/** The lines of a document, as a change to those that the daemon holds. */
export interface Splice {
  version: number;
  keepStart: number;
  keepEnd: number;
  lines: string[];
  /** By their index among all lines: those in an alert, and those that the page keeps changing by itself. */
  alertLines: number[];
  tickingLines: number[];
  /** What the last action brought about that no line shows. */
  remarks: { invalid: string[]; alerts: string[] };
}

export interface Criteria {
  selector?: string;
  pierceShadow?: boolean;
  name?: string;
  role?: string;
  text?: string;
  /** Whole texts that the element's row or item holds. */
  row?: string | string[];
}

/** How many matches of one document are listed, unless more are needed. */
export const MAX_MATCHES = 1000;

export interface Match {
  id: number;
  visible: boolean;
  /** Lower is better: a whole name beats a part of one, and a control beats plain text. */
  rank: number;
}

/** A page function's way to fail; the daemon turns it into a Failure. */
export interface Refusal {
  code: "stale_ref" | "invalid_argument" | "not_actionable" | "not_found" | "limit_exceeded";
  message: string;
  next: string;
}

export type Need = "visible" | "enabled" | "editable";

export type Aim = { point: Point; scrolled: boolean; moving: boolean } | { reason: string };

/** `vanished`: it was pressed, and had gone by the release.
 * `missed`: the press would have hit something else and was stopped. `displaced`: a blur moved the target away. */
export type ClickOutcome = "landed" | "vanished" | "missed" | "displaced" | "unseen";

export type FieldKind = "text" | "editor" | "select" | "toggle" | "direct" | "slider" | "picker";

export interface FieldState {
  value: string;
  /** A password, whose value must not reach a reply. */
  secret: boolean;
  /** An editor that draws only the lines in view. */
  partial: boolean;
}

export const QUERY_FIELDS = [
  "exists",
  "count",
  "innerText",
  "textContent",
  "boundingClientRect",
  "display",
  "visibility",
  "opacity",
  "href",
  "onclick",
  "value",
  "tag",
  "rect",
  "outerHTML",
] as const;

export type QueryField = (typeof QUERY_FIELDS)[number];
