import { Failure, ignore, isFailure } from "../base/failure.ts";
import { shorten } from "../base/text.ts";
import { listensForKeys } from "../chromium/driver/discover.ts";
import { primaryModifier } from "../page-api/keys.ts";
import type { FieldKind, FieldState } from "../page-api/types.ts";
import type { Target } from "../snapshot/locate.ts";
import type { PageElement } from "../tab/refs.ts";
import type { World } from "../tab/world.ts";
import type { Action } from "./action.ts";
import { type Demands, NotYet, type Ready, whenActionable } from "./actionable.ts";
import { insertText, pressNamed, typeText } from "./keyboard.ts";
import { click, clickReady } from "./mouse.ts";

export type FillValue = string | number | boolean | string[];

const MAX_SLIDER_STEPS = 1000;
const REACTION_MS = 600;

/** A field that has been filled, and what reading it back should give. */
export interface Filled extends PageElement {
  label: string;
  kind: FieldKind;
  expected: string;
  /** The boxes over which a code was spread. */
  boxes?: number[];
}

export function onField<T>(
  action: Action,
  target: Target,
  attempt: (ready: Ready, kind: FieldKind) => Promise<T | NotYet>,
): Promise<T> {
  const { tab, deadline } = action;
  let kind: FieldKind = "text";
  const refine: Demands["refine"] = async ({ world, id }) => {
    const field = await world.call(deadline, "fieldOf", id);
    kind = field.kind;
    return { world, id: field.id, need: kind === "toggle" || kind === "picker" ? "enabled" : "editable" };
  };
  return whenActionable(tab, target, { need: "editable", refine, mayMove: true }, deadline, (ready) =>
    attempt(ready, kind),
  );
}

/** Replaces the value of any kind of field. */
export function fill(action: Action, target: Target & { secret?: boolean }, value: FillValue): Promise<Filled> {
  return onField(action, target, async (ready, kind) => {
    const { world, id, label } = ready;
    if (Array.isArray(value) && kind !== "select")
      throw new Failure("invalid_argument", `${label} takes one value, not a list.`, "Pass a string.");
    if (target.secret && !(await world.call(action.deadline, "concealField", id))) {
      const next = "Name a field for a password, a one-time code, a card or a token.";
      throw new Failure("policy_denied", `${label} would show what it holds, so no secret is put in it.`, next);
    }
    world.send("actOn", id).catch(ignore);
    const expected = await FILLERS[kind](action, ready, value);
    if (expected instanceof NotYet) return expected;
    return { world, id, label, kind, ...(typeof expected === "string" ? { expected } : expected) };
  });
}

/** Moving on to the next field commits each but the last. */
export async function commit(action: Action, last: Filled | undefined): Promise<void> {
  if (last?.kind !== "text" || last.boxes || action.isInterrupted) return;
  await action.input(() => last.world.send("commitField", last.id, last.expected === "").catch(ignore));
}

export async function focus(
  { deadline }: Action,
  { world, id }: PageElement,
  selection: "all" | "end" | "as-is",
): Promise<NotYet | undefined> {
  const reason = await world.call(deadline, "focusField", id, selection);
  return reason ? new NotYet(reason) : undefined;
}

/** An editor keeps a selection of its own, which only its own shortcut is sure to set. */
export async function selectInEditor(action: Action, { world }: PageElement, selection: "all" | "end"): Promise<void> {
  const primary = primaryModifier(action.tab.browser.platform);
  await pressNamed(action, selection === "all" ? "a" : primary === "Meta" ? "ArrowDown" : "End", primary);
  await world.call(action.deadline, "settle", 100);
}

export async function enterInEditor(action: Action, { world }: PageElement, text: string): Promise<void> {
  if ((await action.input(() => world.send("pasteText", text))) === false) await insertText(action, text);
}

type Filler = (
  action: Action,
  field: Ready,
  value: FillValue,
) => Promise<string | Pick<Filled, "expected" | "boxes"> | NotYet>;

