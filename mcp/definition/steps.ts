import { type Failure, toFailure } from "../../lib/base/failure.ts";
import type { Tab } from "../../lib/tab/tab.ts";
import type { Arguments, Reply, ToolContext } from "./define-tool.ts";

export interface Step {
  tool: string;
  args: Arguments;
  /** Runs at the step's turn, and may give the arguments that are known only then. */
  prepare?(): Promise<Arguments | undefined>;
  /** Sees the reply, and may fail the step by throwing. */
  inspect?(reply: Reply): void;
}

export interface StepsOutcome {
  /** The replies of the steps that succeeded, in order. */
  replies: Reply[];
  /** Why the step after them failed, if one did. */
  failure?: Failure;
}

export interface StepsOptions {
  /** Lets the steps outlive the call that started them, until this is aborted. */
  signal?: AbortSignal;
  onDone?(index: number, reply: Reply): void;
  onTab?(tab: Tab): void;
}

/** The one runner of several calls: in order, through the one call path, stopping at the first failure. */
export async function runSteps(
  context: ToolContext,
  steps: readonly Step[],
  { signal, onDone, onTab }: StepsOptions = {},
): Promise<StepsOutcome> {
  const replies: Reply[] = [];
  for (const [index, { tool, args, prepare, inspect }] of steps.entries()) {
    try {
      const reply = await context.callStep(tool, { ...args, ...(await prepare?.()) }, { signal, onTab });
      inspect?.(reply);
      replies.push(reply);
      onDone?.(index, reply);
    } catch (error) {
      return { replies, failure: toFailure(error) };
    }
  }
  return { replies };
}
