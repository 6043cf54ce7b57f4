import type { Protocol } from "devtools-protocol";
import { type Deadline, endsWithin } from "../base/deadline.ts";
import { Failure, ignore, isFailure } from "../base/failure.ts";
import { CdpError } from "../chromium/cdp/session.ts";
import { isLoopback, isWebAddress } from "../policy/urls.ts";
import { maskUrl } from "../secrets/redact.ts";
import type { Tab } from "../tab/tab.ts";
import type { Action } from "./action.ts";

export type Step = "back" | "forward" | "reload";

const STUCK_AFTER_MS = 500;
const STOP_ROUNDS = 15;

const WAS_REQUESTED = "The server may have had the request: open it again only if that is safe to repeat.";

const LOAD_ADVICE: [RegExp, string][] = [
  [/NAME_NOT_RESOLVED|NAME_RESOLUTION/, "Check the host's spelling and the network."],
  [/CONNECTION_REFUSED/, "Check that the server is running on that port."],
  [/SSL_PROTOCOL/, "The server may speak plain HTTP: try http://."],
  [/CERT_/, "The site's certificate is not trusted; fix it, or use its http:// address."],
  [/TOO_MANY_REDIRECTS/, "The site redirects in a loop, often for want of a sign-in."],
  [/INVALID_AUTH/, "The site asks for HTTP authentication: put user:password@ before the host."],
  [/INTERNET_DISCONNECTED/, 'Check the network; browser_emulate {network: "online"} ends an emulated outage.'],
  [/CACHE_MISS/, 'That page answered a form. browser_open {go: "reload"} asks before it sends the form again.'],
  [/EMPTY_RESPONSE|CONNECTION_(?:RESET|CLOSED)|ERR_(?:ABORTED|FAILED|TIMED_OUT)/, WAS_REQUESTED],
  [/UNSAFE_PORT/, "Chrome refuses this port; serve on another."],
  [/BLOCKED_BY_CLIENT/, "An interception rule or an extension stopped it: see browser_list_intercept_rules."],
];

function loadFailure(url: string, errorText: string): Failure {
  const next =
    LOAD_ADVICE.find(([pattern]) => pattern.test(errorText))?.[1] ??
    "Check the address and the server, then try again.";
  return new Failure("navigation_failed", `${maskUrl(url)} could not be loaded: ${errorText}.`, next);
}

/** Loads a blank page to its end, before which Chrome has no history to give. */
async function blank(tab: Tab, deadline: Deadline): Promise<void> {
  const { main } = tab.frames;
  await tab.session.send("Page.navigate", { url: "about:blank" });
  await tab.until(deadline, deadline.remainingMs, () => main.phase === "idle");
}

/** Makes sure that the page can be left: no dialog, no navigation in flight, no script that spins. */
export async function makeLeavable(tab: Tab, deadline: Deadline): Promise<"kept" | "blanked" | "stuck"> {
  const { session } = tab;
  const { main } = tab.frames;

  if (tab.dialog) await deadline.race(tab.answerDialog(false).catch(ignore));
  if (main.phase === "started") await deadline.race(session.send("Page.stopLoading").catch(ignore));
  const answered = session.send("Runtime.evaluate", { expression: "0" });
  if (await deadline.race(endsWithin(STUCK_AFTER_MS, answered))) return "kept";
  // The script may start again at once, so scripts stay off until the page has gone.
  const stopDialogs = session.on("Page.javascriptDialogOpening", () => void tab.answerDialog(true).catch(ignore));
  try {
    if (tab.dialog) tab.answerDialog(false).catch(ignore);
    const left = session
      .send("Emulation.setScriptExecutionDisabled", { value: true })
      // Chrome answers that while the script still runs, and can no longer end it once a navigation has begun.
      .then(() => session.send("Runtime.evaluate", { expression: "0" }).catch(ignore))
      .then(() => blank(tab, deadline));
    for (let round = 0; round < STOP_ROUNDS; round++) {
      session.send("Runtime.terminateExecution").catch(ignore);
      if (await deadline.race(endsWithin(STUCK_AFTER_MS / 5, left))) return "blanked";
    }
    return "stuck";
  } finally {
    stopDialogs();
    session.send("Emulation.setScriptExecutionDisabled", { value: false }).catch(ignore);
  }
}

