import { z } from "zod";
import { Failure, isFailure } from "../../../lib/base/failure.ts";
import { wordsOf } from "../../../lib/markup/markdown.ts";
import { withoutDirectives } from "../../../lib/markup/paging.ts";
import { locateAll } from "../../../lib/snapshot/locate.ts";
import { readPage, searchable, unsearched } from "../../../lib/snapshot/read.ts";
import type { Target } from "../../../lib/snapshot/target.ts";
import { describeTarget, namesElement, scopeTarget } from "../../../lib/snapshot/target.ts";
import type { Pending } from "../../../lib/tab/effects.ts";
import type { PageElement } from "../../../lib/tab/world.ts";
import { elementArguments, moreElementArguments, shortText } from "../../definition/arguments.ts";
import { MAX_WAIT_MS } from "../../definition/catalog.ts";
import { definePageTool, type PageContext } from "../../definition/define-tool.ts";
import { Notices } from "../../reply/notices.ts";
import { reportEffects } from "../../reply/page-report.ts";

const { name, ...listed } = elementArguments;
const { x: _x, y: _y, ...finer } = moreElementArguments;

/** What an action keeps of its time, to read the page. */
const READING_MS = 200;

const condition = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("existence"), exists: z.boolean().default(true) }),
  z.strictObject({
    kind: z.literal("visibility"),
    visibility: z.enum(["visible", "hidden"]).default("visible"),
    opacityGt: z.number().optional(),
  }),
  z.strictObject({ kind: z.literal("text"), includes: shortText.min(1) }),
]);

/** What to wait for. Every part that is given must hold; `gone` turns the whole around. */
interface Goal {
  target: Target;
  text?: string;
  exactCase?: boolean;
  url?: string;
  gone?: boolean;
  /** The element counts even while it is hidden. */
  mayBeHidden?: boolean;
  opacityAbove?: number;
}

export const waitFor = definePageTool({
  name: "browser_wait_for",
  toolset: "core",
  description: "Wait until text, an element or a url part is there (or gone), and return what changed.",
  example: '"Order placed"',
  positional: ["text"],
  effect: "read",
  unqueued: true,
  input: {
    text: shortText.min(1).optional(),
    ...listed,
    url: shortText.optional(),
    gone: z.boolean().default(false),
    waitMs: z.int().min(0).max(MAX_WAIT_MS).optional(),
  },
  unlisted: {
    name,
    ...finer,
    condition: condition
      .optional()
      .describe("existence {exists}, visibility {visibility, opacityGt} or text {includes}"),
  },
  async run(context, { text, url, gone, condition: asked, ...target }) {
    if (asked && (asked.kind === "text" ? text !== undefined : gone))
      throw new Failure(
        "invalid_argument",
        "condition says it all, and is given beside text or gone.",
        "Pass one of them.",
      );
    const goal: Goal = { target: scopeTarget(target) ?? target, text, url, gone };
    if (asked?.kind === "text") Object.assign(goal, { text: asked.includes, exactCase: true });
    else if (asked?.kind === "existence") Object.assign(goal, { mayBeHidden: true, gone: !asked.exists });
    else if (asked) Object.assign(goal, { gone: asked.visibility === "hidden", opacityAbove: asked.opacityGt });
    if (!namesElement(target) && (asked ? asked.kind !== "text" : (text ?? url) === undefined)) {
      throw new Failure(
        "invalid_argument",
        "There is nothing to wait for.",
        "Pass text, url, or an element's selector, name or ref.",
      );
    }
    if (await reach(context, goal)) return { satisfied: true, report: await reportEffects(context, []) };
    const next = "See what the page shows with browser_snapshot, or wait longer with waitMs.";
    throw new Failure("timeout", `Waited ${context.deadline.budgetMs} ms for ${describeGoal(goal)}.`, next, {
      details: { unsearched: unsearched(context.tab, []), ...context.session.tabFeature(context.tab, Notices).take() },
    });
  },
});

export const selectorWaitArguments = {
  waitForSelector: shortText.optional().describe("Afterwards, wait until this selector is visible"),
  waitForSelectorGone: z.boolean().optional().describe("Wait until it is gone instead"),
};

