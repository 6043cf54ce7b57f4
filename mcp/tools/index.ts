import { Failure } from "../../lib/base/failure.ts";
import { shorten } from "../../lib/base/text.ts";
import type { Tool } from "../definition/define-tool.ts";
import { COMPANION_TOOLS } from "./companion/index.ts";
import { CCS_TOOLS } from "./compat/ccs.ts";
import { HIVE_TOOLS } from "./compat/hive.ts";
import { CORE_TOOLS } from "./core/index.ts";
import { FILE_TOOLS } from "./files/index.ts";
import { FLOW_TOOLS } from "./flows/index.ts";
import { INSPECT_TOOLS } from "./inspect/index.ts";
import { NETWORK_TOOLS } from "./network/index.ts";
import { POINTER_TOOLS } from "./pointer.ts";

export const TOOLS: readonly Tool[] = [
  CORE_TOOLS,
  // One line for each toolset, in the order of the listing.
  FLOW_TOOLS,
  COMPANION_TOOLS,
  NETWORK_TOOLS,
  FILE_TOOLS,
  POINTER_TOOLS,
  INSPECT_TOOLS,
  CCS_TOOLS,
  HIVE_TOOLS,
].flat();

const byName = new Map<string, Tool>(TOOLS.map((tool) => [tool.name, tool]));

/** Any tool runs, listed or not. The `browser_` prefix may be left out. */
export function toolNamed(name: string): Tool {
  const tool = byName.get(name) ?? byName.get(`browser_${name}`);
  if (tool) return tool;
  throw new Failure(
    "unknown_tool",
    `There is no tool ${JSON.stringify(shorten(name, 80))}.`,
    "browser_toolsets lists them all.",
  );
}
