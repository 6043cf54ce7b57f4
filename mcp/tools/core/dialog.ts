import { z } from "zod";
import { notForSecrets } from "../../../lib/actions/field.ts";
import { Failure } from "../../../lib/base/failure.ts";
import { stepInHistory } from "../../../lib/chromium/actions/history.ts";
import type { ChromiumTab } from "../../../lib/chromium/tab.ts";
import { asksForSecret } from "../../../lib/secrets/names.ts";
import { longText, shortText } from "../../definition/arguments.ts";
import { definePageTool } from "../../definition/define-tool.ts";
import { actAndReport } from "../../reply/page-report.ts";
import { SessionVault } from "../../session/vault.ts";

export const dialog = definePageTool({
  name: "browser_dialog",
  toolset: "core",
  description: "Answer the open alert, confirm or prompt.",
  example: "accept",
  positional: ["action", "text"],
  unqueued: true,
  input: { action: z.enum(["accept", "dismiss"]), text: longText.optional() },
  unlisted: { from: shortText.optional().describe("A secret of the vault, in place of text") },
  async run(context, { action: answer, text: given, from }) {
    const { session, tab, deadline } = context;
    if (from !== undefined && (given !== undefined || answer === "dismiss"))
      throw new Failure("invalid_argument", "from takes the place of text.", 'Pass action: "accept" and from alone.');
    const owner = (tab.blockedBy as ChromiumTab | undefined) ?? tab;
    const open = owner.dialog;
    if (!open)
      throw new Failure(
        "wrong_state",
        `${tab.id} has no dialog open.`,
        "A dialog that the page draws itself is answered with browser_click.",
      );
    const isForSecret = open.type === "prompt" && asksForSecret(open.message);
    let text = given;
    if (from !== undefined) {
      const secret = session.feature(SessionVault).secret(from, deadline);
      if (!isForSecret) throw notForSecrets(`This ${open.type} asks for no secret and`);
      secret.checkOrigin(URL.parse(owner.dialogUrl)?.origin ?? "null");
      text = await secret.read();
      if (owner.dialog !== open)
        throw new Failure("policy_denied", "The prompt has gone, so the secret was not entered.", {
          advice: "snapshotAgain",
        });
    } else if (isForSecret && text) session.secrets.learn(text);
    return actAndReport(context, async (action) => {
      deadline.check();
      deadline.hasSentInput = true;
      await deadline.race(owner.answerDialog(answer === "accept", text));
      if (open.type === "resubmit" && answer === "accept") await stepInHistory(action, "reload", { resubmit: true });
      return { [`${answer}ed`]: open.type };
    });
  },
});
