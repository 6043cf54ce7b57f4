import { buildId } from "../../../lib/base/self.ts";
import { plural } from "../../../lib/base/text.ts";
import { LANES } from "../../../lib/settings/schema.ts";
import { environmentOverrides } from "../../../lib/settings/variables.ts";
import { laneStatuses } from "../../../mcp/agents/lanes.ts";
import type { DaemonStatus } from "../../../mcp/daemon/host/operations.ts";
import { attachState } from "../../../profiles/attach/state.ts";
import type { Context } from "../../../profiles/context.ts";
import { summariseIdentities } from "../../../profiles/describe.ts";
import { defineCommand } from "../../cli/command.ts";
import { commandContext, daemonStatus, drivenFolders, settingsOrDefaults } from "../../cli/context.ts";
import type { Cell } from "../../cli/terminal.ts";
import { header, paint, styled, table } from "../../cli/terminal.ts";
import { laneRows } from "../agents/lanes.ts";
import { identityRows } from "../profile/views.ts";

/** `data` is what `--json` prints. A section without rows is left out of the text. */
interface Section {
  title: string;
  data: unknown;
  rows: Cell[][];
}

function daemonSection(daemon: DaemonStatus | undefined, home: string): Section {
  const outdated = daemon && daemon.build !== buildId();
  const rows = [[daemon ? styled("green", `Running as process ${daemon.pid}`) : "Not running", styled("dim", home)]];
  if (outdated) {
    const warning = `It is of another build (${daemon.build}), and serves until it is idle or \`lattices stop\`.`;
    rows.push([styled("yellow", warning)]);
  }
  const data = { running: daemon !== undefined, pid: daemon?.pid, build: daemon?.build, outdated, home };
  return { title: "Daemon", data, rows };
}

function browsersSection(data: DaemonStatus["browsers"] = []): Section {
  const rows: Cell[][] = data.map(({ identity, pid, headless, port, heldBy }) => [
    identity,
    pid ?? "attached",
    `${headless ? "headless" : "window"}, ${port ? `port ${port}` : "pipe"}`,
    heldBy.join(", "),
  ]);
  if (rows.length > 0) rows.unshift(header("identity", "process", "mode", "held by"));
  return { title: "Browsers", data, rows };
}

function sessionsSection(data: DaemonStatus["sessions"] = []): Section {
  const rows = data.map(({ session, identity, tabs }) => [session, identity, plural(tabs, "tab")]);
  return { title: "Sessions", data, rows };
}

async function attachSection(context: Context): Promise<Section> {
  const title = "Attached Chrome";
  const { attach } = context.settings;
  if (!attach) return { title, data: undefined, rows: [] };
  const { state, detail, next } = await attachState(attach, context);
  const rows = [[styled(state === "ready" ? "green" : "yellow", state), `${detail} Set by ${attach.source}.`]];
  if (next) rows.push(["", styled("cyan", next)]);
  return { title, data: { state, detail, next, source: attach.source }, rows };
}

function overridesSection(): Section {
  const { LATTICES_HOME } = process.env;
  const home = LATTICES_HOME ? [{ setting: "home", source: "LATTICES_HOME", value: LATTICES_HOME }] : [];
  const data = [...home, ...environmentOverrides(process.env)];
  const rows = data.map(({ setting, source, value }) => [setting, `${source}=${value}`]);
  return { title: "Set by the environment", data, rows };
}

export const status = defineCommand({
  description: "Show identities, running browsers, sessions and what the environment overrides",
  example: "lattices status",
  async run({ print }) {
    const { settings, problem } = settingsOrDefaults();
    using context = commandContext(settings);
    const daemon = await daemonStatus(context);
    const [identities, attach, lanes] = await Promise.all([
      summariseIdentities(context, drivenFolders(daemon)),
      attachSection(context),
      laneStatuses(problem ? [] : LANES),
    ]);
    const sections = Object.entries<Section>({
      daemon: daemonSection(daemon, settings.home),
      identities: { title: "Identities", data: identities, rows: identityRows(identities) },
      browsers: browsersSection(daemon?.browsers),
      sessions: sessionsSection(daemon?.sessions),
      attach,
      lanes: { title: "Lanes, for `lattices run`", data: lanes, rows: laneRows(lanes) },
      overrides: overridesSection(),
    });
    const data = Object.fromEntries(sections.map(([key, { data }]) => [key, data]));
    const parts = sections
      .filter(([, { rows }]) => rows.length > 0)
      .map(([, { title, rows }]) => `${paint("bold", title)}\n${table(rows, "  ")}`);
    if (problem) parts.push(`${paint("red", problem.message)} ${problem.next}\n`);
    print({ ...data, problem: problem?.toData() }, parts.join("\n"));
    return problem ? 1 : 0;
  },
});
