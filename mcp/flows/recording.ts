import type { RecordedAction, RecordedLocator } from "../../lib/page-api/recorder.ts";
import { MAX_STEPS } from "./flow-steps.ts";

const MAX_RECORDED_CHARS = 1_000_000;
const MAX_WARNINGS = 50;

interface Entry extends RecordedAction {
  args: Record<string, unknown>;
  chars: number;
  /** It opened a file chooser, so the files that come next make it an upload. */
  openedChooser?: boolean;
}

/** The steps of one recording, with what belongs together made into one. */
export class Recording {
  readonly warnings = new Set<string>();
  readonly #entries: Entry[] = [];
  /** Placeholders by site and field: one site's password must never be typed into another's. */
  readonly #secrets = new Map<string, string>();
  #chars = 0;

  get isFull(): boolean {
    return this.#entries.length >= MAX_STEPS || this.#chars >= MAX_RECORDED_CHARS;
  }

  get steps(): Record<string, unknown>[] {
    return this.#entries.map(({ type, on, onto, args }) => {
      const all = Object.entries({ ...args, ...asTarget(onto?.place) }).filter(([, value]) => value !== undefined);
      return { type, ...on?.place, args: all.length ? Object.fromEntries(all) : undefined };
    });
  }

  get allWarnings(): string[] {
    const fragile = this.#entries.flatMap(({ on, onto }, index) =>
      on?.byPosition || onto?.byPosition ? index + 1 : [],
    );
    const position = `An element is known only by its position in step ${fragile.join(", ")}.`;
    return [...(fragile.length ? [position] : []), ...this.warnings];
  }

  warn(message: string): void {
    if (this.warnings.size < MAX_WARNINGS) this.warnings.add(message);
  }

  /** Returns whether the action began a step, rather than adding to the last. */
  add(action: RecordedAction, origin = ""): boolean {
    const entry: Entry = { ...action, args: { ...action.args }, chars: JSON.stringify(action).length };
    if (entry.chars > MAX_RECORDED_CHARS) {
      this.warn(`A text of more than ${MAX_RECORDED_CHARS} characters is left out.`);
      return false;
    }
    if (typeof entry.args.secret === "string") entry.args.secret = this.#placeholder(entry.args.secret, origin);
    if (action.replacesPress && this.#entries.at(-1)?.type === "press_key") this.#pop();
    const last = this.#entries.at(-1);
    const continues = action.key !== undefined && last?.key === action.key;
    const answersChooser = action.type === "set_file_input" && last?.openedChooser;
    if (last && (continues || answersChooser)) {
      this.#pop();
      entry.on = last.on;
      if (action.type === "scroll")
        for (const axis of ["deltaX", "deltaY"]) entry.args[axis] = Number(last.args[axis]) + Number(entry.args[axis]);
    }
    this.#entries.push(entry);
    this.#chars += entry.chars;
    return !continues && !answersChooser;
  }

  noteChooser(): void {
    const last = this.#entries.at(-1);
    if (last?.on && (last.type === "click" || last.type === "press_key")) last.openedChooser = true;
  }

  /** Makes one step of the clicks of a double or triple click. */
  joinClicks(count: number): void {
    const [first, second] = this.#entries.slice(-2);
    if (first?.type !== "click" || second?.type !== "click" || count > 3) return;
    if ((first.args.clickCount ?? 1) !== count - 1 || !isSame(first.on?.place, second.on?.place)) return;
    first.args.clickCount = count;
    this.#pop();
  }

  #pop(): void {
    this.#chars -= this.#entries.pop()?.chars ?? 0;
  }

  #placeholder(wanted: string, origin: string): string {
    const key = `${origin} ${wanted}`;
    const taken = new Set(this.#secrets.values());
    for (let number = 1; !this.#secrets.has(key); number++) {
      const name = number === 1 ? wanted : `${wanted}_${number}`;
      if (!taken.has(name)) this.#secrets.set(key, name);
    }
    return this.#secrets.get(key) as string;
  }
}

/** The frame and the document are added to a place a moment after it is recorded. */
function isSame(first: RecordedLocator | undefined, second: RecordedLocator | undefined): boolean {
  const own = (place: RecordedLocator | undefined): string =>
    JSON.stringify([place?.role, place?.name ?? place?.selector, place?.row]);
  return own(first) === own(second);
}

function asTarget({ selector, role, name, row, pierceShadow }: RecordedLocator = {}): Record<string, unknown> {
  return { targetSelector: selector, targetRole: role, targetName: name, targetRow: row, pierceShadow };
}
