import { defineCommand } from "./cli/command.ts";

/** Each command is loaded only when it is run, which keeps start-up short. */
export const root = defineCommand({
  description: "A browser for coding agents",
  example: "lattices browser open example.com",
  subcommands: {
    mcp: async () => (await import("./commands/mcp.ts")).mcp,
    browser: async () => (await import("./commands/browser/browser.ts")).browser,
    "import-cookies": async () => (await import("./commands/profile/import-cookies.ts")).importCookies,
    secret: async () => (await import("./commands/secret.ts")).secret,
    install: async () => (await import("./commands/agents/install.ts")).install,
    run: async () => (await import("./commands/agents/run.ts")).run,
    config: async () => (await import("./commands/config.ts")).config,
    status: async () => (await import("./commands/doctor/status.ts")).status,
    doctor: async () => (await import("./commands/doctor/doctor.ts")).doctor,
    companion: async () => (await import("./commands/companion.ts")).companion,
    stop: async () => (await import("./commands/stop.ts")).stop,
    completions: async () => (await import("./commands/completions.ts")).completions,
    complete: async () => (await import("./commands/completions.ts")).complete,
    daemon: async () => (await import("./commands/daemon.ts")).daemon,
    keyring: async () => (await import("./commands/keyring.ts")).keyring,
  },
});
