import { toFailure } from "../../lib/base/failure.ts";
import { latticesHome } from "../../lib/settings/variables.ts";
import { defineCommand } from "../cli/command.ts";

export const daemon = defineCommand({
  description: "Run the daemon, which clients start by themselves",
  example: "lattices daemon",
  hidden: true,
  async run() {
    // The client that starts the daemon reads one line, "listening" or an error, and then closes the pipe.
    process.stdout.on("error", () => {});
    try {
      const { serveDaemon } = await import("../../mcp/daemon/host/serve.ts");
      await serveDaemon(latticesHome(), () => process.stdout.write("listening\n"));
      return process.exit(0);
    } catch (error) {
      process.stdout.write(`${JSON.stringify(toFailure(error).toData())}\n`);
      return 1;
    }
  },
});
