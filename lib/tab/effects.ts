import { MAX_REPEATS, SETTLE_TIMINGS } from "../page-api/timings.ts";
import type { Frame, LoadPhase } from "./frame.ts";

/** An effect of an action that is still on its way. */
export type Pending =
  | { kind: "navigation" | "frame"; url: string }
  | { kind: "request"; method: string; url: string }
  /** Without a name, it has been asked for and has not begun. */
  | { kind: "download"; name?: string }
  /** The caller has asked to wait for this too. */
  | { kind: "selector"; selector: string; gone?: boolean; problem?: string }
  | { kind: "socket" | "scripts" | "silence" | "unread" };

export interface StartedRequest {
  id: string;
  method: string;
  url: string;
  frameId?: string;
  /** What it has in common with its repeats. */
  signature: string;
  /** Its answer can change the page's text, as that of an image or a beacon cannot. */
  canChangePage: boolean;
}

interface Wait {
  /** Undefined for one that is not worth reporting if it outlasts the action. */
  pending?: Pending;
  expiresAt: number;
  frameId?: string;
}

const MAIN = "navigation";
const MAX_SIGNATURES = 200;

/**
 * Decides which of a tab's navigations, requests, popups and downloads are effects of the current action, and which of
 * those are still to be waited for. It has no timers and knows no browser: events and a clock go in, a list comes out.
 */
export class EffectTracker {
  /** Grows with each effect that begins. */
  version = 0;
  /** How many requests and socket messages the page has sent since the last action began. */
  sent = 0;
  readonly #now: () => number;
  readonly #onChange: () => void;
  readonly #waits = new Map<string, Wait>();
  /** The requests that the page has made with no action behind them, by signature. */
  readonly #background = new Map<string, { count: number; endedAt: number }>();
  /** The signatures of the requests in flight, by id. */
  readonly #signatures = new Map<string, string>();
  readonly #repeats = new Map<string, number>();
  #isActing = false;
  #awaitedUrl: string | undefined;
  /** Downloads that were asked for, less those that began. Either may be heard of first. */
  #downloadsDue = 0;

  constructor(now: () => number, onChange: () => void) {
    this.#now = now;
    this.#onChange = onChange;
  }

