import type { SettingFlags } from "../../../lib/settings/resolve.ts";
import type { DaemonClient } from "../../../mcp/daemon/client/client.ts";
import type { ArgDefs } from "../../cli/command.ts";
import { BROWSER_FLAGS, sessionClient, terminalClient } from "../../cli/daemon-client.ts";

export const FLOW_FLAGS = {
  profile: { type: "string", valueHint: "NAME", description: "The identity to use" },
  session: { type: "string", valueHint: "NAME", description: "Work in this terminal session, and leave its tab open" },
  ...BROWSER_FLAGS,
} as const satisfies ArgDefs;

/** Without a named session, the command gets its own, which ends when the command does. */
export function flowClient(command: string, flags: SettingFlags, session: string | undefined): DaemonClient {
  if (session !== undefined) return terminalClient(flags, session);
  const description = `lattices browser ${command} (pid ${process.pid})`;
  return sessionClient({ id: crypto.randomUUID(), kind: "command", description }, flags);
}

export function secretNames(steps: readonly { args?: Record<string, unknown> }[]): string[] {
  return [...new Set(steps.flatMap(({ args }) => (typeof args?.secret === "string" ? args.secret : [])))];
}
