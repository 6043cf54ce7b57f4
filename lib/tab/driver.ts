import type { Deadline } from "../base/deadline.ts";
import type { Chord, Modifier, Point } from "../page-api/types.ts";
import type { Frame } from "./frame.ts";
import type { PageElement, World } from "./world.ts";

/** What an engine does for one tab. PageSnapshot, locating, acting and settling are written once, over these interfaces. */

/** Maps points between a frame's viewport and the tab's, under any transform or zoom. */
export interface Projection {
  toTab(point: Point): Point;
  fromTab(point: Point): Point;
}

export const SAME_PLACE: Projection = { toTab: (point) => point, fromTab: (point) => point };

export type MouseButton = "left" | "middle" | "right";

/** At a point of the tab's viewport. */
export interface MouseInput extends Point {
  type: "move" | "down" | "up";
  button?: MouseButton;
  /** The buttons that are down after it. */
  held?: MouseButton[];
  clickCount?: number;
  modifiers?: Modifier[];
}

/** `target` is the element that the input is meant for. Real input has no use for it, but DOM events do. */
export interface InputDriver {
  /** False if the input is made of DOM events, which a page can tell from a person's. */
  readonly isTrusted: boolean;
  /** Sends all of the events without waiting between them. */
  mouse(events: MouseInput[], target?: PageElement): Promise<unknown>;
  press(chord: Chord, target?: PageElement): Promise<unknown>;
  /** Enters text at the caret in one step. `endWithKeyUp` is for pages that watch only keys. */
  insertText(text: string, endWithKeyUp: boolean, target?: PageElement): Promise<unknown>;
  /** Ends an HTML drag without a drop. */
  cancelDrag?(): void;
}

export interface PageDriver {
  readonly platform: NodeJS.Platform;
  readonly input: InputDriver;
  /** What a snapshot shows for an iframe that the engine cannot look into. */
  readonly unreadableFrame?: string;
  /** Gives the frame a world, if its document can have one. */
  createWorld(frame: Frame): Promise<void>;
  /** For a child frame. */
  projection(frame: Frame, deadline: Deadline): Promise<Projection>;
  /** Resolves once the navigation has begun or failed, with the browser's name for the failure. */
  navigate(url: string): Promise<string | undefined>;
  stopLoading(): void;
  /** Runs before an action's first input, which goes to `world` if that is known. */
  beforeInput?(world: World | undefined): Promise<void>;
  afterAction?(deadline: Deadline): Promise<void>;
}
