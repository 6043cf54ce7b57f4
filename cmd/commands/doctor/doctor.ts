import { isFailure, toFailure } from "../../../lib/base/failure.ts";
import type { Settings } from "../../../lib/settings/schema.ts";
import { defineCommand } from "../../cli/command.ts";
import { commandContext, settingsOrDefaults } from "../../cli/context.ts";
import { type Cell, styled, table, withSpinner } from "../../cli/terminal.ts";
import { CHECKS, type Check, type Finding } from "./checks.ts";

const CHECK_TIMEOUT_MS = 20_000;
const STYLES = { ok: "green", note: "yellow", fail: "red", skipped: "dim" } as const;

export const doctor = defineCommand({
  description: "Check that the browser, display, keyring, permissions and configuration work",
  example: "lattices doctor",
  async run({ print }) {
    const { settings } = settingsOrDefaults();
    const checks: (Finding & { name: string })[] = [];
    for (const check of CHECKS) {
      const blocked = checks.some(({ name, status }) => name === check.needs && status !== "ok");
      const finding: Finding = blocked
        ? { status: "skipped", detail: `it needs the ${check.needs}` }
        : await withSpinner(`Checking the ${check.name}`, runCheck(check, settings));
      checks.push({ name: check.name, ...finding });
    }
    const ok = checks.every(({ status }) => status !== "fail");
    const rows = checks.flatMap(({ name, status, detail, fix }): Cell[][] => [
      [styled(STYLES[status], status), styled("bold", name), detail],
      ...(fix ? [["", "", styled("cyan", `Fix: ${fix}`)]] : []),
    ]);
    const isPartial = checks.some(({ name, status }) => name === "codex lane" && status === "note");
    const result = ok ? (isPartial ? "partial" : "ready") : "action required";
    print({ ok, result, checks }, `${table(rows)}\nResult: ${result}\n`);
    return ok ? 0 : 1;
  },
});

async function runCheck(check: Check, settings: Settings): Promise<Finding> {
  using context = commandContext(settings, CHECK_TIMEOUT_MS);
  try {
    return await check.run(context);
  } catch (error) {
    if (isFailure(error, "cancelled")) throw error;
    const { message, next } = toFailure(error);
    return { status: "fail", detail: message, fix: next };
  }
}
