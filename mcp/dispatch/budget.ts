import type { CatalogEntry } from "../definition/catalog.ts";
import { DEFAULT_WAIT_MS, MAX_WAIT_MS } from "../definition/catalog.ts";
import type { Arguments } from "../definition/define-tool.ts";
import { respell } from "../definition/spellings.ts";
import { loadCatalog } from "./load-catalog.ts";

let catalog: Promise<CatalogEntry[]> | undefined;

/** A call's `waitMs`, as far as a client can tell without loading the tools. The daemon refuses a wrong one. */
export async function budgetOf({ tool, args }: { tool: string; args: Arguments }): Promise<number> {
  catalog ??= loadCatalog();
  const entries = await catalog;
  const named = (name: string | undefined): CatalogEntry | undefined => entries.find((entry) => entry.name === name);
  const entry = named(tool);
  const { waitMs } = respell(args, entry?.full.properties ?? {});
  if (typeof waitMs === "number" && waitMs >= 0 && waitMs <= MAX_WAIT_MS) return waitMs;
  return (named(entry?.aliasOf) ?? entry)?.waitMs ?? DEFAULT_WAIT_MS;
}
