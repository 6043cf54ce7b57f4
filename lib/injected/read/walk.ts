import {
  CUT_DIRECTIVE,
  controlMarkup,
  DIRECTIVE,
  FRAME_DIRECTIVE,
  regionEnd,
  regionStart,
  TARGET_DIRECTIVE,
} from "../../markup/markers.ts";
import { type HoverMap, mapHovers } from "../dom/hover-rules.ts";
import { controlRole, explicitRole, isNamedByContent, NESTED_CONTROL } from "../dom/roles.ts";
import { collapse, generatedText, printable, quote, tidy } from "../dom/text.ts";
import { forEachChild, isElement, isText, MAX_DEPTH, shadowOf } from "../dom/tree.ts";
import { hidesOwnText, isPainted, isVisible } from "../dom/visibility.ts";
import { clipsContent, isCollapsedBox, isDialog, regionOf, scrollNote, visibilityOf } from "./appearance.ts";
import { Bullets, formatBlock } from "./blocks.ts";
import { type Changes, observe, watch } from "./changes.ts";
import {
  type Control,
  controlDetails,
  controlName,
  inputBehind,
  isClickable,
  isCompact,
  repeatsName,
  standInFor,
} from "./controls.ts";
import { frameIds } from "./discovered.ts";
import { writeImage } from "./images.ts";
import { Lines, prefixed, spacedLike } from "./lines.ts";
import { marked, markOf } from "./marks.ts";
import { ariaName } from "./names.ts";
import type { StateOptions } from "./states.ts";
import { renderRow, rowSpanOffsets } from "./tables.ts";

const MAX_DOCUMENT_CHARS = 5_000_000;
const FRAME_OWNERS = new Set(["iframe", "frame", "object", "embed"]);
const NOT_CONTENT = new Set("script style head template noscript defs title desc symbol canvas video audio".split(" "));
const INLINE_MARKUP = new Map<string, [string, string]>([
  ["del", ["~~", "~~"]],
  ["s", ["~~", "~~"]],
  ["sup", ["^", ""]],
]);
/** A placeholder for an element nested deeper than the stack allows. The walk renders it afterwards. */
const DEFERRED_DIRECTIVE = `${DIRECTIVE}deferred `;

const styleOf = getComputedStyle.bind(window);

export interface WalkOptions extends StateOptions {
  /** Text only: a control appears as its visible text, with no ref. */
  plain?: boolean;
  /** The element that the URL's fragment points to. */
  target?: Element;
  /** Ignore `MAX_DOCUMENT_CHARS`. */
  unlimited?: boolean;
  /** Add the marks of `marks.ts`. */
  marks?: boolean;
  /** Called for each control. Returns the number to write in place of its ref. */
  onControl(control: Control): number;
  /** The lines of blocks that earlier walks rendered, and what has changed since. */
  reuse?: { cache: WeakMap<Element, string[]>; changes: Changes };
}

/** What an element inherits from its ancestors. */
interface Scope {
  /** Nothing here may come from the cache. */
  fresh: boolean;
  /** The text here is already in a control's name. */
  muted: boolean;
  /** Inside a collapsed box that clips its content, where only fixed elements are visible. */
  clipped: boolean;
  pointer: boolean;
  inline: boolean;
  depth: number;
  mark: string;
  parent?: Element;
  /** A clickable container, which takes the first text inside it as its name. */
  unnamed?: { element?: Element };
  rowSpans?: Map<Element, number>;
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
    const lines = this.#linesWithDeferred(root, scope);
    if (this.#chars <= this.#maxChars) return lines;
    const note = `(cut after ${MAX_DOCUMENT_CHARS} characters; find searches all of it, and a selector reads a part)`;
    return [...lines, note, CUT_DIRECTIVE];
  }

  #linesWithDeferred(root: Element, scope: Scope): string[] {
    const deferredBefore = this.#deferred.length;
    const lines = this.#block(root, scope);
    if (this.#deferred.length === deferredBefore) return lines;
    return lines.flatMap((line) => {
      const deferred =
        line.startsWith(DEFERRED_DIRECTIVE) && this.#deferred[Number(line.slice(DEFERRED_DIRECTIVE.length))];
      return deferred ? this.#linesWithDeferred(...deferred) : line;
    });
  }

