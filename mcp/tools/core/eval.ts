import { z } from "zod";
import { act } from "../../../lib/actions/action.ts";
import { Failure } from "../../../lib/base/failure.ts";
import { evaluateInPage, evaluateReadonly } from "../../../lib/chromium/scripts/evaluate.ts";
import { refuseUnlessWeb } from "../../../lib/snapshot/read.ts";
import { longText, maxChars } from "../../definition/arguments.ts";
import { definePageTool, type PageContext } from "../../definition/define-tool.ts";
import { reportEffects } from "../../reply/page-report.ts";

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
    const mode = args.mode ?? (modeUpTo ? settings.eval_mode : "readonly");
    if (settings.eval_mode === "disabled" || (mode === "readwrite" && settings.eval_mode !== "readwrite")) {
      const next = `Use browser_snapshot, browser_query and the actions, or ask the user to set LATTICES_EVAL_MODE (eval_mode in config.yaml) to ${args.mode ?? "readonly"}.`;
      throw new Failure("policy_denied", `The eval mode is ${settings.eval_mode}, which forbids this.`, next);
    }
    if (mode === "readonly") return describeValue(context, await evaluateReadonly(tab, expression, deadline), budget);
    refuseUnlessWeb(tab);
    const { result, pending } = await act(tab, deadline, (action) =>
      action.input(() => evaluateInPage(tab, expression, deadline)),
    );
    return { ...describeValue(context, result, budget), report: await reportEffects(context, pending) };
  },
});

function describeValue({ session }: PageContext, value: unknown, budget: number): { value: unknown; cursor?: string } {
  const text = typeof value === "string" ? value : (JSON.stringify(value) ?? "");
  return text.length > budget ? session.cursors.startText("value", text, budget) : { value: value ?? null };
}
