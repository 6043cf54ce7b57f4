import type { Protocol } from "devtools-protocol";
import type { Deadline } from "../../base/deadline.ts";
import { Failure, ignore } from "../../base/failure.ts";
import { shorten } from "../../base/text.ts";
import maskSource from "../../generated/readonly.bundle.txt" with { type: "text" };
import { maskUrl } from "../../secrets/redact.ts";
import { onCurrentDocument } from "../../snapshot/read.ts";
import type { Frame } from "../../tab/frame.ts";
import type { CdpSession } from "../cdp/session.ts";
import { CdpError } from "../cdp/session.ts";
import { tokenMasker } from "../secrets.ts";
import type { ChromiumTab } from "../tab.ts";
import { BOUNDED, expressionFor, MAX_RESULT_CHARS, TOO_LONG } from "./script.ts";

const READONLY_WORLD = "lattices-readonly";
const OBJECT_GROUP = "lattices-eval";

/** Turns a result into JSON inside the page. It runs under the same rules as the script, so it has no side effect. */
const TO_JSON = `function () {
  const plain = (value, parents) => {
    if (typeof value === "bigint" || typeof value === "function" || typeof value === "symbol") return String(value);
    if (typeof value !== "object" || value === null) return value;
    if (parents.includes(value) || parents.length > 20) return "[circular]";
    if (value instanceof Element) return "<" + value.localName + (value.id ? "#" + value.id : "") + ">";
    if (value instanceof Node || value instanceof Window || value instanceof Error) return String(value);
    if (value instanceof DOMRectReadOnly) return { x: value.x, y: value.y, width: value.width, height: value.height };
    if (typeof value.toJSON === "function") return value.toJSON();
    const inner = (item) => plain(item, [...parents, value]);
    if (typeof value[Symbol.iterator] === "function") return [...value].map(inner);
    const copy = {};
    for (const key of Object.keys(value)) copy[key] = inner(value[key]);
    return copy;
  };
  const json = JSON.stringify(plain(this, []));
  return json?.length > ${MAX_RESULT_CHARS} ? json.length : json;
}`;

/** Runs a script that can change nothing, in a world of its own where secrets are masked. */
export function evaluateReadonly(tab: ChromiumTab, script: string, deadline: Deadline): Promise<unknown> {
  return onCurrentDocument(tab, deadline, async () => {
    // A script can reach into every frame of its own process, and each has built-ins of its own to mask.
    const frames = tab.frames.all.filter(({ isOutOfProcess }) => !isOutOfProcess);
    const secrets = await Promise.all(
      frames.map(async (frame) => (await tab.worldOf(frame, deadline)).call(deadline, "fieldSecrets")),
    );
    const [contextId] = await tab.race(deadline, () =>
      Promise.all(frames.map((frame) => maskedContext(tab, frame, secrets.flat()))),
    );
    const value = await tab.race(deadline, () => run(tab, script, { contextId, throwOnSideEffect: true }, deadline));
    return masked(tab, value, deadline);
  });
}

/** The document's text and its address can hold secrets too. */
async function masked(tab: ChromiumTab, value: unknown, deadline: Deadline): Promise<unknown> {
  if (typeof value !== "string" && typeof value !== "object") return value;
  const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);
  const json = JSON.stringify(value).replaceAll(inJson(tab.url), () => inJson(maskUrl(tab.url)));
  const mask = await tokenMasker(tab, [json], deadline);
  return JSON.parse(mask(json));
}

/** Runs a script in the page's own world, as its console would. */
export function evaluateInPage(tab: ChromiumTab, script: string, deadline: Deadline): Promise<unknown> {
  return run(tab, script, { userGesture: true }, deadline);
}

async function maskedContext({ cdp }: ChromiumTab, { id }: Frame, secrets: string[]): Promise<number> {
  const { executionContextId } = await cdp.send("Page.createIsolatedWorld", {
    frameId: id,
    worldName: READONLY_WORLD,
  });
  const functionDeclaration = `(secrets) => { ${maskSource}; latticesMask(secrets); }`;
  const { exceptionDetails } = await cdp.send("Runtime.callFunctionOn", {
    functionDeclaration,
    executionContextId,
    arguments: [{ value: secrets }],
  });
  if (exceptionDetails) throw new Error(`Secrets could not be masked: ${exceptionDetails.exception?.description}`);
  return executionContextId;
}

