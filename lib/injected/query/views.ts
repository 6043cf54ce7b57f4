import { aroundMatches, linesHolding } from "../../markup/excerpt.ts";
import { FRAME_DIRECTIVE, REF, REF_PATTERN } from "../../markup/markers.ts";
import type { ViewOptions } from "../../page-api/types.ts";
import type { Control } from "../read/controls.ts";
import { Walk } from "../read/walk.ts";
import { markedId } from "../refs/registry.ts";
import { rendering } from "./rendering.ts";
import { elementById } from "./resolve.ts";

/** Renders one element, or the document with other options, without affecting the cached rendering. */
export function view(root: Element, options: ViewOptions): string[] {
  if (!options.plain) rendering.controls(true);
  const controls: Control[] = [];
  const raw = new Walk({ ...options, onControl: (control) => controls.push(control) - 1 }).lines(root);
  const mark = (_match: string, index: string): string =>
    REF + markedId((controls[Number(index)] as Control).element) + REF;
  return raw.map((line) => line.replace(REF_PATTERN, mark));
}

/**
 * The lines that contain `words`, even across a line break. It searches past the length limit, and every option of a
 * select. Frame directives are kept, so that the daemon can search those frames too.
 */
export function search(id: number | null, words: string, options: ViewOptions): string[] {
  const root = id === null ? document.documentElement : elementById(id);
  const lines = view(root, { ...options, allOptions: true, unlimited: true });
  const found = linesHolding(lines, words);
  return lines.flatMap((line, index) =>
    found.has(index) ? aroundMatches(line, words) : line.startsWith(FRAME_DIRECTIVE) ? line : [],
  );
}
