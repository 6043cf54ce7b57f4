import { Failure, messageOf } from "../../../lib/base/failure.ts";
import { splitList } from "../../../lib/base/text.ts";
import type { CatalogEntry, JsonSchema } from "../../../mcp/definition/catalog.ts";
import type { Arguments } from "../../../mcp/definition/define-tool.ts";
import { loadCatalog } from "../../../mcp/dispatch/load-catalog.ts";
import type { ArgDefs, Subcommands } from "../../cli/command.ts";
import { type Command, defineCommand, kebabCase } from "../../cli/command.ts";
import { BROWSER_FLAGS, browserSettings, terminalClient } from "../../cli/daemon-client.ts";

/** Every tool as `lattices browser <tool>`, derived from its definition. */
export async function toolCommands(): Promise<Subcommands> {
  return Object.fromEntries((await loadCatalog()).map((entry) => [commandName(entry), async () => toolCommand(entry)]));
}

function commandName({ name }: CatalogEntry): string {
  return kebabCase(name.replace("browser_", ""));
}

function toolCommand(entry: CatalogEntry): Command {
  const schemas = entry.full.properties ?? {};
  const properties = Object.entries(schemas);
  const positionals: ArgDefs = Object.fromEntries(
    entry.positional.map((name) => [
      name.toUpperCase(),
      {
        type: "positional",
        required: false,
        valueHint: schemas[name]?.enum?.join("|"),
        description: name === "ref" ? "A ref, a selector or a name" : `The same as --${kebabCase(name)}`,
      },
    ]),
  );
  const flags: ArgDefs = Object.fromEntries(
    properties.map(([name, schema]) => [
      kebabCase(name),
      {
        type: schema.type === "boolean" ? "boolean" : "string",
        valueHint: valueHint(schema),
        description: describe(schema),
      },
    ]),
  );
  return defineCommand({
    description: entry.description,
    example: `lattices browser ${commandName(entry)} ${entry.example}`.trimEnd(),
    args: {
      ...positionals,
      ...flags,
      session: {
        type: "string",
        valueHint: "NAME",
        description: "The session to use; by default one for each repository",
      },
      ...BROWSER_FLAGS,
    },
    async run({ args, repeated, print }) {
      const toolArgs: Arguments = {};
      for (const [name, schema] of properties) {
        const given = repeated(kebabCase(name));
        if (given.length) toolArgs[name] = fromText(name, schema, given);
      }
      const namesElement = ["ref", "selector", "name", "x"].some((name) => name in toolArgs);
      const unfilled = entry.positional.filter((name) => !(name in toolArgs) && !(name === "ref" && namesElement));
      for (const [index, word] of args._.entries()) {
        const name = unfilled[index];
        if (!name)
          throw new Failure(
            "invalid_argument",
            `Unexpected argument "${word}".`,
            `See \`lattices browser ${commandName(entry)} --help\`.`,
          );
        if (name === "ref") toolArgs[elementArgument(word)] = word;
        else toolArgs[name] = fromText(name, schemas[name] ?? {}, [word]);
      }
      // A terminal cannot show the image, so only the file is needed.
      if ("includeImage" in schemas && "outputPath" in toolArgs) toolArgs.includeImage ??= false;
      using daemon = terminalClient(browserSettings(args), args.session);
      const { reply } = await daemon.request("call", { tool: entry.name, args: toolArgs });
      print(reply);
    },
  });
}

function elementArgument(word: string): "ref" | "selector" | "name" {
  return /^e\d+$/.test(word) ? "ref" : /^[#.[]|>|^[a-z][\w-]*(?:[#[]|[.:][a-z])/.test(word) ? "selector" : "name";
}

function isStructured({ type, items, anyOf }: JsonSchema): boolean {
  return (
    type === "object" ||
    (items ? isStructured(items) : type === undefined && !anyOf?.some((one) => one.type === "string"))
  );
}

function valueHint(schema: JsonSchema): string | undefined {
  if (schema.type === "boolean") return undefined;
  if (isStructured(schema)) return "JSON";
  return schema.type === "array"
    ? "a,b"
    : (schema.enum?.join("|") ?? (/number|integer/.test(schema.type ?? "") ? "N" : "text"));
}

function describe({ description, items, default: fallback }: JsonSchema): string {
  const shownDefault =
    fallback !== undefined && fallback !== false && typeof fallback !== "object" && `(default: ${fallback})`;
  return [description, items?.enum?.join(", "), shownDefault].filter(Boolean).join(" ");
}

/** Converts a flag's text to the schema's type. Text that does not convert is passed on, for the tool to reject. */
function fromText(name: string, schema: JsonSchema, given: string[]): unknown {
  const text = given.at(-1) as string;
  if (schema.type === "boolean") return text === "true";
  if (/number|integer/.test(schema.type ?? ""))
    return text.trim() !== "" && Number.isFinite(Number(text)) ? Number(text) : text;
  if (isStructured(schema) || (schema.type === "array" && text.startsWith('["'))) {
    try {
      return JSON.parse(text);
    } catch (error) {
      throw new Failure(
        "invalid_argument",
        `--${kebabCase(name)} is not valid JSON: ${messageOf(error)}.`,
        "Put the JSON in single quotes.",
      );
    }
  }
  if (schema.type !== "array") return given.length > 1 && schema.anyOf ? given : text;
  // A value with a comma of its own can be given by repeating the flag.
  return (given.length > 1 ? given : splitList(text)).map((item) => fromText(name, schema.items ?? {}, [item]));
}
