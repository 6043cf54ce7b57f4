import type { Desktop } from "../../lib/base/desktop.ts";
import type { Settings } from "../../lib/settings/schema.ts";

/** All that the daemon knows of a client. It is sent with a request whenever it has changed. */
export interface ClientContext {
  /** An MCP session, or one command's own, ends with its connection; a terminal session lasts across commands. */
  session: { id: string; kind: "mcp" | "command" | "terminal"; description: string };
  settings: Settings;
  desktop: Desktop;
  /** The environment that the vault's variables and commands need. */
  vaultVariables?: Record<string, string>;
  /** Of a terminal command, which may use the files in it. */
  workingFolder?: string;
}

/** The user's yes or no. Undefined means that the client has no way to ask. */
export type Consent = boolean | "unanswered" | undefined;
