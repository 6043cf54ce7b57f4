import type { Protocol } from "devtools-protocol";
import type { Deadline } from "../../base/deadline.ts";
import { Failure, ignore } from "../../base/failure.ts";
import worldSource from "../../generated/readonly.bundle.txt" with { type: "text" };
import type { ScriptStep } from "../../page-api/readonly.ts";
import { onCurrentDocument } from "../../snapshot/read.ts";
import type { Frame } from "../../tab/frame.ts";
import { documentGone, type World } from "../../tab/world.ts";
import { CdpError } from "../cdp/session.ts";
import type { ChromiumTab } from "../tab.ts";
import { confine } from "./confine.ts";
import { errorText, resultTooLong } from "./results.ts";

const WORLD_NAME = "lattices-readonly";
/** The event by which the script's world asks whether a field is secret. A page cannot listen for a name it lacks. */
const QUESTION_TYPE = crypto.randomUUID();

/** In sloppy mode, a function of ours that a script calls without `this` would get the real global object. */
const INSTALL = `"use strict"; if (!Object.hasOwn(globalThis, "latticesReadonly")) { ${worldSource} }`;
/** A policy of its own exempts the world from the page's, which would report a script's `DOMParser` to the site. */
const WORLD = { worldName: WORLD_NAME, contentSecurityPolicy: "script-src 'none'; connect-src 'none'" };

const contexts = new WeakMap<ChromiumTab, string | undefined>();

/** Runs a script that can change nothing and read no secret. `howToWrite` is the next step for one that needs more. */
export async function evaluateReadonly(
  tab: ChromiumTab,
  script: string,
  deadline: Deadline,
  howToWrite: string,
): Promise<unknown> {
  const source = confine(script);
  const outcome: ScriptStep = source
    ? await onCurrentDocument(tab, deadline, (main) => run(tab, main, source, deadline))
    : { state: "refused", call: "import()" };
  if (outcome.state === "refused")
    throw new Failure(
      "policy_denied",
      `A read-only script cannot use \`${outcome.call}\`. Nothing was changed.`,
      howToWrite,
    );
  if (outcome.state === "threw") {
    const next = /is not defined|of undefined/.test(outcome.message)
      ? `Correct the script. If it needs the page's own globals, which a read-only script cannot see: ${howToWrite}`
      : "Correct the script.";
    throw new Failure("script_error", errorText(outcome.message), next);
  }
  if (outcome.state !== "done") throw resultTooLong();
  return outcome.json === undefined ? undefined : JSON.parse(outcome.json);
}

/** The context of the read-only world in the tab's document. A plain id could name another after a navigation. */
async function contextIn(tab: ChromiumTab, deadline: Deadline): Promise<string | undefined> {
  const { cdp, targetId: frameId } = tab;
  if (!contexts.has(tab)) {
    contexts.set(tab, undefined);
    cdp.on("Runtime.executionContextCreated", ({ context }) => {
      if (context.name === WORLD_NAME && context.auxData?.frameId === frameId) contexts.set(tab, context.uniqueId);
    });
  }
  await tab.race(deadline, () => cdp.send("Page.createIsolatedWorld", { frameId, ...WORLD }));
  return contexts.get(tab);
}

/** Only a header can ask for reports. A document whose headers are not known may have one. */
function mayReportViolations(tab: ChromiumTab, frame: Frame): boolean {
  if (frame.url.startsWith("about:")) return false;
  const headers = tab.requests.ofDocument(frame)?.response?.headers;
  const asksForReports = ([name, value]: [string, string]): boolean =>
    /^content-security-policy/i.test(name) && /report-(?:uri|to)/i.test(value);
  return !headers || Object.entries(headers).some(asksForReports);
}

async function run(tab: ChromiumTab, main: World, source: string, deadline: Deadline): Promise<ScriptStep> {
  const { cdp } = tab;
  // A script can reach into every frame of its own process. The fields of one that does not answer count as secret.
  const frames = tab.frames.all.filter(({ isOutOfProcess }) => !isOutOfProcess);
  const prepare = async (frame: Frame): Promise<void> =>
    (await tab.worldOf(frame, deadline)).call(deadline, "answerSecretQuestions", QUESTION_TYPE);
  const [uniqueContextId] = await Promise.all([
    contextIn(tab, deadline),
    ...frames.map((frame) => prepare(frame).catch(frame.parent && ignore)),
  ]);
  if (!uniqueContextId || tab.frames.worldIn(tab.frames.main) !== main) throw documentGone();
  const evaluate = (expression: string): Promise<Protocol.Runtime.EvaluateResponse> =>
    // The timeout ends a script that spins, which would otherwise leave the page stuck.
    cdp.sendUnbounded("Runtime.evaluate", {
      expression,
      uniqueContextId,
      returnByValue: true,
      timeout: deadline.remainingMs * 0.9,
    });
  const id = JSON.stringify(crypto.randomUUID());
  const advance = async (...before: string[]): Promise<ScriptStep> => {
    const answers = await tab.race(deadline, () =>
      Promise.all([...before, `latticesReadonly.step(${id})`].map(evaluate)),
    );
    const { exception, text } = answers.find((answer) => answer.exceptionDetails)?.exceptionDetails ?? {};
    return text ? { state: "threw", message: exception?.description ?? text } : answers.at(-1)?.result.value;
  };
  try {
    const call = `latticesReadonly.advance(${id}, "${QUESTION_TYPE}"`;
    let step = await advance(
      INSTALL,
      `${call}, ${source}, ${frames.some((frame) => mayReportViolations(tab, frame))})`,
    );
    deadline.waitingFor = "the script's timers and promises";
    while (step.state === "waiting") {
      await deadline.sleep(Math.min(step.ms, deadline.remainingMs + 1));
      step = await advance(`${call})`);
    }
    return step;
  } catch (error) {
    if (!(error instanceof CdpError)) throw error;
    if (/navigated|destroyed|Cannot find context|uniqueContextId not found/.test(error.message)) throw documentGone();
    throw new Failure("script_error", `The script was stopped: ${error.message}.`, "Make it do less, or raise waitMs.");
  } finally {
    cdp.send("Runtime.evaluate", { expression: `latticesReadonly.forget(${id})`, uniqueContextId }).catch(ignore);
  }
}
