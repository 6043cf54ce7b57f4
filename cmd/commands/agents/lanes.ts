import { Failure } from "../../../lib/base/failure.ts";
import { makePrivateFolder } from "../../../lib/base/files.ts";
import { type Change, editConfig } from "../../../lib/settings/edit.ts";
import { resolveSettings } from "../../../lib/settings/resolve.ts";
import { LANES, POLICIES } from "../../../lib/settings/schema.ts";
import { latticesHome } from "../../../lib/settings/variables.ts";
import { isUsable, type LaneStatus, laneStatus } from "../../../mcp/agents/lanes.ts";
import { type Command, defineCommand } from "../../cli/command.ts";
import { printResult } from "../../cli/output.ts";
import { table } from "../../cli/terminal.ts";
import { laneRows } from "../doctor/lane-reports.ts";

function printLanes(lanes: LaneStatus[], json: boolean | undefined): void {
  printResult(Object.fromEntries(lanes.map((status) => [status.lane, status])), json, () => table(laneRows(lanes)));
}

function switchCommand(verb: "enable" | "disable"): Command {
  return defineCommand({
    description: `Turn ${verb === "enable" ? "on" : "off"} the browser for \`lattices run\``,
    example: `lattices browser ${verb} claude`,
    args: { lane: { type: "positional", description: "claude, codex or all" } },
    async run({ args }) {
      const lanes = LANES.filter((lane) => args.lane === lane || args.lane === "all");
      if (lanes.length === 0)
        throw new Failure("invalid_argument", `There is no lane "${args.lane}".`, "Name claude, codex or all.");
      const value = String(verb === "enable");
      await editConfig(
        latticesHome(),
        lanes.map((lane) => ({ action: "set", key: `browser.${lane}.enabled`, value })),
      );
      printLanes(await Promise.all(lanes.map((lane) => laneStatus(lane))), args.json);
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
  async run({ args }) {
    const changes = LANES.map(
      (lane): Change => ({ action: "set", key: `browser.${lane}.policy`, value: args[lane] ?? args.all }),
    ).filter(({ value }) => value);
    if (changes.length > 0) await editConfig(latticesHome(), changes);
    const { browser } = resolveSettings();
    const lanes = LANES.map(
      (lane) => [lane, { policy: browser[lane].policy, enabled: browser[lane].enabled }] as const,
    );
    printResult(Object.fromEntries(lanes), args.json, () =>
      table(
        lanes.map(([lane, { policy, enabled }]) => [
          lane,
          policy,
          enabled ? "enabled" : `disabled: lattices browser enable ${lane}`,
        ]),
      ),
    );
  },
});

export const setup = defineCommand({
  description: "Enable the Claude lane, make its Chrome's folder, and print the command that starts that Chrome",
  example: "lattices browser setup --port 9222",
  args: {
    "user-data-dir": { type: "string", valueHint: "DIR", description: "That Chrome's folder" },
    port: { type: "string", valueHint: "N", description: "Its debugging port" },
  },
  async run({ args }) {
    const values = { enabled: "true", user_data_dir: args["user-data-dir"], devtools_port: args.port };
    const changes = Object.entries(values).map(
      ([name, value]): Change => ({ action: "set", key: `browser.claude.${name}`, value }),
    );
    await editConfig(
      latticesHome(),
      changes.filter(({ value }) => value !== undefined),
    );
    const settings = resolveSettings({ lane: "claude" });
    if ((await laneStatus("claude")).state === "path_missing") makePrivateFolder(settings.attach?.folder as string);
    const status = await laneStatus("claude");
    printLanes([status], args.json);
    return isUsable(status) ? 0 : 1;
  },
});