  #block(element: Element, scope: Scope): string[] {
    const out = new Lines();
    this.#element(element, out, scope);
    return out.finish();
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
    const visibility = visibilityOf(element, style, inline, this.#hovers.revealed);
    if (visibility === "gone") return;
    if (tag.includes("-")) watch(element, shadowOf);
    if (tag === "br") return out.end();
    const targeted = element === this.#options.target;
    if (targeted) out.addBlock([TARGET_DIRECTIVE]);

    const scope = { ...outer, parent: element, inline, pointer: style.cursor === "pointer", depth: outer.depth + 1 };
    if (this.#options.marks) scope.mark = markOf(element, outer.mark);
    scope.fresh ||= reuse?.changes.stale.has(element) ?? false;
    const clipping = !inline && clipsContent(element, style);
    if (!inline) scope.clipped = (outer.clipped && style.position !== "fixed") || (clipping && isCollapsedBox(element));
    const shown = visibility === "shown" && !scope.clipped;
    const clickable = shown && this.#isClickable(element, scope.pointer && !outer.pointer, outer);

    const inner = inline && !FRAME_OWNERS.has(tag) ? out : new Lines();
    if (shown) this.#content(element, style, clickable, inner, scope);
    else this.#children(element, undefined, inner, scope);
    if (inner === out) return;
    const lines = shown ? this.#decorate(element, tag, style, clipping, inner.finish()) : inner.finish();
    const isWhole = this.#deferred.length === deferredBefore && this.#chars <= this.#maxChars;
    if (display.startsWith("inline") && lines.length <= 1 && !FRAME_OWNERS.has(tag) && !lines[0]?.startsWith(DIRECTIVE))
      return out.writeApart(lines[0] ?? "");
    if (reusable && isWhole && !targeted && tag !== "li") reuse?.cache.set(element, lines);
    out.addBlock(tag === "li" ? prefixed(lines, this.#bullets.next(element), "  ") : lines);
  }

  #isClickable(element: Element, startsPointerCursor: boolean, outer: Scope): boolean {
    if (this.#options.plain) return false;
    if (this.#hovers.triggers.has(element)) return true;
    return !outer.muted && isClickable(element, outer.parent, startsPointerCursor);
  }

  #content(element: Element, style: CSSStyleDeclaration, clickable: boolean, out: Lines, scope: Scope): void {
    const tag = element.localName;
    const role = this.#options.plain ? undefined : controlRole(element, tag);
    const container = role === "combobox" && element.querySelector("input:not([type=hidden]), [role=listbox]");
    if (role && !container) return this.#control(element, role, style, out, scope);
    const input = clickable ? inputBehind(element) : undefined;
    if (input) return this.#hiddenInput(input, out);
    if (clickable && isCompact(element) && !shadowOf(element))
      return this.#control(element, "clickable", style, out, scope);
    const frameId = FRAME_OWNERS.has(tag) ? frameIds.get(element) : undefined;
    if (frameId || tag === "iframe") {
      if (frameId && element.clientWidth > 1 && element.clientHeight > 1) out.addBlock([FRAME_DIRECTIVE + frameId]);
      return;
    }
    if (NOT_CONTENT.has(tag)) return;
    const explicit = explicitRole(element);
    const kind = explicit === "img" || explicit === "progressbar" ? explicit : tag;
    if (!scope.muted && writeImage(element, kind, out, this.#options.plain ? undefined : this.#markup)) return;
    const unnamed = clickable ? { element: element as Element | undefined } : undefined;
    const inside = unnamed ? { ...scope, unnamed } : scope;
    if (tag === "label" && !this.#options.plain) this.#label(element as HTMLLabelElement, style, out, inside);
    else if (tag === "tr" || explicit === "row")
      out.addBlock(renderRow(element, inside.rowSpans, (cell) => this.#block(cell, inside)));
    else {
      if (tag === "table" && element instanceof HTMLTableElement && element.querySelector("[rowspan]"))
        inside.rowSpans = rowSpanOffsets(element);
      const wrapper = scope.muted ? undefined : INLINE_MARKUP.get(tag);
      if (wrapper) out.write(wrapper[0]);
      this.#children(element, style, out, inside);
      if (wrapper) out.write(wrapper[1]);
    }
    // A wrapper whose only text is that of its controls adds nothing to them.
    if (unnamed?.element && (ariaName(element) || !element.querySelector(NESTED_CONTROL)))
      out.writeApart(this.#markup({ element, role: "clickable", name: ariaName(element) }));
  }

  /** Without `style`, the element's own text is skipped. */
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
    // The input is written where its stand-in is.
    if (element.localName === "input" && standInFor(element)) return;
    const name = controlName(element, role);
    if (!name && element.childElementCount === 0 && element.getBoundingClientRect().width === 0) return;
    const markup = this.#markup({ element, role, name }) + scope.mark;
    if (style.display === "inline" && role === "link") out.write(spacedLike(element.textContent, markup));
    else out.writeApart(markup);
    if (!isNamedByContent(role) || !(shadowOf(element) ?? element.querySelector(NESTED_CONTROL))) return;
    this.#children(element, style, out, { ...scope, muted: true });
  }

  readonly #markup = (control: Control): string => {
    this.#chars += control.name.length;
    return controlMarkup(control, this.#options.onControl(control), controlDetails(control, this.#options));
  };

  #hiddenInput(input: Element, out: Lines): void {
    const role = controlRole(input) ?? "checkbox";
    out.writeApart(this.#markup({ element: input, role, name: controlName(input, role) }));
  }

  #label(label: HTMLLabelElement, style: CSSStyleDeclaration, out: Lines, scope: Scope): void {
    const { control } = label;
    if (!control || !controlRole(control)) return this.#children(label, style, out, scope);
    const standIn = standInFor(control);
    if (standIn === label) this.#hiddenInput(control, out);
    const muted = (standIn !== undefined || (isPainted(control) && isVisible(control))) && repeatsName(label, control);
    this.#children(label, style, out, { ...scope, muted: muted || scope.muted });
  }

  /** Formats a block, gives a dialog or a scrollable box a ref, and brackets the regions that a reply shows first. */
  #decorate(element: Element, tag: string, style: CSSStyleDeclaration, clipping: boolean, content: string[]): string[] {
    const role = explicitRole(element);
    let lines = formatBlock(element, style, content, role);
    if (this.#options.plain) return lines;
    const more = clipping ? scrollNote(element, style) : "";
    const dialog = isDialog(tag, role);
    if (more || dialog) {
      const control = { element, role: dialog ? "dialog" : "scrollable", name: ariaName(element) };
      const modal = dialog && element.matches(":modal, [aria-modal=true]") ? " modal" : "";
      const states = modal + (more && ` more=${quote(more)}`);
      lines = [controlMarkup(control, this.#options.onControl(control), states), ...lines];
    }
    const region = regionOf(element, role, style);
    return region && lines.length ? [regionStart(region), ...lines, regionEnd(region)] : lines;
  }
}
