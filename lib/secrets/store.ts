import { declaredSecrets, fieldsInMarkup } from "./declared.ts";
import { type Span, unescapeAll } from "./escapes.ts";
import { isRandom, MASK, NO_SECRET } from "./names.ts";
import { MIN_KEY_CHARS, PrefixTree } from "./prefix-tree.ts";

/** A `stored` value comes from a cookie, storage or a hidden field, and becomes `displayed` data if a page shows it. */
export type SecretKind = "certain" | "stored" | "displayed";

interface Secret {
  value: string;
  kind: SecretKind;
}

const MIN_SECRET_CHARS = 3;
const MAX_SECRET_CHARS = 20_000;
/** Past this, the oldest half is forgotten, stored values first. */
const MAX_STORE_CHARS = 20_000_000;
const ENTRY_OVERHEAD_CHARS = 100;
/** The least that is taken for the rest of a secret beside a `…`, and at the very end of a text. */
const MIN_BESIDE_CUT = 6;
const MIN_AT_END = 12;
const BASE64_RUN = /[\w+/-]{8,}/g;

/** A short or dictionary password, which prose can hold by chance. */
function isWeak(value: string): boolean {
  return value.length < 6 || (value.length < 14 && /^\p{L}\p{Ll}*$/u.test(value));
}

/** A form sends a space as `+`. */
const foldSpaces = (text: string): string => text.replaceAll(" ", "+");
const reversed = (text: string): string => text.split("").reverse().join("");

/** What one session knows to be secret, and the masking of it. */
export class SecretStore {
  /** Grows with each reading of a page, which brings that page's secrets with it. */
  pageReads = 0;
  /** A secret field has held something. */
  hasEnteredValues = false;
  readonly #secrets = new Map<string, Secret>();
  readonly #weak = new Set<string>();
  /** What each tab displayed when it was last read. */
  readonly #displays = new Map<string, readonly string[]>();
  #forwards = new PrefixTree<Secret>();
  #backwards = new PrefixTree<Secret>();
  /** Only a text with a cut in it needs `#backwards`. */
  #notYetBackwards: Secret[] = [];
  #chars = 0;
  #areDisplaysSearched = true;
  #beingTyped = "";

  constructor(known: Iterable<[string, SecretKind]> = []) {
    for (const [value, kind] of known) this.learn(value, kind);
  }

