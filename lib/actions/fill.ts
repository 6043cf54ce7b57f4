import { Failure, ignore } from "../base/failure.ts";
import { SETTLE_TIMINGS } from "../page-api/timings.ts";
import type { FieldKind, FieldState } from "../page-api/types.ts";
import type { Target } from "../snapshot/target.ts";
import type { ElementInfo } from "../tab/refs.ts";
import type { PageElement, World } from "../tab/world.ts";
import type { Action } from "./action.ts";
import type { ReadyElement } from "./actionable.ts";
import { NotYet } from "./actionable.ts";
import {
  deleteSelection,
  enterInEditor,
  focus,
  notForSecrets,
  readBack,
  selectInEditor,
  whenFieldReady,
} from "./field.ts";
import { insertText, pressNamed, typeText } from "./keyboard.ts";
import { click, clickReady } from "./mouse.ts";

export type FillValue = string | number | boolean | string[];

const MAX_SLIDER_STEPS = 1000;

/** A field that has been filled, and what reading it back should give. */
export interface Filled extends PageElement {
  info: ElementInfo;
  kind: FieldKind;
  expected: string;
  /** The boxes over which a code was spread. */
  boxes?: number[];
}

/** Replaces the value of any kind of field. */
export function fill(action: Action, target: Target & { secret?: boolean }, value: FillValue): Promise<Filled> {
  return whenFieldReady(action, target, async (ready, kind) => {
    const { world, id, info } = ready;
    if (Array.isArray(value) && kind !== "select")
      throw new Failure("invalid_argument", `${info} takes one value, not a list.`, "Pass a string.");
    if (target.secret && !(await world.call(action.deadline, "concealField", id))) throw notForSecrets(String(info));
    action.actOn(ready);
    const expected = await FILLERS[kind](action, ready, value);
    if (expected instanceof NotYet) return expected;
    return { world, id, info, kind, ...(typeof expected === "string" ? { expected } : expected) };
  });
}

/** Fires the last field's change event. Moving on to the next field has fired the others'. */
export async function commit(action: Action, last: Filled | undefined): Promise<void> {
  if (last?.kind !== "text" || last.boxes || action.isInterrupted) return;
  await action.input(() => last.world.send("commitField", last.id, last.expected === "").catch(ignore));
}

type Expected = string | Pick<Filled, "expected" | "boxes">;
type Filler = (action: Action, field: ReadyElement, value: FillValue) => Promise<Expected | NotYet>;

