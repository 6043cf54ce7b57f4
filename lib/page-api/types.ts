import type { Advice, FailureCode } from "../base/failure-codes.ts";
import type { ElementFacts } from "../markup/markers.ts";

/** What the code in the page and the daemon agree on. Nothing here touches the DOM. */

/** The event by which the timer shim, in the page's own world, reports to ours. */
export const TIMER_EVENT = "lattices-timer";
/** Stack frames of this name are the timer shim's, not the page's. */
export const SHIM_URL = "lattices:timers";
/** The function by which our world tells the daemon that a key was pressed. */
export const KEY_BINDING = "latticesKeyPressed";
/** The function by which it tells what a password field holds now. */
export const SECRET_BINDING = "latticesSecrets";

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

/** A page function's answer. The daemon turns an `error` into a Failure. */
export interface FoundSecret {
  value: string;
  /** `entered` is what a secret field holds, and `stored` a token of a cookie, a storage entry or a hidden field. */
  kind: "entered" | "stored";
}

export interface PageAnswer {
  secrets?: FoundSecret[];
  value?: unknown;
  error?: { code: FailureCode; message: string; next: string | Advice };
}

export type Need = "visible" | "enabled" | "editable";

/** Why an element cannot take input yet. */
export interface Obstacle {
  code:
    | "hidden"
    | "disabled"
    | "readOnly"
    | "inert"
    | "noSize"
    | "moving"
    | "offscreen"
    | "frameOffscreen"
    | "noPointerEvents"
    | "clipped"
    | "covered"
    | "missed"
    | "displaced"
    | "unfocusable"
    | "focusHeld";
  by?: ElementFacts;
}

export type Aim = { point: Point; scrolled: boolean; moving: boolean } | { obstacle: Obstacle };

export type FocusSelection = "all" | "end" | "as-is";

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

export interface AimOptions {
  need: Need;
  /** From the element's top left corner, in place of the best point. */
  offset?: Partial<Point>;
  /** The point was in view in this frame but not in a parent, so scroll all the same, in this way. */
  rescroll?: number;
}

export interface FileInput {
  id: number;
  multiple: boolean;
  folder: boolean;
  disabled: boolean;
}

export interface Scrolled {
  /** The region that scrolled; undefined for the page. */
  region?: ElementFacts;
  moved: boolean;
  x: number;
  y: number;
}

/** A distance in CSS pixels, or in screenfuls of the region. */
export interface Distance {
  x: number;
  y: number;
  unit: "pixels" | "screens";
}

export interface Viewport extends Size {
  /** The part of the layout viewport that is on the screen; less than all of it when a phone is zoomed in. */
  visible: Rect;
  scroll: Point;
  document: Size;
  pixelRatio: number;
  scale: number;
}

/** An element, or the frame in which to look further. */
export type Found = { id: number } | { frameId: string } | null;

/** `row` adds the row's text where the name alone does not say which element it is. */
export type LabelDetail = "name" | "row" | "states";

export type Discovery = { kind: "listener" | "hover" | "shadow" } | { kind: "frame"; frameId: string };

export interface ViewOptions {
  /** Show the URL of each link. */
  links?: boolean;
  allOptions?: boolean;
  /** Text alone, with controls as the words they show. */
  plain?: boolean;
  /** Go on to the end of the longest document. */
  unlimited?: boolean;
}

export type Modifier = "Alt" | "Control" | "Meta" | "Shift";

export interface Key {
  key: string;
  code: string;
  keyCode: number;
  /** What it types. */
  text?: string;
  shifted?: boolean;
}

export interface Chord {
  key: Key;
  modifiers: Modifier[];
}