async function run(
  { cdp }: ChromiumTab,
  script: string,
  options: Partial<Protocol.Runtime.EvaluateRequest>,
  deadline: Deadline,
): Promise<unknown> {
  const { throwOnSideEffect } = options;
  const common = { objectGroup: OBJECT_GROUP };
  const { expression, awaits } = expressionFor(script);
  try {
    let answer = await cdp.sendUnbounded("Runtime.evaluate", {
      expression,
      // This ends a script that spins, which would otherwise leave the page stuck.
      timeout: deadline.remainingMs * 0.9,
      replMode: awaits && !throwOnSideEffect,
      ...common,
      ...options,
    });
    const callOn = (
      functionDeclaration: string,
      awaitPromise = true,
    ): Promise<Protocol.Runtime.CallFunctionOnResponse> =>
      cdp.sendUnbounded("Runtime.callFunctionOn", {
        functionDeclaration,
        objectId: answer.result.objectId,
        throwOnSideEffect,
        ...common,
        awaitPromise,
      });
    // Agents often write the function that they want called.
    if (answer.result.type === "function" && /^\s*(?:async\b|\([^)]*\)\s*=>)/.test(script))
      answer = await callOn(`function () { return ${BOUNDED}(this()); }`, false);
    if (!answer.exceptionDetails && answer.result.subtype === "promise")
      answer = throwOnSideEffect
        ? await settled(cdp, answer.result)
        : await callOn(`function () { return this.then(${BOUNDED}); }`);
    const isTooLong = answer.result.description === `Symbol(${TOO_LONG})`;
    const isObject = !answer.exceptionDetails && answer.result.objectId !== undefined && !isTooLong;
    if (isObject) answer = await callOn(TO_JSON, false);
    if (answer.exceptionDetails) throw scriptFailure(answer.exceptionDetails, throwOnSideEffect === true);
    const { value, unserializableValue } = answer.result;
    if (isTooLong || (isObject && typeof value === "number")) {
      const message = `The script ran, but its result has more than ${MAX_RESULT_CHARS} characters.`;
      throw new Failure("limit_exceeded", message, "Return only the part that you need.");
    }
    return isObject && typeof value === "string" ? JSON.parse(value) : (unserializableValue ?? value);
  } catch (error) {
    if (!(error instanceof CdpError)) throw error;
    // The script has left the page, which is an effect and no failure.
    if (!throwOnSideEffect && /navigated|destroyed|Cannot find context/.test(error.message)) return undefined;
    const next = throwOnSideEffect
      ? "Make it do less, or raise waitMs."
      : "What it had done by then stays done: look before running it again.";
    throw new Failure("script_error", `The script was stopped: ${error.message}.`, next);
  } finally {
    cdp.send("Runtime.releaseObjectGroup", { objectGroup: OBJECT_GROUP }).catch(ignore);
  }
}

/** A read-only script's promise is looked into and never awaited, which would run its `then` outside the check. */
async function settled(
  cdp: CdpSession,
  { objectId = "" }: Protocol.Runtime.RemoteObject,
): Promise<Protocol.Runtime.EvaluateResponse> {
  const { internalProperties } = await cdp.send("Runtime.getProperties", { objectId, ownProperties: true });
  const [state, result = { type: "undefined" as const }] = ["[[PromiseState]]", "[[PromiseResult]]"].map(
    (wanted) => internalProperties?.find(({ name }) => name === wanted)?.value,
  );
  if (state?.value === "fulfilled") return { result };
  const exception = state?.value === "rejected" ? result : undefined;
  return {
    result,
    exceptionDetails: { exceptionId: 0, lineNumber: 0, columnNumber: 0, text: "Waiting is not available", exception },
  };
}

function scriptFailure({ exception, text }: Protocol.Runtime.ExceptionDetails, readonly: boolean): Failure {
  const message = shorten(String(exception?.description ?? exception?.value ?? text).split("\n    at ")[0] ?? "", 1000);
  const forMore = 'mode: "readwrite", which the user allows with LATTICES_EVAL_MODE=readwrite';
  if (readonly && message.includes("Possible side-effect")) {
    const next = { advice: "readOnlyScript" } as const;
    return new Failure(
      "policy_denied",
      "A read-only script may call only what Chrome knows to have no side effect.",
      next,
    );
  }
  const hidden = readonly && /is not defined|not available/.test(message);
  return new Failure(
    "script_error",
    message,
    hidden
      ? `The page's own globals and secrets need ${forMore}.`
      : `Correct the script.${readonly || message.startsWith("SyntaxError") ? "" : " What it did before it threw stays done."}`,
  );
}
