import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { withoutPayload } from "../base/text.ts";
import { describePosition } from "../chromium/console/console-format.ts";
import { SHIM_URL } from "../page-api/types.ts";
import { maskData } from "../secrets/mask.ts";
import type { SecretKind } from "../secrets/store.ts";
import { SecretStore } from "../secrets/store.ts";

const LONG_TASK_MICROSECONDS = 50_000;
/** The browser's own events that say which process draws which frame. */
const FRAME_EVENTS = new Set([
  "TracingStartedInBrowser",
  "FrameCommittedInBrowser",
  "ProcessReadyInBrowser",
  "FrameDeletedInBrowser",
]);
/** The metadata that is kept. The rest includes the titles of other tabs. */
const METADATA = new Set(["process_name", "thread_name"]);

interface TracedFrame {
  frame?: string;
  processId?: number;
}

interface EventData extends TracedFrame {
  frames?: TracedFrame[];
  requestId?: string;
  url?: string;
  functionName?: string;
  lineNumber?: number;
}

/** Chrome's trace event format; times are in microseconds. */
interface TraceEvent {
  name: string;
  ph: string;
  pid: number;
  tid: number;
  ts: number;
  dur?: number;
  args?: { frame?: string; data?: EventData; beginData?: EventData };
}

interface LongTasks {
  count: number;
  longest: { ms: number; cause?: string }[];
}

/** Reads Chrome's gzipped trace. `file` holds the traced tab's events alone, with their secrets masked. */
export function analyzeTrace(
  path: string,
  secrets: [string, SecretKind][],
  listedTasks: number,
): LongTasks & { file: Uint8Array } {
  const { traceEvents } = JSON.parse(gunzipSync(readFileSync(path)).toString()) as { traceEvents: TraceEvent[] };
  const events = ownEvents(traceEvents);
  return { ...longTasks(events, listedTasks), file: new TextEncoder().encode(serialize(events, secrets)) };
}

function frameOf({ args }: TraceEvent): string | undefined {
  return args?.data?.frame || args?.beginData?.frame || args?.frame;
}

/**
 * The events of the traced tab alone. Chrome records every process, and one process may draw frames of several tabs,
 * so the other events could reveal another session's pages, or a person's.
 */
function ownEvents(events: TraceEvent[]): TraceEvent[] {
  const frameEvents = events.filter(({ name }) => FRAME_EVENTS.has(name));
  const frames = frameEvents.flatMap(({ args }) => args?.data?.frames ?? args?.data ?? []);
  const frameIds = new Set(frames.map(({ frame }) => frame));
  const processes = new Set(frames.map(({ processId }) => processId));
  const isForeign = (event: TraceEvent): boolean => frameOf(event) !== undefined && !frameIds.has(frameOf(event));
  const inProcesses = events.filter(({ pid }) => processes.has(pid));
  // Stack samples and many other script events name no frame, so they are dropped where a process is shared.
  const shared = new Set(
    inProcesses
      .filter((event) => /^(?:FunctionCall|EvaluateScript)$/.test(event.name) && isForeign(event))
      .map(({ pid }) => pid),
  );
  const isOwn = (event: TraceEvent): boolean => frameIds.has(frameOf(event) ?? "");
  const requests = new Set(inProcesses.filter(isOwn).map(({ args }) => args?.data?.requestId));
  return events.filter((event) => {
    const { name, ph, pid, args } = event;
    if (ph === "M") return METADATA.has(name) && (processes.has(pid) || pid === frameEvents[0]?.pid);
    if (FRAME_EVENTS.has(name)) return true;
    if (!processes.has(pid) || isForeign(event)) return false;
    if (args?.data?.requestId !== undefined) return requests.has(args.data.requestId);
    return !shared.has(pid) || isOwn(event) || name === "RunTask";
  });
}

function serialize(events: TraceEvent[], secrets: [string, SecretKind][]): string {
  // `detail` is whatever a page attaches to a mark.
  const trim = (key: string, value: unknown): unknown =>
    key === "detail" ? undefined : key === "url" && typeof value === "string" ? withoutPayload(value) : value;
  return JSON.stringify({ traceEvents: maskData(events, new SecretStore(secrets)) }, trim);
}

/** Tasks that held up a page's main thread, the longest first, each with what took most of it. */
function longTasks(events: TraceEvent[], listed: number): LongTasks {
  const threadOf = ({ pid, tid }: TraceEvent): string => `${pid} ${tid}`;
  const mainThreads = new Set(
    events
      .filter(({ name, args }) => name === "thread_name" && Reflect.get(args ?? {}, "name") === "CrRendererMain")
      .map(threadOf),
  );
  const byLength = events
    .filter((event) => event.dur && mainThreads.has(threadOf(event)))
    .sort((a, b) => (b.dur ?? 0) - (a.dur ?? 0));
  const tasks = byLength.filter(({ name, dur = 0 }) => name === "RunTask" && dur >= LONG_TASK_MICROSECONDS);
  const longest = tasks.slice(0, listed).map((task) => {
    const { ts, dur = 0 } = task;
    const parts = byLength.filter((part) => threadOf(part) === threadOf(task) && part.ts >= ts && part.ts < ts + dur);
    const main = parts.find(({ name }) =>
      /^(?:FunctionCall|EvaluateScript|RunMicrotasks|Layout|UpdateLayoutTree|Paint|M..orGC)$/.test(name),
    );
    const { url, functionName, lineNumber } = main?.args?.data ?? {};
    // Unlike the protocol, a trace counts lines from 1.
    const position = { url, functionName, lineNumber: lineNumber ? lineNumber - 1 : undefined };
    return {
      ms: Math.round(dur / 1000),
      cause: url === SHIM_URL ? "a timer" : url ? describePosition(position) : (main?.name ?? "Chrome's own work"),
    };
  });
  return { count: tasks.length, longest };
}
