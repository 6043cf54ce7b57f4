import { DIRECTIVE } from "../../page-api/types.ts";

/** How lines of text take the shape of Markdown. */

const MAX_JOINED_CHARS = 300;

/** Collects the lines of one block. */
export class Lines {
  readonly done: string[] = [];
  #open = "";
  /** Reading the end of a string that is still growing would flatten it each time. */
  #spaced = true;

  /** Adds collapsed text to the open line. */
  write(text: string): void {
    const added = this.#spaced && text[0] === " " ? text.slice(1) : text;
    if (!added) return;
    this.#open += added;
    this.#spaced = added.endsWith(" ");
  }

  writeApart(text: string): void {
    this.write(text ? ` ${text} ` : " ");
  }

  writeVerbatim(text: string): void {
    text.split("\n").forEach((part, index) => {
      if (index > 0) this.end(true);
      this.#open += part;
      this.#spaced = false;
    });
  }

  end(keepBlank = false): void {
    const line = this.#open.trimEnd();
    if (line || keepBlank) this.done.push(line);
    this.#open = "";
    this.#spaced = true;
  }

  addBlock(lines: readonly string[]): void {
    this.end();
    for (const line of lines) this.done.push(line);
  }
}

function isStructure(line: string): boolean {
  return line[0] === DIRECTIVE || /^(?:#+ |\||```)/.test(line);
}

export function prefixed(lines: readonly string[], first: string, rest: string): string[] {
  let prefix = first;
  return lines.map((line) => {
    if (line[0] === DIRECTIVE) return line;
    const whole = prefix + line;
    prefix = rest;
    return whole;
  });
}

export function heading(lines: string[], level: number): string[] {
  if (lines.length === 0 || lines.some(isStructure)) return lines;
  return [`${"#".repeat(level)} ${lines.join(" ")}`];
}

export function fenced(lines: string[]): string[] {
  const last = lines.findLastIndex(Boolean);
  if (last === -1) return [];
  const longest = lines.reduce((most, line) => Math.max(most, /^\s*(`*)/.exec(line)?.[1]?.length ?? 0), 2);
  const fence = "`".repeat(longest + 1);
  return [fence, ...lines.slice(lines.findIndex(Boolean), last + 1), fence];
}

/** Puts the items of a flex row on one line, as they are drawn, unless they have a shape of their own. */
export function sideBySide(lines: string[], items: number): string[] {
  if (lines.length < 2 || lines.length > items || lines.some((line) => isStructure(line) || line.startsWith("- ")))
    return lines;
  const joined = lines.join(" ");
  return joined.length > MAX_JOINED_CHARS ? lines : [joined];
}

export function tableRow(cells: string[][], isHeader: boolean): string[] {
  const content = cells.flat();
  // A cell that holds headings, tables or frames is there for layout.
  if (content.length === 0 || content.some((line) => isStructure(line) && !line.startsWith("```"))) return content;
  const text = (lines: string[]): string =>
    lines
      .filter((line) => !line.startsWith("```"))
      .join("<br>")
      .replaceAll("|", "\\|");
  const row = `| ${cells.map(text).join(" | ")} |`;
  return isHeader ? [row, `|${"-|".repeat(cells.length)}`] : [row];
}

/** For each cell of a table, how many places before it are taken by cells that span down from rows above. */
export function spannedPlaces(table: HTMLTableElement): Map<Element, number> {
  const blanks = new Map<Element, number>();
  const takenUntil: number[] = [];
  [...table.rows].forEach((row, rowIndex) => {
    let column = 0;
    for (const cell of row.cells) {
      const start = column;
      while ((takenUntil[column] ?? 0) > rowIndex) column++;
      blanks.set(cell, column - start);
      for (const end = column + cell.colSpan; column < end; column++) takenUntil[column] = rowIndex + cell.rowSpan;
    }
  });
  return blanks;
}

/** A name is trimmed, but the spaces at the ends of a link's text still part it from its neighbours. */
export function spacedLike(text: string, markup: string): string {
  return `${/^\s/.test(text) ? " " : ""}${markup}${/\s$/.test(text) ? " " : ""}`;
}