  /** For a store in another thread. */
  get known(): [string, SecretKind][] {
    this.#finishTyping();
    this.#searchDisplays();
    return [...this.#secrets.values()].map(({ value, kind }) => [value, kind]);
  }

  learn(given: string, kind: SecretKind = "certain"): void {
    if (given.length < MIN_SECRET_CHARS || given.length > MAX_SECRET_CHARS || NO_SECRET.test(given)) return;
    const known = this.#secrets.get(given);
    if (known && kind === "certain") known.kind = kind;
    if (known) return;
    if (this.#chars > MAX_STORE_CHARS) this.#forgetOldest();
    // Joining makes a copy. A mere slice would keep all of a request's body in memory.
    const value = [...given].join("");
    const secret = { value, kind };
    this.#secrets.set(value, secret);
    this.#chars += value.length + ENTRY_OVERHEAD_CHARS;
    if (isWeak(value)) return void this.#weak.add(foldSpaces(value));
    for (const key of keysOf(value)) this.#forwards.add(key, secret);
    this.#notYetBackwards.push(secret);
    if (kind === "stored") this.#areDisplaysSearched = false;
  }

  /** Takes what a secret field holds after each key. Only the finished value counts, as its beginning may be a word. */
  learnTyped(value: string): void {
    if (!value.startsWith(this.#beingTyped)) this.#finishTyping();
    this.#beingTyped = value;
    this.hasEnteredValues = true;
  }

  learnFound(found: readonly { value: string; kind: "entered" | "stored" }[]): void {
    for (const { value, kind } of found) kind === "entered" ? this.learnTyped(value) : this.learn(value, kind);
  }

  /** Learns what a URL or a request's body declares, as a page may repeat it without its name. */
  learnFromRequest(text: string): void {
    for (const [start, end] of declaredSecrets(text, () => false)) this.learn(text.slice(start, end));
  }

  /** The same for any text. That may be a manual with a placeholder in it, so only a generated value counts. */
  learnFromText(text: string): void {
    for (const { tokens } of fieldsInMarkup(text)) for (const token of tokens) this.learn(token, "stored");
    // A private key is learned line by line.
    for (const [start, end] of declaredSecrets(text, () => false))
      for (const part of text.slice(start, end).split(/\s|\\n/)) this.learnIfGenerated(part);
  }

  learnIfGenerated(value: string): void {
    if (isRandom(value) || /^(?=.*\d)(?=.*[a-z])\S{8,100}$/i.test(value)) this.learn(value);
  }

  /** Without `lines`, the tab has closed. */
  noteDisplayed(tabId: string, lines?: readonly string[]): void {
    this.pageReads++;
    if (lines) this.#displays.set(tabId, lines);
    else this.#displays.delete(tabId);
    this.#areDisplaysSearched = false;
  }

  /** Whether all of a field's value is a weak secret, which `mask` finds only beside its name. */
  readonly isWeakSecret = (value: string): boolean => {
    this.#finishTyping();
    return this.#weak.size > 0 && this.#weak.has(foldSpaces(value));
  };

  /** Replaces every secret, in each usual encoding, and what a cut has left of one. */
  readonly mask = (text: string): string => {
    if (text.length < MIN_KEY_CHARS) return text;
    this.#finishTyping();
    const spans = this.#spansIn(text).sort(([a], [b]) => a - b);
    let [masked, position] = ["", -1];
    for (const [start, end] of spans) {
      // A number in JSON becomes a string.
      const isNumber = /": ?$/.test(text.slice(Math.max(0, start - 3), start)) && /^[,}\s]/.test(text[end] ?? "");
      if (start > position) masked += text.slice(Math.max(0, position), start) + (isNumber ? `"${MASK}"` : MASK);
      position = Math.max(position, end);
    }
    return masked + text.slice(Math.max(0, position));
  };

  #spansIn(source: string): Span[] {
    const unescaped = unescapeAll(source);
    const search = (text: string): Span[] => [...this.#knownIn(text), ...declaredSecrets(text, this.isWeakSecret)];
    const spans = search(source).concat(unescaped ? search(unescaped.text).map(unescaped.original) : []);
    if (this.#secrets.size === 0) return spans;
    for (const { 0: run, index } of (unescaped?.text ?? source).matchAll(BASE64_RUN)) {
      const span: Span = [index, index + run.length];
      if (/.[A-Z]/.test(run) && this.#isInBase64(run)) spans.push(unescaped?.original(span) ?? span);
    }
    return spans;
  }

  /** The run may begin with something else, so each of the four alignments is tried. */
  #isInBase64(run: string): boolean {
    return [0, 1, 2, 3].some((skipped) => {
      const decoded = Buffer.from(run.slice(skipped), "base64").toString();
      const texts = [decoded, unescapeAll(decoded)?.text ?? ""];
      return texts.some((text) =>
        this.#forwards.matches(foldSpaces(text), Infinity).some(({ value }) => this.#isHidden(value)),
      );
    });
  }

  *#knownIn(source: string): Generator<Span> {
    if (this.#secrets.size === 0) return;
    const text = foldSpaces(source);
    const isDigit = (index: number): boolean => /\d/.test(text[index] ?? "");
    for (const { value: secret, start, end, isWhole } of this.#forwards.matches(text, MIN_BESIDE_CUT)) {
      const isCut = text[end] === "…" || (end === text.length && end - start >= MIN_AT_END);
      const isInNumber = /^\d{1,11}$/.test(secret.value) && (isDigit(start - 1) || isDigit(end));
      if ((isWhole ? !isInNumber : isCut) && this.#isHidden(secret)) yield [start, end];
    }
    // Chrome shortens a long string in the console by taking out its middle.
    for (const { 1: after = "", index } of text.matchAll(/…([^…\n]{6,200})/g)) {
      for (const secret of this.#notYetBackwards.splice(0))
        for (const key of keysOf(secret.value)) this.#backwards.add(reversed(key), secret);
      for (const { value: secret, start, end } of this.#backwards.matches(reversed(after), MIN_BESIDE_CUT))
        if (end === after.length && this.#isHidden(secret)) yield [index + 1, index + 1 + end - start];
    }
  }

  #isHidden(secret: Secret): boolean {
    if (secret.kind === "stored") this.#searchDisplays();
    return secret.kind !== "displayed";
  }

  #searchDisplays(): void {
    if (this.#areDisplaysSearched) return;
    this.#areDisplaysSearched = true;
    for (const lines of this.#displays.values())
      for (const { value: secret } of this.#forwards.matches(foldSpaces(lines.join("\n")), Infinity))
        if (secret.kind === "stored") secret.kind = "displayed";
  }

  #finishTyping(): void {
    const value = this.#beingTyped;
    if (!value) return;
    this.#beingTyped = "";
    // Pages regroup the digits of a card or a code, and trim what they send.
    const digits = /^[\d -]{6,23}$/.test(value) ? value.replace(/\D/g, "") : "";
    const grouped = digits.length >= 12 ? [" ", "-"].map((gap) => digits.replace(/\d{4}(?!$)/g, `$&${gap}`)) : [];
    for (const spelling of [value, value.trim(), digits, ...grouped]) this.learn(spelling);
  }

  #forgetOldest(): void {
    const all = [...this.#secrets.values()];
    const byWorth = [...all.filter(({ kind }) => kind !== "certain"), ...all.filter(({ kind }) => kind === "certain")];
    this.#secrets.clear();
    this.#weak.clear();
    [this.#forwards, this.#backwards, this.#notYetBackwards, this.#chars] = [new PrefixTree(), new PrefixTree(), [], 0];
    for (const { value, kind } of byWorth.slice(all.length / 2)) this.learn(value, kind);
  }
}

/** A cookie is often stored escaped, and repeated plain. */
function keysOf(value: string): string[] {
  return [value, unescapeAll(value)?.text ?? ""].filter((key) => key.length >= MIN_KEY_CHARS).map(foldSpaces);
}
