import type { ScriptStep } from "../../page-api/readonly.ts";
import { forgetTwins } from "./copies.ts";
import { wrap } from "./membrane.ts";
import { Run } from "./run.ts";
import { forgetSecretFields } from "./secret-fields.ts";

/** The world in which read-only scripts run. The daemon calls `latticesReadonly`, once this has run in a document. */

interface Script {
  /** The variables that it assigns to, which it may not have declared. */
  assigned: string[];
  /** Gives the script's functions, whose global names are all looked up in `scope`. */
  bind(scope: object): { run(this: unknown): Promise<[unknown]>; toJson(this: unknown): unknown };
}

const runs = new Map<string, Run>();
const page = wrap(window) as Record<PropertyKey, unknown>;

/** It claims every name that the real global object has, so that no name resolves there. */
function scopeFor(assigned: Set<PropertyKey>): object {
  const variables = new Map<PropertyKey, unknown>();
  return new Proxy(Object.create(null), {
    has: (_target, name) => assigned.has(name) || name in window,
    get(_target, name) {
      if (name === Symbol.unscopables) return undefined;
      return variables.has(name) ? variables.get(name) : page[name];
    },
    set(_target, name, value) {
      // As `location = url` would.
      if (Object.getOwnPropertyDescriptor(window, name)?.set) page[name] = value;
      variables.set(name, value);
      return true;
    },
  });
}

async function execute(run: Run, { assigned, bind }: Script): Promise<void> {
  try {
    const script = bind(scopeFor(new Set(assigned)));
    const [result] = await script.run.call(page);
    const [value] = await new Promise<[unknown]>((resolve, reject) => {
      if (result instanceof Promise) result.then((settled) => resolve([settled]), reject);
      else resolve([result]);
    });
    const json = script.toJson.call(value);
    if (typeof json === "number") run.end({ state: "tooLong" });
    else run.succeed(typeof json === "string" ? json : undefined);
  } catch (error) {
    run.fail(error);
  }
}

const commands = {
  /** Starts the script, or runs its next timer. Its promises' callbacks run before the daemon's command returns. */
  advance(id: string, questionType: string, script?: Script, reportsViolations = true): void {
    forgetSecretFields(questionType);
    forgetTwins();
    Run.current = runs.get(id) ?? new Run();
    runs.set(id, Run.current);
    if (!script) return Run.current.runNextTask();
    Run.current.reportsViolations = reportsViolations;
    void execute(Run.current, script);
  },
  step: (id: string): ScriptStep | undefined => runs.get(id)?.step,
  forget: (id: string): boolean => runs.delete(id),
};

Object.defineProperty(globalThis, "latticesReadonly", { value: commands });
