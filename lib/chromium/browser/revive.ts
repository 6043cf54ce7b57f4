import type { CdpSession } from "../cdp/session.ts";

/**
 * Loads a tab that Chrome has discarded to save memory, as a click on it would. Such a tab has no process, so it answers
 * nothing, and is reported as crashed.
 */
export async function reviveIfDiscarded(session: CdpSession): Promise<void> {
  let hasProcess = true;
  const stopListening = session.on("Inspector.targetCrashed", () => {
    hasProcess = false;
  });
  await session.send("Inspector.enable").finally(stopListening);
  if (hasProcess) return;
  // A reload would send a form again.
  const { entries, currentIndex } = await session.send("Page.getNavigationHistory");
  await session.send("Page.navigateToHistoryEntry", { entryId: entries[currentIndex]?.id ?? 0 });
}
