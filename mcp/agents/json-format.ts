import {
  applyEdits,
  createScanner,
  findNodeAtLocation,
  modify,
  type Node,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode,
  visit,
} from "jsonc-parser";
import { lineAt } from "../../lib/base/text.ts";
import { type ConfigFormat, replaceValue } from "./config-format.ts";

const JSONC = { allowTrailingComma: true, allowEmptyContent: true };

/** JSON that may hold comments. */
export const JSON_FORMAT: ConfigFormat = {
  parse(text) {
    const errors: ParseError[] = [];
    const values: unknown = parse(text, errors, JSONC);
    const [error] = errors;
    if (!error) return values;
    throw new SyntaxError(`${printParseErrorCode(error.error)} on line ${lineAt(text, error.offset)}`);
  },

  set(text, path, value) {
    const node = nodeAt(text, path);
    if (node) {
      const range: [number, number] = [node.offset, node.offset + node.length];
      return replaceValue(text, range, value, commentsIn(text.slice(...range)));
    }
    const indent = /^[\t ]+(?=")/m.exec(text)?.[0] ?? "  ";
    const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length };
    const start = parseTree(text) ? text : `${text.trimEnd()}\n{}\n`.trimStart();
    // Inserted first, since a property added last would take over the previous line's comment.
    return applyEdits(start, modify(start, path, value, { formattingOptions, getInsertionIndex: () => 0 }));
  },
};

export function commentsIn(text: string): string[] {
  const comments: string[] = [];
  visit(text, { onComment: (offset, length) => void comments.push(text.slice(offset, offset + length)) }, JSONC);
  return comments;
}

/** Cuts out a property and its comma. jsonc-parser's own removal takes the neighbours' comments too. */
export function removeProperty(text: string, path: string[]): string {
  const property = nodeAt(text, path)?.parent;
  if (!property) return text;
  const previous = property.parent?.children?.findLast(({ offset }) => offset < property.offset);
  const comma = commaAfter(text, property) ?? (previous && commaAfter(text, previous));
  const offset = text.slice(0, property.offset).replace(/(?:\r?\n)?[\t ]*$/, "").length;
  const end = property.offset + property.length;
  // After a line comment, the line break must stay if more follows on our line.
  const start = /^,?[\t ]*(?:\r?\n|$)/.test(text.slice(end)) ? offset : property.offset;
  const cuts = [{ offset: start, length: end - start }, ...(comma === undefined ? [] : [{ offset: comma, length: 1 }])];
  return applyEdits(
    text,
    cuts.map((cut) => ({ ...cut, content: "" })),
  );
}

function nodeAt(text: string, path: string[]): Node | undefined {
  const tree = parseTree(text, [], JSONC);
  return tree && findNodeAtLocation(tree, path);
}

function commaAfter(text: string, { offset, length }: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(offset + length);
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}
