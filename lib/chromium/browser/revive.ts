import type { CdpSession } from "../cdp/session.ts";

/**
 * Loads a tab that Chrome has discarded to save memory, as a click on it would. Such a tab has no process, so it answers
 * nothing, and is reported as crashed.
 */
export async function reviveIfDiscarded(cdp: CdpSession): Promise<void> {
  let hasProcess = true;
  const stopListening = cdp.on("Inspector.targetCrashed", () => {
    hasProcess = false;
  });
  await cdp.send("Inspector.enable").finally(stopListening);
  if (hasProcess) return;
  // A reload would send a form again.
  const { entries, currentIndex } = await cdp.send("Page.getNavigationHistory");
  await cdp.send("Page.navigateToHistoryEntry", { entryId: entries[currentIndex]?.id ?? 0 });
}
