import type { ConsolaInstance } from "consola";
import type { Failure } from "../../lib/base/failure.ts";
import { render, toJson } from "../../mcp/reply/render.ts";

/** Results go to stdout, and everything else to stderr. */

export function printResult(result: object, json: boolean, text?: string): void {
  process.stdout.write(json ? `${toJson({ ...result }, 2)}\n` : (text ?? render({ ...result })));
}

/** A logger that writes every level to stderr. It is loaded on first use. */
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
