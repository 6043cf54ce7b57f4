import type { ElementFacts } from "../markup/markers.ts";
import type { Rect } from "./types.ts";

/** What the inspect tools can call in a document, once their script has joined our world there. */
export interface InspectorApi {
  audit(options: AuditOptions): Promise<Violation[] | null>;
  elementsAround(areas: Rect[]): (ElementFacts | null)[];
  overflow(): Overflow;
  vitals(): Promise<Vitals>;
  store(change: { area: StorageArea; name?: string; value?: string }): number | string;
  storedNames(area: StorageArea): [name: string, chars: number][] | null;
  scrollTo(left: number, top: number): void;
  isSecure(): boolean;
}

export interface AuditOptions {
  /** The id of the element to look in. */
  within?: number;
  bestPractices: boolean;
  /** How many elements to name for each rule. */
  limit: number;
}

export interface Violation {
  rule: string;
  impact: string;
  help: string;
  count: number;
  elements: { element: ElementFacts; problem?: string }[];
}

export interface Overflow {
  /** How far the page scrolls sideways. */
  scrollsBy: number;
  count: number;
  /** The worst first. */
  elements: { element: ElementFacts; px: number }[];
  hasViewportTag: boolean;
}

export interface Vitals {
  ttfb?: number;
  lcp?: { ms: number; element?: ElementFacts; url?: string };
  cls: { score: number; moved: { element: ElementFacts; direction?: string }[] };
  /** Without `ms` if no interaction was slow enough for Chrome to keep. */
  inp?: { ms?: number; event?: string; element?: ElementFacts; handlersMs?: number };
  /** Chrome has stopped keeping shifts or interactions. */
  full: boolean;
}

export type StorageArea = "localStorage" | "sessionStorage";

export interface Coordinates {
  latitude: number;
  longitude: number;
  accuracy: number;
}
