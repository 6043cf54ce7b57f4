import { join } from "node:path";
import { readTextIfPresent } from "../../../lib/base/files.ts";

/** The parts that lattices uses of the `Local State` file in a Chromium user-data folder. */
interface LocalState {
  os_crypt?: unknown;
  profile?: { last_used?: string; info_cache?: Record<string, { name?: string }> };
}

export function readLocalState(userDataDir: string): LocalState {
  try {
    return JSON.parse(readTextIfPresent(join(userDataDir, "Local State")) ?? "{}") ?? {};
  } catch {
    // Chrome also discards a damaged file, and the cookies are still readable.
    return {};
  }
}
