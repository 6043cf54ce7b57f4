import { aroundMatches, linesHolding } from "../../markup/excerpt.ts";
import { FRAME_DIRECTIVE, REF, REF_PATTERN } from "../../page-api/types.ts";
import type { Control } from "../read/controls.ts";
import { Walk, type WalkOptions } from "../read/walk.ts";
import { currentControls, markedId } from "./rendering.ts";
import { elementById } from "./resolve.ts";

export type ViewOptions = Pick<WalkOptions, "links" | "allOptions" | "plain" | "unlimited">;

/** A rendering of one element, or in another manner, that leaves the current one as it is. */
export function view(root: Element, options: ViewOptions): string[] {
  if (!options.plain) currentControls(true);
  const controls: Control[] = [];
  const raw = new Walk({ ...options, onControl: (control) => controls.push(control) - 1 }).lines(root);
  const mark = (_match: string, place: string): string =>
    REF + markedId((controls[Number(place)] as Control).element) + REF;
  return raw.map((line) => line.replace(REF_PATTERN, mark));
}

/**
 * The lines that hold `words`, or a part of them that goes on in the next line, in a document of any length and with
 * all the options of its selects. A frame's place is kept, as its lines are searched too.
 */
export function search(id: number | null, words: string, options: ViewOptions): string[] {
  const root = id === null ? document.documentElement : elementById(id);
  const lines = view(root, { ...options, allOptions: true, unlimited: true });
  const found = linesHolding(lines, words);
  return lines.flatMap((line, index) =>
    found.has(index) ? aroundMatches(line, words) : line.startsWith(FRAME_DIRECTIVE) ? line : [],
  );
}
