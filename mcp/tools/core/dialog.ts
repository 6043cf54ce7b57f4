import { z } from "zod";
import { Failure } from "../../../lib/base/failure.ts";
import { stepInHistory } from "../../../lib/chromium/actions/history.ts";
import type { ChromiumTab } from "../../../lib/chromium/tab.ts";
import { longText } from "../../definition/arguments.ts";
import { definePageTool } from "../../definition/define-tool.ts";
import { actAndReport } from "../../reply/page-report.ts";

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
    const owner = (tab.blockedBy as ChromiumTab | undefined) ?? tab;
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
      if (open.type === "resubmit" && answer === "accept") await stepInHistory(action, "reload", { resubmit: true });
      return { [`${answer}ed`]: open.type };
    });
  },
});
