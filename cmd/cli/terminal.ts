import { styleText } from "node:util";
import stringWidth from "string-width";
import { Failure } from "../../lib/base/failure.ts";

/** Output for people: aligned everywhere, and coloured only at a terminal. */

type Style = "bold" | "dim" | "green" | "yellow" | "red" | "cyan";
export type Cell = string | number | undefined | { text: string; style: Style };

const SPINNER_FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const SPINNER_INTERVAL_MS = 80;
const CLEAR_LINE = "\r\x1b[K";

function isTerminal(stream: { isTTY?: boolean }): boolean {
  return Boolean(stream.isTTY) && process.env.TERM !== "dumb";
}

export function isInteractive(): boolean {
  return [process.stdin, process.stdout, process.stderr].every(isTerminal);
}

/** Replaces control characters, as names from sites and files must not be able to send escape sequences. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, "\ufffd");
}

export function paint(style: Style | undefined, text: string): string {
  const coloured = style && isTerminal(process.stdout) && !process.env.NO_COLOR;
  return coloured ? styleText(style, printable(text), { validateStream: false }) : printable(text);
}

export function styled(style: Style, text: string): Cell {
  return { text, style };
}

export function header(...titles: string[]): Cell[] {
  return titles.map((title) => styled("dim", title.toUpperCase()));
}

/** Aligns rows in columns. A row's last cell does not count towards its column's width. */
export function table(rows: Cell[][], indent = ""): string {
  const painted = rows.map((row) => {
    const cells = row.map((cell) =>
      typeof cell === "object" ? paint(cell.style, cell.text) : printable(`${cell ?? ""}`),
    );
    return cells.slice(0, cells.findLastIndex(Boolean) + 1);
  });
  const widths: number[] = [];
  for (const row of painted) {
    for (const [column, cell] of row.slice(0, -1).entries())
      widths[column] = Math.max(widths[column] ?? 0, stringWidth(cell));
  }
  const pad = (cell: string, column: number): string =>
    cell + " ".repeat(Math.max(0, (widths[column] ?? 0) - stringWidth(cell)));
  return painted.map((row) => `${`${indent}${row.map(pad).join("  ")}`.trimEnd()}\n`).join("");
}

/** Shows a spinner on stderr while `work` goes on, if that is a terminal. */
export async function withSpinner<T>(message: string, work: Promise<T>): Promise<T> {
  if (!isTerminal(process.stderr)) return work;
  let frame = 0;
  const draw = (): boolean =>
    process.stderr.write(`${CLEAR_LINE}${SPINNER_FRAMES[frame++ % SPINNER_FRAMES.length]} ${message}`);
  const timer = setInterval(draw, SPINNER_INTERVAL_MS);
  try {
    return await work;
  } finally {
    clearInterval(timer);
    if (frame > 0) process.stderr.write(CLEAR_LINE);
  }
}

type Prompts = typeof import("@clack/prompts");

/** Shows a prompt on stderr. Escape and Ctrl-C end the command. */
export async function ask<T>(
  prompt: (prompts: Prompts, on: { output: NodeJS.WriteStream }) => Promise<T>,
): Promise<Exclude<T, symbol>> {
  const answer = await prompt(await import("@clack/prompts"), { output: process.stderr });
  if (typeof answer === "symbol") throw declined();
  return answer as Exclude<T, symbol>;
}

/** Throws unless the user says yes. */
export async function confirmOrCancel(message: string): Promise<void> {
  if (!(await ask(({ confirm }, on) => confirm({ ...on, message, initialValue: false })))) throw declined();
}

function declined(): Failure {
  return new Failure("cancelled", "Nothing was changed.", "Run the command again to start over.");
}
