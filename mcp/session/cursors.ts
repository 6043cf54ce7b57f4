import { Failure } from "../../lib/base/failure.ts";
import type { Position } from "../../lib/markup/paging.ts";
import { takePart } from "../../lib/markup/paging.ts";
import { maskData } from "../../lib/secrets/mask.ts";
import type { SecretStore } from "../../lib/secrets/store.ts";

const MAX_RENDERINGS = 4;
const MAX_CURSORS = 1000;

/** One reply's worth of a long text, under the reply's key for that text, and a `cursor` if there is more. */
export type TextPart<Key extends string> = { [key in Key]: string } & { cursor?: string };

interface Cursor extends Position {
  key: string;
  present(line: string): string;
}

/** A session's frozen renderings, which it reads part by part. */
export class Cursors {
  readonly #cursors = new Map<string, Cursor>();
  readonly #nextNumber: () => number;

  /** A reply is masked as it leaves, but a secret that falls across two parts has to be found before the cut. */
  readonly #secrets: SecretStore;

  constructor(nextNumber: () => number, secrets: SecretStore) {
    this.#secrets = secrets;
    this.#nextNumber = nextNumber;
  }

  /** The first part of rendered lines. `present` gives their controls refs, as they come to be shown. */
  start<Key extends string>(
    key: Key,
    lines: readonly string[],
    maxChars: number,
    present: (line: string) => string,
  ): TextPart<Key> {
    const part = this.#part({ key, lines, index: 0, present }, maxChars);
    const kept = new Set(
      [...new Set([...this.#cursors.values()].map((cursor) => cursor.lines))].slice(-MAX_RENDERINGS),
    );
    for (const [id, cursor] of this.#cursors) if (!kept.has(cursor.lines)) this.#cursors.delete(id);
    return part as TextPart<Key>;
  }

  /** The same for text that holds no controls. */
  startText<Key extends string>(key: Key, text: string, maxChars: number): TextPart<Key> {
    if (text.length <= maxChars) return { [key]: text } as TextPart<Key>;
    return this.start(key, maskData(text, this.#secrets).split("\n"), maxChars, String);
  }

  next(id: string, maxChars: number): TextPart<string> {
    const cursor = this.#cursors.get(id.trim());
    if (cursor) return this.#part(cursor, maxChars);
    const message = `There is no cursor ${id}; only the last ${MAX_RENDERINGS} long replies can be continued.`;
    throw new Failure("stale_ref", message, { advice: "snapshotAgain" });
  }

  #part(from: Cursor, maxChars: number): TextPart<string> {
    const { text, next } = takePart(from, maxChars, from.present, this.#secrets.mask);
    if (!next) return { [from.key]: text };
    const cursor = `c${this.#nextNumber()}`;
    this.#cursors.set(cursor, { ...from, ...next });
    for (const id of this.#cursors.keys().take(Math.max(0, this.#cursors.size - MAX_CURSORS))) this.#cursors.delete(id);
    return { [from.key]: text, cursor };
  }
}
