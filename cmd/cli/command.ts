import type { ArgDef, ParsedArgs } from "citty";

/** citty's argument definitions. `bareValue` is the value of a flag that may be given without one. */
export type ArgDefs = Record<string, ArgDef & { bareValue?: string }>;

export interface Invocation<Args extends ArgDefs = ArgDefs> {
  args: ParsedArgs<Args & typeof COMMON_ARGS>;
  /** Every value of a flag that was given several times. */
  repeated(flag: string): string[];
  /** What followed `--`, for a command with `passesOn`. */
  passedOn: string[];
  /** Prints a result to stdout: as JSON under `--json`, otherwise as `text` or else as a tool's reply is printed. */
  print(result: object, text?: string): void;
  root: Command;
}

/** A subcommand may be given as a function that loads it, which keeps start-up short. */
export type Subcommands = Record<string, Command | (() => Promise<Command>)>;

export interface Command<Args extends ArgDefs = ArgDefs> {
  description: string;
  /** A whole command line. */
  example: string;
  args?: Args;
  hidden?: boolean;
  /** Whether it takes any arguments after `--`. */
  passesOn?: boolean;
  /** Whether an unexpected argument may be a password, which no error may repeat. */
  hidesStrayWords?: boolean;
  subcommands?: Subcommands | (() => Promise<Subcommands>);
  /** Returns the exit code, or nothing for 0. A thrown Failure is printed, and exits 2 for wrong usage or else 1. */
  run?(invocation: Invocation<Args>): Promise<number | undefined> | Promise<void>;
}

const COMMON_ARGS = { json: { type: "boolean", description: "Print the result as JSON" } } as const;

export function defineCommand<const Args extends ArgDefs>(command: Command<Args>): Command {
  return command as unknown as Command;
}

export function argsOf(command: Command): ArgDefs {
  return command.run ? { ...command.args, ...COMMON_ARGS } : {};
}

export function aliasesOf(arg: ArgDef): string[] {
  return "alias" in arg ? [arg.alias ?? []].flat() : [];
}

export function kebabCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`).replaceAll("_", "-");
}

async function subcommandsOf({ subcommands = {} }: Command): Promise<Subcommands> {
  return typeof subcommands === "function" ? subcommands() : subcommands;
}

async function load(subcommand: Subcommands[string]): Promise<Command> {
  return typeof subcommand === "function" ? subcommand() : subcommand;
}

export async function visibleSubcommands(command: Command): Promise<(Command & { name: string })[]> {
  const all = Object.entries(await subcommandsOf(command)).map(async ([name, one]) => ({ name, ...(await load(one)) }));
  return (await Promise.all(all)).filter(({ hidden }) => !hidden);
}

/** Follows the leading words of `argv` down to the subcommand that they name. */
export async function resolveCommand(
  command: Command,
  argv: string[],
  path = "lattices",
): Promise<{ command: Command; path: string; rest: string[] }> {
  const [word, ...after] = argv;
  const subcommands = word === undefined || word.startsWith("-") ? {} : await subcommandsOf(command);
  const name = kebabCase(word ?? "");
  const next = Object.hasOwn(subcommands, name) && subcommands[name];
  return next ? resolveCommand(await load(next), after, `${path} ${name}`) : { command, path, rest: argv };
}
