import { EventEmitter } from "node:events";
import type { Protocol } from "devtools-protocol";
import type { Action } from "../actions/action.ts";
import { type Deadline, raceSignal } from "../base/deadline.ts";
import { Failure, ignore, isFailure } from "../base/failure.ts";
import { Queue } from "../base/queue.ts";
import { shorten } from "../base/text.ts";
import type { Browser } from "../chromium/browser/browser.ts";
import type { CdpSession } from "../chromium/cdp/session.ts";
import { ConsoleLog } from "../chromium/console/console.ts";
import { instrument } from "../chromium/driver/instrument.ts";
import { KeyEchoes } from "../chromium/driver/key-echoes.ts";
import { TypedPasswords } from "../chromium/driver/typed-passwords.ts";
import type { EmulatedViewport } from "../chromium/emulation/viewport.ts";
import { Gate } from "../chromium/network/interceptor.ts";
import { Requests } from "../chromium/network/requests.ts";
import { settingsPageRefusal } from "../policy/urls.ts";
import { redactUrl } from "../secrets/redact.ts";
import type { Reading } from "../snapshot/read.ts";
import { Frames } from "./frames.ts";
import type { Refs } from "./refs.ts";
import type { World } from "./world.ts";

const MAX_NOTICES = 20;
const SLOW_ANSWER_MS = 1000;

export interface Dialog {
  /** `resubmit` is the question that Chrome asks a person, but not a debugger, before it sends a form again. */
  type: Protocol.Page.DialogType | "resubmit";
  message: string;
  defaultText?: string;
}

/** Something that a tab applies to the CDP session of each process that draws it, now and later. */
export type Setup = (session: CdpSession, isMain: boolean) => Promise<unknown> | undefined;

/** The session that a tab belongs to. */
export interface TabHost {
  readonly refs: Refs;
  /** The next tab's id; throws when the session has too many. */
  nextTabId(): string;
  /** Called before the tab runs anything. */
  adopt(tab: Tab): void;
}

interface TabEvents {
  dialog: [Dialog];
  /** A key was pressed that we did not send. */
  personTyped: [];
  /** An action begins, before any of its input, or has ended. */
  acting: [boolean];
  /** The page has opened a tab, which has run nothing yet. While anyone listens, a person's popups count too. */
  popup: [Tab];
}

/** One session's view of one page: its frames, requests, console and dialog. */
export class Tab extends EventEmitter<TabEvents> {
  readonly id: string;
  readonly targetId: string;
  readonly session: CdpSession;
  readonly browser: Browser;
  readonly host: TabHost;
  readonly frames: Frames;
  readonly requests: Requests = new Requests(this);
  readonly console: ConsoleLog = new ConsoleLog(this);
  readonly keyEchoes = new KeyEchoes();
  readonly gate: Gate = new Gate(this);
  /** The tab whose page opened this one. */
  opener: Tab | undefined;
  /** Why the session may not load or see the document at an address here, if it may not. */
  refusalOf: (url: string) => Failure | undefined = settingsPageRefusal;
  readonly passwords: TypedPasswords = new TypedPasswords();
  dialog: Dialog | undefined;
  /** The opener or popup whose dialog stops this tab too, as they share a process. */
  blockedBy: Tab | undefined;
  crashed = false;
  /** Set through `setViewport`. */
  viewport: EmulatedViewport | undefined;
  /** The action that is being carried out or is settling. */
  action: Action | undefined;
  /** What the session last saw of the page. */
  seen: Reading | undefined;
  readonly #sessions = new Set<CdpSession>();
  readonly #setups = new Map<string, Setup>();
  readonly #waiters = new Set<() => void>();
  #promptDefault: string | undefined;
  #notices: [string, unknown][] = [];
  #interruption = new AbortController();
  readonly #queue = new Queue();

