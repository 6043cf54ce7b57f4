import { Failure } from "../base/failure.ts";
import { toMarkdown } from "../markup/markdown.ts";
import type { ElementFacts } from "../markup/markers.ts";
import { labelMarkup } from "../markup/markers.ts";
import type { PageElement, World } from "./world.ts";

const MAX_REFS = 200_000;

/** An element as a reply names it. As text or JSON it is Markdown, such as `[Save](button e4)`. */
export class ElementInfo {
  readonly ref: string;
  readonly role: string;
  readonly name: string;
  readonly states: string;
  /** The text of its row, where its name alone does not say which it is. */
  readonly row: string | undefined;
  /** Its id or classes, for a developer who searches the source. */
  readonly hint: string | undefined;

  constructor(ref: string, { role, name, states, row, hint }: ElementFacts) {
    this.ref = ref;
    this.role = role;
    this.name = name;
    this.states = states;
    this.row = row;
    this.hint = hint;
  }

  toString(): string {
    return toMarkdown(labelMarkup({ ...this, markedId: "0" }), () => this.ref);
  }

  toJSON(): string {
    return this.toString();
  }
}

export function markedIdOf({ world, id }: PageElement): string {
  return `${world.key}.${id}`;
}

/** A session's refs. One is given out only when a reply shows its element, which keeps the numbers short. */
export class Refs {
  readonly #nextNumber: () => number;
  readonly #documents = new Map<number, { world: World; refs: Map<number, string> }>();
  readonly #elements = new Map<string, PageElement>();
  #highest: number;

  constructor(nextNumber: () => number, highestSoFar: number) {
    this.#nextNumber = nextNumber;
    this.#highest = highestSoFar;
  }

  addWorld(world: World): void {
    this.#documents.set(world.key, { world, refs: new Map() });
  }

  dropWorld({ key }: World): void {
    for (const ref of this.#documents.get(key)?.refs.values() ?? []) this.#elements.delete(ref);
    this.#documents.delete(key);
  }

  readonly refOf = (markedId: string): string => {
    const [key = 0, id = 0] = markedId.split(".").map(Number);
    const document = this.#documents.get(key);
    const known = document?.refs.get(id);
    if (known) return known;
    this.#highest = this.#nextNumber();
    const ref = `e${this.#highest}`;
    if (document) {
      document.refs.set(id, ref);
      this.#elements.set(ref, { world: document.world, id });
      if (this.#elements.size > MAX_REFS) this.#forgetOldest();
    }
    return ref;
  };

  element(ref: string): PageElement {
    const element = this.#elements.get(ref);
    if (element) return element;
    const next = { advice: "newRef" } as const;
    if (Number(ref.slice(1)) <= this.#highest)
      throw new Failure("stale_ref", `${ref} was on a page that is gone.`, next);
    throw new Failure("not_found", `This session has been shown no ${ref}.`, next);
  }

  describe(facts: ElementFacts): ElementInfo {
    return new ElementInfo(this.refOf(facts.markedId), facts);
  }

  /** A rendered line as the agent reads it. */
  readonly present = (line: string): string => toMarkdown(line, this.refOf);

  /** An application can show new elements for ever without leaving its document. */
  #forgetOldest(): void {
    for (const [ref, { world, id }] of this.#elements.entries().take(MAX_REFS / 10)) {
      this.#elements.delete(ref);
      this.#documents.get(world.key)?.refs.delete(id);
    }
  }
}
