import { currentDesktop } from "../../lib/base/desktop.ts";
import { Failure } from "../../lib/base/failure.ts";
import { VERSION } from "../../lib/base/version.ts";
import { TICKET_VARIABLE, type Ticket } from "../../lib/page-api/companion.ts";
import { resolveSettings } from "../../lib/settings/resolve.ts";
import { latticesHome } from "../../lib/settings/variables.ts";
import { defineCommand } from "../cli/command.ts";
import { terminalClient } from "../cli/daemon-client.ts";

const NAME = { type: "positional", required: false, description: "An identity; by default the starting one" } as const;

const build = defineCommand({
  description: "Write the extension's files, for Chrome's \"Load unpacked\"",
  example: "lattices companion build",
  async run({ print }) {
    const { buildExtension, extensionId, extensionVersion } = await import("../../profiles/extension/extension.ts");
    const folder = buildExtension(latticesHome());
    print({ folder, extensionId: extensionId(), version: extensionVersion() });
  },
});

const install = defineCommand({
  description: "Give an identity the companion, from its next launch on",
  example: "lattices companion install work",
  args: { name: NAME, remove: { type: "boolean", description: "Take it away again" } },
  async run({ args, print }) {
    const { installCompanion, removeCompanion } = await import("../../profiles/extension/install.ts");
    const { identityNamed } = await import("../../profiles/identity/identity.ts");
    const context = { settings: resolveSettings(), desktop: currentDesktop() };
    const identity = identityNamed(args.name ?? context.settings.profile, context.settings, context.desktop);
    const next = await (args.remove ? removeCompanion : installCompanion)(identity, context);
    print({ identity: identity.name, installed: !args.remove, next });
  },
});

const health = defineCommand({
  description: "Check the extension, its native host and the link to a running browser; exits 1 if one fails",
  example: "lattices companion health work",
  args: { name: NAME },
  async run({ args, print }) {
    using daemon = terminalClient({}, "companion health");
    const { reply } = await daemon.request("call", { tool: "browser_companion_status", args: { profile: args.name } });
    print(reply);
    return reply.ok ? 0 : 1;
  },
});

const host = defineCommand({
  description: "Run the native host, which Chrome starts by itself",
  example: "lattices companion host",
  hidden: true,
  async run() {
    const ticket = process.env[TICKET_VARIABLE];
    // A health check sets this, to see that the registered launcher starts lattices.
    if (ticket === "check") return void process.stdout.write(`lattices ${VERSION}\n`);
    if (!ticket) {
      const next = "Run `lattices browser profile login NAME --companion`.";
      throw new Failure("wrong_state", "The companion serves only a browser that lattices has started.", next);
    }
    await (await import("../../mcp/daemon/client/native-host.ts")).serveHost(JSON.parse(ticket) as Ticket);
  },
});

export const companion = defineCommand({
  description: "Manage the extension that works without a debugger",
  example: "lattices companion health work",
  subcommands: { build, install, health, host },
});
