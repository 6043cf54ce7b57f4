import { currentDesktop } from "../../lib/base/desktop.ts";
import type { Lane, Settings } from "../../lib/settings/schema.ts";
import { environmentOverrides } from "../../lib/settings/variables.ts";
import { SERVER_NAME, serverEntry } from "./server-entry.ts";

/** The user's arguments for a client, with those that add the browser for this one run. No file is written. */
export function withBrowser(lane: Lane, args: string[], settings: Settings): string[] {
  return lane === "claude" ? forClaude(args) : forCodex(args, settings);
}

function forClaude(args: string[]): string[] {
  const config = JSON.stringify({
    mcpServers: { [SERVER_NAME]: { type: "stdio", ...serverEntry(["--lane", "claude"]) } },
  });
  // Without "=", the flag takes every word up to the next flag, and would swallow a prompt.
  const startsWithWord = args[0] !== undefined && !args[0].startsWith("-");
  return [...(startsWithWord ? [`--mcp-config=${config}`] : ["--mcp-config", config]), ...args];
}

function forCodex(args: string[], { browser }: Settings): string[] {
  const { server } = browser.codex;
  const { env, ...entry } =
    server === "playwright"
      ? { command: process.platform === "win32" ? "npx.cmd" : "npx", args: ["-y", "@playwright/mcp@latest"], env: {} }
      : serverEntry(["--lane", "codex"]);
  // Codex hands a server only a few variables, and those that `env_vars` names.
  const variables = [
    ...Object.keys(currentDesktop().env),
    ...environmentOverrides(process.env).map(({ source }) => source),
  ];
  const values = [
    ...Object.entries({ ...entry, enabled: true, env_vars: variables }),
    ...Object.entries(env ?? {}).map(([name, value]) => [`env.${name}`, value]),
  ];
  // For strings, lists and booleans, JSON is TOML.
  const overrides = values.flatMap(([key, value]) => [
    "--config",
    `mcp_servers.${server}.${key}=${JSON.stringify(value)}`,
  ]);
  // A --config after a subcommand replaces all those before it, so ours go beside the user's last.
  const options = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  const last = options.findLastIndex((word) => /^(?:-c(?:$|\S*=)|--config(?:$|=))/.test(word));
  return args.toSpliced(Math.max(last, 0), 0, ...overrides);
}
