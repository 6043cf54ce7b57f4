import { z } from "zod";
import { Failure } from "../../../lib/failure.ts";
import { step } from "../../../lib/tab/navigate.ts";
import { longText } from "../../arguments.ts";
import { definePageTool } from "../../define-tool.ts";
import { actAndReport } from "../../report.ts";

export const dialog = definePageTool({
  name: "browser_dialog",
  toolset: "core",
  description: "Answer the open alert, confirm or prompt.",
  example: "accept",
  positional: ["action", "text"],
  unqueued: true,
  input: { action: z.enum(["accept", "dismiss"]), text: longText.optional() },
  async run(context, { action: answer, text }) {
    const { tab, deadline } = context;
    const owner = tab.blockedBy ?? tab;
    const open = owner.dialog;
    if (!open)
      throw new Failure(
        "wrong_state",
        `${tab.id} has no dialog open.`,
        "A dialog that the page draws itself is answered with browser_click.",
      );
    return actAndReport(context, async (action) => {
      deadline.check();
      deadline.hasSentInput = true;
      await deadline.race(owner.answerDialog(answer === "accept", text));
      if (open.type === "resubmit" && answer === "accept") await step(action, "reload", { resubmit: true });
      return { [`${answer}ed`]: open.type };
    });
  },
});
