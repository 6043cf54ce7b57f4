import { isFailure } from "../../lib/base/failure.ts";
import { resolveSettings } from "../../lib/settings/resolve.ts";
import { LANES } from "../../lib/settings/schema.ts";
import { defineCommand } from "../cli/command.ts";
import { BROWSER_FLAGS, browserSettings } from "../cli/daemon-client.ts";

export const mcp = defineCommand({
  description: "Serve the browser tools over MCP, on stdin and stdout",
  example: "claude mcp add lattices -- lattices mcp --profile work",
  bareFlags: ["debug-port"],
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
      // A wrong flag is final. A broken config.yaml can be mended while the server runs, and each call explains it.
      if (isFailure(error, "invalid_argument")) throw error;
    }
    await (await import("../../mcp/server/server.ts")).serveMcp(flags);
  },
});
