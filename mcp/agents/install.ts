import { isDeepStrictEqual } from "node:util";
import { currentDesktop } from "../../lib/base/desktop.ts";
import { Failure } from "../../lib/base/failure.ts";
import { shellLine } from "../../lib/base/programs.ts";
import { shorten } from "../../lib/base/text.ts";
import { ClientFile } from "./client-file.ts";
import type { AgentClient } from "./clients.ts";
import { findProgram, requireProgram, runProgram } from "./program.ts";
import { type ServerEntry, serverEntry } from "./server-entry.ts";

/** What `lattices install` would do, which a dry run prints. */
export interface InstallPlan {
  file: string;
  entry?: ServerEntry;
  /** Shell commands, or "edit FILE". Empty if there is nothing to change. */
  steps: string[];
  /** Resolves with whether anything changed. */
  apply(): Promise<boolean>;
}

const NOTHING_TO_REMOVE = /no .*server (?:named|.*found)/i;
const REMOVE_IT_FIRST = "To replace it, run this command with --remove, then without.";

/**
 * `flags` are for `lattices mcp`, each followed by its value. An existing entry keeps its other flags and variables.
 */
export function planInstall(client: AgentClient, flags: string[]): InstallPlan {
  const file = new ClientFile(client.file(currentDesktop()), client.key);
  const old = file.entry;
  if (Object.keys(old ?? {}).some((key) => /url$/i.test(key)))
    throw new Failure("invalid_config", `In ${file.path}, lattices names a remote server.`, REMOVE_IT_FIRST);
  const oldArgs = Array.isArray(old?.args) ? old.args : [];
  const oldFlags = oldArgs.includes("mcp") ? oldArgs.slice(oldArgs.indexOf("mcp") + 1) : [];
  const fresh = serverEntry(mergeFlags(oldFlags, flags));
  const entry = { ...fresh, env: (old?.env ?? fresh.env) && { ...old?.env, ...fresh.env } };
  const comparable = ({ command, args, env }: Partial<ServerEntry>): unknown => [command, args, { ...env }];
  if (old && isDeepStrictEqual(comparable(old), comparable(entry))) return { ...noChange(file), entry };

  const program = usableProgram(client, file);
  if (!program) return { ...editPlan(file, () => file.put(entry)), entry };
  return { ...commandPlan(file, program.name, program.add(entry)), entry };
}

function mergeFlags(old: string[], given: string[]): string[] {
  const isGiven = (word: string | undefined = ""): boolean => word.startsWith("--") && given.includes(word);
  const kept = old.filter((word, index) => !isGiven(String(word).split("=")[0]) && !isGiven(String(old[index - 1])));
  return [...kept, ...given];
}

export function planRemoval(client: AgentClient): InstallPlan {
  const file = new ClientFile(client.file(currentDesktop()), client.key);
  const { program } = client;
  if (program?.remove && (file.entry || findProgram(program.name)))
    return commandPlan(file, program.name, program.remove, NOTHING_TO_REMOVE);
  return file.entry ? editPlan(file, () => file.remove()) : noChange(file);
}

/** VS Code's command is often not on PATH, and rewrites the file without its comments. */
function usableProgram({ program }: AgentClient, file: ClientFile): AgentClient["program"] {
  if (!program || file.entry) return undefined;
  return program.remove || (findProgram(program.name) && !file.hasComments) ? program : undefined;
}

function noChange({ path }: ClientFile): InstallPlan {
  return { file: path, steps: [], apply: async () => false };
}

function editPlan({ path }: ClientFile, edit: () => void): InstallPlan {
  const apply = async (): Promise<boolean> => {
    edit();
    return true;
  };
  return { file: path, steps: [`edit ${path}`], apply };
}

/** Output that matches `unchanged` means that there was nothing to do. */
function commandPlan({ path }: ClientFile, name: string, args: string[], unchanged?: RegExp): InstallPlan {
  const line = shellLine([name, ...args]);
  const apply = async (): Promise<boolean> => {
    const { ok, output } = await runProgram(requireProgram(name), args);
    if (unchanged?.test(output)) return false;
    if (ok) return true;
    const next = /already exists/i.test(output) ? REMOVE_IT_FIRST : `Mend that, then run: ${line}`;
    throw new Failure("invalid_config", `\`${name}\` failed: ${shorten(output, 2000)}`, next);
  };
  return { file: path, steps: [line], apply };
}