const FILLERS: Record<FieldKind, Filler> = {
  async text(action, field, value) {
    const text = String(value).replace(/\r\n?/g, "\n");
    const { world, id } = field;
    const [unfocused, , boxes, changesBefore] = await Promise.all([
      focus(action, field, "all"),
      world.call(action.deadline, "checkText", id, text),
      world.call(action.deadline, "spreadOverBoxes", id, text),
      world.call(action.deadline, "causedCount"),
    ]);
    if (unfocused) return unfocused;
    if (boxes) return fillBoxes(action, world, boxes);
    if (!text) return clear(action, field).then(() => text);
    const effectsBefore = action.effectCount;
    await insertText(action, text, true);
    const kept = await readBack(action, field);
    if (!kept || text.includes("\n") || couldBeFormatted(text, kept.value)) return text;
    // A mask that works on key events takes nothing, or nonsense, from inserted text. But so does a field that has sent
    // the value and emptied itself, so it is typed again only if it listens for keys and the page has done nothing else.
    const wasRefused = async (): Promise<boolean> => {
      if (!(await listensForKeys(field))) return false;
      await world.call(action.deadline, "settle", REACTION_MS);
      const isUnchanged = (await world.call(action.deadline, "causedCount")) === changesBefore;
      return isUnchanged && action.effectCount === effectsBefore && !action.isInterrupted;
    };
    if (!(await wasRefused().catch(ignore)) || (await focus(action, field, "all"))) return text;
    await clear(action, field);
    await typeText(action, text, () => Promise.resolve(), field);
    return text;
  },

  async editor(action, field, value) {
    const text = String(value).replace(/\r\n?/g, "\n");
    const unfocused = await focus(action, field, "all");
    if (unfocused) return unfocused;
    await selectInEditor(action, field, "all");
    await (text ? enterInEditor(action, field, text) : pressNamed(action, "Backspace"));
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
    const wanted = String(toBoolean(value, field.label));
    // A mixed checkbox may need two clicks.
    for (let clicks = 0; clicks < 2; clicks++) {
      const state = (await readBack(action, field))?.value;
      if (state === undefined || state === wanted) break;
      if (wanted === "false" && /\]\((?:menuitem)?radio /.test(field.label)) {
        throw new Failure(
          "not_actionable",
          `${field.label} cannot be turned off by itself.`,
          "Choose another of its group.",
        );
      }
      const clicked = await clickReady(action, field);
      if (clicked instanceof NotYet) return clicked;
      if (state !== "mixed") break;
    }
    return wanted;
  },

  async slider(action, field, value) {
    const { world, id, label } = field;
    const wanted = Number(value);
    if (Number.isNaN(wanted)) throw new Failure("invalid_argument", `${label} takes a number.`, "Pass a number.");
    const unfocused = await focus(action, field, "as-is");
    if (unfocused) return unfocused;
    let position = await world.call(action.deadline, "sliderPosition", id);
    const direction = Math.sign(wanted - position);
    for (
      let step = 0;
      step < MAX_SLIDER_STEPS && direction !== 0 && Math.sign(wanted - position) === direction;
      step++
    ) {
      await pressNamed(action, direction > 0 ? "ArrowRight" : "ArrowLeft");
      const previous = position;
      position = await world.call(action.deadline, "sliderPosition", id);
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

/** Deletes the selection. In an empty field, Backspace would remove a tag or leave for the box before. */
async function clear(action: Action, field: PageElement): Promise<void> {
  if ((await readBack(action, field))?.value) await pressNamed(action, "Backspace");
}

async function fillBoxes(
  action: Action,
  world: World,
  boxes: { id: number; text: string }[],
): Promise<Pick<Filled, "expected" | "boxes">> {
  for (const { id, text } of boxes) {
    const box = { world, id };
    // The last digit often sends the code, and the boxes go.
    const state = action.isInterrupted ? undefined : await readBack(action, box);
    if (!state || (!text && !state.value)) continue;
    world.send("actOn", id).catch(ignore);
    if (await focus(action, box, "all")) break;
    await (text ? typeText(action, text, () => Promise.resolve(), box) : clear(action, box));
    // A focus that the page moves a moment later would take the next box's key.
    if (!action.isInterrupted) await world.call(action.deadline, "makeRoomForKey").catch(ignore);
  }
  return { expected: boxes.map(({ text }) => text).join(""), boxes: boxes.map(({ id }) => id) };
}

export function toBoolean(value: FillValue, label: string): boolean {
  const word = String(value).trim().toLowerCase();
  if (/^(?:true|on|yes|checked|1)$/.test(word)) return true;
  if (/^(?:false|off|no|unchecked|0|)$/.test(word)) return false;
  throw new Failure(
    "invalid_argument",
    `${label} is on or off, and cannot hold ${JSON.stringify(value)}.`,
    "Pass true or false.",
  );
}

/** Whether a field could have made `kept` of `typed` by adding punctuation, changing case or stopping at its length. */
function couldBeFormatted(typed: string, kept: string): boolean {
  const essence = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, "").toLowerCase();
  return essence(kept).includes(essence(typed)) || (kept !== "" && typed.startsWith(kept));
}

/** What the field holds now, or undefined if the page has moved on from it. */
export async function readBack(
  { tab, deadline }: Pick<Action, "tab" | "deadline">,
  { world, id, boxes = [id] }: PageElement & Pick<Filled, "boxes">,
): Promise<FieldState | undefined> {
  if (tab.frames.main.phase === "started") return undefined;
  const joined = (all: FieldState[]): FieldState => ({
    ...(all[0] as FieldState),
    value: all.map(({ value }) => value).join(""),
  });
  return Promise.all(boxes.map((box) => world.call(deadline, "readField", box))).then(joined, (error: unknown) => {
    if (isFailure(error, "stale_ref", "dialog_open", "tab_gone", "timeout", "page_busy")) return undefined;
    throw error;
  });
}

/** What the page holds in a field once it has had its say, if that is not what was entered. */
export function keptInstead(filled: Omit<Filled, keyof PageElement>, state: FieldState): string | undefined {
  if (holdsExpected(filled, state)) return undefined;
  const held = state.secret
    ? `${state.value.length} of ${filled.expected.length} characters, not what was entered`
    : JSON.stringify(shorten(state.value, 500));
  return `${filled.label} holds ${held}`;
}

function holdsExpected({ kind, expected }: Pick<Filled, "kind" | "expected">, { value, partial }: FieldState): boolean {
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
