import { notActionable } from "../../../lib/actions/actionable.ts";
import { keptInstead, toBoolean } from "../../../lib/actions/fill.ts";
import { Failure, ignore, isFailure } from "../../../lib/base/failure.ts";
import type { Chord } from "../../../lib/page-api/keys.ts";
import type { FieldKind, Need, Point } from "../../../lib/page-api/types.ts";
import { mayRetry, notFound, type Target } from "../../../lib/snapshot/locate.ts";
import type { CompanionAction } from "./action.ts";
import { refusalOf } from "./limits.ts";
import type { CompanionElement, CompanionPage } from "./page.ts";

export interface Ready extends CompanionElement {
  label: string;
  point: Point;
  kind?: FieldKind;
}

/** Waits until the element is there, enabled and uncovered. When time runs out, the last reason is the error. */
export async function whenReady(page: CompanionPage, target: Target, purpose: Need | "field"): Promise<Ready> {
  const attempt = async (): Promise<Ready | Failure> => {
    const named = await page.locate(target);
    if (!named) return notFound(target);
    const { world } = named;
    const { id, kind } =
      purpose === "field" ? await page.call(world, "fieldOf", named.id) : { ...named, kind: undefined };
    const need = purpose !== "field" ? purpose : kind === "toggle" || kind === "picker" ? "enabled" : "editable";
    const [aim, label] = await Promise.all([page.call(world, "aim", id, { need }), page.label({ world, id })]);
    const notYet = (reason: string): Failure => notActionable(`${label} ${page.view.refs.present(reason)}`);
    if ("reason" in aim) return notYet(aim.reason);
    const covered = await frameObstacle(page, named);
    return covered ? notYet(covered) : { world, id, kind, label, point: aim.point };
  };
  let failure: Failure | undefined;
  for (let round = 0; ; round++) {
    const outcome = await attempt().catch((error: unknown) => {
      if (isFailure(error, "timeout") && failure) throw failure;
      // What a selector or a name found may be replaced a moment later; a ref means that one element.
      if (isFailure(error, "stale_ref") && !target.ref) return error;
      throw error;
    });
    if (!(outcome instanceof Failure)) return outcome;
    failure = outcome;
    if (!(await mayRetry(page.deadline, round))) throw failure;
  }
}

/** Why no pointer could reach the frames that an element is in. */
async function frameObstacle(page: CompanionPage, { world }: CompanionElement): Promise<string | undefined> {
  for (let inner = world, outer = page.parentOf(inner); outer; inner = outer, outer = page.parentOf(inner)) {
    const id = await page.call(outer, "frameElement", await page.call(inner, "discover"));
    const aim = id === undefined ? { reason: "is hidden" } : await page.call(outer, "aim", id, { need: "visible" });
    if ("reason" in aim) return aim.reason;
  }
  return undefined;
}

/** Returns the address that the click asks to open in a new tab, if any. */
export async function click(action: CompanionAction, { world, id, point }: Ready): Promise<string | undefined> {
  const { page } = action;
  const address = await page.call(world, "linkAddress", id);
  // Refused now, the link costs the person's tab nothing.
  const refusal = address && !address.startsWith("javascript:") && refusalOf(address, page.limits);
  if (refusal) throw refusal;
  await page.call(world, "actOn", id);
  return action.input(world, () => page.call(world, "click", id, point));
}

export async function press(action: CompanionAction, { world, id }: Ready, chord: Chord): Promise<void> {
  await action.input(world, () => action.page.call(world, "press", id, chord));
}

/** Replaces a field's value, and returns what reading it back should give. */
export async function fill(action: CompanionAction, field: Ready, value: string): Promise<string> {
  const { page } = action;
  const { world, id, kind, label } = field;
  await page.call(world, "actOn", id);
  if (kind === "select") return action.input(world, () => page.call(world, "chooseOptions", id, [value]));
  if (kind === "direct") return action.input(world, () => page.call(world, "setValue", id, value));
  if (kind === "toggle") {
    const wanted = String(toBoolean(value, label));
    if ((await page.call(world, "readField", id)).value !== wanted) await click(action, field);
    return wanted;
  }
  if (kind === "picker" || kind === "slider") {
    const next = kind === "picker" ? "Click it, then click its option." : 'Press keys on it, such as "ArrowRight".';
    throw new Failure("not_actionable", `The companion cannot set ${label} in one step.`, next);
  }
  const text = value.replace(/\r\n?/g, "\n");
  await page.call(world, "checkText", id, text);
  const unfocused = await action.input(world, () => page.call(world, "replaceText", id, text, kind === "editor"));
  if (unfocused) throw notActionable(`${label} ${page.view.refs.present(unfocused)}`);
  return text;
}

export async function keptNote(page: CompanionPage, field: Ready, expected: string): Promise<string | undefined> {
  const state = await page.call(field.world, "readField", field.id).catch(ignore);
  return state && keptInstead({ label: field.label, kind: field.kind ?? "text", expected }, state);
}
