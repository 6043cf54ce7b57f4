import { stripVTControlCharacters } from "node:util";
import { type ArgDef, type ArgsDef, type CommandDef, type ParsedArgs, renderUsage, runCommand } from "citty";
import { Failure, toFailure } from "../../lib/base/failure.ts";
import { VERSION } from "../../lib/base/version.ts";
import { printFailure } from "./output.ts";

/** citty defines, parses and documents commands; this adds examples, `--json`, strictness and our exit codes. */

export type CommandLoader = () => Promise<Command>;

export interface Invocation<Args extends ArgsDef> {
  args: ParsedArgs<Args & typeof COMMON_ARGS>;
  /** Every value of a flag that was given several times. */
  repeated(flag: string): string[];
  /** What followed `--`, for a command that passes it on. */
  passedOn: string[];
}

export interface Command<Args extends ArgsDef = ArgsDef> {
  description: string;
  /** A whole command line. */
  example: string;
  args?: Args;
  hidden?: boolean;
  /** It takes any arguments after `--`. */
  passesOn?: boolean;
  /** Flags that may stand without their value. */
  bareFlags?: string[];
  subcommands?: Record<string, CommandLoader> | (() => Promise<Record<string, CommandLoader>>);
  /** Returns the exit code, or nothing for 0. A thrown Failure is printed: 2 for wrong usage, 1 for any other. */
  run?(invocation: Invocation<Args>): Promise<number | undefined> | Promise<void>;
}

const COMMON_ARGS = { json: { type: "boolean", description: "Print the result as JSON" } } as const satisfies ArgsDef;

export function defineCommand<const Args extends ArgsDef>(command: Command<Args>): Command {
  return command as unknown as Command;
}

export async function subcommandsOf({ subcommands = {} }: Command): Promise<Record<string, CommandLoader>> {
  return typeof subcommands === "function" ? subcommands() : subcommands;
}

export function argsOf(command: Command): ArgsDef {
  return command.run ? { ...command.args, ...COMMON_ARGS } : {};
}

export function kebabCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`).replaceAll("_", "-");
}

/** Runs the command that `argv` names, and returns the exit code. */
export async function dispatch(root: Command, argv: string[]): Promise<number> {
  const own = argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv;
  try {
    const { command, path, rest } = await resolveCommand(root, argv);
    if (command === root && ["--version", "-v"].includes(rest[0] ?? "")) process.stdout.write(`${VERSION}\n`);
    else if (own.includes("--help") || own.includes("-h") || (!command.run && ["help", undefined].includes(rest[0]))) {
      process.stdout.write(await usage(command, path));
    } else return (await invoke(command, path, rest)) ?? 0;
    return 0;
  } catch (error) {
    const failure = toFailure(error);
    await printFailure(failure, own.includes("--json"));
    return failure.code === "invalid_argument" || failure.code === "unknown_tool" ? 2 : 1;
  }
}

export async function resolveCommand(
  root: Command,
  argv: string[],
): Promise<{ command: Command; path: string; rest: string[] }> {
  let [command, path, rest] = [root, "lattices", argv];
  for (;;) {
    const [word, ...after] = rest;
    const subcommands = word === undefined || word.startsWith("-") ? {} : await subcommandsOf(command);
    const name = kebabCase(word ?? "");
    const load = Object.hasOwn(subcommands, name) ? subcommands[name] : undefined;
    if (!load) return { command, path, rest };
    [command, path, rest] = [await load(), `${path} ${name}`, after];
  }
}

async function usage(command: Command, path: string): Promise<string> {
  const describe = ({ description, hidden }: Command): CommandDef => ({ meta: { description, hidden } });
  const children = Object.entries(await subcommandsOf(command)).map(([name, load]) => [
    name,
    () => load().then(describe),
  ]);
  const definition = {
    meta: { name: path, description: command.description },
    args: Object.fromEntries(Object.entries(argsOf(command)).map(([name, arg]) => [name, withAliasesInWords(arg)])),
    subCommands: children.length ? Object.fromEntries(children) : undefined,
  };
  // citty's usage line spells out every subcommand, and colours even a pipe.
  const text = (await renderUsage(definition)).replace(/ [\w-]+(?:\|[\w-]+){3,}/, " <command>").replace(/ +$/gm, "");
  return `${(process.stdout.isTTY ? text : stripVTControlCharacters(text)).trimEnd()}\n\nEXAMPLE\n\n  ${command.example}\n`;
}

/** citty would show each alias with a single dash. */
function withAliasesInWords(arg: ArgDef): ArgDef {
  const aliases = "alias" in arg ? [arg.alias ?? []].flat() : [];
  if (aliases.length === 0) return arg;
  const others = aliases.map((alias) => `${alias.length > 1 ? "--" : "-"}${alias}`).join(", ");
  return { ...arg, alias: undefined, description: `${arg.description} (also ${others})` } as ArgDef;
}

async function invoke(command: Command, path: string, argv: string[]): Promise<number | undefined> {
  const next = command.passesOn
    ? `Put what is to be passed on after --, as in: ${command.example}`
    : `See \`${path} --help\`. An example: ${command.example}`;
  const wrongUsage = (message: string): Failure => new Failure("invalid_argument", message, next);
  if (!command.run)
    throw wrongUsage(
      argv[0]?.startsWith("-")
        ? `Unknown flag ${argv[0]}; flags go after the command.`
        : `Unknown command "${argv[0]}".`,
    );
  const end = command.passesOn && argv.includes("--") ? argv.indexOf("--") : argv.length;
  const { normalized, values } = normalize(command, argv.slice(0, end), wrongUsage);
  let started = false;
  try {
    const run: CommandDef["run"] = ({ args }) => {
      started = true;
      return command.run?.({
        args: args as Invocation<ArgsDef>["args"],
        repeated: (flag) => values.get(flag) ?? [],
        passedOn: argv.slice(end + 1),
      });
    };
    return (await runCommand({ args: argsOf(command), run }, { rawArgs: normalized })).result as number | undefined;
  } catch (error) {
    throw started ? error : wrongUsage(stripVTControlCharacters((error as Error).message));
  }
}

