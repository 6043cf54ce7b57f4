import type { Failure } from "../../lib/base/failure.ts";
import { advised } from "../reply/advice.ts";
import type { Arguments, StepData, StepOptions, ToolContext, ToolResult } from "./define-tool.ts";

export interface Step {
  tool: string;
  args: Arguments;
  /** Runs at the step's turn, and may give the arguments that are known only then. */
  prepare?(): Promise<Arguments | undefined>;
  /** Sees the tool's data, and may fail the step by throwing. */
  inspect?(data: StepData): void;
}

export interface StepsOutcome {
  /** Those of the steps that succeeded, in order. */
  results: ToolResult[];
  /** Why the step after them failed, if one did. */
  failure?: Failure;
}

/** The one runner of several calls: in order, through the one call path, stopping at the first failure. */
export async function runSteps(
  context: ToolContext,
  steps: readonly Step[],
  options: StepOptions & { onDone?(index: number): void } = {},
): Promise<StepsOutcome> {
  const results: ToolResult[] = [];
  for (const [index, { tool, args, prepare, inspect }] of steps.entries()) {
    try {
      const result = await context.callStep(tool, { ...args, ...(await prepare?.()) }, options);
      inspect?.(result.data);
      results.push(result);
      options.onDone?.(index);
    } catch (error) {
      return { results, failure: advised(error) };
    }
  }
  return { results };
}
