import { selfCommand } from "../../lib/base/self.ts";
import { latticesHome } from "../../lib/settings/variables.ts";

export const SERVER_NAME = "lattices";

/** How a client starts an MCP server. */
export interface ServerEntry {
  command: string;
  args: string[];
  env?: Record<string, string>;
}

/** The entry for `lattices mcp`. It includes LATTICES_HOME if set, as a client may strip the environment. */
export function serverEntry(flags: string[]): ServerEntry {
  const [command, ...args] = selfCommand();
  const env = process.env.LATTICES_HOME ? { LATTICES_HOME: latticesHome() } : undefined;
  return { command, args: [...args, "mcp", ...flags], env };
}
