import {
  CUT_DIRECTIVE,
  DIRECTIVE,
  FRAME_DIRECTIVE,
  regionEnd,
  regionStart,
  TARGET_DIRECTIVE,
} from "../../page-api/types.ts";
import { type HoverMap, mapHovers } from "../dom/hover-rules.ts";
import { areasOf } from "../dom/image-maps.ts";
import { controlRole, explicitRole, isNamedByContent, NESTED_CONTROL } from "../dom/roles.ts";
import { collapse, generatedText, printable, quote, tidy } from "../dom/text.ts";
import { forEachChild, isElement, isText, MAX_DEPTH, shadowOf } from "../dom/tree.ts";
import { hidesOwnText, isPainted, isVisible } from "../dom/visibility.ts";
import { clips, isCollapsedBox, isDialog, regionOf, scrollNote, sightOf } from "./appearance.ts";
import { Bullets, shaped } from "./blocks.ts";
import { type Changes, observe, watch } from "./changes.ts";
import {
  type Control,
  controlDetails,
  controlMarkup,
  controlName,
  inputDrawnAs,
  isCompact,
  repeatsName,
  standInFor,
  takesClicks,
} from "./controls.ts";
import { frameIds } from "./discovered.ts";
import { Lines, prefixed, spacedLike, spannedPlaces, tableRow } from "./lines.ts";
import { marked, markOf } from "./marks.ts";
import { authoredName } from "./names.ts";
import { fieldValue, type StateOptions } from "./states.ts";

export const MAX_DOCUMENT_CHARS = 5_000_000;
const FRAME_OWNERS = new Set(["iframe", "frame", "object", "embed"]);
const MAX_BLANK_CELLS = 20;
const NOT_CONTENT = new Set("script style head template noscript defs title desc symbol canvas video audio".split(" "));
const WRAPPERS = new Map<string, [string, string]>([
  ["del", ["~~", "~~"]],
  ["s", ["~~", "~~"]],
  ["sup", ["^", ""]],
]);
/** Stands for the lines of an element that lies too deep for the stack, until the walk has come back for it. */
const DEFERRED_DIRECTIVE = `${DIRECTIVE}deferred `;

const styleOf = getComputedStyle.bind(window);

export interface WalkOptions extends StateOptions {
  /** Text alone, with controls as the words they show. */
  plain?: boolean;
  target?: Element;
  /** Go on to the end of the longest document. */
  unlimited?: boolean;
  /** Mark the text of alerts, and that of which the cause of its change is known. */
  marks?: boolean;
  /** Notes a control, and returns the number that stands for it in the lines. */
  onControl(control: Control): number;
  /** The lines of blocks that earlier walks rendered, and what has changed since. */
  reuse?: { cache: WeakMap<Element, string[]>; changes: Changes };
}

/** What an element inherits from those around it. */
export interface Scope {
  /** Nothing here may come from the cache. */
  fresh: boolean;
  /** The text here is already in a control's name. */
  muted: boolean;
  /** Inside a box that has no room: only what is positioned out of it shows. */
  clipped: boolean;
  pointer: boolean;
  inline: boolean;
  depth: number;
  /** What its text is marked with. */
  mark: string;
  parent?: Element;
  /** A clickable container, which takes the first text inside it as its name. */
  unnamed?: { element?: Element };
  spans?: Map<Element, number>;
}

/** One pass over the document, or a part of it, in reading order. */
export class Walk {
  elements = 0;
  #chars = 0;
  readonly #maxChars: number;
  readonly #deferred: [Element, Scope][] = [];
  readonly #bullets = new Bullets();
  readonly #options: WalkOptions;
  readonly #hovers: HoverMap = { triggers: new Set(), revealed: new Set() };

