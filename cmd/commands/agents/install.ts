import { currentDesktop } from "../../../lib/base/desktop.ts";
import { shellLine } from "../../../lib/base/programs.ts";
import { resolveSettings } from "../../../lib/settings/resolve.ts";
import { CLIENTS } from "../../../mcp/agents/clients.ts";
import type { InstallPlan } from "../../../mcp/agents/install.ts";
import { planInstall, planRemoval } from "../../../mcp/agents/install.ts";
import { identityNamed } from "../../../profiles/identity/identity.ts";
import { type Command, defineCommand } from "../../cli/command.ts";
import { BROWSER_FLAGS } from "../../cli/daemon-client.ts";

function installFor(name: keyof typeof CLIENTS): Command {
  const client = CLIENTS[name];
  return defineCommand({
    description: `Register lattices with ${client.title}`,
    example: `lattices install ${name} --profile work`,
    args: {
      profile: { type: "string", valueHint: "NAME", description: "The identity that its sessions start with" },
      toolsets: { type: "string", valueHint: "a,b|all", description: "The toolsets to list" },
      allow: BROWSER_FLAGS.allow,
      remove: { type: "boolean", description: "Take lattices out again" },
      "dry-run": { type: "boolean", description: "Show what would be done" },
    },
    async run({ args, print }) {
      const { profile, toolsets, allow, remove, "dry-run": dryRun = false } = args;
      const flags = Object.entries({ profile, toolsets, allow }).flatMap(([flag, value]) =>
        value === undefined ? [] : [`--${flag}`, value],
      );
      // Validate now, or a bad value would only show later, as a server that fails to start.
      if (flags.length > 0) {
        const settings = resolveSettings({ profile, toolsets, allow });
        identityNamed(settings.profile, settings, currentDesktop());
      }
      const { apply, ...plan } = remove ? planRemoval(client) : planInstall(client, flags);
      const changed = !dryRun && (await apply());
      print({ client: name, dryRun, changed, ...plan }, `${describeOutcome(client.title, plan, dryRun, changed)}\n`);
    },
  });
}

function describeOutcome(client: string, plan: Omit<InstallPlan, "apply">, dryRun: boolean, changed: boolean): string {
  const { entry, steps } = plan;
  const runs = entry && shellLine([entry.command, ...entry.args]);
  if (dryRun ? steps.length === 0 : !changed)
    return runs ? `${client} already runs: ${runs}` : `${client} has no lattices to remove.`;
  if (dryRun)
    return [`Would ${runs ? `have ${client} run ${runs}` : `remove lattices from ${client}`}:`, ...steps].join("\n  ");
  return runs
    ? `${client} now runs: ${runs}\nRestart it to get the browser tools.`
    : `${client} no longer has lattices.`;
}

export const install = defineCommand({
  description: "Register lattices with an agent client",
  example: "lattices install claude",
  subcommands: Object.fromEntries(Object.keys(CLIENTS).map((name) => [name, installFor(name as keyof typeof CLIENTS)])),
});
