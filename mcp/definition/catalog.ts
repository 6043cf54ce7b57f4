import type { Tool as ListedTool } from "@modelcontextprotocol/sdk/types.js";
import type { Settings, Toolset } from "../../lib/settings/schema.ts";

export const DEFAULT_WAIT_MS = 10_000;
export const MAX_WAIT_MS = 600_000;

export interface JsonSchema {
  type?: string;
  description?: string;
  default?: unknown;
  enum?: string[];
  items?: JsonSchema;
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  const?: unknown;
  properties?: Record<string, JsonSchema>;
  required?: string[];
}

/** A tool as plain data: all that a listing, a terminal command or the reference needs. */
export interface CatalogEntry {
  name: string;
  toolset: Toolset;
  description: string;
  listed: JsonSchema;
  full: JsonSchema;
  positional: string[];
  example: string;
  effect?: "read" | "destructive";
  hiddenWhen?: Partial<Settings>;
  /** What is listed in place of `listed` under these settings. */
  listedWhen?: { settings: Partial<Settings>; listed: JsonSchema };
  aliasOf?: string;
  waitMs?: number;
}

/** The MCP listing of some toolsets, under these settings. */
export function listing(
  catalog: CatalogEntry[],
  toolsets: readonly string[],
  settings: Partial<Settings>,
): ListedTool[] {
  const applies = (when: Partial<Settings> = {}): boolean =>
    Object.entries(when).some(([setting, value]) => settings[setting as keyof Settings] === value);
  return catalog
    .filter((entry) => (toolsets.includes(entry.toolset) || toolsets.includes("all")) && !applies(entry.hiddenWhen))
    .map(({ name, description, listed, listedWhen, effect }) => ({
      name,
      description,
      inputSchema: (applies(listedWhen?.settings) ? listedWhen?.listed : listed) as ListedTool["inputSchema"],
      annotations: effect && (effect === "read" ? { readOnlyHint: true } : { destructiveHint: true }),
    }));
}
