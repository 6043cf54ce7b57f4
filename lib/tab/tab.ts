import { EventEmitter } from "node:events";
import type { Deadline } from "../base/deadline.ts";
import { raceSignal } from "../base/deadline.ts";
import { Failure, ignore, isFailure } from "../base/failure.ts";
import { Queue } from "../base/queue.ts";
import { shorten } from "../base/text.ts";
import { settingsPageError } from "../policy/urls.ts";
import type { SecretStore } from "../secrets/store.ts";
import type { PageDriver, Projection } from "./driver.ts";
import { SAME_PLACE } from "./driver.ts";
import { EffectTracker } from "./effects.ts";
import type { Frame } from "./frame.ts";
import { FrameTree } from "./frames.ts";
import type { Refs } from "./refs.ts";
import type { World } from "./world.ts";
import { documentGone } from "./world.ts";

/** A question that takes longer than this to time out was not just short of time. */
const SLOW_ANSWER_MS = 1000;

export interface Dialog {
  /** `resubmit` is the question that Chrome asks a person, but not a debugger, before it sends a form again. */
  type: "alert" | "confirm" | "prompt" | "beforeunload" | "resubmit";
  message: string;
  defaultText?: string;
}

/** Says why the session may not load or see the document at a URL, if it may not. */
export type UrlPolicy = (url: string) => Failure | undefined;

export interface TabEvents {
  actionStart: [];
  actionEnd: [];
  phase: [frame: Frame];
  navigated: [frame: Frame, how: { isSameDocument: boolean; mimeType?: string }];
  /** A policy has stopped a navigation. Whoever tells the agent sets `isReported`. */
  blocked: [{ error: Failure; isReported: boolean }];
  dialog: [dialog: Dialog];
  dialogClosed: [];
  /** The page has opened a tab, which has run nothing yet. */
  popup: [popup: Tab];
  /** Something happened that leaves no trace in the page. */
  remark: [kind: "invalidField" | "briefAlert" | "lostClick" | "tooManyTabs", text: string];
  /** A key was pressed that we did not send. */
  personTyped: [];
  fileChooser: [];
  /** The page has asked for a download, or has `begun` one. */
  download: [begun: { id: string; name: string } | undefined];
  close: [reason: Failure];
}

/** What all the tabs of a session share. */
export interface SessionState {
  readonly refs: Refs;
  readonly secrets: SecretStore;
}

/** One session's view of one page, whichever engine drives it. */
export abstract class Tab extends EventEmitter<TabEvents> {
  readonly id: string;
  readonly refs: Refs;
  readonly secrets: SecretStore;
  readonly frames: FrameTree;
  readonly effects = new EffectTracker(
    () => performance.now(),
    () => this.wakeWaiters(),
  );
  abstract readonly driver: PageDriver;
  readonly #policies: UrlPolicy[] = [settingsPageError];
  readonly #popups = new Set<Tab>();
  readonly #waiters = new Set<() => void>();
  readonly #queue = new Queue();
  #opener: Tab | undefined;
  #dialog: Dialog | undefined;
  #blockedBy: Tab | undefined;
  #crashed = false;
  #closeReason: Failure | undefined;
  #action: { inputsSent: number } | undefined;
  #interruption = new AbortController();

  constructor(id: string, { refs, secrets }: SessionState, mainFrameId: string) {
    super();
    this.setMaxListeners(0);
    this.id = id;
    this.refs = refs;
    this.secrets = secrets;
    this.frames = new FrameTree(mainFrameId, refs, (frame) => {
      this.effects.phaseChanged(
        frame.id,
        !frame.parent,
        frame.phase,
        frame.phase === "started" ? frame.destination : frame.url,
      );
      this.emit("phase", frame);
      this.wakeWaiters();
    });
  }

  get url(): string {
    return this.frames.main.unreachableUrl ?? this.frames.main.url;
  }

  /** It has shown no document yet. */
  get isBlank(): boolean {
    return /^(?:about:blank)?$/.test(this.frames.main.url);
  }

  get opener(): Tab | undefined {
    return this.#opener;
  }

  get dialog(): Dialog | undefined {
    return this.#dialog;
  }

  /** The opener or popup whose dialog stops this tab too, as they share a process. */
  get blockedBy(): Tab | undefined {
    return this.#blockedBy;
  }

  get crashed(): boolean {
    return this.#crashed;
  }

  get closeReason(): Failure | undefined {
    return this.#closeReason;
  }

  get isClosed(): boolean {
    return this.#closeReason !== undefined;
  }

  /** The action that is being carried out or is settling. */
  get action(): { readonly inputsSent: number } | undefined {
    return this.#action;
  }

  present(line: string): string {
    return this.refs.present(line);
  }

  addUrlPolicy(policy: UrlPolicy): void {
    this.#policies.push(policy);
  }

  policyError(url: string): Failure | undefined {
    return this.#policies
      .values()
      .map((policy) => policy(url))
      .find(Boolean);
  }

  /** A frame that has never run a script gets its world only on request. */
  async worldOf(frame: Frame | undefined, deadline: Deadline): Promise<World> {
    if (frame && !this.frames.worldIn(frame)) await this.race(deadline, () => this.driver.createWorld(frame));
    const world = this.frames.worldIn(frame);
    if (!world) throw documentGone();
    return world;
  }

