import { isFailure } from "../../lib/base/failure.ts";
import { resolveSettings } from "../../lib/settings/resolve.ts";
import { LANES } from "../../lib/settings/schema.ts";
import { defineCommand } from "../cli/command.ts";
import { BROWSER_FLAGS, browserSettings } from "../cli/daemon-client.ts";

export const mcp = defineCommand({
  description: "Serve the browser tools over MCP, on stdin and stdout",
  example: "claude mcp add lattices -- lattices mcp --profile work",
  args: {
    profile: { type: "string", valueHint: "NAME", description: "The identity to start with" },
    toolsets: { type: "string", valueHint: "a,b|all", description: "The toolsets to list" },
    lane: { type: "enum", options: [...LANES], description: "Use this lane's settings, as `lattices run` does" },
    ...BROWSER_FLAGS,
  },
  async run({ args }) {
    const flags = { profile: args.profile, toolsets: args.toolsets, lane: args.lane, ...browserSettings(args) };
    try {
      resolveSettings(flags);
    } catch (error) {
      // An invalid flag is fatal. An invalid config.yaml is not: each call reports it until it is fixed.
      if (isFailure(error, "invalid_argument")) throw error;
    }
    await (await import("../../mcp/server/stdio.ts")).serveStdio(flags);
  },
});
