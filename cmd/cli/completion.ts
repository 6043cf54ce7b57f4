import type { ArgDef } from "citty";
import { resolveSettings } from "../../lib/settings/resolve.ts";
import { argsOf, type Command, kebabCase, resolveCommand, visibleSubcommands } from "./command.ts";

interface Candidate {
  word: string;
  description?: string;
}

const IDENTITY_FLAGS = ["profile", "into"];

/** The completions of the last word, which may be empty. They come from the commands' definitions. */
export async function candidatesFor(root: Command, words: string[]): Promise<Candidate[]> {
  const typed = words.at(-1) ?? "";
  const { command, rest } = await resolveCommand(root, words.slice(0, -1));
  if (rest.includes("--")) return [];
  return (await choices(command, rest, typed)).filter(({ word }) => word.startsWith(typed));
}

async function choices(command: Command, before: string[], typed: string): Promise<Candidate[]> {
  const definitions = Object.entries(argsOf(command));
  const flags = definitions.filter(([, { type }]) => type !== "positional");
  if (typed.startsWith("-")) {
    const named = flags.map(([name, { description }]) => ({ word: `--${kebabCase(name)}`, description }));
    return [...named, { word: "--help", description: "Show the usage and an example" }];
  }
  const awaitingValue = (word: string | undefined): [string, ArgDef] | undefined =>
    flags.find(([name, { type }]) => type !== "boolean" && word === `--${kebabCase(name)}`);
  const given = before.filter((word, index) => !word.startsWith("-") && !awaitingValue(before[index - 1]));
  const argument =
    awaitingValue(before.at(-1)) ?? definitions.filter(([, { type }]) => type === "positional")[given.length];
  const values = argument ? await valuesOf(...argument) : [];
  const children = before.length > 0 ? [] : await visibleSubcommands(command);
  return [
    ...children.map(({ name, description }) => ({ word: name, description })),
    ...values.map((word) => ({ word })),
  ];
}

/** A hint such as `accept|dismiss` lists the values. */
async function valuesOf(name: string, definition: ArgDef): Promise<string[]> {
  if (definition.type === "enum") return definition.options ?? [];
  if (/^[a-z][\w-]*(?:\|[a-z][\w-]*)+$/.test(definition.valueHint ?? "")) return definition.valueHint?.split("|") ?? [];
  if (name === "secret")
    return (await import("../../profiles/vault/entries.ts")).listSecrets(resolveSettings().home).map((one) => one.name);
  if (!IDENTITY_FLAGS.includes(name)) return [];
  const { listIdentities } = await import("../../profiles/identity/identity.ts");
  return listIdentities(resolveSettings()).map((identity) => identity.name);
}
