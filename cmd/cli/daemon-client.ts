import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ArgsDef } from "citty";
import { currentDesktop } from "../../lib/base/desktop.ts";
import { resolveSettings, type SettingFlags } from "../../lib/settings/resolve.ts";
import { DaemonClient } from "../../mcp/daemon/client/client.ts";

/** How a browser is started or reached, for `lattices mcp` and the browser commands alike. */
export const BROWSER_FLAGS = {
  headless: { type: "boolean", description: "Start Chrome without a window (--no-headless: with one)" },
  "debug-port": {
    type: "string",
    valueHint: "N",
    description: "Drive Chrome over this port, not its pipe; bare, 9334 or a free one",
  },
  cdp: { type: "string", valueHint: "URL|PORT", description: "Attach to a Chrome that you started" },
  allow: { type: "string", valueHint: "a.com,b.com", description: "Keep to these domains, in every identity" },
} as const satisfies ArgsDef;

export function browserSettings(args: {
  headless?: boolean;
  "debug-port"?: string;
  cdp?: string;
  allow?: string;
}): SettingFlags {
  return {
    headless: args.headless,
    debug_port: args["debug-port"] === "" ? "auto" : args["debug-port"],
    cdp: args.cdp,
    allow: args.allow,
  };
}

/** The repository that the folder is in or, outside one, the folder itself. */
function projectFolder(start: string): string {
  for (let folder = start; folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return folder;
  }
  return start;
}

/** A link to the daemon for a terminal command. Commands with the same session share their tabs and refs. */
export function terminalClient(flags: SettingFlags = {}, session: string | undefined = undefined): DaemonClient {
  const workingFolder = process.cwd();
  const name = session ?? projectFolder(workingFolder);
  const desktop = currentDesktop();
  return new DaemonClient(() => ({
    session: { id: `terminal ${name}`, kind: "terminal", description: `terminal session ${name}` },
    settings: resolveSettings(flags),
    desktop,
    workingFolder,
  }));
}