  begin(): void {
    this.end();
    this.#isActing = true;
    this.#repeats.clear();
    this.sent = this.#downloadsDue = 0;
    // The page cannot be read until its server has answered, whoever began that navigation.
    if (this.#awaitedUrl !== undefined) this.#wait(MAIN, { kind: "navigation", url: this.#awaitedUrl });
  }

  end(): void {
    this.#isActing = false;
    this.#waits.clear();
  }

  get pending(): Pending[] {
    return this.#live().flatMap(({ pending }) => pending ?? []);
  }

  get isIdle(): boolean {
    return this.#live().length === 0;
  }

  get isNavigating(): boolean {
    return this.#waits.get(MAIN)?.pending !== undefined;
  }

  /** Whether the frame, or one that it lies in, has asked for another document or waits for one. */
  isLeaving({ id, phase, parent }: Frame): boolean {
    const announced = this.#waits.get(`announced ${id}`);
    if (phase === "started" || (announced && this.#isLive(announced))) return true;
    return parent !== undefined && this.isLeaving(parent);
  }

  get expectsPopup(): boolean {
    return this.#waits.has("popup");
  }

  /** How soon a wait ends by itself. */
  get nextExpiryMs(): number {
    return this.#live().reduce((soonest, { expiresAt }) => Math.min(soonest, expiresAt - this.#now()), Infinity);
  }

  /** Names all that is waited for, for the debug log. */
  toString(): string {
    return [...this.#waits]
      .flatMap(([key, wait]) => (this.#isLive(wait) ? (wait.pending?.kind ?? key.split(" ")[0]) : []))
      .join(", ");
  }

  navigationRequested(frameId: string): void {
    this.#wait(`announced ${frameId}`, undefined, SETTLE_TIMINGS.announced);
  }

  navigatedWithinDocument(frameId: string): void {
    this.#release(`announced ${frameId}`);
  }

  phaseChanged(frameId: string, isMain: boolean, phase: LoadPhase, url: string): void {
    const key = isMain ? MAIN : `frame ${frameId}`;
    if (isMain) this.#awaitedUrl = phase === "started" ? url : undefined;
    if (phase === "started" || phase === "parsing") {
      this.#waits.delete(`announced ${frameId}`);
      this.#wait(key, { kind: isMain ? "navigation" : "frame", url }, Infinity, isMain ? undefined : frameId);
    } else if (isMain && phase === "loading") this.#wait(key, undefined, SETTLE_TIMINGS.loadEvent);
    else this.#release(key);
  }

  /** Browsers report no end for what a document leaves in flight. Without an id, the main document has gone. */
  documentLeft(frameId?: string): void {
    for (const [key, wait] of this.#waits)
      if (wait.frameId !== undefined && (frameId ?? wait.frameId) === wait.frameId) this.#release(key);
    if (frameId !== undefined) return;
    this.#background.clear();
    this.#signatures.clear();
  }

  requestStarted({ id, method, url, frameId = "", signature, canChangePage }: StartedRequest): void {
    if (this.#isActing) this.sent++;
    if (!canChangePage) return;
    const known = this.#background.get(signature);
    const isPoll = known && (known.count > 1 || this.#now() - known.endedAt < SETTLE_TIMINGS.longPollGap);
    if (!isPoll && this.#counts(signature))
      return this.#wait(`request ${id}`, { kind: "request", method, url }, Infinity, frameId);
    if (this.#background.size > MAX_SIGNATURES) this.#background.clear();
    if (this.#signatures.size > MAX_SIGNATURES) this.#signatures.clear();
    this.#background.set(signature, { count: (known?.count ?? 0) + 1, endedAt: -Infinity });
    this.#signatures.set(id, signature);
  }

  requestRedirected(id: string, method: string, url: string): void {
    const wait = this.#waits.get(`request ${id}`);
    if (wait) wait.pending = { kind: "request", method, url };
  }

  /** Part of a response has come whose end the browser reports only if the page reads it. */
  requestMayGoUnread(id: string, hasLength: boolean): void {
    const wait = this.#waits.get(`request ${id}`);
    if (!wait) return;
    wait.expiresAt = this.#now() + SETTLE_TIMINGS[hasLength ? "unreadBody" : "unreadStream"];
    this.#onChange();
  }

  requestEnded(id: string): void {
    const known = this.#background.get(this.#signatures.get(id) ?? "");
    if (known) known.endedAt = this.#now();
    this.#signatures.delete(id);
    this.#release(`request ${id}`);
  }

  socketSent(): void {
    if (this.#isActing) this.sent++;
    if (this.#counts("socket")) this.#wait("socket", { kind: "socket" }, SETTLE_TIMINGS.socketAnswer);
  }

  socketReceived(): void {
    this.#release("socket");
  }

  popupRequested(): void {
    // The popup itself can be heard of first.
    if (!this.#repeats.has("popup")) this.#wait("popup", undefined, SETTLE_TIMINGS.announced);
  }

  /** A popup's URL is worth waiting for. One that is `blank` may stay so. */
  popupChanged(id: string, state: "blank" | "navigating" | "done"): void {
    const key = `popup ${id}`;
    if (state === "done") this.#release(key);
    else if (state === "blank" || this.#waits.has(key))
      this.#wait(key, undefined, state === "blank" ? SETTLE_TIMINGS.announced : Infinity);
    if (state !== "blank") return;
    this.#repeats.set("popup", 1);
    this.#release("popup");
  }

  downloadRequested(): void {
    if (++this.#downloadsDue > 0) this.#wait("download", { kind: "download" });
  }

  /** Without a name, it is not ours to wait for. */
  downloadBegan(id: string, name?: string): void {
    if (name !== undefined) this.#wait(`download ${id}`, { kind: "download", name });
    if (--this.#downloadsDue <= 0) this.#release("download");
  }

  downloadEnded(id: string): void {
    this.#release(`download ${id}`);
  }

  #counts(signature: string): boolean {
    const count = (this.#repeats.get(signature) ?? 0) + 1;
    if (this.#isActing) this.#repeats.set(signature, count);
    return this.#isActing && count <= MAX_REPEATS;
  }

  #isLive({ expiresAt }: Wait): boolean {
    return expiresAt > this.#now();
  }

  #live(): Wait[] {
    return [...this.#waits.values()].filter((wait) => this.#isLive(wait));
  }

  #wait(key: string, pending: Pending | undefined, maxMs = Infinity, frameId?: string): void {
    if (!this.#isActing) return;
    this.#waits.set(key, { pending, expiresAt: this.#now() + maxMs, frameId });
    this.version++;
    this.#onChange();
  }

  #release(key: string): void {
    if (this.#waits.delete(key)) this.#onChange();
  }
}
