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
  /** Chrome's name for one document: a call that names it cannot reach the page that replaces it. */
  documentId: string;
  parentDocumentId?: string;
  url: string;
  failed: boolean;
}

/** What a tab has done since an action began. */
export interface Activity {
  /** Grows with each request. */
  started: number;
  inFlight: { method: string; url: string; isPage: boolean }[];
  loading: boolean;
  /** How the latest request for a page ended. */
  outcome?: { url: string; status?: number; error?: string };
}
