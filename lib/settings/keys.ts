import type * as z from "zod/mini";
import { Failure } from "../base/failure.ts";
import { shorten } from "../base/text.ts";
import { settingsSchema } from "./schema.ts";

/** Settings by their dotted keys, such as `browser.claude.enabled`. */

export const PATH_SETTINGS = ["profile_root", "profile_dir", "attach_user_data_dir", "attach_profile_dir"] as const;
export const FOLDER_LISTS = ["upload_roots", "download_roots"] as const;

export function allKeys(schema: z.ZodMiniType = settingsSchema, path: string[] = []): string[] {
  const { innerType, shape } = schema.def as { innerType?: z.ZodMiniType; shape?: Record<string, z.ZodMiniType> };
  if (innerType) return allKeys(innerType, path);
  if (!shape) return path[0] === "version" ? [] : [path.join(".")];
  return Object.entries(shape).flatMap(([name, inner]) => allKeys(inner, [...path, name]));
}

export function keyPath(key: string): string[] {
  const keys = allKeys();
  if (keys.includes(key)) return key.split(".");
  const near = keys.filter((known) => known.includes(key.toLowerCase().replaceAll("-", "_")));
  const next = `Use one of: ${(near.length > 0 ? near : keys).join(", ")}.`;
  throw new Failure("invalid_argument", `${JSON.stringify(shorten(key, 80))} is not a setting.`, next);
}

export function valueAt(settings: object, key: string): unknown {
  return key.split(".").reduce((inner: unknown, name) => (inner as Record<string, unknown>)[name], settings);
}

export function isFolderList(key: string): boolean {
  return FOLDER_LISTS.some((name) => name === key);
}

/** A `chrome` without a slash is a command, which is looked up on PATH. */
export function isPath(key: string, value: string): boolean {
  if (key === "chrome") return /[/\\]/.test(value);
  return key === "browser.claude.user_data_dir" || PATH_SETTINGS.some((name) => name === key);
}
