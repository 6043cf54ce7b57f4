/** State and behaviour that is attached to a session, a tab or a browser, and ends with it. */
export interface Feature {
  /** It holds something that would be lost with the daemon, which an upgrade therefore does not replace. */
  readonly holdsWork?: boolean;
  dispose?(): void;
}

/** The features of one owner. Each is a class, which is constructed with `args` when it is first asked for. */
export class Features<Args extends unknown[]> {
  readonly #args: Args;
  readonly #all = new Map<unknown, Feature>();

  constructor(...args: Args) {
    this.#args = args;
  }

  get holdsWork(): boolean {
    return this.#all.values().some(({ holdsWork }) => holdsWork);
  }

  get<T extends object>(Kind: new (...args: Args) => T): T {
    if (!this.#all.has(Kind)) this.#all.set(Kind, new Kind(...this.#args));
    return this.#all.get(Kind) as T;
  }

  dispose(): void {
    for (const feature of this.#all.values()) feature.dispose?.();
  }
}
