import type { Vitals } from "../../page-api/inspector.ts";
import { nextFrame } from "../act/turns.ts";
import { labelOfNode } from "./labels.ts";

const SHIFT_GAP_MS = 1000;
const SHIFT_WINDOW_MS = 5000;
const LISTED_SHIFTS = 3;
/** INP ignores the slowest interaction for every 50. */
const INTERACTIONS_PER_OUTLIER = 50;
/** Chrome buffers this many entries of each type. */
const BUFFERED_ENTRIES = 150;
/** Chrome buffers the first interaction, and those that take at least this long. */
const KEPT_FROM_MS = 104;

interface Paint extends PerformanceEntry {
  element: Element | null;
  url: string;
}

interface Shift extends PerformanceEntry {
  value: number;
  hadRecentInput: boolean;
  sources: { node: Node | null; previousRect: DOMRectReadOnly; currentRect: DOMRectReadOnly }[];
}

interface Interaction extends PerformanceEventTiming {
  interactionId: number;
}

function buffered<Entry>(type: string): Entry[] {
  const observer = new PerformanceObserver(() => {});
  observer.observe({ type, buffered: true });
  const entries = observer.takeRecords();
  observer.disconnect();
  return entries as Entry[];
}

export async function vitals(): Promise<Vitals> {
  // Chrome creates an entry only after its frame has been presented.
  for (let frame = 0; frame < 3; frame++) await nextFrame();
  const [navigation] = buffered<PerformanceNavigationTiming>("navigation");
  const paint = buffered<Paint>("largest-contentful-paint").at(-1);
  const shifts = buffered<Shift>("layout-shift");
  const events = buffered<Interaction>("event");
  return {
    ttfb: navigation?.responseStart || undefined,
    lcp: paint && { ms: paint.startTime, element: labelOfNode(paint.element), url: paint.url || undefined },
    cls: worstShifts(shifts.filter(({ hadRecentInput }) => !hadRecentInput)),
    inp: worstInteraction([...events, ...buffered<Interaction>("first-input")]),
    full: Math.max(shifts.length, events.length) >= BUFFERED_ENTRIES,
  };
}

/** CLS is the score of the worst session window, which is a burst of shifts. */
function worstShifts(shifts: Shift[]): Vitals["cls"] {
  const bursts: Shift[][] = [];
  for (const shift of shifts) {
    const burst = bursts.at(-1) ?? [];
    const since = (index: number): number => shift.startTime - (burst.at(index)?.startTime ?? -Infinity);
    if (since(-1) < SHIFT_GAP_MS && since(0) < SHIFT_WINDOW_MS) burst.push(shift);
    else bursts.push([shift]);
  }
  const scoreOf = (burst: Shift[]): number => burst.reduce((sum, { value }) => sum + value, 0);
  const [worst = []] = bursts.sort((a, b) => scoreOf(b) - scoreOf(a));
  const sources = worst.toSorted((a, b) => b.value - a.value).flatMap((shift) => shift.sources);
  const moved = [...Map.groupBy(sources, ({ node }) => node)].flatMap(([node, moves]) => {
    const name = labelOfNode(node);
    const along = (axis: "x" | "y"): number =>
      moves.reduce((sum, { previousRect, currentRect }) => sum + currentRect[axis] - previousRect[axis], 0);
    // What leaves the viewport has an empty box.
    if (moves.some(({ previousRect, currentRect }) => !previousRect.width || !currentRect.width))
      return name ? { element: name } : [];
    const [x, y] = [along("x"), along("y")];
    const way = Math.abs(x) > Math.abs(y) ? (x > 0 ? "right" : "left") : y > 0 ? "down" : "up";
    return name ? { element: name, direction: way } : [];
  });
  return { score: scoreOf(worst), moved: moved.slice(0, LISTED_SHIFTS) };
}

function worstInteraction(events: Interaction[]): Vitals["inp"] {
  const byId = Map.groupBy(events, ({ interactionId }) => interactionId);
  const interactions = [...byId].flatMap(([id, all]) => (id ? [all] : []));
  const count: number = Reflect.get(performance, "interactionCount") ?? interactions.length;
  if (count === 0) return undefined;
  const lengthOf = (all: Interaction[]): number => Math.max(...all.map(({ duration }) => duration));
  const worst = interactions.sort((a, b) => lengthOf(b) - lengthOf(a))[Math.floor(count / INTERACTIONS_PER_OUTLIER)];
  if (!worst || (lengthOf(worst) < KEPT_FROM_MS && count > 1)) return {};
  const handlersMs = (event: Interaction): number => event.processingEnd - event.processingStart;
  const busiest = worst.reduce((most, event) => (handlersMs(event) > handlersMs(most) ? event : most));
  return {
    ms: lengthOf(worst),
    event: busiest.name,
    element: labelOfNode(busiest.target ?? worst.find(({ target }) => target)?.target),
    handlersMs: handlersMs(busiest),
  };
}
