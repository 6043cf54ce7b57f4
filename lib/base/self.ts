import { statSync } from "node:fs";
import { devNull } from "node:os";
import { basename, delimiter, isAbsolute, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { resolveLinks } from "./files.ts";
import { VERSION } from "./version.ts";

/** How this program was started: as one compiled binary, or from source under Bun or Deno. */

const isCompiled = /\$bunfs|~BUN|%7EBUN/.test(import.meta.url);

/** Without these, Bun would load a .env or a bunfig.toml from the working directory. */
const BUN_FLAGS = ["--no-env-file", `--config=${devNull}`];

/**
 * A path to `executable` that outlasts an upgrade. Package managers keep each version in a folder of its own, and move
 * a link: Homebrew's is in its prefix, and another's is most likely the one through which the program was started.
 */
export function lastingPath(executable: string, startedAs: string, searchPath = ""): string {
  const [, prefix, formula, inKeg] = /^(.*)\/Cellar\/([^/]+)\/[^/]+\/(.+)$/.exec(executable) ?? [];
  const homebrew = prefix ? [`${prefix}/${inKeg}`, `${prefix}/opt/${formula}/${inKeg}`] : [];
  const folders = searchPath.split(delimiter).filter((folder) => isAbsolute(folder));
  const started =
    startedAs === basename(startedAs) ? folders.map((folder) => join(folder, startedAs)) : [resolve(startedAs)];
  return [...homebrew, ...started].find((path) => resolveLinks(path) === executable) ?? executable;
}

// Found now, while the link still leads to this version.
const EXECUTABLE = lastingPath(process.execPath, process.argv0, process.env.PATH);

/** The command that starts lattices again, after an upgrade too. It is what clients and browsers are told to run. */
export function selfCommand(): [string, ...string[]] {
  if (isCompiled) return [EXECUTABLE];
  const main = process.argv[1] as string;
  if ("Deno" in globalThis) return [EXECUTABLE, "run", "-A", main];
  return [EXECUTABLE, ...BUN_FLAGS, main];
}

/** The command that starts lattices for work that only Bun can do. Under Deno, it takes the `bun` on PATH. */
export function selfCommandUnderBun(): [string, ...string[]] {
  if (isCompiled) return [EXECUTABLE];
  const main = fileURLToPath(new URL("../../cmd/main.ts", import.meta.url));
  return ["Deno" in globalThis ? "bun" : EXECUTABLE, ...BUN_FLAGS, main];
}

function installedStamp(): string | undefined {
  const file = isCompiled ? EXECUTABLE : new URL("../../package.json", import.meta.url);
  const stats = statSync(file, { throwIfNoEntry: false });
  return stats && `${stats.size}.${Math.round(stats.mtimeMs)}`;
}

const STAMP = installedStamp();

/** Tells one build from another, even of the same version. */
export function buildId(): string {
  return `${VERSION}+${STAMP}`;
}

/** Whether an upgrade has replaced this program since it started, so that `selfCommand` starts another build. */
export function isSuperseded(): boolean {
  return installedStamp() !== STAMP;
}
