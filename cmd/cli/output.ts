import type { ConsolaInstance } from "consola";
import type { Failure } from "../../lib/base/failure.ts";
import type { Reply } from "../../mcp/definition/define-tool.ts";
import { render, toJson } from "../../mcp/reply/render.ts";

/** Results go to stdout, and everything else to stderr. */

export function printResult(result: Reply, json: boolean | undefined, text: () => string = () => render(result)): void {
  process.stdout.write(json ? `${toJson(result, 2)}\n` : text());
}

/** consola with every level on stderr. It is loaded only when there is something to say. */
export async function messages(): Promise<ConsolaInstance> {
  const { createConsola } = await import("consola");
  return createConsola({ stdout: process.stderr, stderr: process.stderr, level: 3, formatOptions: { date: false } });
}

export async function printFailure(failure: Failure, json: boolean): Promise<void> {
  if (json) return printResult(failure.toData(), true);
  if (!process.stderr.isTTY) return void process.stderr.write(render(failure.toData()));
  const consola = await messages();
  consola.error({ message: failure.message, badge: false });
  if (Object.values(failure.details).some((detail) => detail !== undefined))
    process.stderr.write(render(failure.details));
  consola.info(failure.next);
}
