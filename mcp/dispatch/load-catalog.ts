import type { CatalogEntry } from "../definition/catalog.ts";

/** The build puts the catalog here as JSON, so that the binary lists its tools without loading them. */
declare const BUILT_CATALOG: string | undefined;

export async function loadCatalog(): Promise<CatalogEntry[]> {
  if (typeof BUILT_CATALOG === "string") return JSON.parse(BUILT_CATALOG) as CatalogEntry[];
  return (await import("./describe-tools.ts")).describeTools();
}
