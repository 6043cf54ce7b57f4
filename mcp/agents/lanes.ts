import { currentDesktop } from "../../lib/base/desktop.ts";
import { resolveSettings } from "../../lib/settings/resolve.ts";
import type { AttachTarget, EvalMode, Lane, Settings } from "../../lib/settings/schema.ts";
import { launchCommand } from "../../profiles/attach/launch-command.ts";
import { type AttachState, attachState } from "../../profiles/attach/state.ts";
import { findProgram, runProgram } from "./program.ts";

const HELP_TIMEOUT_MS = 10_000;

/** A lane as `status`, `doctor` and the settings page show it. */
export type LaneStatus = {
  lane: Lane;
  state: "disabled" | AttachState["state"] | "enabled" | "unsupported_build";
  enabled: boolean;
  policy: "auto" | "manual";
  evalMode: EvalMode;
  detail: string;
  next: string;
  /** The environment variable that overrides config.yaml's choice of Chrome. */
  managedBy?: string;
  /** Starts the Chrome that the Claude lane attaches to. */
  launchCommand?: string;
};

export function isUsable({ state }: LaneStatus): boolean {
  return state === "ready" || state === "enabled";
}

/** `evenIfDisabled` is for `lattices run --browser`. */
export async function laneStatus(lane: Lane, evenIfDisabled = false): Promise<LaneStatus> {
  const settings = resolveSettings({ lane });
  const { enabled, policy } = settings.browser[lane];
  const target = lane === "claude" ? settings.attach : undefined;
  const managedBy = target?.source === "browser.claude" ? undefined : target?.source;
  // A variable attaches every session, so its Chrome matters whether or not the lane is on.
  const isOn = enabled || evenIfDisabled || managedBy !== undefined;
  const context = { settings, desktop: currentDesktop() };
  const found = !isOn
    ? { state: "disabled" as const, detail: "Not enabled.", next: `lattices browser enable ${lane}` }
    : await (lane === "claude" ? attachState(target as AttachTarget, context) : codexState(settings));
  return {
    lane,
    ...found,
    next: found.next ?? `lattices run ${lane}${enabled && policy === "auto" ? "" : " --browser"}`,
    enabled,
    policy,
    evalMode: settings.eval_mode,
    managedBy,
    launchCommand: target && found.state !== "refused" ? launchCommand(target, context) : undefined,
  };
}

export async function laneStatuses<L extends Lane>(lanes: readonly L[]): Promise<Record<L, LaneStatus>> {
  return Object.fromEntries(await Promise.all(lanes.map(async (lane) => [lane, await laneStatus(lane)])));
}

async function codexState({ browser }: Settings): Promise<Pick<LaneStatus, "state" | "detail"> & { next?: string }> {
  const codex = findProgram("codex");
  const next = "Install the latest Codex: npm install -g @openai/codex";
  if (!codex) return { state: "unsupported_build", detail: "There is no `codex` on PATH.", next };
  if (!/--config\b/.test((await runProgram(codex, ["--help"], HELP_TIMEOUT_MS)).output))
    return { state: "unsupported_build", detail: `${codex} takes no --config overrides.`, next };
  const server = browser.codex.server === "lattices" ? "lattices" : "Playwright MCP, to which no setting here applies";
  return { state: "enabled", detail: `Codex gets ${server}.` };
}