const FILLERS: Record<FieldKind, Filler> = {
  async text(action, field, value) {
    const { tab, deadline } = action;
    const { world, id } = field;
    const text = String(value).replace(/\r\n?/g, "\n");
    const [unfocused, , boxes, changesBefore, isSecret] = await Promise.all([
      focus(action, field, "all"),
      world.call(deadline, "checkText", id, text),
      world.call(deadline, "spreadOverBoxes", id, text),
      world.call(deadline, "causedCount"),
      world.call(deadline, "concealField", id),
    ]);
    // The page sees only parts of a code that is spread over boxes.
    if (isSecret) tab.secrets.learnTyped(text);
    if (unfocused) return unfocused;
    if (boxes) return fillBoxes(action, world, boxes);
    if (!text) return deleteSelection(action, field).then(() => text);
    const sentBefore = tab.effects.sent;
    await insertText(action, text, field, true);
    const kept = await readBack(action, field);
    if (!kept || text.includes("\n") || couldBeFormatted(text, kept.value)) return text;
    // A mask that works on key events takes nothing, or nonsense, from inserted text. But so does a field that has sent
    // the value and emptied itself, so it is typed again only if it listens for keys and the page has done nothing else.
    const wasRefused = async (): Promise<boolean> => {
      if (!(await world.driver.listensForKeys?.(id))) return false;
      await world.call(deadline, "settle", SETTLE_TIMINGS.stepping);
      const isUnchanged = (await world.call(deadline, "causedCount")) === changesBefore;
      return isUnchanged && tab.effects.sent === sentBefore && !action.isInterrupted;
    };
    if (!(await wasRefused().catch(ignore)) || (await focus(action, field, "all"))) return text;
    await deleteSelection(action, field);
    await typeText(action, field, text);
    return text;
  },

  async editor(action, field, value) {
    const text = String(value).replace(/\r\n?/g, "\n");
    const unfocused = await focus(action, field, "all");
    if (unfocused) return unfocused;
    await selectInEditor(action, field, "all");
    await (text ? enterInEditor(action, field, text) : pressNamed(action, field, "Backspace"));
    return text;
  },

  async select(action, { world, id }, value) {
    const wanted = Array.isArray(value) ? value : [String(value)];
    return (await action.input(() => world.send("chooseOptions", id, wanted))) ?? wanted.join(", ");
  },

  async direct(action, { world, id }, value) {
    return (await action.input(() => world.send("setValue", id, String(value)))) ?? String(value);
  },

  async toggle(action, field, value) {
    const wanted = String(toBoolean(value, field.info));
    // A mixed checkbox may need two clicks.
    for (let clicks = 0; clicks < 2; clicks++) {
      const state = (await readBack(action, field))?.value;
      if (state === undefined || state === wanted) break;
      if (wanted === "false" && field.info.role.endsWith("radio"))
        throw new Failure(
          "not_actionable",
          `${field.info} cannot be turned off by itself.`,
          "Choose another of its group.",
        );
      const clicked = await clickReady(action, field);
      if (clicked instanceof NotYet) return clicked;
      if (state !== "mixed") break;
    }
    return wanted;
  },

  async slider(action, field, value) {
    const wanted = Number(value);
    if (Number.isNaN(wanted)) throw new Failure("invalid_argument", `${field.info} takes a number.`, "Pass a number.");
    const unfocused = await focus(action, field, "as-is");
    if (unfocused) return unfocused;
    const read = (): Promise<number> => field.world.call(action.deadline, "sliderPosition", field.id);
    let position = await read();
    const direction = Math.sign(wanted - position);
    for (
      let step = 0;
      step < MAX_SLIDER_STEPS && direction !== 0 && Math.sign(wanted - position) === direction;
      step++
    ) {
      await pressNamed(action, field, direction > 0 ? "ArrowRight" : "ArrowLeft");
      const previous = position;
      position = await read();
      if (position === previous) break;
    }
    return String(wanted);
  },

  async picker(action, field, value) {
    const opened =
      (await field.world.call(action.deadline, "isExpanded", field.id)) || (await clickReady(action, field));
    if (opened instanceof NotYet) return opened;
    await click(action, { role: "option", name: String(value) });
    return String(value);
  },
};

async function fillBoxes(action: Action, world: World, boxes: { id: number; text: string }[]): Promise<Expected> {
  for (const { id, text } of boxes) {
    const box = { world, id };
    // The last digit often sends the code, and the boxes go.
    const state = action.isInterrupted ? undefined : await readBack(action, box);
    if (!state || (!text && !state.value)) continue;
    action.actOn(box);
    if (await focus(action, box, "all")) break;
    await (text ? typeText(action, box, text) : deleteSelection(action, box));
    // A focus that the page moves a moment later would take the next box's key.
    if (!action.isInterrupted) await world.call(action.deadline, "makeRoomForKey").catch(ignore);
  }
  return { expected: boxes.map(({ text }) => text).join(""), boxes: boxes.map(({ id }) => id) };
}

function toBoolean(value: FillValue, field: ElementInfo): boolean {
  const word = String(value).trim().toLowerCase();
  if (/^(?:true|on|yes|checked|1)$/.test(word)) return true;
  if (/^(?:false|off|no|unchecked|0|)$/.test(word)) return false;
  throw new Failure(
    "invalid_argument",
    `${field} is on or off, and cannot hold ${JSON.stringify(value)}.`,
    "Pass true or false.",
  );
}

/** Whether a field could have made `kept` of `typed` by adding punctuation, changing case or stopping at its length. */
function couldBeFormatted(typed: string, kept: string): boolean {
  const essence = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, "").toLowerCase();
  return essence(kept).includes(essence(typed)) || (kept !== "" && typed.startsWith(kept));
}

export function holdsExpected({ kind, expected }: Filled, { value, partial }: FieldState): boolean {
  if (kind === "picker") return value.toLowerCase().includes(expected.toLowerCase());
  if (kind === "slider") return Number.parseFloat(value.replace(/^[^\d-]+/, "")) === Number(expected);
  if (kind !== "editor") return value === expected;
  if (value.trimEnd() === expected.trimEnd()) return true;
  // A code editor draws tabs as spaces, may wrap lines, and may draw only those in view.
  const squeeze = (text: string): string => text.replace(/\s+/g, "");
  return (
    partial &&
    (squeeze(value) === squeeze(expected) || (value.includes("\n") && squeeze(expected).includes(squeeze(value))))
  );
}
