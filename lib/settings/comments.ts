import { diffArrays } from "diff";
import { CST, type Document, isCollection, isScalar, Lexer, visit } from "yaml";

interface Line {
  code: string;
  /** Includes the whitespace before it. */
  comment: string;
  /** The blank lines and the lines of comments that follow. */
  below: string[];
}

/**
 * Formats an edited document, keeping every comment and blank line of the text `before`. The YAML library attaches a
 * comment to a node and loses it with that node, so comments are stripped here and put back by diffing lines.
 */
export function formatWithComments(document: Document, before: string): string {
  const { top, lines } = readLines(before);
  const fresh = formatWithoutComments(document, before);
  const output = [...top];
  let [oldAt, newAt] = [0, 0];
  // Comments wait here, so that a new line is never inserted between a comment and the setting below it.
  let pending: string[] = [];
  for (const { count, added, removed } of diffArrays(
    lines.map(({ code }) => labelOf(code)),
    fresh.map(labelOf),
  )) {
    for (let step = 0; step < count; step++) {
      const old = added ? undefined : lines[oldAt++];
      if (!old) output.push(fresh[newAt++] as string);
      else if (removed)
        pending.push(...(old.comment ? [indentOf(old.code) + old.comment.trimStart()] : []), ...old.below);
      else {
        output.push(...pending, fresh[newAt++] + old.comment);
        pending = [...old.below];
      }
    }
  }
  return [...output, ...pending].map((line) => `${line}\n`).join("");
}

/** Keeps each value on one line, so that a comment can follow any of them. */
function formatWithoutComments(document: Document, before: string): string[] {
  Object.assign(document, { comment: null, commentBefore: null });
  visit(document, {
    Node(_key, node) {
      Object.assign(node, { comment: null, commentBefore: null, spaceBefore: false });
      if (isCollection(node) && node.range && before.slice(node.range[0], node.range[1]).includes("\n"))
        node.flow = false;
      if (isScalar(node) && (node.type?.startsWith("BLOCK") || String(node.value).includes("\n")))
        node.type = "QUOTE_DOUBLE";
    },
  });
  const indent = /^( +)\w/m.exec(before)?.[1]?.length ?? 2;
  const text = document.toString({ indent, lineWidth: 0, flowCollectionPadding: false, doubleQuotedAsJSON: true });
  return text.split("\n").filter((line) => line !== "" && line !== "{}");
}

function readLines(text: string): { top: string[]; lines: Line[] } {
  const commentLengths = new Map<number, number>();
  let lineNumber = 0;
  let previous = "";
  for (const token of new Lexer().lex(text)) {
    // The token after a SCALAR marker is a value, even if it begins with #.
    if (previous !== CST.SCALAR && CST.tokenType(token) === "comment") commentLengths.set(lineNumber, token.length);
    lineNumber += token.split("\n").length - 1;
    previous = token;
  }
  const top: string[] = [];
  const lines: Line[] = [];
  for (const [index, line] of (text ? text.replace(/\n$/, "").split("\n") : []).entries()) {
    const length = commentLengths.get(index) ?? 0;
    const code = line.slice(0, line.length - length).trimEnd();
    if (code) lines.push({ code, comment: length ? line.slice(code.length) : "", below: [] });
    else (lines.at(-1)?.below ?? top).push(line);
  }
  return { top, lines };
}

/** What identifies a line across an edit: its key, or a list item's value. */
function labelOf(code: string): string {
  return code.trim().replace(/^- +|:(?: .*)?$|,$/g, "");
}

function indentOf(code: string): string {
  return code.slice(0, code.length - code.trimStart().length);
}
