import type { Protocol } from "devtools-protocol";
import { shorten, withoutPayload } from "../../base/text.ts";
import type { CdpSession } from "../cdp/session.ts";
import { describeException, formatArguments, framesOf, MAX_FRAMES, stackOf } from "./console-format.ts";

export const CONSOLE_LEVELS = ["error", "warn", "info", "log", "debug"] as const;
export type ConsoleLevel = (typeof CONSOLE_LEVELS)[number];

const MAX_ENTRIES = 1000;
const MAX_ENTRY_CHARS = 2000;

const LEVELS: Record<string, ConsoleLevel> = {
  error: "error",
  assert: "error",
  warning: "warn",
  info: "info",
  debug: "debug",
  verbose: "debug",
};

interface Message {
  level: ConsoleLevel;
  /** `console`, `exception`, or Chrome's own source, such as `network` or `security`. */
  source: string;

  text: string;
  /** Where it came from, innermost call first. */
  stack: string[];
  /** Chrome's id for the request that failed last in this way. */
  networkRequestId?: string;
}

export interface ConsoleEntry extends Message {
  count: number;
  /** When it was first logged, on the clock of `performance.now()`. */
  loggedAt: number;
  /** Whether a reply has told of it. */
  reported: boolean;
}

/** What the current document has logged, its frames included, with repeats folded. */
export class ConsoleLog {
  /** How many entries made room for newer ones. */
  dropped = 0;
  readonly #entries = new Map<string, ConsoleEntry>();

  get entries(): ConsoleEntry[] {
    return [...this.#entries.values()];
  }

  clear(): void {
    this.#entries.clear();
    this.dropped = 0;
  }

  follow(cdp: CdpSession): Promise<unknown> {
    cdp.on("Page.frameNavigated", ({ frame }) => !frame.parentId && this.clear());
    cdp.on("Runtime.consoleAPICalled", ({ type, args, stackTrace }) => {
      if (type === "endGroup" || type === "clear") return;
      const level = LEVELS[type] ?? "log";
      const depth = type === "trace" ? MAX_FRAMES : level === "error" || level === "warn" ? 1 : 0;
      this.#add({ level, source: "console", text: formatArguments(args), stack: framesOf(stackTrace, depth) });
    });
    // A rejection that is handled late was no error after all.
    const rejections = new Map<number, ConsoleEntry>();
    cdp.on("Runtime.exceptionThrown", ({ exceptionDetails: details }) => {
      const entry = this.#add({ level: "error", source: "exception", ...describeException(details) });
      if (rejections.size >= MAX_ENTRIES) rejections.clear();
      rejections.set(details.exceptionId, entry);
    });
    cdp.on("Runtime.exceptionRevoked", ({ exceptionId }) => {
      const entry = rejections.get(exceptionId);
      if (entry && --entry.count === 0 && this.#entries.get(keyOf(entry)) === entry) this.#entries.delete(keyOf(entry));
    });
    cdp.on("Log.entryAdded", ({ entry }) => this.#addFromChrome(entry));
    return cdp.send("Log.enable");
  }

  /** Uncaught errors and failed loads that no reply has told of yet. */
  takeNewErrors(): ConsoleEntry[] {
    const errors = this.entries.filter(
      ({ level, source, reported }) => level === "error" && source !== "console" && !reported,
    );
    for (const error of errors) error.reported = true;
    return errors;
  }

  #addFromChrome({
    source,
    text,
    url,
    lineNumber,
    stackTrace,
    networkRequestId,
    ...rest
  }: Protocol.Log.LogEntry): void {
    if (url?.endsWith("/favicon.ico")) return;
    const level = LEVELS[rest.level] ?? "log";
    if (source !== "network") {
      // Chrome's advice ends in a placeholder for the element that it is about.
      const advice = text.replace(/(?: %o)+$/, "");
      return void this.#add({ level, source, text: advice, stack: stackOf({ stackTrace, url, lineNumber }, 1) });
    }
    this.#add({
      level,
      source,
      text: url ? `${text} ${withoutPayload(url)}` : text,
      stack: framesOf(stackTrace, 1),
      networkRequestId,
    });
  }

  #add(message: Message): ConsoleEntry {
    const entry = {
      ...message,
      text: shorten(message.text, MAX_ENTRY_CHARS),
      count: 1,
      loggedAt: performance.now(),
      reported: false,
    };
    const key = keyOf(entry);
    const repeat = this.#entries.get(key);
    if (repeat) return Object.assign(repeat, { count: repeat.count + 1, networkRequestId: entry.networkRequestId });
    this.#entries.set(key, entry);
    if (this.#entries.size <= MAX_ENTRIES) return entry;
    // A flood of chatter must not push out the errors.
    const [oldest = key] = this.#entries.keys();
    const chatter = this.#entries.keys().find((candidate) => !candidate.startsWith("error"));
    this.#entries.delete(chatter && chatter !== key ? chatter : oldest);
    this.dropped++;
    return entry;
  }
}

function keyOf({ level, source, text, stack }: Message): string {
  return `${level} ${source} ${stack[0]} ${text}`;
}
