import { diffArrays } from "diff";
import { CST, type Document, isCollection, isScalar, Lexer, visit } from "yaml";

interface Line {
  code: string;
  /** With the space before it. */
  comment: string;
  /** The blank lines and the lines of comments that follow. */
  below: string[];
}

/**
 * The text of an edited document, with all the comments and blank lines of the text `before`. The YAML library keeps a
 * comment on a node, and so loses it with that node. Here the document is written bare, and they are laid back by line.
 */
export function formatWithComments(document: Document, before: string): string {
  const { top, lines } = readLines(before);
  const fresh = formatBare(document, before);
  const output = [...top];
  let [oldAt, newAt] = [0, 0];
  // Held back, so that a new line joins the block above and parts no comment from the setting below it.
  let held: string[] = [];
  for (const { count, added, removed } of diffArrays(
    lines.map(({ code }) => labelOf(code)),
    fresh.map(labelOf),
  )) {
    for (let step = 0; step < count; step++) {
      const old = added ? undefined : lines[oldAt++];
      if (!old) output.push(fresh[newAt++] as string);
      else if (removed) held.push(...(old.comment ? [indentOf(old.code) + old.comment.trimStart()] : []), ...old.below);
      else {
        output.push(...held, fresh[newAt++] + old.comment);
        held = [...old.below];
      }
    }
  }
  return [...output, ...held].map((line) => `${line}\n`).join("");
}

/** No value spans lines, so a comment can follow any of them. */
function formatBare(document: Document, before: string): string[] {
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
    // The lexer announces a scalar, whose text may begin with a #.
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

/** What a line is known by after an edit: its key, or the item of a list. */
function labelOf(code: string): string {
  return code.trim().replace(/^- +|:(?: .*)?$|,$/g, "");
}

function indentOf(code: string): string {
  return code.slice(0, code.length - code.trimStart().length);
}
