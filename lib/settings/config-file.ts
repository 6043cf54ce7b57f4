import { statSync } from "node:fs";
import { join } from "node:path";
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { Failure } from "../base/failure.ts";
import { readTextIfPresent } from "../base/files.ts";

const MAX_CONFIG_BYTES = 100_000;

export interface ConfigFile {
  document: Document;
  values: Record<string, unknown>;
  lineOf(keys: readonly PropertyKey[]): number;
  /** A failure that points at the line of the setting with this path. */
  failure(keys: readonly PropertyKey[], problem: string): Failure;
}

export function configPath(home: string): string {
  return join(home, "config.yaml");
}

export function readConfigText(path: string): string | undefined {
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_CONFIG_BYTES)
    throw new Failure("limit_exceeded", `${path} is larger than 100 KB.`, "Shorten it, or move it away.");
  return readTextIfPresent(path);
}

export function parseConfig(path: string, text: string): ConfigFile {
  const lineCounter = new LineCounter();
  const document = parseDocument(text.replace(/\r(?!\n)/g, "\n"), { lineCounter, prettyErrors: false });
  const failureAt = (offset: number, problem: string): Failure =>
    new Failure(
      "invalid_config",
      `${path}, line ${lineCounter.linePos(offset).line}: ${problem}.`,
      "Correct that line and try again; nothing needs restarting.",
    );
  if (text.includes("\0")) throw failureAt(0, "the file is not UTF-8 text; save it as UTF-8");
  const [error] = [...document.errors, ...document.warnings];
  const oddSpace = error && /:[^\S \t\r\n]/.exec(text);
  if (oddSpace) throw failureAt(oddSpace.index, "the space after the colon is a special one; type it again");
  if (error) throw failureAt(error.pos[0], error.message);
  const anchors = new Set<string | undefined>();
  visit(document, {
    Node(_key, node) {
      if (!isAlias(node)) anchors.add(node.anchor);
      else if (!anchors.has(node.source))
        throw failureAt(node.range?.[0] ?? 0, "a value that starts with * needs quotes");
    },
  });
  let values: unknown;
  try {
    values = document.toJS({ reviver: (_key, value) => value ?? undefined }) ?? {};
  } catch (error) {
    throw error instanceof ReferenceError ? failureAt(0, "its aliases repeat too much; write the values out") : error;
  }
  if (typeof values !== "object" || Array.isArray(values)) throw failureAt(0, "expected lines of `setting: value`");
  return {
    document,
    values: values as Record<string, unknown>,
    lineOf: (keys) => lineCounter.linePos(offsetOf(document.contents, keys)).line,
    failure: (keys, problem) => failureAt(offsetOf(document.contents, keys), problem),
  };
}

function offsetOf(node: unknown, [key, ...rest]: readonly PropertyKey[]): number {
  const item = isSeq(node) && typeof key === "number" ? node.items[key] : undefined;
  if (isNode(item)) return offsetOf(item, rest) || (item.range?.[0] ?? 0);
  const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.value === key) : undefined;
  if (!isNode(pair?.key)) return 0;
  return offsetOf(pair.value, rest) || (pair.key.range?.[0] ?? 0);
}
