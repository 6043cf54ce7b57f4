import { Failure } from "../../lib/base/failure.ts";
import { aliasesOf, argsOf, type Command, type Invocation, kebabCase } from "./command.ts";

const STRAY_SECRET =
  "Unexpected argument. A value is asked for or read from stdin, never given as an argument; a --command goes in quotes.";

/** Parses a command's arguments. citty's own parser would let unknown flags and stray words pass. */
export function parseArguments(
  command: Command,
  path: string,
  argv: string[],
): Pick<Invocation, "args" | "repeated" | "passedOn"> {
  const next = command.passesOn
    ? `Put what is to be passed on after --, as in: ${command.example}`
    : `See \`${path} --help\`. An example: ${command.example}`;
  const fail = (message: string): never => {
    throw new Failure("invalid_argument", message, next);
  };
  if (!command.run && argv[0]?.startsWith("-")) fail(`Unknown flag ${argv[0]}; flags go after the command.`);
  if (!command.run) fail(`Unknown command "${argv[0]}".`);

  const end = command.passesOn && argv.includes("--") ? argv.indexOf("--") : argv.length;
  const { values, words } = readWords(command, argv.slice(0, end), fail);
  const definitions = Object.entries(argsOf(command));
  const extra = words[definitions.filter(([, { type }]) => type === "positional").length];
  if (extra !== undefined && command.hidesStrayWords) fail(STRAY_SECRET);
  if (extra !== undefined) fail(`Unexpected argument "${extra}".`);

  const args: Record<string, unknown> = { _: [...words] };
  for (const [name, arg] of definitions) {
    const value = arg.type === "positional" ? words.shift() : values.get(name)?.at(-1);
    if (value === undefined && arg.type === "positional" && arg.required !== false)
      fail(`Missing required positional argument: ${name.toUpperCase()}`);
    if (value !== undefined && arg.type === "enum" && !arg.options?.includes(value))
      fail(`Invalid value for argument: --${name} (${value}). Expected one of: ${arg.options?.join(", ")}.`);
    args[name] = value !== undefined && arg.type === "boolean" ? value === "true" : (value ?? arg.default);
  }
  return {
    args: args as Invocation["args"],
    repeated: (flag) => values.get(flag) ?? [],
    passedOn: argv.slice(end + 1),
  };
}

/** Sorts a command line into the values of each flag and the positional words. */
function readWords(command: Command, queue: string[], fail: (message: string) => never) {
  const flags = new Map(
    Object.entries(argsOf(command))
      .filter(([, { type }]) => type !== "positional")
      .flatMap(([name, arg]) => [name, ...aliasesOf(arg)].map((spelling) => [kebabCase(spelling), { ...arg, name }])),
  );
  const values = new Map<string, string[]>();
  const words: string[] = [];
  for (let word = queue.shift(); word !== undefined; word = queue.shift()) {
    const [, spelling, inline] = /^--?([a-z][\w-]*)(?:=(.*))?$/is.exec(word) ?? [];
    if (spelling === undefined) {
      words.push(...(word === "--" ? queue.splice(0) : [word]));
      continue;
    }
    const key = kebabCase(spelling);
    const flag = flags.get(key) ?? flags.get(key.replace(/^no-/, ""));
    if (!flag || (!flags.has(key) && flag.type !== "boolean"))
      return fail(
        command.hidesStrayWords && !word.startsWith("--") ? STRAY_SECRET : `Unknown flag ${word.split("=")[0]}.`,
      );
    let value: string;
    if (flag.type === "boolean") {
      value = inline ?? String(flags.has(key));
      if (value !== "true" && value !== "false") fail(`--${spelling} is true or false.`);
    } else {
      const given = inline ?? (/^--[a-z]/i.test(queue[0] ?? "") ? undefined : queue.shift());
      value = given || (flag.bareValue ?? given ?? fail(`--${spelling} needs a value.`));
    }
    // A flag whose hint shows a list takes `a.com, b.com`, which the shell has split at the space.
    while (flag.valueHint?.includes(",") && queue[0]?.match(value.endsWith(",") ? /^[^-]/ : /^,/))
      value += queue.shift();
    values.set(flag.name, [...(values.get(flag.name) ?? []), value]);
  }
  return { values, words };
}
