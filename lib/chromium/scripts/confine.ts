import { type Program, parse } from "acorn";
import { full } from "acorn-walk";
import { Failure, messageOf } from "../../base/failure.ts";
import { TO_JSON } from "./results.ts";
import { isFunctionToCall, outline, parseScript, rewrite, sourceOf } from "./script.ts";

const RESULT = "latticesResult";

/**
 * The source of a script as the read-only world takes it. Three things keep the real global object from it: `with`
 * resolves its names, strict mode leaves `this` undefined, and it has no `import()`. Undefined if it has one.
 */
export function confine(script: string): string | undefined {
  const source = sourceOf(script);
  const program = parseOrExplain(() => parseScript(source));
  const { results, returns } = outline(program);
  // A script without `return` has the value of the last expression statement that it runs.
  const body = returns
    ? `${RESULT} = await (async () => {${source}\n})();`
    : `{${rewrite(source, results, (expression) => `${RESULT} = (${expression})`)}\n}`;
  const value = isFunctionToCall(script) ? `typeof ${RESULT} === "function" ? ${RESULT}() : ${RESULT}` : RESULT;
  const run = `async function () { let ${RESULT}; ${body} return [${value}]; }`;
  const confined = `(function () { "use strict"; return { run: ${run}, toJson: ${TO_JSON} }; })()`;
  const assigned = new Set<string>();
  let imports = false;
  // What is checked is what will run, and not the script as it was given.
  full(
    parseOrExplain(() => parse(confined, { ecmaVersion: "latest" })),
    (node) => {
      imports ||= node.type === "ImportExpression";
      if (node.type !== "AssignmentExpression" && node.type !== "ForOfStatement" && node.type !== "ForInStatement")
        return;
      full(node.left, (target) => target.type === "Identifier" && assigned.add(target.name));
    },
  );
  if (imports) return undefined;
  return `{ assigned: ${JSON.stringify([...assigned])}, bind(latticesScope) { with (latticesScope) return ${confined}; } }`;
}

function parseOrExplain(read: () => Program): Program {
  try {
    return read();
  } catch (error) {
    throw new Failure("script_error", `SyntaxError: ${messageOf(error)}`, "Correct the script.", { cause: error });
  }
}
