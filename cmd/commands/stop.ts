import { currentDesktop } from "../../lib/base/desktop.ts";
import { toFailure } from "../../lib/base/failure.ts";
import { defaultSettings } from "../../lib/settings/resolve.ts";
import { DaemonClient } from "../../mcp/daemon/client/client.ts";
import { defineCommand } from "../cli/command.ts";

export const stop = defineCommand({
  description: "Close every browser that lattices started, and the daemon",
  example: "lattices stop",
  args: { force: { type: "boolean", description: "Even while a person's tab is open, or the daemon does not answer" } },
  async run({ args, print }) {
    // Stopping must work while config.yaml is broken.
    const session = { id: "stop", kind: "terminal", description: "lattices stop" } as const;
    using daemon = new DaemonClient(() => ({ session, settings: defaultSettings(), desktop: currentDesktop() }));
    const closed = await stopDaemon(daemon, args.force ?? false);
    if (!closed) return print({ stopped: false, closed: [] }, "Nothing was running.\n");
    print({ stopped: true, closed }, `Stopped the daemon${closed.length ? ` and closed ${closed.join(", ")}` : ""}.\n`);
  },
});

/** The identities that were closed, or undefined if no daemon was running. */
async function stopDaemon(daemon: DaemonClient, force: boolean): Promise<string[] | undefined> {
  try {
    if (!(await daemon.isRunning())) return undefined;
    const { closed } = await daemon.request("stop", { force });
    await daemon.disconnected();
    return closed;
  } catch (error) {
    const { daemonPid } = toFailure(error).details;
    if (!force || typeof daemonPid !== "number") throw error;
    // The daemon is unresponsive. Its browsers exit cleanly when their pipes close.
    process.kill(daemonPid, "SIGKILL");
    return [];
  }
}
