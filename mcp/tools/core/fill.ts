import { z } from "zod";
import { type Action, act } from "../../../lib/actions/action.ts";
import {
  commit,
  type Filled,
  type FillValue,
  fill as fillField,
  keptInstead,
  readBack,
} from "../../../lib/actions/fill.ts";
import { Failure, toFailure } from "../../../lib/base/failure.ts";
import { nameIn } from "../../../lib/markup/markdown.ts";
import type { Target } from "../../../lib/snapshot/locate.ts";
import { markedIdOf } from "../../../lib/tab/refs.ts";
import { elementArguments, longText, moreElementArguments, shortText } from "../../definition/arguments.ts";
import { definePageTool } from "../../definition/define-tool.ts";
import { effects } from "../../reply/report.ts";
import { awaitSelector, selectorWaitArguments } from "./wait-for.ts";

const MAX_FIELDS = 200;

const value = z
  .union([longText, z.number(), z.boolean(), z.array(shortText).max(1000)])
  .meta({ listedAs: { type: "string" } });
const secret = z.boolean().optional().describe("Refuse a field that is not made for a secret");
const field = z.strictObject({ ...elementArguments, ...moreElementArguments, value, secret });
const listedField = {
  type: "object",
  properties: { ref: { type: "string" }, name: { type: "string" }, value: { type: "string" } },
};

export const fill = definePageTool({
  name: "browser_fill",
  toolset: "core",
  description:
    'Replace the value of a field, select (option label), checkbox ("true"/"false"), date or editor; or of many, with fields.',
  example: 'e2 "ada@example.com"',
  positional: ["ref", "value"],
  waitMs: 5000,
  input: {
    ...elementArguments,
    value: value.optional(),
    fields: z
      .array(field.meta({ listedAs: listedField }))
      .min(1)
      .max(MAX_FIELDS)
      .optional(),
  },
  unlisted: {
    ...moreElementArguments,
    ...selectorWaitArguments,
    secret,
  },
  async run(context, args) {
    const { tab, deadline } = context;
    if ((args.value === undefined) === (args.fields === undefined)) {
      throw new Failure(
        "invalid_argument",
        "browser_fill needs either a value or fields.",
        "Call it like {ref, value} or {fields: [{ref, value}]}.",
      );
    }
    const fields = args.fields ? withSharedArguments(args.fields, args) : [{ ...args, value: args.value as FillValue }];
    let effectCount = 0;
    const { result: filled, pending } = await act(tab, deadline, (action) => {
      tab.once("acting", () => {
        effectCount = action.effectCount;
      });
      return fillAll(action, fields);
    });
    const stillPending = await awaitSelector(context, args, pending);
    const [states, caused] = await Promise.all([
      Promise.all(filled.map((one) => readBack(context, one))),
      effects(context, stillPending, { reported: new Set(filled.map(markedIdOf)) }),
    ]);
    // A scanner's field, a tag box or a code that sends itself is empty because it worked.
    const hadEffect = effectCount > 0 || (caused.changed ?? caused.page) !== undefined;
    const isEmptied = (one: Filled, index: number): boolean =>
      hadEffect && one.kind === "text" && one.expected !== "" && states[index]?.value === "";
    const emptied = filled.filter(isEmptied).map(({ label }) => nameIn(label));
    const kept = filled.flatMap((one, index) => {
      const state = states[index];
      return (state && !isEmptied(one, index) && keptInstead(one, state)) || [];
    });
    const labels = filled.map(({ label }) => label);
    return {
      filled: labels.length > 1 ? labels.map(nameIn).join(", ") : labels[0],
      kept: kept.length > 1 ? kept : kept[0],
      emptied: emptied.length
        ? `The page acted on ${emptied.join(", ")} and emptied it. Do not enter it again.`
        : undefined,
      skipped:
        filled.length < fields.length ? `${fields.length - filled.length} fields, as the page moved on` : undefined,
      ...caused,
    };
  },
});

async function fillAll(action: Action, fields: (Target & { value: FillValue })[]): Promise<Filled[]> {
  const filled: Filled[] = [];
  for (const [index, one] of fields.entries()) {
    if (index > 0 && action.isInterrupted) break;
    try {
      filled.push(await fillField(action, one, one.value));
    } catch (error) {
      if (fields.length === 1) throw error;
      const { code, message, next, details } = toFailure(error);
      const done = filled.map(({ label }) => label).join(" ") || undefined;
      throw new Failure(
        code,
        `Field ${index + 1} of ${fields.length}: ${message}`,
        done ? `Do not fill the earlier ones again. ${next}` : next,
        {
          cause: error,
          details: { ...details, filled: done },
        },
      );
    }
  }
  await commit(action, filled.at(-1));
  return filled;
}

/** What narrows or guards a field holds for each of `fields` that does not say otherwise. */
function withSharedArguments<Field extends Target>(fields: Field[], args: Target & { secret?: boolean }): Field[] {
  const { ref, selector, name, role, nth, x, y, row, frameSelector, pierceShadow, secret } = args;
  const [stray] =
    Object.entries({ ref, selector, name, role, nth, x, y }).find(([, given]) => given !== undefined) ?? [];
  if (stray)
    throw new Failure("invalid_argument", `${stray} is given beside fields.`, "Put it in the field that it names.");
  return fields.map((one) => ({ row, frameSelector, pierceShadow, secret, ...one }));
}
