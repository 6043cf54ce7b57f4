import { currentDesktop } from "../../lib/base/desktop.ts";
import { Failure } from "../../lib/base/failure.ts";
import { VERSION } from "../../lib/base/version.ts";
import { TICKET_VARIABLE, type Ticket } from "../../lib/page-api/companion.ts";
import { resolveSettings } from "../../lib/settings/resolve.ts";
import { latticesHome } from "../../lib/settings/variables.ts";
import { defineCommand } from "../cli/command.ts";
import { terminalClient } from "../cli/daemon-client.ts";
import { printResult } from "../cli/output.ts";

const NAME = { type: "positional", required: false, description: "An identity; by default the starting one" } as const;

const build = defineCommand({
  description: "Write the extension's files, for Chrome's \"Load unpacked\"",
  example: "lattices companion build",
  async run({ args }) {
    const { buildExtension, extensionId, extensionVersion } = await import("../../profiles/extension/extension.ts");
    const folder = buildExtension(latticesHome());
    printResult({ folder, extensionId: extensionId(), version: extensionVersion() }, args.json);
  },
});

const install = defineCommand({
  description: "Give an identity the companion, from its next launch on",
  example: "lattices companion install work",
  args: { name: NAME, remove: { type: "boolean", description: "Take it away again" } },
  async run({ args }) {
    const { installCompanion, removeCompanion } = await import("../../profiles/extension/install.ts");
    const { identityNamed } = await import("../../profiles/identity/identity.ts");
    const [settings, desktop] = [resolveSettings({}), currentDesktop()];
    const identity = identityNamed(args.name ?? settings.profile, settings, desktop);
    if (args.remove) removeCompanion(identity, { settings, desktop });
    const next = args.remove ? undefined : await installCompanion(identity, { settings, desktop });
    printResult({ identity: identity.name, installed: !args.remove, next }, args.json);
  },
});

const health = defineCommand({
  description: "Check the extension, its native host and the link to a running browser; exits 1 if one fails",
  example: "lattices companion health work",
  args: { name: NAME },
  async run({ args }) {
    using daemon = terminalClient({}, "companion health");
    const { reply } = await daemon.request("call", { tool: "browser_companion_status", args: { profile: args.name } });
    printResult(reply, args.json);
    return reply.ok ? 0 : 1;
  },
});

const host = defineCommand({
  description: "Run the native host, which Chrome starts by itself",
  example: "lattices companion host",
  hidden: true,
  async run() {
    const ticket = process.env[TICKET_VARIABLE];
    // How a health check sees that the registered launcher leads here.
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
  subcommands: {
    build: async () => build,
    install: async () => install,
    health: async () => health,
    host: async () => host,
  },
});
