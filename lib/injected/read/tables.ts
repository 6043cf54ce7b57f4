import { explicitRole } from "../dom/roles.ts";
import { forEachChild, isElement } from "../dom/tree.ts";
import { isStructure } from "./lines.ts";

const MAX_BLANK_CELLS = 20;

/** Renders a table row as Markdown, with blank cells for the columns that spans cover. */
export function renderRow(
  row: Element,
  offsets: Map<Element, number> | undefined,
  render: (cell: Element) => string[],
): string[] {
  const cells: string[][] = [];
  let headers = 0;
  const addBlanks = (count: number): void => {
    for (let blank = 0; blank < Math.min(count, MAX_BLANK_CELLS); blank++) cells.push([]);
  };
  forEachChild(row, (cell) => {
    if (!isElement(cell)) return;
    const lines = render(cell);
    if (lines.length === 0 && !cell.checkVisibility()) return;
    if (cell.localName === "th" || explicitRole(cell) === "columnheader") headers++;
    addBlanks(offsets?.get(cell) ?? 0);
    cells.push(lines);
    addBlanks(((cell as HTMLTableCellElement).colSpan ?? 1) - 1);
  });
  return formatRow(cells, headers === row.childElementCount && !row.previousElementSibling);
}

function formatRow(cells: string[][], isHeader: boolean): string[] {
  const content = cells.flat();
  // A table whose cells contain headings, tables or frames is a layout table.
  if (content.length === 0 || content.some((line) => isStructure(line) && !line.startsWith("```"))) return content;
  const text = (lines: string[]): string =>
    lines
      .filter((line) => !line.startsWith("```"))
      .join("<br>")
      .replaceAll("|", "\\|");
  const row = `| ${cells.map(text).join(" | ")} |`;
  return isHeader ? [row, `|${"-|".repeat(cells.length)}`] : [row];
}

/** For each cell, the number of columns just before it that cells from earlier rows cover with `rowspan`. */
export function rowSpanOffsets(table: HTMLTableElement): Map<Element, number> {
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
