import { z } from "zod";
import { shorten } from "../../../lib/base/text.ts";
import { UNREAD_DIRECTIVE } from "../../../lib/markup/markers.ts";
import { QUERY_FIELDS, type QueryField } from "../../../lib/page-api/types.ts";
import { fractionsOf, rectOf } from "../../../lib/snapshot/geometry.ts";
import { describeElement, locate, locateAll, mayRetry } from "../../../lib/snapshot/locate.ts";
import { unsearched } from "../../../lib/snapshot/read.ts";
import type { Target } from "../../../lib/snapshot/target.ts";
import { notFound } from "../../../lib/snapshot/target.ts";
import type { PageElement } from "../../../lib/tab/world.ts";
import { elementArguments, maxChars, moreElementArguments, shortText } from "../../definition/arguments.ts";
import { definePageTool, type PageContext } from "../../definition/define-tool.ts";
import type { Reply } from "../../reply/present.ts";

const ONLY_WHEN_ASKED: QueryField[] = ["value", "tag", "rect", "outerHTML"];
const DEFAULT_FIELDS = QUERY_FIELDS.filter((field) => !ONLY_WHEN_ASKED.includes(field));
const MAX_FIELD_CHARS = 2000;

const { name, ...listed } = elementArguments;
const { nth, ...finer } = moreElementArguments;

export const query = definePageTool({
  name: "browser_query",
  toolset: "core",
  description: "Count an element's matches and read its text, box, style, attributes or markup.",
  example: "--selector h1 --fields count,innerText",
  positional: ["ref"],
  effect: "read",
  input: {
    ...listed,
    fields: z.array(z.enum(QUERY_FIELDS)).max(20).optional(),
    attributes: z.array(shortText).max(50).default([]),
  },
  unlisted: {
    name,
    nth,
    ...finer,
    maxChars,
    wait: z.boolean().default(false).describe("Wait for the element to appear"),
  },
  async run(context, { fields: asked, attributes, maxChars: budget, wait, ...target }) {
    const { tab, deadline, session } = context;
    const asOneValue = attributes.length === 1 && !asked;
    const fields = asked ?? (attributes.length ? [] : DEFAULT_FIELDS);
    let found = await find(context, target);
    for (let attempt = 0; wait && !found.element && (await mayRetry(deadline, attempt)); attempt++)
      found = await find(context, target);
    const { element, count } = found;
    const counted = { exists: element !== undefined, count };
    if (!element) {
      if (attributes.length || asked?.some((field) => !(field in counted))) throw notFound(target);
      return { ...counted, unsearched: unsearched(context.tab, found.isPartial ? [UNREAD_DIRECTIVE] : []) };
    }
    const { outerHTML, ...values } = await element.world.call(deadline, "queryFields", element.id, fields, attributes);
    const reply: Reply = { element: await describeElement(tab, element, deadline) };

    for (const field of fields.filter((one) => one !== "outerHTML")) {
      const value = field in counted ? counted[field as keyof typeof counted] : values[field];
      // Unasked, only what says something.
      if (asked || (value && !(field === "textContent" && value === values.innerText)))
        reply[field] = typeof value === "string" ? shorten(value, asked ? budget : MAX_FIELD_CHARS) : value;
    }
    Object.assign(
      reply,
      await boxes(context, element, fields),
      asOneValue ? { value: Object.values(values.attributes ?? {})[0] } : { attributes: values.attributes },
    );
    if (typeof outerHTML !== "string") return reply;

    return { ...reply, ...session.cursors.startText("outerHTML", outerHTML, budget) };
  },
});

/** Several matches are no error here: the first stands for them, beside the count. */
async function find(
  { tab, deadline }: PageContext,
  target: Target,
): Promise<{ element?: PageElement; count: number; isPartial?: boolean }> {
  if ((target.selector ?? target.name ?? target.role) === undefined || (target.ref ?? target.x) !== undefined) {
    const element = await locate(tab, target, deadline);
    return { element, count: element ? 1 : 0 };
  }
  const { matches, ...counted } = await locateAll(tab, target, deadline);
  return { element: matches[target.nth ?? 0], ...counted };
}

async function boxes({ tab, deadline }: PageContext, element: PageElement, fields: QueryField[]): Promise<Reply> {
  const reply: Reply = {};
  if (fields.includes("boundingClientRect")) {
    const box = Object.entries(await rectOf(tab, element, deadline));
    reply.boundingClientRect = Object.fromEntries(box.map(([side, pixels]) => [side, Number(pixels.toFixed(1))]));
  }
  if (fields.includes("rect")) {
    const { visible } = await (await tab.mainWorld(deadline)).call(deadline, "viewport");
    Object.assign(reply, {
      rect: await fractionsOf(tab, element, deadline),
      cssWidth: Math.round(visible.width),
      cssHeight: Math.round(visible.height),
    });
  }
  return reply;
}
