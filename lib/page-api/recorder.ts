import type { Criteria } from "./types.ts";

/** What the recorder in a page and the daemon agree on. Nothing here touches the DOM. */

export const RECORDER_BINDING = "latticesRecorded";

/** An element, named so that it can be found in another load of the page. */
export interface RecordedLocator extends Criteria {
  frameSelector?: string;
}

export interface Named {
  place: RecordedLocator;
  /** What to add if another frame has an element of the same name. */
  ownDocument?: Criteria;
  /** Only its position tells it from the others. */
  byPosition?: boolean;
}

export interface RecordedAction {
  type: string;
  on?: Named;
  args?: Record<string, unknown>;
  /** Where a drag ended. */
  onto?: Named;
  /** A run of actions with one key makes one step, as the letters of a word do. */
  key?: string;
  /** The key press before it did nothing but this. */
  replacesPress?: boolean;
}

export type Report =
  | ({ kind: "action" } & RecordedAction)
  /** The last two clicks were a double click, or the last a third. */
  | { kind: "clicks"; count: number }
  /** The document may hold closed shadow roots, listeners or frames that the page's side cannot see. */
  | { kind: "inspect"; whole: boolean }
  | { kind: "warning"; message: string };
