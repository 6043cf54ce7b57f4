import { defineCommand } from "../../cli/command.ts";
import { toolCommands } from "./tool-commands.ts";

export const browser = defineCommand({
  description: "Drive a browser from the terminal, and manage its identities",
  example: "lattices browser open example.com && lattices browser click e1",
  // A command listed here replaces the tool of the same name.
  subcommands: async () => ({
    ...(await toolCommands()),
    profile: async () => (await import("../profile/profile.ts")).profile,
    "import-cookies": async () => (await import("../profile/import-cookies.ts")).importCookies,
    setup: async () => (await import("../agents/lanes.ts")).setup,
    enable: async () => (await import("../agents/lanes.ts")).enable,
    disable: async () => (await import("../agents/lanes.ts")).disable,
    policy: async () => (await import("../agents/lanes.ts")).policy,
    record: async () => (await import("../flows/record.ts")).record,
    replay: async () => (await import("../flows/replay.ts")).replay,
    status: async () => (await import("../doctor/status.ts")).status,
    doctor: async () => (await import("../doctor/doctor.ts")).doctor,
  }),
});
