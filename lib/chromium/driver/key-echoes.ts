/** A page reports a key about when Chrome acknowledges it. Some, such as those that a list box takes, it never sees. */
const ECHO_MS = 2000;

/** Tells the keys that we sent to a page from a person's, by counting: the page reports both alike. */
export class KeyEchoes {
  readonly #expected: { until: number }[] = [];

  /** `sending` presses one key, with any modifiers. */
  async expect<T>(sending: () => Promise<T>): Promise<T> {
    const echo = { until: Infinity };
    this.#dropLate();
    this.#expected.push(echo);
    try {
      return await sending();
    } finally {
      echo.until = performance.now() + ECHO_MS;
    }
  }

  /** Whether a key that the page has just reported was ours. */
  claim(): boolean {
    this.#dropLate();
    return this.#expected.shift() !== undefined;
  }

  #dropLate(): void {
    while ((this.#expected[0]?.until ?? Infinity) < performance.now()) this.#expected.shift();
  }
}