  mainWorld(deadline: Deadline): Promise<World> {
    return this.worldOf(this.frames.main, deadline);
  }

  async projectionOf(frame: Frame, deadline: Deadline): Promise<Projection> {
    return frame.parent ? this.driver.projection(frame, deadline) : SAME_PLACE;
  }

  /** Runs `work` after the calls that came before it on this tab. */
  enqueue<T>(deadline: Deadline, work: () => Promise<T>): Promise<T> {
    return this.#queue.run(deadline, work);
  }

  beginAction(action: { inputsSent: number }): void {
    this.#action = action;
    this.effects.begin();
    this.emit("actionStart");
  }

  /** A dialog's answer can begin a new action before the one that opened it has ended. */
  endAction(action: { inputsSent: number }): void {
    if (this.#action !== action) return;
    this.#action = undefined;
    this.effects.end();
    this.emit("actionEnd");
    for (const world of this.frames.worlds) world.send("endAction").catch(ignore);
  }

  /** Waits for an answer from the page. A dialog, a crash or the tab's closing ends the wait, as none would come. */
  async race<T>(deadline: Deadline, question: () => Promise<T>): Promise<T> {
    const { signal } = this.#interruption;
    deadline.check();
    signal.throwIfAborted();
    const askedAt = performance.now();
    try {
      return await deadline.race(raceSignal(question(), signal));
    } catch (error) {
      if (!isFailure(error, "timeout", "page_busy")) throw error;
      const { phase, destination } = this.frames.main;
      // Chrome holds back all questions to a page until its navigation has had an answer.
      if (phase === "started")
        throw new Failure("page_busy", `The tab is still waiting for ${shorten(destination, 200)}.`, {
          advice: "awaitNavigation",
        });
      if (performance.now() - askedAt < SLOW_ANSWER_MS) throw error;
      const message = "The page does not answer; a script may be stuck.";
      throw new Failure("page_busy", message, { advice: "stuckPage" }, { cause: error });
    }
  }

  /** Waits until `condition` holds, for `maxMs` at most, and says whether it does. A dialog or a crash throws. */
  async waitUntil(deadline: Deadline, condition: () => boolean, maxMs = deadline.remainingMs + 1): Promise<boolean> {
    if (condition()) return true;
    const { promise, resolve } = Promise.withResolvers<boolean>();
    const waiter = (): void => void (condition() && resolve(true));
    this.#waiters.add(waiter);
    try {
      return (await deadline.within(maxMs, raceSignal(promise, this.#interruption.signal))) ?? false;
    } finally {
      this.#waiters.delete(waiter);
      resolve(false);
    }
  }

  /** Has each `waitUntil` test its condition again. */
  wakeWaiters(): void {
    for (const waiter of this.#waiters) waiter();
  }

  addPopup(popup: Tab): void {
    popup.#opener = this;
    this.#popups.add(popup);
    const done = (): void => this.effects.popupChanged(popup.id, "done");
    popup.on("phase", ({ parent, isNavigating }) => {
      if (!parent && isNavigating) this.effects.popupChanged(popup.id, "navigating");
      else if (!parent) done();
    });
    popup
      .on("dialog", done)
      .on("close", done)
      .on("close", () => this.#popups.delete(popup));
    this.effects.popupChanged(popup.id, "blank");
    this.emit("popup", popup);
  }

  protected openDialog(dialog: Dialog): void {
    this.#dialog = dialog;
    const next = { advice: "answerDialog", tab: this.id } as const;
    const failure = new Failure("dialog_open", `A dialog is open in ${this.id}.`, next, { details: { dialog } });
    this.#interrupt(failure);
    for (const other of dialog.type === "resubmit" ? [] : this.#relatives) {
      const sharesProcess = this.isBlank || other.isBlank || other.frames.main.site === this.frames.main.site;
      if (other.#dialog || !sharesProcess) continue;
      other.#blockedBy = this;
      other.#interrupt(failure);
    }
    this.emit("dialog", dialog);
  }

  protected closeDialog(): void {
    this.#dialog = undefined;
    for (const other of this.#relatives.filter((tab) => tab.#blockedBy === this)) {
      other.#blockedBy = undefined;
      other.#resume();
    }
    this.#resume();
    this.emit("dialogClosed");
  }

  protected setCrashed(reason: Failure | undefined): void {
    this.#crashed = reason !== undefined;
    if (!reason) return this.#resume();
    this.#dialog = undefined;
    this.#interrupt(reason);
  }

  protected setClosed(reason: Failure): void {
    if (this.#closeReason) return;
    this.#closeReason = reason;
    this.secrets.noteDisplayed(this.id);
    for (const frame of this.frames.all) this.frames.setWorld(frame, undefined);
    this.closeDialog();
    this.#interrupt(reason);
    this.emit("close", reason);
  }

  get #relatives(): Tab[] {
    return [...this.#popups, ...(this.#opener ? [this.#opener] : [])].filter(({ isClosed }) => !isClosed);
  }

  #interrupt(reason: Failure): void {
    if (this.#interruption.signal.aborted) this.#interruption = new AbortController();
    this.#interruption.abort(reason);
  }

  #resume(): void {
    if (!this.#crashed && !this.#dialog && !this.isClosed && this.#interruption.signal.aborted)
      this.#interruption = new AbortController();
  }
}