/** A list is a flag whose hint shows one, as in `a.com,b.com`. */
function kindOf({ type, valueHint }: ArgDef): { isBoolean: boolean; isList: boolean } {
  return { isBoolean: type === "boolean", isList: Boolean(valueHint?.includes(",")) };
}

/** citty lets unknown flags and stray words pass; here they are errors, and each flag gets its one spelling. */
function normalize(
  command: Command,
  argv: string[],
  wrongUsage: (message: string) => Failure,
): { normalized: string[]; values: Map<string, string[]> } {
  const definitions = Object.entries(argsOf(command));
  const flags = new Map(
    definitions
      .filter(([, { type }]) => type !== "positional")
      .flatMap(([name, definition]) =>
        [name, ...("alias" in definition ? [definition.alias ?? []].flat() : [])].map(
          (spelling) => [kebabCase(spelling), { name, ...kindOf(definition) }] as const,
        ),
      ),
  );
  const values = new Map<string, string[]>();
  const [options, words] = [[] as string[], [] as string[]];
  const queue = [...argv];
  for (let word = queue.shift(); word !== undefined; word = queue.shift()) {
    const [, spelling, inline] = /^--?([a-z][\w-]*)(?:=(.*))?$/is.exec(word) ?? [];
    if (word === "--") words.push(...queue.splice(0));
    else if (spelling === undefined) words.push(word);
    else {
      const negated = flags.get(kebabCase(spelling).replace(/^no-/, ""));
      const flag = flags.get(kebabCase(spelling)) ?? (negated?.isBoolean ? negated : undefined);
      if (!flag) throw wrongUsage(`Unknown flag ${word.split("=")[0]}.`);
      const bare = queue[0] === undefined || /^--[a-z]/i.test(queue[0]);
      if (!flag.isBoolean && inline === undefined && bare && !command.bareFlags?.includes(flag.name))
        throw wrongUsage(`--${spelling} needs a value.`);
      if (flag.isBoolean && inline !== undefined && !/^(?:true|false)$/.test(inline))
        throw wrongUsage(`--${spelling} is true or false.`);
      let value =
        inline ?? (flag.isBoolean ? String(flags.has(kebabCase(spelling))) : bare ? "" : (queue.shift() as string));
      // The shell cuts `a.com, b.com` in two.
      while (flag.isList && queue[0]?.match(value.endsWith(",") ? /^[^-]/ : /^,/)) value += queue.shift();
      values.set(flag.name, [...(values.get(flag.name) ?? []), value]);
      options.push(`--${flag.name}=${value}`);
    }
  }
  const extra = words[definitions.filter(([, { type }]) => type === "positional").length];
  if (extra !== undefined) throw wrongUsage(`Unexpected argument "${extra}".`);
  return { normalized: [...options, "--", ...words], values };
}
