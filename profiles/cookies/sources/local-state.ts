import { join } from "node:path";
import { readTextIfPresent } from "../../../lib/base/files.ts";

/** The parts that lattices uses of the `Local State` file in a Chromium user-data folder. */
export interface LocalState {
  os_crypt?: unknown;
  profile?: { last_used?: string; info_cache?: Record<string, { name?: string }> };
}

export function readLocalState(userDataDir: string): LocalState {
  try {
    return JSON.parse(readTextIfPresent(join(userDataDir, "Local State")) ?? "{}") ?? {};
  } catch {
    // Chrome too starts afresh from a damaged one, and the cookies are no less readable.
    return {};
  }
}
