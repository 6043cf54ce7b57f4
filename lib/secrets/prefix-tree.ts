interface Node<Value> {
  /** The characters on the edge that leads here. */
  edge: string;
  value?: Value;
  /** The value of one of the keys that end here or below. */
  sample: Value;
  children?: Map<number, Node<Value>>;
}

export interface Match<Value> {
  value: Value;
  start: number;
  end: number;
  /** False if the text goes on differently from the key, or ends. */
  isWhole: boolean;
}

export const MIN_KEY_CHARS = 4;
const FILTER_SIZE = 1 << 18;

function hashAt(text: string, at: number): number {
  const hash = ((text.charCodeAt(at) * 67 + text.charCodeAt(at + 1)) * 67 + text.charCodeAt(at + 2)) * 67;
  return (hash + text.charCodeAt(at + 3)) & (FILTER_SIZE - 1);
}

/** A radix tree, which finds its keys in a text in a time that does not depend on how many there are. */
export class PrefixTree<Value> {
  readonly #roots = new Map<number, Node<Value>>();
  /** Marks the beginnings of keys, so that most places in a text cost no search. */
  #filter: Uint8Array | undefined;

  add(key: string, value: Value): void {
    this.#filter ??= new Uint8Array(FILTER_SIZE);
    this.#filter[hashAt(key, 0)] = 1;
    for (let at = 0, siblings = this.#roots; ; ) {
      const node = siblings.get(key.charCodeAt(at));
      if (!node) return void siblings.set(key.charCodeAt(at), { edge: key.slice(at), value, sample: value });
      const shared = sharedLength(node.edge, key, at);
      if (shared < node.edge.length) {
        const rest = { ...node, edge: node.edge.slice(shared) };
        node.edge = node.edge.slice(0, shared);
        node.value = undefined;
        node.children = new Map([[rest.edge.charCodeAt(0), rest]]);
      }
      at += shared;
      if (at === key.length) return void Object.assign(node, { value });
      node.children ??= new Map();
      siblings = node.children;
    }
  }

  /** Each key in `text`, and each beginning of one that has `minPart` characters or more. */
  *matches(text: string, minPart: number): Generator<Match<Value>> {
    const filter = this.#filter;
    for (let start = 0; filter && start + MIN_KEY_CHARS <= text.length; start++) {
      if (!filter[hashAt(text, start)]) continue;
      let end = start;
      for (let node = this.#roots.get(text.charCodeAt(end)); node; ) {
        const shared = sharedLength(node.edge, text, end);
        end += shared;
        const isPassed = shared === node.edge.length;
        const next: Node<Value> | undefined = isPassed ? node.children?.get(text.charCodeAt(end)) : undefined;
        if (isPassed && node.value !== undefined) yield { value: node.value, start, end, isWhole: true };
        else if (!next && end - start >= minPart) yield { value: node.sample, start, end, isWhole: false };
        node = next;
      }
    }
  }
}

function sharedLength(edge: string, text: string, at: number): number {
  let length = 0;
  while (length < edge.length && edge.charCodeAt(length) === text.charCodeAt(at + length)) length++;
  return length;
}
