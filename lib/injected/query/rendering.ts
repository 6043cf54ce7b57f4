import { controlMarkup, FRAME_DIRECTIVE, REF } from "../../markup/markers.ts";
import type { Splice } from "../../page-api/types.ts";
import { forgetProbes, invalidate, mutationCount, observe, runProbes, takeChanges } from "../read/changes.ts";
import type { Control } from "../read/controls.ts";
import { takeMarks } from "../read/marks.ts";
import { forgetLabels } from "../read/names.ts";
import { takeRemarks } from "../read/remarks.ts";
import { Walk } from "../read/walk.ts";
import { entryOf, markedId, noteActionOn, reconcile } from "../refs/registry.ts";

/** Below this many elements, rendering everything again costs less than a frame. */
const SMALL_PAGE_ELEMENTS = 1000;

/** The document as lines of Markdown, kept up to date by rendering only what has changed. */
class Rendering {
  #cache = new WeakMap<Element, string[]>();
  /** Every control since the last full render. Cached lines refer to a control by its index here. */
  #cachedControls: Control[] = [];
  #controls: Control[] = [];
  #elementCount = 0;
  #lines: string[] = [];
  #marks = takeMarks([]);
  #target: Element | undefined;
  #mutationCount = -1;
  #sent = { version: 0, lines: this.#lines };

  get isSmall(): boolean {
    return this.#elementCount < SMALL_PAGE_ELEMENTS;
  }

  /** The visible controls, with their ids up to date. `probe` also looks for changes that cause no mutation. */
  controls(probe: boolean): Control[] {
    if (probe) runProbes();
    if (probe || mutationCount() !== this.#mutationCount) this.#render(false);
    return this.#controls;
  }

  frameDirectives(): string[] {
    this.controls(false);
    return this.#lines.filter((line) => line.startsWith(FRAME_DIRECTIVE));
  }

  /** The lines, as a splice of the version that the daemon holds. `whole` bypasses the cache. */
  snapshot(whole: boolean, heldVersion: number): Splice {
    if (!whole && !this.isSmall) runProbes();
    this.#render(whole);
    noteActionOn(undefined);
    const lines = this.#lines;
    const held = heldVersion === this.#sent.version ? this.#sent.lines : [];
    const most = Math.min(held.length, lines.length);
    let keepStart = 0;
    let keepEnd = 0;
    while (keepStart < most && held[keepStart] === lines[keepStart]) keepStart++;
    while (keepStart + keepEnd < most && held.at(-1 - keepEnd) === lines.at(-1 - keepEnd)) keepEnd++;
    this.#sent = { version: this.#sent.version + 1, lines };
    return {
      version: this.#sent.version,
      keepStart,
      keepEnd,
      lines: lines.slice(keepStart, lines.length - keepEnd),
      ...this.#marks,
      remarks: takeRemarks((field) => controlMarkup(entryOf(field), markedId(field))),
    };
  }

  #render(whole: boolean): void {
    observe(document);
    this.#updateTarget();
    const changes = takeChanges();
    this.#mutationCount = mutationCount();
    const isCacheBloated = this.#cachedControls.length > 2 * this.#controls.length + 1000;
    const fresh = whole || changes.everything || this.isSmall || isCacheBloated;
    if (!fresh && changes.touched.size === 0) return;
    if (fresh) {
      this.#cache = new WeakMap();
      this.#cachedControls = [];
      forgetProbes();
    }
    forgetLabels();
    const walk = new Walk({
      onControl: (control) => this.#cachedControls.push(control) - 1,
      target: this.#target,
      marks: true,
      reuse: { cache: this.#cache, changes },
    });
    const raw = document.documentElement ? walk.lines(document.documentElement) : [];
    if (fresh) this.#elementCount = walk.elements;
    // After the split, each odd part is the index of a control.
    const parts = raw.map((line) => (line.includes(REF) ? line.split(REF) : line));
    const controlAt = (index: string | undefined): Control => this.#cachedControls[Number(index)] as Control;
    this.#controls = [];
    for (const part of parts) {
      for (let index = 1; typeof part !== "string" && index < part.length; index += 2)
        this.#controls.push(controlAt(part[index]));
    }
    reconcile(this.#controls, (element) => !fresh && !changes.touched.has(element));
    this.#lines = parts.map((part) =>
      typeof part === "string"
        ? part
        : part.map((text, index) => (index % 2 ? markedId(controlAt(text).element) : text)).join(REF),
    );
    this.#marks = takeMarks(this.#lines);
  }

  #updateTarget(): void {
    const exact = (location.hash && document.querySelector(":target")) || undefined;
    // The target's directive is a line of its own, which would split a paragraph or a table row.
    const target = exact?.closest("tr, li, p, dt, h1, h2, h3, h4, h5, h6") ?? exact;
    if (target !== this.#target) for (const element of [target, this.#target]) if (element) invalidate(element);
    this.#target = target;
  }
}

export const rendering = new Rendering();
