import { delimiter, join, resolve } from "node:path";
import { currentDesktop, expandHome } from "../base/desktop.ts";
import type { SettingName } from "./schema.ts";

/** The environment variables of each setting; the first that is set wins. */
export const VARIABLES: Partial<Record<SettingName, readonly string[]>> = {
  chrome: ["LATTICES_CHROME"],
  headless: ["LATTICES_HEADLESS"],
  profile: ["LATTICES_PROFILE", "ACTION_BROWSER_PROFILE", "ACTION_CHROME_COMPANION_PROFILE"],
  profile_root: ["ACTION_BROWSER_PROFILE_ROOT", "ACTION_CHROME_COMPANION_PROFILE_ROOT"],
  profile_dir: ["ACTION_BROWSER_PROFILE_DIR", "ACTION_CHROME_COMPANION_PROFILE_DIR"],
  toolsets: ["LATTICES_TOOLSETS"],
  debug_port: ["ACTION_BROWSER_DEBUG_PORT"],
  attach_user_data_dir: ["CCS_BROWSER_USER_DATA_DIR"],
  attach_profile_dir: ["CCS_BROWSER_PROFILE_DIR"],
  attach_port: ["CCS_BROWSER_DEVTOOLS_PORT"],
  allow: ["LATTICES_ALLOW"],
  eval_mode: ["LATTICES_EVAL_MODE", "CCS_BROWSER_EVAL_MODE"],
  readwrite_origins: ["LATTICES_READWRITE_ORIGINS"],
  upload_roots: ["LATTICES_UPLOAD_ROOTS", "CCS_BROWSER_UPLOAD_ROOTS"],
  download_roots: ["LATTICES_DOWNLOAD_ROOTS", "CCS_BROWSER_DOWNLOAD_ROOTS"],
  intercept_fulfill_mode: ["LATTICES_INTERCEPT_FULFILL_MODE", "CCS_BROWSER_INTERCEPT_FULFILL_MODE"],
};

export interface Override {
  setting: SettingName;
  /** The variable or flag that gave the value. */
  source: string;
  value: unknown;
  /** What an error should quote, if not `value`. */
  typed?: string;
}

export function environmentOverrides(env: NodeJS.ProcessEnv): Override[] {
  return Object.entries(VARIABLES).flatMap(([setting, names]): Override[] => {
    const source = names.find((name) => env[name]?.trim());
    const text = source && env[source]?.trim();
    if (!source || !text) return [];
    const value = setting.endsWith("_roots") ? text.split(delimiter).filter(Boolean) : text;
    return [{ setting: setting as SettingName, source, value }];
  });
}

/** The folder that holds all of lattices' state. */
export function latticesHome(env: NodeJS.ProcessEnv = process.env): string {
  const { home } = currentDesktop(env);
  return resolve(expandHome(env.LATTICES_HOME || join(home, ".lattices"), home));
}

/** Variables that fill the placeholders of a flow. Only `lattices browser replay` reads them. */
export const SECRET_PREFIX = "LATTICES_SECRET_";
