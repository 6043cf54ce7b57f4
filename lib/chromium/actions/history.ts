import type { Protocol } from "devtools-protocol";
import type { Action } from "../../actions/action.ts";
import { runNavigation } from "../../actions/navigate.ts";
import type { Deadline } from "../../base/deadline.ts";
import { endsWithin } from "../../base/deadline.ts";
import { Failure, ignore } from "../../base/failure.ts";
import { isLoopback, isWebAddress } from "../../policy/urls.ts";
import type { ChromiumTab } from "../tab.ts";

export type HistoryStep = "back" | "forward" | "reload";

const STUCK_AFTER_MS = 500;
const STOP_ROUNDS = 15;
const STOP_ROUND_MS = 100;

/**
 * Makes sure that the page can be left: no dialog, no navigation in flight, no script that spins. `blanked` means that a
 * blank page took the place of one that spun, and `stuck` that even this failed.
 */
export async function prepareToLeave(
  tab: ChromiumTab,
  deadline: Deadline,
): Promise<"kept" | "blanked" | "stuck" | "crashed"> {
  try {
    const state = tab.crashed ? "crashed" : await stopPage(tab, deadline);
    return tab.crashed ? "crashed" : state;
  } catch (error) {
    if (tab.crashed) return "crashed";
    throw error;
  }
}

async function stopPage(tab: ChromiumTab, deadline: Deadline): Promise<"kept" | "blanked" | "stuck"> {
  const { cdp } = tab;
  const { main } = tab.frames;
  if (tab.dialog) await deadline.race(tab.answerDialog(false).catch(ignore));
  if (main.phase === "started") await deadline.race(cdp.send("Page.stopLoading").catch(ignore));
  if (await deadline.race(endsWithin(STUCK_AFTER_MS, cdp.send("Runtime.evaluate", { expression: "0" })))) return "kept";
  const { documentId } = main;
  // The script may start again at once, so scripts stay off until the page has gone.
  const stopAnswering = cdp.on("Page.javascriptDialogOpening", () => void tab.answerDialog(true).catch(ignore));
  try {
    if (tab.dialog) tab.answerDialog(false).catch(ignore);
    const left = cdp
      .send("Emulation.setScriptExecutionDisabled", { value: true })
      // Chrome answers that while the script still runs, and can no longer end it once a navigation has begun.
      .then(() => cdp.send("Runtime.evaluate", { expression: "0" }).catch(ignore))
      .then(() => cdp.send("Page.navigate", { url: "about:blank" }))
      // Chrome has no history to give until the blank page has loaded.
      .then(() => tab.waitUntil(deadline, () => main.documentId !== documentId && main.phase === "idle"));
    for (let round = 0; round < STOP_ROUNDS; round++) {
      cdp.send("Runtime.terminateExecution").catch(ignore);
      if (await deadline.race(endsWithin(STOP_ROUND_MS, left))) return "blanked";
    }
    return "stuck";
  } finally {
    stopAnswering();
    cdp.send("Emulation.setScriptExecutionDisabled", { value: false }).catch(ignore);
  }
}

/** The entry of the tab's history that a step leads to. After `wasBlanked`, the blank page does not count. */
export async function historyEntry(
  tab: ChromiumTab,
  direction: HistoryStep,
  deadline: Deadline,
  wasBlanked = false,
): Promise<Protocol.Page.NavigationEntry> {
  const { currentIndex, entries } = await deadline.race(tab.cdp.send("Page.getNavigationHistory"));
  const from = wasBlanked ? entries.findLastIndex(({ url }) => url !== "about:blank") : currentIndex;
  const index = from + { back: -1, forward: 1, reload: 0 }[direction];
  const entry = entries[index];
  // Each tab starts blank, which is no page to go back to.
  const isStart = entry?.url === "about:blank" && (wasBlanked || (direction === "back" && index === 0));
  if (entry && isWebAddress(entry.url) && !isStart) return entry;
  const message = `There is no page to go ${direction === "reload" ? "back" : direction} to.`;
  throw new Failure("wrong_state", message, { advice: "openPage" });
}

/** Goes back or forward, or reloads. A reload that would send a form again asks first, unless `resubmit`. */
export async function stepInHistory(
  action: Action<ChromiumTab>,
  direction: HistoryStep,
  { resubmit = false } = {},
): Promise<void> {
  const { tab, deadline } = action;
  const { cdp } = tab;
  const { main } = tab.frames;
  const entry = await historyEntry(tab, direction, deadline);
  // Of a document that loaded before we followed the tab, only its history tells whether it may answer a form.
  const { method = /^(?:form_submit|reload)$/.test(entry.transitionType) ? "POST" : "GET" } = main.response;
  if (direction === "reload" && !resubmit && method !== "GET") return tab.askToResubmit();
  await runNavigation(action, entry.url, async () => {
    let hasMoved = false;
    const note = (): void => {
      hasMoved = true;
      tab.wakeWaiters();
    };
    const stops = (["Page.frameNavigated", "Page.navigatedWithinDocument", "Page.frameStoppedLoading"] as const).map(
      (event) => cdp.on(event, note),
    );
    try {
      // A developer who reloads wants to see the edit.
      if (direction === "reload")
        await cdp.sendUnbounded("Page.reload", { ignoreCache: isLoopback(URL.parse(entry.url)?.hostname ?? "") });
      else await cdp.sendUnbounded("Page.navigateToHistoryEntry", { entryId: entry.id });
      await tab.waitUntil(deadline, () => hasMoved);
    } finally {
      for (const stop of stops) stop();
    }
    return main.unreachableUrl && main.response.status === undefined
      ? (main.response.error ?? "net::ERR_FAILED")
      : undefined;
  });
}
