import { Failure } from "../../../lib/base/failure.ts";
import { makePrivateFolder } from "../../../lib/base/files.ts";
import { type Change, editConfig } from "../../../lib/settings/edit.ts";
import { resolveSettings } from "../../../lib/settings/resolve.ts";
import { LANES, POLICIES } from "../../../lib/settings/schema.ts";
import { latticesHome } from "../../../lib/settings/variables.ts";
import { isUsable, type LaneStatus, laneStatus, laneStatuses } from "../../../mcp/agents/lanes.ts";
import { type Command, defineCommand } from "../../cli/command.ts";
import type { Cell } from "../../cli/terminal.ts";
import { styled, table } from "../../cli/terminal.ts";

export function laneDetail({ detail, managedBy }: LaneStatus): string {
  return managedBy ? `${detail} Set by ${managedBy}.` : detail;
}

export function laneRows(lanes: Record<string, LaneStatus>): Cell[][] {
  return Object.values(lanes).flatMap((status): Cell[][] => {
    const { lane, state, policy, evalMode, next } = status;
    if (state === "disabled") return [[lane, styled("dim", state), styled("dim", next)]];
    const detail = `${laneDetail(status)} Policy ${policy}, eval ${evalMode}.`;
    return [
      [lane, styled(isUsable(status) ? "green" : "yellow", state), detail],
      ["", "", styled("cyan", next)],
    ];
  });
}

/** Saves the values that are defined, each under `browser.<key>`. */
async function saveLaneSettings(values: [key: string, value: string | undefined][]): Promise<void> {
  const changes = values.flatMap(([key, value]): Change[] =>
    value === undefined ? [] : [{ action: "set", key: `browser.${key}`, value }],
  );
  if (changes.length > 0) await editConfig(latticesHome(), changes);
}

function switchCommand(verb: "enable" | "disable"): Command {
  return defineCommand({
    description: `Turn ${verb === "enable" ? "on" : "off"} the browser for \`lattices run\``,
    example: `lattices browser ${verb} claude`,
    args: { lane: { type: "positional", description: "claude, codex or all" } },
    async run({ args, print }) {
      const lanes = LANES.filter((lane) => args.lane === lane || args.lane === "all");
      if (lanes.length === 0)
        throw new Failure("invalid_argument", `There is no lane "${args.lane}".`, "Name claude, codex or all.");
      await saveLaneSettings(lanes.map((lane) => [`${lane}.enabled`, String(verb === "enable")]));
      const statuses = await laneStatuses(lanes);
      print(statuses, table(laneRows(statuses)));
    },
  });
}

export const enable = switchCommand("enable");
export const disable = switchCommand("disable");

export const policy = defineCommand({
  description: "Show or set whether `lattices run` adds the browser by itself (auto) or on --browser (manual)",
  example: "lattices browser policy --claude auto",
  args: {
    all: { type: "enum", options: [...POLICIES], description: "For both lanes" },
    claude: { type: "enum", options: [...POLICIES], description: "For Claude Code" },
    codex: { type: "enum", options: [...POLICIES], description: "For Codex" },
  },
  async run({ args, print }) {
    await saveLaneSettings(LANES.map((lane) => [`${lane}.policy`, args[lane] ?? args.all]));
    const { browser } = resolveSettings();
    const lanes = LANES.map((lane) => ({ lane, ...browser[lane] }));
    const rows = lanes.map(({ lane, policy, enabled }) => [
      lane,
      policy,
      enabled ? "enabled" : `disabled: lattices browser enable ${lane}`,
    ]);
    print(Object.fromEntries(lanes.map(({ lane, policy, enabled }) => [lane, { policy, enabled }])), table(rows));
  },
});

export const setup = defineCommand({
  description: "Enable the Claude lane, make its Chrome's folder, and print the command that starts that Chrome",
  example: "lattices browser setup --port 9222",
  args: {
    "user-data-dir": { type: "string", valueHint: "DIR", description: "That Chrome's folder" },
    port: { type: "string", valueHint: "N", description: "Its debugging port" },
  },
  async run({ args, print }) {
    const values = { enabled: "true", user_data_dir: args["user-data-dir"], devtools_port: args.port };
    await saveLaneSettings(Object.entries(values).map(([name, value]) => [`claude.${name}`, value]));
    const settings = resolveSettings({ lane: "claude" });
    if ((await laneStatus("claude")).state === "path_missing") makePrivateFolder(settings.attach?.folder as string);
    const statuses = await laneStatuses(["claude"]);
    print(statuses, table(laneRows(statuses)));
    return isUsable(statuses.claude) ? 0 : 1;
  },
});