  constructor(browser: Browser, host: TabHost, targetId: string, session: CdpSession) {
    super();
    this.id = host.nextTabId();
    this.browser = browser;
    this.host = host;
    this.targetId = targetId;
    this.session = session;
    this.frames = new Frames(this);
    session.on("Page.javascriptDialogOpening", (dialog) => this.#openDialog(dialog));
    session.on("Page.javascriptDialogClosed", ({ result }) => {
      if (this.dialog?.type === "beforeunload" && !result) this.frames.setPhase(targetId, "idle");
      this.#closeDialog();
    });
    session.on("Page.frameNavigated", ({ frame }) => {
      if (!frame.parentId && this.dialog?.type === "resubmit") this.#closeDialog();
    });
    session.on("Inspector.targetReloadedAfterCrash", () => {
      this.crashed = false;
      this.#resume();
    });
    void session.closed.then((reason) => {
      this.#closeDialog();
      this.#interrupt(reason);
    });
  }

  get refs(): Refs {
    return this.host.refs;
  }

  get url(): string {
    return this.frames.main.unreachableUrl ?? this.frames.main.url;
  }

  /** It has shown no document yet. */
  get isBlank(): boolean {
    return /^(?:about:blank)?$/.test(this.frames.main.url);
  }

  /** A tab that a person opened or typed in is theirs. */
  get owner(): "agent" | "user" {
    return this.browser.ownerOf(this.targetId) === this ? "agent" : "user";
  }

  /** Starts following the page. A new one is paused until this has been sent. */
  start(): Promise<unknown> {
    return this.#follow(this.session);
  }

  mainWorld(deadline: Deadline): Promise<World> {
    return this.frames.worldOf(this.frames.main, deadline);
  }

  /** Applies `setup` to every session of this tab from now on, in place of any earlier one of that name. */
  async keep(name: string, setup: Setup): Promise<void> {
    this.#setups.set(name, setup);
    await this.apply(setup);
  }

  /** Stops applying a setup to new sessions, and runs `undo` on the present ones. */
  async drop(name: string, undo: Setup): Promise<void> {
    this.#setups.delete(name);
    await this.apply(undo);
  }

  /** Only the main session is waited for: a frame's process may hang, or go away, at any time. */
  async apply(setup: Setup): Promise<void> {
    for (const session of this.#sessions) if (session !== this.session) setup(session, false)?.catch(ignore);
    if (this.#sessions.has(this.session)) await setup(this.session, true);
  }

  /** Runs `work` after the calls that came before it on this tab. */
  enqueue<T>(deadline: Deadline, work: () => Promise<T>): Promise<T> {
    return this.#queue.run(deadline, work);
  }

  /** Waits for an answer from the page, which never comes while a dialog is open or after a crash. */
  async ask<T>(deadline: Deadline, question: () => Promise<T>): Promise<T> {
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
      if (phase === "started") {
        const message = `The tab is still waiting for ${redactUrl(destination)}.`;
        throw new Failure(
          "page_busy",
          message,
          "Do not repeat the action: wait with browser_wait_for, or leave with browser_open.",
        );
      }
      if (performance.now() - askedAt < SLOW_ANSWER_MS) throw error;
      const next = "Try again with a larger waitMs, leave it with browser_open, or close it with browser_close.";
      throw new Failure("page_busy", "The page does not answer; a script may be stuck.", next, { cause: error });
    }
  }

  /** Tells those in `until` that something has happened. */
  pulse(): void {
    for (const waiter of this.#waiters) waiter();
  }

  /** Waits, for `maxMs` at most, until `condition` holds, and says whether it does. A dialog or a crash throws. */
  async until(deadline: Deadline, maxMs: number, condition: () => boolean): Promise<boolean> {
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

  /** Has the next reply about this tab mention something under `key`. A function is called when the reply is made. */
  notify(key: string, value: unknown): void {
    if (this.#notices.length < MAX_NOTICES) this.#notices.push([key, value]);
  }

  /** The notices since the last call; a key that came several times holds a list. */
  takeNotices(): Record<string, unknown> {
    const notices: Record<string, unknown> = {};
    for (const [key, all] of Map.groupBy(this.#notices, ([name]) => name)) {
      const values = all.map(([, value]): unknown => (typeof value === "function" ? value() : value));
      notices[key] = values.length > 1 ? values : values[0];
    }
    this.#notices = [];
    return notices;
  }

  async answerDialog(accept: boolean, promptText: string | undefined = this.#promptDefault): Promise<void> {
    if (this.dialog?.type === "resubmit") this.#closeDialog();
    else await this.session.send("Page.handleJavaScriptDialog", { accept, promptText });
  }

  askToResubmit(): void {
    const message = "This page is the answer to a form. Reloading it sends the form again, and repeats what it did.";
    this.#openDialog({ type: "resubmit", message });
  }

  #openDialog({ type, message, defaultPrompt }: Dialog & { defaultPrompt?: string }): void {
    this.#promptDefault = defaultPrompt;
    this.dialog = {
      type,
      message: shorten(this.passwords.maskIn(message), 1000),
      defaultText: defaultPrompt ? shorten(this.passwords.maskIn(defaultPrompt), 200) : undefined,
    };
    const next = `Answer it with browser_dialog {action: "accept" or "dismiss", tab: "${this.id}"}.`;
    const failure = new Failure("dialog_open", `A dialog is open in ${this.id}.`, next, {
      details: { dialog: this.dialog },
    });
    this.#interrupt(failure);
    const siteOf = ({ url }: Tab): string | undefined => URL.parse(url)?.hostname.split(".").slice(-2).join(".");
    for (const kin of this.browser.tabs.filter((tab) => tab.opener === this || tab === this.opener)) {
      if (type === "resubmit" || kin.dialog || !(this.isBlank || kin.isBlank || siteOf(kin) === siteOf(this))) continue;
      kin.blockedBy = this;
      kin.#interrupt(failure);
    }
    this.emit("dialog", this.dialog);
  }

  #closeDialog(): void {
    this.dialog = undefined;
    for (const kin of this.browser.tabs.filter(({ blockedBy }) => blockedBy === this)) {
      kin.blockedBy = undefined;
      kin.#resume();
    }
    this.#resume();
  }

  #interrupt(reason: Failure): void {
    if (this.#interruption.signal.aborted) this.#interruption = new AbortController();
    this.#interruption.abort(reason);
  }

  #resume(): void {
    if (!this.crashed && !this.dialog && !this.session.isClosed && this.#interruption.signal.aborted)
      this.#interruption = new AbortController();
  }

  #onCrash(session: CdpSession): void {
    const reason = new Failure("tab_gone", `The page in ${this.id} crashed.`, "Load it again with browser_open.");
    if (session === this.session) {
      this.crashed = true;
      this.dialog = undefined;
      this.#interrupt(reason);
    }
    session.rejectPending(reason);
  }

  /** All commands go out at once: a paused target answers some of them only after it has been resumed. */
  #follow(session: CdpSession): Promise<unknown> {
    const isMain = session === this.session;
    this.#sessions.add(session);
    void session.closed.then(() => this.#sessions.delete(session));
    session.on("Inspector.targetCrashed", () => this.#onCrash(session));
    return Promise.all([
      instrument(this, session, (child) => this.#follow(child)),
      ...[...this.#setups.values()].map((setup) => setup(session, isMain)),
      session.send("Runtime.runIfWaitingForDebugger"),
    ]);
  }
}
