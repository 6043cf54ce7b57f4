import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { currentDesktop } from "../../lib/base/desktop.ts";
import { resolveSettings, type SettingFlags } from "../../lib/settings/resolve.ts";
import { DaemonClient } from "../../mcp/daemon/client/client.ts";
import type { ClientContext } from "../../mcp/session/client.ts";
import { vaultVariables } from "../../profiles/vault/vault.ts";
import type { ArgDefs } from "./command.ts";

/** The flags that choose how a browser is started or reached, shared by `lattices mcp` and the browser commands. */
export const BROWSER_FLAGS = {
  headless: { type: "boolean", description: "Start Chrome without a window (--no-headless: with one)" },
  "debug-port": {
    type: "string",
    valueHint: "N",
    bareValue: "auto",
    description: "Drive Chrome over this port, not its pipe; bare, 9334 or a free one",
  },
  cdp: { type: "string", valueHint: "URL|PORT", description: "Attach to a Chrome that you started" },
  allow: { type: "string", valueHint: "a.com,b.com", description: "Keep to these domains, in every identity" },
} as const satisfies ArgDefs;

export function browserSettings(args: Partial<Record<keyof typeof BROWSER_FLAGS, unknown>>): SettingFlags {
  return { headless: args.headless, debug_port: args["debug-port"], cdp: args.cdp, allow: args.allow };
}

/** The repository that the folder is in or, outside one, the folder itself. */
function projectFolder(start: string): string {
  for (let folder = start; folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return folder;
  }
  return start;
}

export function sessionClient(session: ClientContext["session"], flags: SettingFlags): DaemonClient {
  const [desktop, workingFolder] = [currentDesktop(), process.cwd()];
  return new DaemonClient(() => {
    const settings = resolveSettings(flags);
    return { session, settings, desktop, workingFolder, vaultVariables: vaultVariables(settings.home, process.env) };
  });
}

/** A daemon client for a terminal command. Commands with the same session share their tabs and refs. */
export function terminalClient(flags: SettingFlags = {}, name = projectFolder(process.cwd())): DaemonClient {
  return sessionClient({ id: `terminal ${name}`, kind: "terminal", description: `terminal session ${name}` }, flags);
}
