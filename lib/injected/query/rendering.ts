import { FRAME_DIRECTIVE, REF, type Splice } from "../../page-api/types.ts";
import { forgetProbes, invalidate, mutationCount, observe, runProbes, takeChanges } from "../read/changes.ts";
import { type Control, controlMarkup } from "../read/controls.ts";
import { takeMarks } from "../read/marks.ts";
import { forgetLabels } from "../read/names.ts";
import { takeRemarks } from "../read/remarks.ts";
import { Walk } from "../read/walk.ts";
import { entryOf, noteActionOn, reconcile } from "../refs/registry.ts";

/** Below this many elements, rendering everything again costs less than a frame. */
const SMALL_PAGE_ELEMENTS = 1000;

/** The document's current rendering. Cached lines name controls by their place in `drawn`. */
let cache = new WeakMap<Element, string[]>();
let drawn: Control[] = [];
let elements = 0;
let lines: string[] = [];
let marks = takeMarks(lines);
let shown: Control[] = [];
let target: Element | undefined;
let renderedAt = -1;
let sent = { version: 0, lines };
let documentKey = 0;

/** The daemon's number for this document, which it needs to tell our ids from those of other frames. */
export function setDocumentKey(key: number): void {
  documentKey = key;
}

export function markedId(element: Element): string {
  return `${documentKey}.${entryOf(element).id}`;
}

export function isSmallPage(): boolean {
  return elements < SMALL_PAGE_ELEMENTS;
}

function render(whole: boolean): void {
  observe(document);
  const wanted = (location.hash && document.querySelector(":target")) || undefined;
  // A mark inside a line would break it, and with it a table's row.
  const marked = wanted && (wanted.closest("tr, li, p, dt, h1, h2, h3, h4, h5, h6") ?? wanted);
  if (marked !== target) for (const element of [marked, target]) if (element) invalidate(element);
  target = marked;
  const changes = takeChanges();
  renderedAt = mutationCount();
  const fresh = whole || changes.everything || isSmallPage() || drawn.length > 2 * shown.length + 1000;
  if (!fresh && changes.touched.size === 0) return;
  if (fresh) {
    cache = new WeakMap();
    drawn = [];
    forgetProbes();
  }
  forgetLabels();
  const walk = new Walk({
    onControl: (control) => drawn.push(control) - 1,
    target,
    marks: true,
    reuse: { cache, changes },
  });
  const raw = document.documentElement ? walk.lines(document.documentElement) : [];
  if (fresh) elements = walk.elements;
  const parts = raw.map((line) => (line.includes(REF) ? line.split(REF) : line));
  shown = [];
  for (const part of parts) {
    for (let index = 1; typeof part !== "string" && index < part.length; index += 2)
      shown.push(drawn[Number(part[index])] as Control);
  }
  reconcile(shown, (element) => !fresh && !changes.touched.has(element));
  let next = 0;
  lines = parts.map((part) =>
    typeof part === "string"
      ? part
      : part.map((text, index) => (index % 2 ? markedId((shown[next++] as Control).element) : text)).join(REF),
  );
  marks = takeMarks(lines);
}

/** The controls on the page, each with the id of what it means now. */
export function currentControls(probe: boolean): Control[] {
  if (probe) runProbes();
  if (probe || mutationCount() !== renderedAt) render(false);
  return shown;
}

export function frameDirectives(): string[] {
  currentControls(false);
  return lines.filter((line) => line.startsWith(FRAME_DIRECTIVE));
}

/** The document's lines. Unless `whole`, only what has changed is rendered again. */
export function snapshot(whole: boolean, heldVersion: number): Splice {
  if (!whole && !isSmallPage()) runProbes();
  render(whole);
  noteActionOn(undefined);
  const held = heldVersion === sent.version ? sent.lines : [];
  const most = Math.min(held.length, lines.length);
  let keepStart = 0;
  let keepEnd = 0;
  while (keepStart < most && held[keepStart] === lines[keepStart]) keepStart++;
  while (keepStart + keepEnd < most && held.at(-1 - keepEnd) === lines.at(-1 - keepEnd)) keepEnd++;
  sent = { version: sent.version + 1, lines };
  return {
    version: sent.version,
    keepStart,
    keepEnd,
    lines: lines.slice(keepStart, lines.length - keepEnd),
    ...marks,
    remarks: takeRemarks((field) => controlMarkup(entryOf(field), markedId(field))),
  };
}
