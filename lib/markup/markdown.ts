import { CLOSE, MIDDLE, OPEN, REF } from "./markers.ts";

const CONTROL = new RegExp(
  `${OPEN}([^${MIDDLE}]*)${MIDDLE}([^${REF}]*)${REF}([\\d.]+)${REF}([^${CLOSE}]*)${CLOSE}`,
  "g",
);

export interface MarkedControl {
  name: string;
  /** With a space after it; empty for a link. */
  role: string;
  /** The document's key and the element's id, with a dot between. */
  markedId: string;
  states: string;
}

/** Rewrites a rendered line: each control by `control`, and each stretch of text by `text`. */
export function mapLine(
  line: string,
  control: (found: MarkedControl) => string,
  text: (found: string, beforeControl: boolean) => string = String,
): string {
  if (!line.includes(OPEN)) return text(line, false);
  let result = "";
  let position = 0;
  for (const { 0: whole, 1: name = "", 2: role = "", 3: markedId = "", 4: states = "", index } of line.matchAll(
    CONTROL,
  )) {
    result += text(line.slice(position, index), true) + control({ name, role, markedId, states });
    position = index + whole.length;
  }
  return result + text(line.slice(position), false);
}

/** Page text cannot pass for a control. Brackets that could not be taken for one, as in code, stay as they are. */
export function escapeText(text: string, beforeControl = false): string {
  const safe = text.includes("](") ? text.replace(/\]\((?=[^)]{0,200}(?:\d|$)|[^)]{200})/g, "]\\(") : text;
  if (!beforeControl) return safe;
  // An open bracket or a backslash would join the control that follows.
  const closed = safe.lastIndexOf("]") + 1;
  const tail = safe.slice(closed);
  return tail.includes("[") || tail.endsWith("\\") ? safe.slice(0, closed) + tail.replace(/[[\\]/g, "\\$&") : safe;
}

/** A rendered line as Markdown, with a ref for each control. */
export function toMarkdown(line: string, refOf: (markedId: string) => string): string {
  const control = ({ name, role, markedId, states }: MarkedControl): string =>
    `[${escapeText(name.replace(/[[\]\\]/g, "\\$&"))}](${role}${refOf(markedId)}${escapeText(states)})`;
  return mapLine(line, control, escapeText);
}

/** The words of a rendered line, to search in. */
export function wordsOf(line: string, withStates: boolean): string {
  return mapLine(line, ({ name, role, states }) => (withStates ? `${name} ${role}${states}` : name));
}

export function holdsControl(line: string): boolean {
  return line.includes(OPEN);
}
