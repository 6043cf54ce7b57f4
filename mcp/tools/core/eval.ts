import { z } from "zod";
import { act } from "../../../lib/actions/action.ts";
import { Failure } from "../../../lib/base/failure.ts";
import { evaluateInPage } from "../../../lib/chromium/scripts/evaluate.ts";
import { evaluateReadonly } from "../../../lib/chromium/scripts/readonly.ts";
import { matchesOrigin } from "../../../lib/policy/origins.ts";
import { refuseUnlessWeb } from "../../../lib/snapshot/read.ts";
import { longText, maxChars } from "../../definition/arguments.ts";
import { definePageTool, type PageContext } from "../../definition/define-tool.ts";
import { reportEffects } from "../../reply/page-report.ts";

const USE_TOOLS = "Use browser_snapshot, browser_query and the actions";

export const evaluate = definePageTool({
  name: "browser_eval",
  toolset: "core",
  description:
    "Evaluate JavaScript. Read-only, without the page's globals or secrets, unless the user allows readwrite.",
  example: '"document.title"',
  positional: ["expression"],
  hiddenWhen: { eval_mode: "disabled" },
  input: { expression: longText.min(1), mode: z.enum(["readonly", "readwrite"]).optional() },
  unlisted: { maxChars, modeUpTo: z.boolean().default(false).describe("Use the most that the settings allow") },
  async run(context, { expression, maxChars: budget, modeUpTo, ...args }) {
    const { tab, deadline, settings } = context;
    if (settings.eval_mode === "disabled") {
      const next = `${USE_TOOLS}, or ask the user to set LATTICES_EVAL_MODE (eval_mode in config.yaml) to ${args.mode ?? "readonly"}.`;
      throw new Failure("policy_denied", "The eval mode is disabled, which forbids this.", next);
    }
    const origin = URL.parse(tab.frames.main.url)?.origin ?? "null";
    const mayWriteAnywhere = settings.eval_mode === "readwrite";
    const mayWrite = mayWriteAnywhere || matchesOrigin(settings.readwrite_origins, origin);
    const howToWrite = mayWrite ? 'Pass mode: "readwrite", which is allowed here.' : askToWrite(origin);
    if ((args.mode ?? (modeUpTo && mayWrite ? "readwrite" : "readonly")) === "readonly")
      return describeValue(context, await evaluateReadonly(tab, expression, deadline, howToWrite), budget);
    if (!mayWrite) throw new Failure("policy_denied", "The eval mode is readonly, which forbids this.", howToWrite);
    refuseUnlessWeb(tab);
    const { result, pending } = await act(tab, deadline, (action) =>
      action.input(() => evaluateInPage(tab, expression, deadline, mayWriteAnywhere ? undefined : origin)),
    );
    return { ...describeValue(context, result, budget), report: await reportEffects(context, pending) };
  },
});

function askToWrite(origin: string): string {
  const here = origin === "null" ? "" : `add ${origin} to readwrite_origins in config.yaml, or to `;
  return `${USE_TOOLS}. For mode: "readwrite", ask the user to ${here}set LATTICES_EVAL_MODE (eval_mode in config.yaml) to readwrite.`;
}

function describeValue({ session }: PageContext, value: unknown, budget: number): { value: unknown; cursor?: string } {
  const text = typeof value === "string" ? value : (JSON.stringify(value) ?? "");
  return text.length > budget ? session.cursors.startText("value", text, budget) : { value: value ?? null };
}
