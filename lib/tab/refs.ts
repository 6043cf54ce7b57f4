import { Failure } from "../base/failure.ts";
import { toMarkdown } from "../markup/markdown.ts";
import type { World } from "./world.ts";

const MAX_REFS = 200_000;

/** One element of one document. */
export interface PageElement<Document = World> {
  world: Document;
  id: number;
}

export function markedIdOf({ world, id }: PageElement<Pick<World, "key">>): string {
  return `${world.key}.${id}`;
}

/** A session's refs. One is given out only when a reply shows its element, which keeps the numbers short. */
export class Refs<Document extends Pick<World, "key"> = World> {
  readonly #nextNumber: () => number;
  readonly #documents = new Map<number, { world: Document; refs: Map<number, string> }>();
  readonly #elements = new Map<string, PageElement<Document>>();
  #highest: number;

  constructor(nextNumber: () => number, highestSoFar: number) {
    this.#nextNumber = nextNumber;
    this.#highest = highestSoFar;
  }

  addWorld(world: Document): void {
    this.#documents.set(world.key, { world, refs: new Map() });
  }

  dropWorld({ key }: Document): void {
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

  element(ref: string): PageElement<Document> {
    const element = this.#elements.get(ref);
    if (element) return element;
    const next = "Take a new browser_snapshot, and use a ref from it.";
    if (Number(ref.slice(1)) <= this.#highest)
      throw new Failure("stale_ref", `${ref} was on a page that is gone.`, next);
    throw new Failure("not_found", `This session has been shown no ${ref}.`, next);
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
