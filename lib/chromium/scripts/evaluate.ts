import type { Protocol } from "devtools-protocol";
import type { Deadline } from "../../base/deadline.ts";
import { Failure, ignore } from "../../base/failure.ts";
import { CdpError } from "../cdp/session.ts";
import type { ChromiumTab } from "../tab.ts";
import { errorText, resultTooLong, TO_JSON } from "./results.ts";
import { BOUNDED, expressionFor, isFunctionToCall, TOO_LONG } from "./script.ts";

const OBJECT_GROUP = "lattices-eval";
const WRONG_ORIGIN = "lattices: another origin";

/** Runs a script in the page's own world, as its console would. With `origin`, only in a document of that origin. */
export async function evaluateInPage(
  { cdp }: ChromiumTab,
  script: string,
  deadline: Deadline,
  origin?: string,
): Promise<unknown> {
  const { expression, awaits } = expressionFor(script);
  // Checked in the same command, as the tab can navigate at any time. No page can forge `location.origin`.
  const guard = origin ? `if (location.origin !== ${JSON.stringify(origin)}) throw "${WRONG_ORIGIN}";` : "";
  try {
    let answer = await cdp.sendUnbounded("Runtime.evaluate", {
      expression: guard + expression,
      // This ends a script that spins, which would otherwise leave the page stuck.
      timeout: deadline.remainingMs * 0.9,
      replMode: awaits,
      objectGroup: OBJECT_GROUP,
      userGesture: true,
    });
    const callOn = (functionDeclaration: string, awaitPromise = false): Promise<Protocol.Runtime.EvaluateResponse> =>
      cdp.sendUnbounded("Runtime.callFunctionOn", {
        functionDeclaration,
        objectId: answer.result.objectId,
        objectGroup: OBJECT_GROUP,
        awaitPromise,
      });
    if (answer.result.type === "function" && isFunctionToCall(script))
      answer = await callOn(`function () { return ${BOUNDED}(this()); }`);
    if (!answer.exceptionDetails && answer.result.subtype === "promise")
      answer = await callOn(`function () { return this.then(${BOUNDED}); }`, true);
    const isTooLong = answer.result.description === `Symbol(${TOO_LONG})`;
    const isObject = !answer.exceptionDetails && answer.result.objectId !== undefined && !isTooLong;
    if (isObject) answer = await callOn(TO_JSON);
    if (answer.exceptionDetails) throw scriptFailure(answer.exceptionDetails, origin);
    const { value, unserializableValue } = answer.result;
    if (isTooLong || (isObject && typeof value === "number")) throw resultTooLong();
    return isObject && typeof value === "string" ? JSON.parse(value) : (unserializableValue ?? value);
  } catch (error) {
    if (!(error instanceof CdpError)) throw error;
    // The script has left the page, which is an effect and no failure.
    if (/navigated|destroyed|Cannot find context/.test(error.message)) return undefined;
    const next = "What it had done by then stays done: look before running it again.";
    throw new Failure("script_error", `The script was stopped: ${error.message}.`, next);
  } finally {
    cdp.send("Runtime.releaseObjectGroup", { objectGroup: OBJECT_GROUP }).catch(ignore);
  }
}

function scriptFailure({ exception, text }: Protocol.Runtime.ExceptionDetails, origin: string | undefined): Failure {
  if (origin && exception?.value === WRONG_ORIGIN) {
    const message = `The tab has left ${origin}, where readwrite_origins allows writing, so the script did not run.`;
    return new Failure("policy_denied", message, { advice: "snapshotAgain" });
  }
  const message = errorText(String(exception?.description ?? exception?.value ?? text));
  const done = message.startsWith("SyntaxError") ? "" : " What it did before it threw stays done.";
  return new Failure("script_error", message, `Correct the script.${done}`);
}
