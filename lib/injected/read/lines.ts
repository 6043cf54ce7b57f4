import { DIRECTIVE } from "../../markup/markers.ts";

/** Collects the lines of one block. */
export class Lines {
  readonly #done: string[] = [];
  #open = "";
  /** Whether the open line ends in a space. Reading its end instead would flatten the rope on every write. */
  #spaced = true;

  /** Adds collapsed text to the open line. */
  write(text: string): void {
    const added = this.#spaced && text[0] === " " ? text.slice(1) : text;
    if (!added) return;
    this.#open += added;
    this.#spaced = added.endsWith(" ");
  }

  /** Adds text with a space on each side. */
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
    if (line || keepBlank) this.#done.push(line);
    this.#open = "";
    this.#spaced = true;
  }

  finish(): string[] {
    this.end();
    return this.#done;
  }

  addBlock(lines: readonly string[]): void {
    this.end();
    for (const line of lines) this.#done.push(line);
  }
}

/** Whether a line is a directive, a heading, a table row or a code fence. */
export function isStructure(line: string): boolean {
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

/** Gives a link's markup the leading and trailing spaces of its text, which its trimmed name has lost. */
export function spacedLike(text: string, markup: string): string {
  return `${/^\s/.test(text) ? " " : ""}${markup}${/\s$/.test(text) ? " " : ""}`;
}
