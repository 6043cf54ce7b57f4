import { buildId } from "../../../lib/base/self.ts";
import { plural } from "../../../lib/base/text.ts";
import { environmentOverrides } from "../../../lib/settings/variables.ts";
import type { DaemonStatus } from "../../../mcp/daemon/host/operations.ts";
import type { TimedContext } from "../../../profiles/context.ts";
import { summariseIdentities } from "../../../profiles/describe.ts";
import { defineCommand } from "../../cli/command.ts";
import { commandContext, daemonStatus, drivenFolders, settingsOrDefaults } from "../../cli/context.ts";
import { printResult } from "../../cli/output.ts";
import { type Cell, header, paint, styled, table } from "../../cli/terminal.ts";
import { identityRows } from "../profile/views.ts";
import { attachSection, lanesSection } from "./lane-reports.ts";

export interface StatusContext extends TimedContext {
  /** Undefined when none is running. */
  daemon: DaemonStatus | undefined;
}

export interface StatusSection {
  /** Of its `data` under `--json`. */
  key: string;
  title: string;
  /** A section without rows is not printed. */
  load(context: StatusContext): Promise<{ data: unknown; rows: Cell[][] }>;
}

const daemonSection: StatusSection = {
  key: "daemon",
  title: "Daemon",
  async load({ daemon, settings: { home } }) {
    const outdated = daemon && daemon.build !== buildId();
    const rows: Cell[][] = [
      [daemon ? styled("green", `Running as process ${daemon.pid}`) : "Not running", styled("dim", home)],
    ];
    if (outdated)
      rows.push([
        styled("yellow", `It is of another build (${daemon.build}), and serves until it is idle or \`lattices stop\`.`),
      ]);
    return { data: { running: daemon !== undefined, pid: daemon?.pid, build: daemon?.build, outdated, home }, rows };
  },
};

const identitiesSection: StatusSection = {
  key: "identities",
  title: "Identities",
  async load(context) {
    const data = await summariseIdentities(context, drivenFolders(context.daemon));
    return { data, rows: identityRows(data) };
  },
};

const browsersSection: StatusSection = {
  key: "browsers",
  title: "Browsers",
  async load({ daemon }) {
    const data = daemon?.browsers ?? [];
    const rows = data.map(({ identity, pid, headless, port, heldBy }) => [
      identity,
      pid ?? "attached",
      `${headless ? "headless" : "window"}, ${port ? `port ${port}` : "pipe"}`,
      heldBy.join(", "),
    ]);
    return { data, rows: rows.length > 0 ? [header("identity", "process", "mode", "held by"), ...rows] : [] };
  },
};

const sessionsSection: StatusSection = {
  key: "sessions",
  title: "Sessions",
  async load({ daemon }) {
    const data = daemon?.sessions ?? [];
    return { data, rows: data.map(({ session, identity, tabs }) => [session, identity, plural(tabs, "tab")]) };
  },
};

const overridesSection: StatusSection = {
  key: "overrides",
  title: "Set by the environment",
  async load() {
    const { LATTICES_HOME } = process.env;
    const home = LATTICES_HOME ? [{ setting: "home", source: "LATTICES_HOME", value: LATTICES_HOME }] : [];
    const data = [...home, ...environmentOverrides(process.env)];
    return { data, rows: data.map(({ setting, source, value }) => [setting, `${source}=${value}`]) };
  },
};

const SECTIONS: StatusSection[] = [
  daemonSection,
  identitiesSection,
  browsersSection,
  sessionsSection,
  attachSection,
  lanesSection,
  overridesSection,
];

export const status = defineCommand({
  description: "Show identities, running browsers, sessions and what the environment overrides",
  example: "lattices status",
  async run({ args }) {
    const { settings, problem } = settingsOrDefaults();
    using base = commandContext(settings);
    const context = { ...base, daemon: await daemonStatus(base) };
    const sections = await Promise.all(
      SECTIONS.map(async (section) => ({ ...section, ...(await section.load(context)) })),
    );
    const data = { ...Object.fromEntries(sections.map(({ key, data }) => [key, data])), problem: problem?.toData() };
    const parts = sections
      .filter(({ rows }) => rows.length > 0)
      .map(({ title, rows }) => `${paint("bold", title)}\n${table(rows, "  ")}`);
    if (problem) parts.push(`${paint("red", problem.message)} ${problem.next}\n`);
    printResult(data, args.json, () => parts.join("\n"));
    return problem ? 1 : 0;
  },
});
