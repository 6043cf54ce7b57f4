import { currentDesktop } from "../../../lib/base/desktop.ts";
import { shellLine } from "../../../lib/base/programs.ts";
import { resolveSettings } from "../../../lib/settings/resolve.ts";
import { CLIENTS } from "../../../mcp/agents/clients.ts";
import { planInstall, planRemoval } from "../../../mcp/agents/install.ts";
import { identityNamed } from "../../../profiles/identity/identity.ts";
import { type Command, defineCommand } from "../../cli/command.ts";
import { BROWSER_FLAGS } from "../../cli/daemon-client.ts";
import { printResult } from "../../cli/output.ts";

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
    async run({ args }) {
      const { profile, toolsets, allow, remove, "dry-run": dryRun = false } = args;
      const flags = Object.entries({ profile, toolsets, allow }).flatMap(([flag, value]) =>
        value === undefined ? [] : [`--${flag}`, value],
      );
      // A wrong value would only show later, as a server that does not work.
      if (flags.length > 0) {
        const settings = resolveSettings({ profile, toolsets, allow });
        identityNamed(settings.profile, settings, currentDesktop());
      }
      const { apply, ...plan } = remove ? planRemoval(client) : planInstall(client, flags);
      const changed = !dryRun && (await apply());
      const { entry, steps } = plan;
      const runs = entry && shellLine([entry.command, ...entry.args]);
      printResult({ client: name, dryRun, changed, ...plan }, args.json, () => {
        if (dryRun ? steps.length === 0 : !changed)
          return runs ? `${client.title} already runs: ${runs}\n` : `${client.title} has no lattices to remove.\n`;
        if (dryRun)
          return `Would ${runs ? `have ${client.title} run ${runs}` : `remove lattices from ${client.title}`}:\n  ${steps.join("\n  ")}\n`;
        return runs
          ? `${client.title} now runs: ${runs}\nRestart it to get the browser tools.\n`
          : `${client.title} no longer has lattices.\n`;
      });
    },
  });
}

export const install = defineCommand({
  description: "Register lattices with an agent client",
  example: "lattices install claude",
  subcommands: Object.fromEntries(
    Object.keys(CLIENTS).map((name) => [name, async () => installFor(name as keyof typeof CLIENTS)]),
  ),
});
