import { type AST, getStaticTOMLValue, ParseError, parseTOML } from "toml-eslint-parser";
import { type ConfigFormat, lineEndOf, replaceValue } from "./config-format.ts";

interface KeyedNode {
  path: (string | number)[];
  node: AST.TOMLTopLevelTable | AST.TOMLTable | AST.TOMLContentNode;
}

export const TOML_FORMAT: ConfigFormat = {
  parse: (text) => getStaticTOMLValue(parseTree(text)),

  set(text, path, value) {
    const { body, comments } = parseTree(text);
    // The value itself if it is there, or else the innermost table that it belongs in.
    const { node, path: reached } = descendants({ path: [], node: body[0] })
      .filter((entry) => entry.path.every((key, index) => key === path[index]))
      .reduce((outer, inner) => (inner.path.length > outer.path.length ? inner : outer));
    const [start, end] = node.range;
    if (reached.length === path.length) {
      const inside = comments.filter(({ range }) => range[0] > start && range[0] < end);
      return replaceValue(
        text,
        node.range,
        value,
        inside.map(({ range }) => text.slice(...range)),
      );
    }
    const pair = `${path.slice(reached.length).join(".")} = ${JSON.stringify(value)}`;
    const insert = (offset: number, added: string): string => text.slice(0, offset) + added + text.slice(offset);
    if (node.type === "TOMLInlineTable") return insert(start + 1, ` ${pair}${node.body.length > 0 ? "," : " "}`);
    if (node.type === "TOMLTable") return insert(start + text.slice(start).search(/\r?\n|$/), lineEndOf(text) + pair);
    return insert(0, pair + lineEndOf(text));
  },
};

function parseTree(text: string): AST.TOMLProgram {
  try {
    return parseTOML(text, { tomlVersion: "1.1" });
  } catch (error) {
    throw error instanceof ParseError ? new SyntaxError(`${error.message} on line ${error.lineNumber}`) : error;
  }
}

/** A table or a value, followed by everything nested in it. */
function descendants(entry: KeyedNode): KeyedNode[] {
  const children = "body" in entry.node ? entry.node.body : [];
  const inner = children.map(
    (child): KeyedNode =>
      child.type === "TOMLTable"
        ? { path: child.resolvedKey, node: child }
        : { path: [...entry.path, ...getStaticTOMLValue(child.key)], node: child.value },
  );
  return [entry, ...inner.flatMap(descendants)];
}
