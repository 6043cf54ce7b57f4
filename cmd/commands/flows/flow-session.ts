import type { ArgsDef } from "citty";
import { currentDesktop } from "../../../lib/base/desktop.ts";
import { resolveSettings, type SettingFlags } from "../../../lib/settings/resolve.ts";
import { DaemonClient } from "../../../mcp/daemon/client/client.ts";
import { BROWSER_FLAGS, terminalClient } from "../../cli/daemon-client.ts";

/** What `record` and `replay` share. */

export const FLOW_FLAGS = {
  profile: { type: "string", valueHint: "NAME", description: "The identity to use" },
  session: { type: "string", valueHint: "NAME", description: "Work in this terminal session, and leave its tab open" },
  ...BROWSER_FLAGS,
} as const satisfies ArgsDef;

/** Unless one is named, a session of the command's own, which ends with it however it ends. */
export function flowClient(command: string, flags: SettingFlags, session: string | undefined): DaemonClient {
  if (session !== undefined) return terminalClient(flags, session);
  const [id, desktop] = [crypto.randomUUID(), currentDesktop()];
  return new DaemonClient(() => ({
    session: { id, kind: "command", description: `lattices browser ${command} (pid ${process.pid})` },
    settings: resolveSettings(flags),
    desktop,
    workingFolder: process.cwd(),
  }));
}

/** Aborts on Ctrl+C, or when the terminal closes. A second Ctrl+C ends the command at once. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => controller.abort());
  return controller.signal;
}

export function secretNames(steps: readonly { args?: Record<string, unknown> }[]): string[] {
  return [...new Set(steps.flatMap(({ args }) => (typeof args?.secret === "string" ? args.secret : [])))];
}
