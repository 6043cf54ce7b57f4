import { Failure, isFailure } from "../base/failure.ts";
import type { Advice } from "../base/failure-codes.ts";
import { shorten } from "../base/text.ts";
import type { TabEvents } from "../tab/tab.ts";
import type { Action } from "./action.ts";

/** An error page commits a moment after its navigation has failed. */
const ERROR_PAGE_MS = 1000;
const WAS_REQUESTED = "The server may have had the request: open it again only if that is safe to repeat.";

/** By Chrome's name for the error. */
const LOAD_ADVICE: [RegExp, string | Advice][] = [
  [/NAME_NOT_RESOLVED|NAME_RESOLUTION/, "Check the host's spelling and the network."],
  [/CONNECTION_REFUSED/, "Check that the server is running on that port."],
  [/SSL_PROTOCOL/, "The server may speak plain HTTP: try http://."],
  [/CERT_/, "The site's certificate is not trusted; fix it, or use its http:// address."],
  [/TOO_MANY_REDIRECTS/, "The site redirects in a loop, often for want of a sign-in."],
  [/INVALID_AUTH/, "The site asks for HTTP authentication: put user:password@ before the host."],
  [/INTERNET_DISCONNECTED/, { advice: "emulatedOutage" }],
  [/CACHE_MISS/, { advice: "resubmit" }],
  [/EMPTY_RESPONSE|CONNECTION_(?:RESET|CLOSED)|ERR_(?:ABORTED|FAILED|TIMED_OUT)/, WAS_REQUESTED],
  [/UNSAFE_PORT/, "Chrome refuses this port; serve on another."],
  [/BLOCKED_BY_CLIENT/, { advice: "intercepted" }],
];

export function navigate(action: Action, url: string): Promise<void> {
  return runNavigation(action, url, () => action.tab.driver.navigate(url));
}

/** Starts a navigation and waits for the server's answer. `start` resolves with the browser's error, if there is one. */
export async function runNavigation(
  action: Action,
  url: string,
  start: () => Promise<string | undefined>,
): Promise<void> {
  const { tab, deadline } = action;
  const forbidden = tab.policyError(url);
  if (forbidden) throw forbidden;
  const { main } = tab.frames;
  const { documentId } = main;
  let blocked: TabEvents["blocked"][0] | undefined;
  const onBlocked = (event: typeof blocked): void => {
    blocked = event;
  };
  tab.on("blocked", onBlocked);
  deadline.waitingFor = `${shorten(url, 200)} to answer`;
  try {
    await tab.race(deadline, async () => tab.driver.beforeInput?.(undefined));
    const errorText = await tab.race(deadline, () => {
      action.hasNavigated = true;
      return start();
    });
    if (blocked) throw Object.assign(blocked, { isReported: true }).error;
    if (errorText) {
      // The error page would otherwise cancel a navigation that follows at once.
      await tab.waitUntil(deadline, () => !main.isNavigating, ERROR_PAGE_MS);
      const next =
        LOAD_ADVICE.find(([pattern]) => pattern.test(errorText))?.[1] ??
        "Check the address and the server, then try again.";
      throw new Failure("navigation_failed", `${shorten(url, 200)} could not be loaded: ${errorText}.`, next);
    }
    await tab.waitUntil(deadline, () => main.phase !== "started" || main.documentId !== documentId);
    deadline.check();
  } catch (error) {
    // A beforeunload dialog, or one that the new page opens, is for the reply to report.
    if (isFailure(error, "dialog_open")) return;
    if (!isFailure(error, "timeout", "page_busy", "cancelled")) throw error;
    tab.driver.stopLoading();
    if (isFailure(error, "cancelled")) throw error;
    const message = `Ran out of time (${deadline.budgetMs} ms) waiting for ${deadline.waitingFor}.`;
    throw new Failure("timeout", message, `${WAS_REQUESTED} A larger waitMs gives it longer.`);
  } finally {
    tab.off("blocked", onBlocked);
  }
  deadline.waitingFor = "";
}
