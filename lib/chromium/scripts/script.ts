import { type Node, type Program, parse } from "acorn";
import { recursive } from "acorn-walk";

export const MAX_RESULT_CHARS = 20_000_000;
/** The description of the symbol that stands for a string past the limit. */
export const TOO_LONG = "lattices: too long";

/** Chrome sends a string whole, however long, and a message of hundreds of megabytes ends the connection. */
export const BOUNDED = `((value) => typeof value === "string" && value.length > ${MAX_RESULT_CHARS} ? Symbol("${TOO_LONG}") : value)`;

/** The expression that runs a script once, keeps its `const`s to itself, and bounds what it gives or throws. */
export function expressionFor(script: string): { expression: string; awaits: boolean } {
  // An object literal would parse as a block.
  const source = /^\s*\{[\s\S]*\}\s*$/.test(script) && parsed(`(${script})`) ? `(${script})` : script;
  const program = parsed(source);
  // Chrome explains the syntax error.
  if (!program) return { expression: `{${script}\n}`, awaits: false };
  const results: Node[] = [];
  let [returns, awaits] = [false, false];
  recursive<undefined>(program, undefined, {
    Function() {},
    ExpressionStatement({ expression }, state, visit) {
      results.push(expression);
      visit(expression, state);
    },
    ThrowStatement({ argument }, state, visit) {
      results.push(argument);
      visit(argument, state);
    },
    ReturnStatement({ argument }, state, visit) {
      returns = true;
      if (argument) visit(argument, state);
    },
    AwaitExpression({ argument }, state, visit) {
      awaits = true;
      visit(argument, state);
    },
  });
  awaits ||= /\bfor\s+await\b/.test(source);
  if (returns) return { expression: `${BOUNDED}(${awaits ? "await (async " : "("}() => {${source}\n})())`, awaits };
  // Any statement's value may be the script's. The `0,` keeps a call from continuing a line that has no semicolon.
  let [bounded, position] = ["", 0];
  for (const { start, end } of results.sort((a, b) => a.start - b.start)) {
    bounded += `${source.slice(position, start)} 0, ${BOUNDED}((${source.slice(start, end)}))`;
    position = end;
  }
  return { expression: `{${bounded}${source.slice(position)}\n}`, awaits };
}

function parsed(source: string): Program | undefined {
  const options = { allowReturnOutsideFunction: true, allowAwaitOutsideFunction: true, preserveParens: true };
  try {
    return parse(source, { ecmaVersion: "latest", ...options });
  } catch {
    return undefined;
  }
}
