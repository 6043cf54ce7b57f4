import { stripVTControlCharacters } from "node:util";
import { type ArgDef, renderUsage } from "citty";
import { aliasesOf, argsOf, type Command, visibleSubcommands } from "./command.ts";

const MAX_COMMANDS_IN_USAGE = 3;

export async function helpFor(command: Command, path: string): Promise<string> {
  const children = await visibleSubcommands(command);
  const subCommands = Object.fromEntries(children.map(({ name, description }) => [name, { meta: { description } }]));
  let text = await renderUsage({
    meta: { name: path, description: command.description },
    args: Object.fromEntries(Object.entries(argsOf(command)).map(([name, arg]) => [name, describeAliases(arg)])),
    subCommands: children.length > 0 ? subCommands : undefined,
  });
  // citty lists every subcommand in the usage line, colours even a pipe, and pads each line.
  if (children.length > MAX_COMMANDS_IN_USAGE) text = text.replace(Object.keys(subCommands).join("|"), "<command>");
  if (!process.stdout.isTTY) text = stripVTControlCharacters(text);
  const lines = text.trimEnd().split("\n");
  return `${lines.map((line) => line.trimEnd()).join("\n")}\n\nEXAMPLE\n\n  ${command.example}\n`;
}

/** Moves aliases into the description, as citty would show each with a single dash. */
function describeAliases(arg: ArgDef): ArgDef {
  const aliases = aliasesOf(arg).map((alias) => `--${alias}`);
  if (aliases.length === 0) return arg;
  return { ...arg, alias: undefined, description: `${arg.description} (also ${aliases.join(", ")})` } as ArgDef;
}
