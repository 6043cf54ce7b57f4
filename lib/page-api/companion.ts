import type { Chord, Point } from "./types.ts";

/** What the extension, its native host and the daemon agree on. Nothing here touches Node or the DOM. */

/** A launch puts its `Ticket` in this variable as JSON, and Chrome passes it on to the native host. */
export const TICKET_VARIABLE = "LATTICES_COMPANION";

export interface Ticket {
  /** The identity's user-data folder, with links resolved. */
  folder: string;
  /** The user opened this window for agents, with `profile login --companion`. */
  shared: boolean;
}

export interface Question {
  id: number;
  method: string;
  args: unknown[];
}

export interface Response {
  id: number;
  value?: unknown;
  error?: string;
}

export interface TabFacts {
  tabId: number;
  url: string;
  title: string;
  /** The one in front. */
  active: boolean;
  /** Frozen or discarded: it runs no script until it is brought to the front. */
  asleep: boolean;
}

export interface FrameFacts {
  frameId: string;
  parentId?: string;
  /** Chrome's name for one document. A call that names it cannot reach the page that replaces it. */
  documentId: string;
  url: string;
  failed: boolean;
}

export type RequestEvent = { id: string; url: string; isPage: boolean } & (
  | { type: "start"; method: string }
  | { type: "end"; status?: number; error?: string }
);

export interface MetDialog {
  type: "alert" | "confirm" | "prompt" | "popup";
  message: string;
}

/** What the daemon can ask of the extension's service worker. */
export interface WorkerApi {
  /** Names the code that is running, which the manifest need not. */
  workerFile(): string;
  tabs(): Promise<TabFacts[]>;
  /** The main frame comes first. None while one page gives way to the next, and null if the tab has closed. */
  frames(tabId: number): Promise<FrameFacts[] | null>;
  /** A window of its own keeps the page awake without taking the person's focus. */
  openWindow(): Promise<number | undefined>;
  navigate(tabId: number, url: string): Promise<void>;
  /** Calls the content script, putting it in the document first if need be. Null if the document left meanwhile. */
  call(tabId: number, documentId: string, key: number, method: string, args: string): Promise<string | null>;
  /** Wraps the timers and dialogs in the page's own world. That happens only where an agent acts. */
  prepare(tabId: number, documentId: string, withTimers: boolean, accept: boolean, forMs: number): Promise<void>;
  /** Follows the tab's requests and keeps it to the allowed domains, until `unwatch`. */
  watch(tabId: number, allow: string[] | null): Promise<void>;
  takeEvents(tabId: number): Promise<{ events: RequestEvent[]; isLoading: boolean }>;
  unwatch(tabId: number): Promise<void>;
}

/** What the content script offers beside the page's API, in place of a debugger. */
export interface ContentApi {
  /** This frame's place in its parent's `window.frames`. */
  indexInParent(): number;
  /** Hands over closed shadow roots, and the frame at each place in `window.frames`. */
  discover(frameIds: Record<number, string>): void;
  /** The corner of a child frame's content. */
  frameOrigin(frameId: string): Point | undefined;
  /** Returns the URL of a link to a new tab, which the popup blocker would not let a script open. */
  click(id: number, point: Point): string | undefined;
  press(id: number, chord: Chord): void;
  insertText(id: number, text: string): Promise<void>;
  /** Gives the page its dialogs back, and returns the last one that the action met. */
  finish(): MetDialog | undefined;
}
