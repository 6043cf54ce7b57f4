import { z } from "zod";
import { type Action, act } from "../../../lib/actions/action.ts";
import { readBack } from "../../../lib/actions/field.ts";
import { commit, type Filled, type FillValue, fill as fillField, holdsExpected } from "../../../lib/actions/fill.ts";
import type { SiteSecret } from "../../../lib/actions/fill-secret.ts";
import { fillSecret } from "../../../lib/actions/fill-secret.ts";
import { Failure } from "../../../lib/base/failure.ts";
import { escapeText } from "../../../lib/markup/markdown.ts";
import type { Target } from "../../../lib/snapshot/target.ts";
import type { ElementInfo } from "../../../lib/tab/refs.ts";
import { elementArguments, longText, moreElementArguments, shortText } from "../../definition/arguments.ts";
import { definePageTool } from "../../definition/define-tool.ts";
import { advised } from "../../reply/advice.ts";
import { reportEffects } from "../../reply/page-report.ts";
import type { Kept } from "../../reply/present.ts";
import { describeKept } from "../../reply/present.ts";
import { SessionVault } from "../../session/vault.ts";
import { awaitSelector, selectorWaitArguments } from "./wait-for.ts";

const MAX_FIELDS = 200;

const value = z
  .union([longText, z.number(), z.boolean(), z.array(shortText).max(1000)])
  .meta({ listedAs: { type: "string" } });
const secret = z.boolean().optional().describe("Refuse a field that is not made for a secret");
const from = shortText.optional().describe("A name in secrets, for value");
const field = z.strictObject({ ...elementArguments, ...moreElementArguments, value: value.optional(), from, secret });
type Field = Target & { value?: FillValue; vaulted?: SiteSecret };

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
    from,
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
    const { session, tab, deadline } = context;
    const given = args.fields ? withSharedArguments(args.fields, args) : [args];
    const fields = given.map((one): Field => {
      if ((one.value === undefined) === (one.from === undefined)) {
        const next = "Call it like {ref, value}, {ref, from} or {fields: [{ref, value}]}.";
        throw new Failure(
          "invalid_argument",
          "browser_fill needs either a value or from for each field, or fields.",
          next,
        );
      }
      return {
        ...one,
        vaulted: one.from === undefined ? undefined : session.feature(SessionVault).secret(one.from, deadline),
      };
    });
    const { result: filled, pending } = await act(tab, deadline, (action) => fillAll(action, fields));
    const stillPending = await awaitSelector(context, args, pending);
    const [states, report] = await Promise.all([
      Promise.all(filled.map((one) => readBack(context, one))),
      reportEffects(context, stillPending, { reported: filled }),
    ]);
    const differing = filled.flatMap((one, index): Kept[] => {
      const state = states[index];
      return state && !holdsExpected(one, state) ? [{ filled: one, state }] : [];
    });
    // A scanner's field, a tag box or a code that sends itself is empty because it worked.
    const hadEffect = tab.effects.sent > 0 || (report.changed ?? report.page) !== undefined;
    const isEmptied = ({ filled: { kind }, state }: Kept): boolean =>
      hadEffect && kind === "text" && state.value === "";
    return {
      filled: filled.map(({ info }) => info),
      kept: differing.filter((one) => !isEmptied(one)),
      emptied: differing.filter(isEmptied).map((one) => one.filled.info),
      skipped: fields.length - filled.length,
      report,
    };
  },
  present: ({ filled, kept, emptied, skipped, report }) => ({
    filled: filled.length > 1 ? namesOf(filled) : filled[0],
    kept: kept.length > 1 ? kept.map(describeKept) : kept.map(describeKept)[0],
    emptied: emptied.length
      ? `The page acted on ${namesOf(emptied)} and emptied it. Do not enter it again.`
      : undefined,
    skipped: skipped ? `${skipped} fields, as the page moved on` : undefined,
    report,
  }),
});

function namesOf(elements: ElementInfo[]): string {
  return elements.map(({ name, ref }) => escapeText(name) || ref).join(", ");
}

async function fillAll(action: Action, fields: Field[]): Promise<Filled[]> {
  const filled: Filled[] = [];
  for (const [index, one] of fields.entries()) {
    if (index > 0 && action.isInterrupted) break;
    try {
      filled.push(
        await (one.vaulted ? fillSecret(action, one, one.vaulted) : fillField(action, one, one.value as FillValue)),
      );
    } catch (error) {
      if (fields.length === 1) throw error;
      const { code, message, next, details } = advised(error);
      const done = filled.map(({ info }) => info).join(" ") || undefined;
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
function withSharedArguments<One extends Target>(
  fields: One[],
  args: Field & { from?: string; secret?: boolean },
): One[] {
  const { value, from, ref, selector, name, role, nth, x, y, row, frameSelector, pierceShadow, secret } = args;
  const [stray] =
    Object.entries({ value, from, ref, selector, name, role, nth, x, y }).find(([, given]) => given !== undefined) ??
    [];
  if (stray)
    throw new Failure("invalid_argument", `${stray} is given beside fields.`, "Put it in the field that it names.");
  return fields.map((one) => ({ row, frameSelector, pierceShadow, secret, ...one }));
}
