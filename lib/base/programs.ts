import { type ExecFileOptions, execFile } from "node:child_process";
import { delimiter, isAbsolute, join } from "node:path";

/** Where a shell would look for `command`. A relative entry of PATH would let a repository supply the program. */
export function pathCandidates(command: string): string[] {
  const endings = process.platform === "win32" ? [".exe", ".cmd", ""] : [""];
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  return folders.flatMap((folder) => endings.map((ending) => join(folder, command + ending)));
}

/** A command as a person would type it into this platform's shell. */
export function shellLine(words: readonly string[], platform: NodeJS.Platform = process.platform): string {
  const quote = (word: string): string => {
    if (platform === "win32") return /^[\w@+=:./\\-]+$/.test(word) ? word : `"${word.replaceAll('"', '\\"')}"`;
    return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  };
  return words.map(quote).join(" ");
}

/** What a program prints to stdout, whether or not it succeeds. */
export function stdoutOf(file: string, args: readonly string[], options: ExecFileOptions): Promise<string> {
  return new Promise((resolve) => execFile(file, args, options, (_error, stdout) => resolve(String(stdout ?? ""))));
}