/** Starts a navigation and waits for the server's answer, for as long as the deadline allows. */
async function travel(action: Action, url: string, start: () => Promise<string | undefined>): Promise<void> {
  const { tab, deadline } = action;
  const forbidden = tab.refusalOf(url);
  if (forbidden) throw forbidden;
  const { main } = tab.frames;
  const { loaderId } = main;
  deadline.waitingFor = `${maskUrl(url)} to answer`;
  try {
    const errorText = await tab.ask(deadline, () => {
      action.hasNavigated = true;
      return start();
    });
    const { refusal } = action;
    action.refusal = undefined;
    if (refusal) throw refusal;
    if (errorText) {
      // An error page commits after the answer, and would swallow a navigation that follows at once.
      await tab.until(deadline, 1000, () => !main.isNavigating);
      throw loadFailure(url, errorText);
    }
    await tab.until(deadline, deadline.remainingMs + 1, () => main.phase !== "started" || main.loaderId !== loaderId);
    deadline.check();
  } catch (error) {
    // A beforeunload dialog, or one that the new page opens, is for the reply to report.
    if (isFailure(error, "dialog_open")) return;
    if (!isFailure(error, "timeout", "page_busy", "cancelled")) throw error;
    tab.session.send("Page.stopLoading").catch(ignore);
    if (isFailure(error, "cancelled")) throw error;
    const message = `Ran out of time (${deadline.budgetMs} ms) waiting for ${deadline.waitingFor}.`;
    throw new Failure("timeout", message, `${WAS_REQUESTED} A larger waitMs gives it longer.`);
  }
  deadline.waitingFor = "";
}

export async function navigate(action: Action, url: string): Promise<void> {
  const { tab } = action;
  const { main } = tab.frames;
  const before = main.loaderId;
  let wasAnswered = false;
  await travel(action, url, async () => {
    const { errorText, isDownload, loaderId } = await tab.session
      .sendUnbounded("Page.navigate", { url })
      .catch((error: unknown) => {
        throw error instanceof CdpError ? loadFailure(url, error.message) : error;
      });

    wasAnswered = Boolean(loaderId) && !isDownload && !errorText;
    // A failing status with an empty body is still the server's answer, and a download is no failure.
    return isDownload || errorText === "net::ERR_HTTP_RESPONSE_CODE_FAILURE" ? undefined : errorText;
  });
  const wasDropped = wasAnswered && main.loaderId === before && main.phase === "idle" && !tab.dialog;

  if (wasDropped) throw loadFailure(url, "net::ERR_ABORTED");
}

/** The entry of the tab's history that a step leads to. After `wasBlanked`, the blank page does not count. */
export async function historyEntry(
  tab: Tab,
  direction: Step,
  deadline: Deadline,
  wasBlanked = false,
): Promise<Protocol.Page.NavigationEntry> {
  const { currentIndex, entries } = await deadline.race(tab.session.send("Page.getNavigationHistory"));
  const from = wasBlanked ? entries.findLastIndex(({ url }) => url !== "about:blank") : currentIndex;
  const index = from + { back: -1, forward: 1, reload: 0 }[direction];
  const entry = entries[index];
  // Each tab starts blank, which is no page to go back to.
  const isStart = entry?.url === "about:blank" && (wasBlanked || (direction === "back" && index === 0));
  if (entry && isWebAddress(entry.url) && !isStart) return entry;
  const message = `There is no page to go ${direction === "reload" ? "back" : direction} to.`;
  throw new Failure("wrong_state", message, "Open an address with browser_open {url}.");
}

/** Whether the tab's document answers a form. Of one that loaded before we followed the tab, only its history tells. */
export function answersForm({ frames }: Tab, { transitionType }: Protocol.Page.NavigationEntry): boolean {
  const { method } = frames.main;
  return method === undefined ? transitionType === "form_submit" || transitionType === "reload" : method !== "GET";
}

export async function step(action: Action, direction: Step, { resubmit = false } = {}): Promise<void> {
  const { tab, deadline } = action;
  const { session, frames } = tab;
  const entry = await historyEntry(tab, direction, deadline);
  if (direction === "reload" && !resubmit && answersForm(tab, entry)) return tab.askToResubmit();
  await travel(action, entry.url, async () => {
    let moved = false;
    const note = (): void => {
      moved = true;
      tab.pulse();
    };
    const stops = (["Page.frameNavigated", "Page.navigatedWithinDocument", "Page.frameStoppedLoading"] as const).map(
      (event) => session.on(event, note),
    );
    try {
      // A developer who reloads wants to see the edit.
      if (direction === "reload")
        await session.sendUnbounded("Page.reload", { ignoreCache: isLoopback(URL.parse(entry.url)?.hostname ?? "") });
      else await session.sendUnbounded("Page.navigateToHistoryEntry", { entryId: entry.id });
      await tab.until(deadline, deadline.remainingMs + 1, () => moved);
    } finally {
      for (const stop of stops) stop();
    }
    const failed = frames.main.unreachableUrl && !tab.requests.document?.response;
    return failed ? (tab.requests.document?.error ?? "net::ERR_FAILED") : undefined;
  });
}
