import { type Node, type Program, parse } from "acorn";
import { recursive } from "acorn-walk";
import { MAX_RESULT_CHARS } from "../../page-api/readonly.ts";

/** The description of the symbol that stands for a string past the limit. */
export const TOO_LONG = "lattices: too long";

/** Chrome sends a string whole, however long, and a message of hundreds of megabytes ends the connection. */
export const BOUNDED = `((value) => typeof value === "string" && value.length > ${MAX_RESULT_CHARS} ? Symbol("${TOO_LONG}") : value)`;

interface Outline {
  /** The expressions of its statements, any of which may give the script's value. */
  results: Node[];
  thrown: Node[];
  returns: boolean;
  awaits: boolean;
}

/** The expression that runs a script once, keeps its `const`s to itself, and bounds what it gives or throws. */
export function expressionFor(script: string): { expression: string; awaits: boolean } {
  const source = sourceOf(script);
  const program = parsed(source);
  // Chrome explains the syntax error.
  if (!program) return { expression: `{${script}\n}`, awaits: false };
  const { results, thrown, returns, ...found } = outline(program);
  const awaits = found.awaits || /\bfor\s+await\b/.test(source);
  if (returns) return { expression: `${BOUNDED}(${awaits ? "await (async " : "("}() => {${source}\n})())`, awaits };
  // The `0,` keeps a call from continuing a line that has no semicolon.
  const bounded = rewrite(source, [...results, ...thrown], (expression) => `0, ${BOUNDED}((${expression}))`);
  return { expression: `{${bounded}\n}`, awaits };
}

/** Agents often write the function that they want called. */
export function isFunctionToCall(script: string): boolean {
  return /^\s*(?:async\b|\([^)]*\)\s*=>|function\s*\()/.test(script);
}

/** An object literal would parse as a block, and a function without a name not at all. */
export function sourceOf(script: string): string {
  return /^\s*(?:\{|(?:async\s+)?function\s*\()[\s\S]*\}\s*$/.test(script) && parsed(`(${script})`)
    ? `(${script})`
    : script;
}

/** What a script does outside its functions. */
export function outline(program: Program): Outline {
  const found: Outline = { results: [], thrown: [], returns: false, awaits: false };
  recursive<undefined>(program, undefined, {
    Function() {},
    StaticBlock() {},
    ExpressionStatement({ expression }, state, visit) {
      found.results.push(expression);
      visit(expression, state);
    },
    ThrowStatement({ argument }, state, visit) {
      found.thrown.push(argument);
      visit(argument, state);
    },
    ReturnStatement({ argument }, state, visit) {
      found.returns = true;
      if (argument) visit(argument, state);
    },
    AwaitExpression({ argument }, state, visit) {
      found.awaits = true;
      visit(argument, state);
    },
  });
  return found;
}

/** Replaces the text of each of `nodes`, which do not overlap. */
export function rewrite(source: string, nodes: Node[], replace: (text: string) => string): string {
  let [rewritten, position] = ["", 0];
  for (const { start, end } of nodes.toSorted((a, b) => a.start - b.start)) {
    rewritten += `${source.slice(position, start)} ${replace(source.slice(start, end))}`;
    position = end;
  }
  return rewritten + source.slice(position);
}

export function parseScript(source: string): Program {
  const options = { allowReturnOutsideFunction: true, allowAwaitOutsideFunction: true, preserveParens: true };
  return parse(source, { ecmaVersion: "latest", ...options });
}

function parsed(source: string): Program | undefined {
  try {
    return parseScript(source);
  } catch {
    return undefined;
  }
}
