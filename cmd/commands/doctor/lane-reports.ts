import { LANES } from "../../../lib/settings/schema.ts";
import { isUsable, type LaneStatus, laneStatus } from "../../../mcp/agents/lanes.ts";
import { attachState } from "../../../profiles/attach/state.ts";
import { settingsOrDefaults } from "../../cli/context.ts";
import { type Cell, styled } from "../../cli/terminal.ts";
import type { Check } from "./checks.ts";
import type { StatusSection } from "./status.ts";

/** The lanes, and a Chrome that config.yaml attaches to outside them, as `status` and `doctor` show them. */

function detailOf({ detail, managedBy }: LaneStatus): string {
  return managedBy ? `${detail} Set by ${managedBy}.` : detail;
}

export function laneRows(lanes: LaneStatus[]): Cell[][] {
  return lanes.flatMap((status): Cell[][] => {
    const { lane, state, policy, evalMode, next } = status;
    if (state === "disabled") return [[lane, styled("dim", state), styled("dim", next)]];
    return [
      [
        lane,
        styled(isUsable(status) ? "green" : "yellow", state),
        `${detailOf(status)} Policy ${policy}, eval ${evalMode}.`,
      ],
      ["", "", styled("cyan", next)],
    ];
  });
}

export const lanesSection: StatusSection = {
  key: "lanes",
  title: "Lanes, for `lattices run`",
  async load() {
    const lanes = settingsOrDefaults().problem ? [] : await Promise.all(LANES.map((lane) => laneStatus(lane)));
    return { data: Object.fromEntries(lanes.map((status) => [status.lane, status])), rows: laneRows(lanes) };
  },
};

export const attachSection: StatusSection = {
  key: "attach",
  title: "Attached Chrome",
  async load(context) {
    const { attach } = context.settings;
    if (!attach) return { data: undefined, rows: [] };
    const { state, detail, next } = await attachState(attach, context);
    const first = [styled(state === "ready" ? "green" : "yellow", state), `${detail} Set by ${attach.source}.`];
    const rows = next ? [first, ["", styled("cyan", next)]] : [first];
    return { data: { state, detail, next, source: attach.source }, rows };
  },
};

export const attachCheck: Check = {
  name: "attached Chrome",
  needs: "configuration",
  async run(context) {
    const { attach } = context.settings;
    if (!attach) return { status: "skipped", detail: "none is set" };
    const { state, detail, next } = await attachState(attach, context);
    return { status: state === "ready" ? "ok" : "fail", detail: `${state}: ${detail}`, fix: next };
  },
};

export const laneChecks = LANES.map(
  (lane): Check => ({
    name: `${lane} lane`,
    needs: "configuration",
    async run() {
      const status = await laneStatus(lane);
      const { state, next } = status;
      if (state === "disabled") return { status: "skipped", detail: `disabled; to use it: ${next}` };
      const detail = `${state}: ${detailOf(status)}`;
      if (isUsable(status)) return { status: "ok", detail };
      // Codex still starts, only without the browser.
      return { status: state === "unsupported_build" ? "note" : "fail", detail, fix: next };
    },
  }),
);