  constructor(options: WalkOptions) {
    this.#options = options;
    this.#maxChars = options.unlimited ? Infinity : MAX_DOCUMENT_CHARS;
    mapHovers(document, this.#hovers);
  }

  lines(root: Element): string[] {
    const scope = { fresh: false, muted: false, clipped: false, pointer: false, inline: false, depth: 0, mark: "" };
    const lines = this.#linesOf(root, scope);
    if (this.#chars <= this.#maxChars) return lines;
    const note = `(cut after ${MAX_DOCUMENT_CHARS} characters; find searches all of it, and a selector reads a part)`;
    return [...lines, note, CUT_DIRECTIVE];
  }

  #linesOf(root: Element, scope: Scope): string[] {
    const out = new Lines();
    const deferredBefore = this.#deferred.length;
    this.#element(root, out, scope);
    out.end();
    if (this.#deferred.length === deferredBefore) return out.done;
    return out.done.flatMap((line) => {
      const deferred =
        line.startsWith(DEFERRED_DIRECTIVE) && this.#deferred[Number(line.slice(DEFERRED_DIRECTIVE.length))];
      return deferred ? this.#linesOf(...deferred) : line;
    });
  }

  #element(element: Element, out: Lines, outer: Scope): void {
    const { reuse } = this.#options;
    const reusable = !outer.muted && !outer.clipped && !outer.unnamed?.element;
    const cached = reusable && !outer.fresh && !reuse?.changes.touched.has(element) && reuse?.cache.get(element);
    if (cached) return out.addBlock(cached);
    if (this.#chars > this.#maxChars) return;
    if (outer.depth > MAX_DEPTH)
      return out.addBlock([DEFERRED_DIRECTIVE + (this.#deferred.push([element, { ...outer, depth: 0 }]) - 1)]);
    const deferredBefore = this.#deferred.length;
    this.elements++;
    if (reuse?.changes.touched.size) reuse.cache.delete(element);

    const tag = element.localName;
    const style = styleOf(element);
    const { display } = style;
    const inline = display === "inline" || display === "contents" || display.startsWith("ruby");
    const sight = sightOf(element, style, inline, this.#hovers.revealed);
    if (sight === "gone") return;
    if (tag.includes("-")) watch(element, shadowOf);
    if (tag === "br") return out.end();
    const targeted = element === this.#options.target;
    if (targeted) out.addBlock([TARGET_DIRECTIVE]);

    const scope = { ...outer, parent: element, inline, pointer: style.cursor === "pointer", depth: outer.depth + 1 };
    if (this.#options.marks) scope.mark = markOf(element, outer.mark);
    scope.fresh ||= reuse?.changes.stale.has(element) ?? false;
    const clipping = !inline && clips(element, style);
    if (!inline) scope.clipped = (outer.clipped && style.position !== "fixed") || (clipping && isCollapsedBox(element));
    const shown = sight === "shown" && !scope.clipped;
    const clickable = shown && this.#isClickable(element, scope.pointer && !outer.pointer, outer);
    const draw = (into: Lines): void => this.#content(element, tag, style, shown, clickable, into, scope);

    if (inline && !FRAME_OWNERS.has(tag)) return draw(out);
    const inner = new Lines();
    draw(inner);
    inner.end();
    const lines = shown ? this.#framed(element, tag, style, clipping, inner.done) : inner.done;
    const isWhole = this.#deferred.length === deferredBefore && this.#chars <= this.#maxChars;
    if (display.startsWith("inline") && lines.length <= 1 && !FRAME_OWNERS.has(tag) && !lines[0]?.startsWith(DIRECTIVE))
      return out.writeApart(lines[0] ?? "");
    if (reusable && isWhole && !targeted && tag !== "li") reuse?.cache.set(element, lines);
    out.addBlock(tag === "li" ? prefixed(lines, this.#bullets.next(element), "  ") : lines);
  }

  #isClickable(element: Element, startsPointerCursor: boolean, outer: Scope): boolean {
    if (this.#options.plain) return false;
    return (
      this.#hovers.triggers.has(element) || (!outer.muted && takesClicks(element, outer.parent, startsPointerCursor))
    );
  }

  #content(
    element: Element,
    tag: string,
    style: CSSStyleDeclaration,
    shown: boolean,
    clickable: boolean,
    out: Lines,
    scope: Scope,
  ): void {
    if (!shown) return this.#children(element, undefined, out, scope);
    const role = this.#options.plain ? undefined : controlRole(element, tag);
    const container = role === "combobox" && element.querySelector("input:not([type=hidden]), [role=listbox]");
    if (role && !container) return this.#control(element, role, style, out, scope);
    const input = clickable ? inputDrawnAs(element) : undefined;
    if (input) return this.#drawnInput(input, out);
    if (clickable && isCompact(element) && !shadowOf(element))
      return this.#control(element, "clickable", style, out, scope);
    const frameId = FRAME_OWNERS.has(tag) ? frameIds.get(element) : undefined;
    if (frameId || tag === "iframe") {
      if (frameId && element.clientWidth > 1 && element.clientHeight > 1) out.addBlock([FRAME_DIRECTIVE + frameId]);
      return;
    }
    if (NOT_CONTENT.has(tag)) return;
    const explicit = explicitRole(element);
    if (!scope.muted && this.#picture(element, explicit === "img" || explicit === "progressbar" ? explicit : tag, out))
      return;
    const unnamed = clickable ? { element: element as Element | undefined } : undefined;
    const inside = unnamed ? { ...scope, unnamed } : scope;
    if (tag === "label" && !this.#options.plain) this.#label(element as HTMLLabelElement, style, out, inside);
    else if (tag === "tr" || explicit === "row") this.#row(element, out, inside);
    else {
      if (tag === "table" && element instanceof HTMLTableElement && element.querySelector("[rowspan]"))
        inside.spans = spannedPlaces(element);
      const wrapper = scope.muted ? undefined : WRAPPERS.get(tag);
      if (wrapper) out.write(wrapper[0]);
      this.#children(element, style, out, inside);
      if (wrapper) out.write(wrapper[1]);
    }
    // A wrapper whose only text is that of its controls adds nothing to them.
    if (unnamed?.element && (authoredName(element) || !element.querySelector(NESTED_CONTROL)))
      out.writeApart(this.#markup({ element, role: "clickable", name: authoredName(element) }));
  }

  /** Text is written only where `style` is given. */
  #children(element: Element, style: CSSStyleDeclaration | undefined, out: Lines, scope: Scope): void {
    const root = shadowOf(element);
    if (root) {
      observe(root);
      mapHovers(root, this.#hovers);
    }
    let showsText = style && !scope.muted ? undefined : false;
    let empty = true;
    forEachChild(element, (child) => {
      empty = false;
      if (isElement(child)) this.#element(child, out, scope);
      else if (isText(child) && style && showsText !== false) {
        const { data } = child;
        if (data.trim()) showsText ??= !hidesOwnText(element, style, scope.inline);
        if (showsText !== false) this.#text(data, style, out, scope);
      }
    });
    if (empty && style && !scope.muted && element instanceof HTMLElement && element.className) {
      const generated = tidy(generatedText(element, "::before") + generatedText(element, "::after"));
      if (/[\p{L}\d]{2}/u.test(generated)) out.write(generated);
    }
  }

  #text(whole: string, style: CSSStyleDeclaration, out: Lines, { unnamed, mark }: Scope): void {
    const data = whole.slice(0, this.#maxChars + 1);
    this.#chars += data.length;
    if (unnamed?.element && tidy(data)) {
      out.writeApart(this.#markup({ element: unnamed.element, role: "clickable", name: tidy(data) }));
      unnamed.element = undefined;
    } else if (/\n| {2}|\t/.test(data) && style.whiteSpaceCollapse !== "collapse") {
      out.writeVerbatim(marked(printable(data).replace(/\r\n?|[\f\u2028\u2029]/g, "\n"), mark));
    } else out.write(marked(collapse(data), mark));
  }

  #control(element: Element, role: string, style: CSSStyleDeclaration, out: Lines, scope: Scope): void {
    // Its label draws it.
    if (element.localName === "input" && standInFor(element)) return;
    const name = controlName(element, role);
    if (!name && element.childElementCount === 0 && element.getBoundingClientRect().width === 0) return;
    const markup = this.#markup({ element, role, name }) + scope.mark;
    if (style.display === "inline" && role === "link") out.write(spacedLike(element.textContent, markup));
    else out.writeApart(markup);
    if (!isNamedByContent(role) || !(shadowOf(element) ?? element.querySelector(NESTED_CONTROL))) return;
    this.#children(element, style, out, { ...scope, muted: true });
  }

  #markup(control: Control): string {
    this.#chars += control.name.length;
    return controlMarkup(control, this.#options.onControl(control), controlDetails(control, this.#options));
  }

  #drawnInput(input: Element, out: Lines): void {
    const role = controlRole(input) ?? "checkbox";
    out.writeApart(this.#markup({ element: input, role, name: controlName(input, role) }));
  }

  #label(label: HTMLLabelElement, style: CSSStyleDeclaration, out: Lines, scope: Scope): void {
    const { control } = label;
    if (!control || !controlRole(control)) return this.#children(label, style, out, scope);
    const standIn = standInFor(control);
    if (standIn === label) this.#drawnInput(control, out);
    const muted = (standIn !== undefined || (isPainted(control) && isVisible(control))) && repeatsName(label, control);
    this.#children(label, style, out, { ...scope, muted: muted || scope.muted });
  }

  #picture(element: Element, tag: string, out: Lines): boolean {
    if (tag === "progress" || tag === "meter") {
      const { value, max } = element as HTMLProgressElement;
      out.writeApart(`(${tag} ${value} of ${max})`);
      return true;
    }
    if (tag === "progressbar" && !tidy(element.textContent))
      out.writeApart(`(${tidy(`progress ${authoredName(element)} ${fieldValue(element)}`)})`);
    if (tag !== "img") return false;
    const name = controlName(element, "img");
    if (name && !this.#options.plain) out.writeApart(`![${name}]`);
    for (const area of this.#options.plain ? [] : areasOf(element))
      out.writeApart(this.#markup({ element: area, role: "link", name: controlName(area, "link") }));
    return name !== "";
  }

  #row(row: Element, out: Lines, scope: Scope): void {
    const cells: string[][] = [];
    let headers = 0;
    const addBlanks = (count: number): void => {
      for (let blank = 0; blank < Math.min(count, MAX_BLANK_CELLS); blank++) cells.push([]);
    };
    forEachChild(row, (cell) => {
      if (!isElement(cell)) return;
      const inner = new Lines();
      this.#element(cell, inner, scope);
      inner.end();
      if (inner.done.length === 0 && !cell.checkVisibility()) return;
      if (cell.localName === "th" || explicitRole(cell) === "columnheader") headers++;
      addBlanks(scope.spans?.get(cell) ?? 0);
      cells.push(inner.done);
      addBlanks(((cell as HTMLTableCellElement).colSpan ?? 1) - 1);
    });
    out.addBlock(tableRow(cells, headers === row.childElementCount && !row.previousElementSibling));
  }

  /** Announces a dialog or a scrolling region, and marks the edges of what a reply puts first. */
  #framed(element: Element, tag: string, style: CSSStyleDeclaration, clipping: boolean, content: string[]): string[] {
    const role = explicitRole(element);
    let lines = shaped(element, tag, role, style, content);
    if (this.#options.plain) return lines;
    const more = clipping ? scrollNote(element, style) : "";
    const dialog = isDialog(tag, role);
    if (more || dialog) {
      const control = { element, role: dialog ? "dialog" : "scrollable", name: authoredName(element) };
      const modal = dialog && element.matches(":modal, [aria-modal=true]") ? " modal" : "";
      lines = [
        controlMarkup(control, this.#options.onControl(control), modal + (more && ` more=${quote(more)}`)),
        ...lines,
      ];
    }
    const region = regionOf(element, tag, role, style);
    return region && lines.length ? [regionStart(region), ...lines, regionEnd(region)] : lines;
  }
}