/** An action's own wait for a selector. The action is done, so running out of time only adds to what is pending. */
export async function awaitSelector(
  context: PageContext,
  args: { waitForSelector?: string; waitForSelectorGone?: boolean },
  pending: Pending[],
): Promise<Pending[]> {
  if (!args.waitForSelector) return pending;
  const goal = { target: { selector: args.waitForSelector }, gone: args.waitForSelectorGone };
  const awaited = { kind: "selector", selector: args.waitForSelector, gone: goal.gone } as const;
  try {
    return (await reach(context, goal, READING_MS)) ? [] : [...pending, awaited];
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return [...pending, { ...awaited, problem: error.message }];
  }
}

function describeGoal({ target, text, url, gone }: Goal): string {
  const parts = [
    namesElement(target) && describeTarget(target),
    text && `the text ${JSON.stringify(text)}`,
    url && `an address with ${JSON.stringify(url)}`,
  ];
  return `${parts.filter(Boolean).join(" and ")}${gone ? " to go" : ""}`;
}

/** Whether the goal is met before only `reserveMs` of the deadline is left. */
async function reach(context: PageContext, goal: Goal, reserveMs = 0): Promise<boolean> {
  const { deadline } = context;
  deadline.waitingFor = describeGoal(goal);
  const look = (): Promise<boolean | undefined> =>
    isPresent(context, goal).catch((error: unknown) => {
      // An element that was replaced while it was looked at may still be there; one that a ref names is not.
      if (isFailure(error, "stale_ref"))
        return goal.target.ref && !context.tab.frames.main.isNavigating ? false : undefined;
      // A slow server or a long script is what a wait is for.
      if (isFailure(error, "page_busy") && deadline.remainingMs > 0) return undefined;
      throw error;
    });
  try {
    for (let attempt = 0; (await look()) !== !goal.gone; attempt++) {
      if (deadline.remainingMs < reserveMs) return false;
      await deadline.backOff(attempt);
    }
    return true;
  } catch (error) {
    if (!isFailure(error, "timeout")) throw error;
    return false;
  }
}

/** Undefined while it cannot be told: what is missing from a page that is still loading may yet come. */
async function isPresent(
  context: PageContext,
  { target, text, exactCase, url, mayBeHidden, opacityAbove }: Goal,
): Promise<boolean | undefined> {
  const { tab, deadline } = context;
  if (url !== undefined && tab.frames.main.isNavigating) return undefined;
  if (url !== undefined && !tab.url.includes(url)) return false;
  const hasText = async (within: PageElement | undefined): Promise<boolean | undefined> => {
    if (text === undefined) return true;
    const wasLoading = unsearched(tab, []);
    const reading = await readPage(tab, deadline, { within });
    const lines = await searchable(tab, deadline, reading, text, { within });
    const plain = (words: string): string => (exactCase ? words : words.toLowerCase()).replace(/\s+/g, " ");
    const shown = withoutDirectives(lines).map((line) => wordsOf(line, false));
    return plain(shown.join(" ")).includes(plain(text)) || ((wasLoading ?? unsearched(tab, lines)) ? undefined : false);
  };
  if (!namesElement(target)) return hasText(undefined);
  let isUnsure = unsearched(tab, []) !== undefined;
  let candidates: PageElement[];
  if (target.ref) candidates = [tab.refs.element(target.ref)];
  else {
    const needsAll = text !== undefined || opacityAbove !== undefined;
    const { matches, isPartial } = await locateAll(
      tab,
      target,
      deadline,
      needsAll ? Number.MAX_SAFE_INTEGER : undefined,
    );
    const named = target.nth === undefined ? matches : matches.slice(target.nth, target.nth + 1);
    candidates = named.filter(({ visible }) => visible || mayBeHidden);
    isUnsure ||= isPartial || unsearched(tab, []) !== undefined;
  }
  // One look at the page spares a look at each of many elements.
  if (candidates.length > 10 && (await hasText(undefined)) === false) candidates = [];
  for (const element of candidates) {
    const { visible, opacity } = await element.world.call(deadline, "appearance", element.id);
    const found = (mayBeHidden || (visible && opacity > (opacityAbove ?? 0))) && (await hasText(element));
    if (found) return true;
    isUnsure ||= found === undefined;
  }
  return isUnsure ? undefined : false;
}
