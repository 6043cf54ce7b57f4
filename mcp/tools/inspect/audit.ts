import { z } from "zod";
import type { Deadline } from "../../../lib/base/deadline.ts";
import { isFailure } from "../../../lib/base/failure.ts";
import { shorten } from "../../../lib/base/text.ts";
import { callInspector, loadOnce } from "../../../lib/chromium/inspect/inspector.ts";
import { escapeText } from "../../../lib/markup/markdown.ts";
import type { AuditOptions, Violation } from "../../../lib/page-api/inspector.ts";
import { findElement, shownFrames } from "../../../lib/snapshot/locate.ts";
import { inFrame, onCurrentDocument } from "../../../lib/snapshot/read.ts";
import { scopeTarget } from "../../../lib/snapshot/target.ts";
import type { Tab } from "../../../lib/tab/tab.ts";
import type { World } from "../../../lib/tab/world.ts";
import { elementArguments, moreElementArguments } from "../../definition/arguments.ts";
import { definePageTool } from "../../definition/define-tool.ts";
import { shownUrl } from "../../reply/urls.ts";

const IMPACTS = ["critical", "serious", "moderate", "minor"];

const { name, ...listed } = elementArguments;

interface Findings {
  violations: Violation[];
  /** The addresses of documents that could not be checked. */
  unchecked: string[];
}

export const audit = definePageTool({
  name: "browser_audit",
  toolset: "inspect",
  description:
    "Find accessibility violations (WCAG A and AA, by axe-core) in the page and its frames, or in one element.",
  example: "--best-practices",
  positional: ["ref"],
  effect: "read",
  waitMs: 60_000,
  input: {
    ...listed,
    bestPractices: z.boolean().default(false),
    limit: z.int().min(1).max(100).default(5).describe("Elements to name for each rule"),
  },
  unlisted: { name, ...moreElementArguments },
  async run({ tab, deadline }, { bestPractices, limit, ...target }) {
    const { violations, unchecked } = await onCurrentDocument(tab, deadline, async (main) => {
      const scope = scopeTarget(target);
      const element = scope && (await findElement(tab, scope, deadline));
      // Refuses a stale ref in the usual words.
      await element?.world.call(deadline, "tagOf", element.id);
      deadline.waitingFor = "the audit";
      return check(tab, element?.world ?? main, { within: element?.id, bestPractices, limit }, deadline);
    });

    const rules = [...Map.groupBy(violations, ({ rule }) => rule).values()].map((inFrames) => {
      const { rule, impact, help } = inFrames[0] as Violation;
      const count = inFrames.reduce((sum, found) => sum + found.count, 0);
      const named = inFrames.flatMap(({ elements }) => elements).slice(0, limit);
      const elements = named.map(({ element, problem }, index) => {
        const isNew = problem && problem !== named[index - 1]?.problem;
        return { element: tab.refs.describe(element), problem: isNew ? shorten(problem, 300) : undefined };
      });
      return { rule, impact, help, elements, more: count - named.length || undefined };
    });
    return {
      violations: rules.sort((a, b) => IMPACTS.indexOf(a.impact) - IMPACTS.indexOf(b.impact)),
      unchecked: unchecked.length ? unchecked.slice(0, limit) : undefined,
    };
  },
  present: ({ violations, unchecked }) => ({
    violations: violations.map((rule) => ({
      ...rule,
      elements: rule.elements.map(({ element, problem }) => `${element}${problem ? ` - ${escapeText(problem)}` : ""}`),
    })),
    unchecked,
  }),
});

async function check(tab: Tab, world: World, options: AuditOptions, deadline: Deadline): Promise<Findings> {
  const { axeSource } = await import("../../../lib/chromium/inspect/axe-source.ts");
  await world.discover(deadline);
  await loadOnce(world, "axe", axeSource, deadline);
  const own = await callInspector(world, deadline, "audit", options);
  const findings: Findings = { violations: own ?? [], unchecked: own ? [] : [shownUrl(world.frame.url)] };
  if (options.within !== undefined) return findings;
  for (const frame of await shownFrames(tab, world, deadline)) {
    // An audit takes longer than a frame is given to answer, so the frame only has to show that it is alive.
    const child = frame.unreachableUrl
      ? undefined
      : await inFrame(tab, frame, deadline, (found) => found.call(deadline, "title").then(() => found));
    const inner =
      child &&
      (await check(tab, child, options, deadline).catch((error: unknown) => {
        if (!isFailure(error, "stale_ref")) throw error;
      }));
    findings.violations.push(...(inner?.violations ?? []));
    findings.unchecked.push(...(inner?.unchecked ?? [shownUrl(frame.unreachableUrl ?? frame.url)]));
  }
  return findings;
}
