import { join } from "node:path";
import type { Desktop } from "../../lib/base/desktop.ts";
import { SERVER_NAME, type ServerEntry } from "./server-entry.ts";

/** Where an agent client keeps its user's MCP servers, and its own commands for changing them. */
export interface AgentClient {
  title: string;
  file(desktop: Desktop): string;
  /** The key of the servers in that file. */
  key: string;
  /** Used only for a new entry. An existing one is edited in the file, as these commands would drop its other keys. */
  program?: {
    name: string;
    add(entry: ServerEntry): string[];
    remove?: string[];
  };
}

function envFlags({ env = {} }: ServerEntry): string[] {
  return Object.entries(env).flatMap(([name, value]) => ["--env", `${name}=${value}`]);
}

function commandWords({ command, args }: ServerEntry): string[] {
  return ["--", command, ...args];
}

function appData({ platform, home, env }: Desktop): string {
  if (platform === "darwin") return join(home, "Library/Application Support");
  return platform === "win32"
    ? (env.APPDATA ?? join(home, "AppData/Roaming"))
    : (env.XDG_CONFIG_HOME ?? join(home, ".config"));
}

const USER_SCOPE = ["--scope", "user"];

export const CLIENTS = {
  claude: {
    title: "Claude Code",
    file: ({ home }) => join(process.env.CLAUDE_CONFIG_DIR || home, ".claude.json"),
    key: "mcpServers",
    program: {
      name: "claude",
      // --env takes every word up to the next flag, so it cannot stand before the name.
      add: (entry) => ["mcp", "add", ...envFlags(entry), ...USER_SCOPE, SERVER_NAME, ...commandWords(entry)],
      remove: ["mcp", "remove", ...USER_SCOPE, SERVER_NAME],
    },
  },
  codex: {
    title: "Codex",
    file: ({ home }) => join(process.env.CODEX_HOME || join(home, ".codex"), "config.toml"),
    key: "mcp_servers",
    program: {
      name: "codex",
      add: (entry) => ["mcp", "add", SERVER_NAME, ...envFlags(entry), ...commandWords(entry)],
      remove: ["mcp", "remove", SERVER_NAME],
    },
  },
  cursor: { title: "Cursor", file: ({ home }) => join(home, ".cursor", "mcp.json"), key: "mcpServers" },
  vscode: {
    title: "VS Code",
    file: (desktop) => join(appData(desktop), "Code", "User", "mcp.json"),
    key: "servers",
    program: {
      name: "code",
      add: (entry) => ["--add-mcp", JSON.stringify({ name: SERVER_NAME, type: "stdio", ...entry })],
    },
  },
  gemini: {
    title: "Gemini CLI",
    file: ({ home }) => join(process.env.GEMINI_CLI_HOME || home, ".gemini", "settings.json"),
    key: "mcpServers",
    // `gemini mcp add` and `remove` save the other servers' $VARIABLES with their values filled in.
  },
} satisfies Record<string, AgentClient>;
