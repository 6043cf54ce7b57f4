import { closeSync, existsSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { errorCode, Failure } from "../../../lib/base/failure.ts";

export function isDenial(error: unknown): boolean {
  return errorCode(error) === "EACCES" || errorCode(error) === "EPERM";
}

/**
 * The first file that may not be read, or the folder that hides it. It opens each, as macOS allows `stat` regardless.
 */
export function firstDenied(files: string[]): string | undefined {
  for (const file of files) {
    try {
      closeSync(openSync(file, "r"));
    } catch (error) {
      if (isDenial(error)) return nearestVisible(file);
    }
  }
  return undefined;
}

export function nearestVisible(path: string): string {
  return existsSync(path) || dirname(path) === path ? path : nearestVisible(dirname(path));
}

/** Names the permission that a browser's data needs, who needs it, and the ways to sign in without it. */
export function accessDenied(paths: string[], platform: NodeJS.Platform, readable: string[] = []): Failure {
  const who = "your terminal app or, for an agent, the app that started the lattices daemon";
  const grant =
    platform === "darwin"
      ? `In System Settings > Privacy & Security > Full Disk Access, turn on ${who}. Then restart that app`
      : `Give permission to read there to the account, and any sandbox, of ${who}. Then restart that app`;
  const next = [
    `${grant} and run \`lattices stop\`, as the daemon keeps the rights that it started with.`,
    "Two ways need no permission: `lattices browser profile login NAME`, and `lattices import-cookies --file FILE`.",
    ...(readable.length > 0 ? ["To import from a readable profile, name both its `browser` and its `source`."] : []),
  ];
  const message = `${platform === "darwin" ? "macOS" : "The system"} does not let lattices read the browser data in ${paths.join(", ")}.`;
  const details = readable.length > 0 ? { readable } : {};
  return new Failure("cookies_unreadable", message, next.join(" "), { details });
}
