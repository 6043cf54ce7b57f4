import { Failure } from "../../lib/base/failure.ts";
import { type Position, takePart } from "../../lib/markup/paging.ts";
import type { Reply } from "../definition/define-tool.ts";

const MAX_RENDERINGS = 4;
const MAX_CURSORS = 1000;

interface Cursor extends Position {
  /** The reply's key for this text, such as `page`. */
  key: string;
  present(line: string): string;
}

/** A session's frozen renderings, which it reads part by part. */
export class Cursors {
  readonly #cursors = new Map<string, Cursor>();
  readonly #present: (line: string) => string;
  readonly #nextNumber: () => number;

  constructor(present: (line: string) => string, nextNumber: () => number) {
    this.#present = present;
    this.#nextNumber = nextNumber;
  }

  /** The first part of rendered lines under `key` and, if there is more, a `cursor`. */
  start(key: string, lines: readonly string[], maxChars: number, present = this.#present): Reply {
    const part = this.#part({ key, lines, index: 0, present }, maxChars);
    const kept = new Set(
      [...new Set([...this.#cursors.values()].map((cursor) => cursor.lines))].slice(-MAX_RENDERINGS),
    );
    for (const [id, cursor] of this.#cursors) if (!kept.has(cursor.lines)) this.#cursors.delete(id);
    return part;
  }

  /** The same for text that holds no controls. */
  startText(key: string, text: string, maxChars: number): Reply {
    return text.length <= maxChars ? { [key]: text } : this.start(key, text.split("\n"), maxChars, String);
  }

  next(id: string, maxChars: number): Reply {
    const cursor = this.#cursors.get(id.trim());
    if (cursor) return this.#part(cursor, maxChars);
    throw new Failure(
      "stale_ref",
      `There is no cursor ${id}; only the last ${MAX_RENDERINGS} long replies can be continued.`,
      "Take a new browser_snapshot.",
    );
  }

  #part(from: Cursor, maxChars: number): Reply {
    const { text, next } = takePart(from, maxChars, from.present);
    if (!next) return { [from.key]: text };
    const cursor = `c${this.#nextNumber()}`;
    this.#cursors.set(cursor, { ...from, ...next });
    for (const id of this.#cursors.keys().take(Math.max(0, this.#cursors.size - MAX_CURSORS))) this.#cursors.delete(id);
    return { [from.key]: text, cursor };
  }
}
