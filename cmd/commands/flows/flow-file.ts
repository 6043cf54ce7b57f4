import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { Document, isScalar, isSeq, Lexer, type Node, Parser, visit } from "yaml";
import { z } from "zod";
import { Failure } from "../../../lib/base/failure.ts";
import { lineAt } from "../../../lib/base/text.ts";
import { parseConfig } from "../../../lib/settings/config-file.ts";
import { describeIssue } from "../../../mcp/definition/arguments.ts";
import { type FlowStep, flowSteps, MAX_STEPS } from "../../../mcp/flows/flow-steps.ts";

/** The file that `record` writes and `replay` reads. Its steps are those of `browser_get_recording`. */

const FORMAT_VERSION = 1;
const MAX_FILE_BYTES = 8_000_000;
/** Enough for the maximum number of steps, all of the longest kind. */
const MAX_TOKENS = 750_000;
const MAX_DEPTH = 32;
const TOO_MANY_STEPS = "a flow has 1,000 steps at most, and nothing in it has more items than that";
const SPLIT_IT = "Split it into several flows.";
/** Values under these keys are text, even where YAML would read 007 as a number or "no" as false. */
const TEXT_KEYS = /^(?:text|value|key|secret|files|url|name|row|selector|target(?:Name|Row|Selector))$/;

const flowSchema = z.strictObject({ version: z.unknown(), url: z.string().optional(), steps: flowSteps });

export interface Flow {
  url?: string;
  steps: FlowStep[];
  /** A step's file and line, for error messages. */
  locationOf(index: number): string;
}

export function formatFlow(url: string | undefined, steps: unknown[]): string {
  const document = new Document({ version: FORMAT_VERSION, url, steps }, { aliasDuplicateObjects: false });
  document.commentBefore = " Run this with `lattices browser replay`.";
  const list = document.get("steps");
  for (const step of isSeq(list) ? list.items : []) Object.assign(step as Node, { flow: true });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false, doubleQuotedMinMultiLineLength: Infinity });
}

export async function readFlow(path: string): Promise<Flow> {
  const bytes = await buffer(createReadStream(path, { end: MAX_FILE_BYTES }));
  if (bytes.length > MAX_FILE_BYTES) throw new Failure("limit_exceeded", `${path} is larger than 8 MB.`, SPLIT_IT);
  const text = legacyHookDecode(bytes).replace(/\r\n?/g, "\n");
  const garbled = text.indexOf("\ufffd");
  // A page's own text may hold the replacement character.
  if (garbled !== -1 && !bytes.includes("\ufffd"))
    throw new Failure(
      "invalid_config",
      `${path}, line ${lineAt(text, garbled)}: this is not UTF-8.`,
      "Save the file as UTF-8.",
    );
  checkSize(path, text);
  const { document, values, failure, lineOf } = parseConfig(path, text);
  if (String(values.version) !== String(FORMAT_VERSION)) {
    const problem =
      Number(values.version) > FORMAT_VERSION
        ? `version ${values.version} needs a newer lattices`
        : `a flow begins with \`version: ${FORMAT_VERSION}\``;
    throw failure(["version"], problem);
  }
  if (Array.isArray(values.steps) && values.steps.length > MAX_STEPS)
    throw new Failure("limit_exceeded", `${path}, line ${lineOf(["steps", MAX_STEPS])}: ${TOO_MANY_STEPS}.`, SPLIT_IT);
  visit(document, {
    Pair(_key, { key, value }) {
      if (!isScalar(key) || !TEXT_KEYS.test(String(key.value))) return;
      for (const node of isSeq(value) ? value.items : [value])
        if (isScalar(node) && typeof node.value !== "string" && node.source) node.value = node.source;
    },
  });
  const data: unknown = document.toJS();
  const empty = pathToNull(data);
  if (empty) throw failure(empty, `${empty.at(-1)} has no value; text that holds a comma or a # needs quotes`);
  const parsed = flowSchema.safeParse(data, { reportInput: true });
  if (parsed.success) return { ...parsed.data, locationOf: (index) => `${path}, line ${lineOf(["steps", index])}` };
  const issue = parsed.error.issues[0] as z.core.$ZodIssue;
  const keys = [...issue.path, ...(issue.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [])];
  throw failure(keys, describeIssue({ ...issue, path: issue.path.slice(issue.path.length > 2 ? 2 : 0) }));
}

/** Parsed YAML takes 250 times the memory of its text, so this streams the tokens and stops at the first limit. */
function checkSize(path: string, text: string): void {
  const parser = new Parser();
  const refusal = (problem: string): Failure =>
    new Failure("limit_exceeded", `${path}, line ${lineAt(text, parser.offset)}: ${problem}.`, SPLIT_IT);
  let count = 0;
  for (const token of new Lexer().lex(text)) {
    Array.from(parser.next(token));
    const open = parser.stack.at(-1);
    // The parser counts a trailing comment or comma as one more item.
    if (open && "items" in open && open.items.length > MAX_STEPS + 1) throw refusal(TOO_MANY_STEPS);
    if (parser.stack.length > MAX_DEPTH) throw refusal("this is nested too deeply for a flow");
    if (++count > MAX_TOKENS) throw refusal("this is more YAML than 1,000 steps can hold");
  }
}

function pathToNull(value: unknown): (string | number)[] | undefined {
  if (value === null) return [];
  for (const [key, inner] of typeof value === "object" ? Object.entries(value) : []) {
    const below = pathToNull(inner);
    if (below) return [Array.isArray(value) ? Number(key) : key, ...below];
  }
  return undefined;
}
