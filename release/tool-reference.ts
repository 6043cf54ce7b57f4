import { FAILURE_CODES } from "../lib/base/failure-codes.ts";
import { tabArguments } from "../mcp/definition/arguments.ts";
import type { CatalogEntry, JsonSchema } from "../mcp/definition/catalog.ts";
import { describeTools } from "../mcp/dispatch/describe-tools.ts";

const SHARED = new Set([...Object.keys(tabArguments), "waitMs"]);
const NAMING = ["ref", "selector", "name", "role", "nth", "frameSelector", "pierceShadow"];

function typeOf({ type, enum: choices, items, anyOf, properties, const: constant, oneOf }: JsonSchema): string {
  if (choices) return choices.join(" / ");
  if (constant !== undefined) return String(constant);
  if (anyOf ?? oneOf) return [...new Set((anyOf ?? oneOf)?.map(typeOf))].join(" or ");
  if (items) return `list of ${typeOf(items)}`;
  const keys = Object.keys(properties ?? {});
  return keys.length ? `{${keys.join(", ")}}` : (type ?? "any");
}

function section({ name, description, full, aliasOf }: CatalogEntry): string {
  const all = full.properties ?? {};
  const namesElement = NAMING.every((argument) => argument in all);
  const isCommon = (argument: string): boolean =>
    SHARED.has(argument) || (namesElement && [...NAMING, "x", "y"].includes(argument));
  const rows = Object.entries(all)
    .filter(([argument]) => !isCommon(argument))
    .map(([argument, schema]) => {
      const fallback = full.required?.includes(argument)
        ? "required"
        : JSON.stringify(schema.default ?? undefined)?.replace(/^(?:\[\]|\{\})$/, "");
      return `| \`${argument}\` | ${typeOf(schema)} | ${fallback ?? ""} | ${schema.description?.replaceAll("|", "\\|") ?? ""} |`;
    });
  const notes = [
    description,
    namesElement && "Takes an [element](#shared-arguments).",
    aliasOf && `Runs \`${aliasOf}\`.`,
  ]
    .filter(Boolean)
    .join(" ");
  const table = rows.length ? ["| Argument | Type | Default | Meaning |", "|---|---|---|---|", ...rows].join("\n") : "";
  return [`### ${name}`, notes, table].filter(Boolean).join("\n\n");
}

/** docs/tools.md */
export function toolReference(): string {
  const toolsets = [...Map.groupBy(describeTools(), ({ toolset }) => toolset)];
  return `# Tool reference

Generated from the tools' definitions by \`bun run generate\`. [Seeing and acting](pages.md) explains the replies.
Each tool is also a command: \`browser_press_key {key}\` is \`lattices browser press-key --key\`.

Toolsets: ${toolsets.map(([toolset]) => `[${toolset}](#${toolset})`).join(", ")}. Only \`core\` is listed by default, and every tool runs
whether it is listed or not.

## Shared arguments

| Argument | Meaning |
|---|---|
| \`waitMs\` | The whole call's time budget: 15,000 for \`browser_open\`, 5,000 for an action on an element, otherwise 10,000 |
| \`tab\`, \`pageIndex\` | A tab by its id, or by its place in \`browser_tabs\`; by default the ref's tab, or the selected one |
| \`profile\` | The identity to use from now on |
| \`ref\` | An element by its ref in a snapshot |
| \`selector\` | An element by CSS, where \`>>>\` enters a shadow root. \`pierceShadow\` matches in all of them; \`frameSelector\` keeps to one frame |
| \`name\`, \`role\` | An element by its whole name, in any letter case |
| \`nth\` | Which of several matches, from 0 |
| \`x\`, \`y\` | A point, as fractions of the viewport |

${toolsets.map(([toolset, entries]) => [`## ${toolset}`, ...entries.map(section)].join("\n\n")).join("\n\n")}

## Errors

A failure sets \`isError\`, and has \`error\`, \`message\` and \`next\`.

| \`error\` | Meaning |
|---|---|
${Object.entries(FAILURE_CODES)
  .map(([code, meaning]) => `| \`${code}\` | ${meaning} |`)
  .join("\n")}
`;
}
