import { defineTool } from "../../definition/define-tool.ts";
import { input, unlisted } from "./arguments.ts";

const companion = defineTool({
  name: "browser_companion",
  toolset: "companion",
  description:
    "Work without a debugger, in a window opened with `profile login --companion`. observe reads the page, resolve finds an element, act clicks it (or takes value, key or url) and returns what changed.",
  example: "observe --profile work",
  positional: ["action", "ref", "value"],
  input,
  unlisted,
  run: async (context, args) => (await import("./call.ts")).callCompanion(context, args),
});

export const COMPANION_TOOLS = [companion];
