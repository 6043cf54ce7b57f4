import { ignore } from "../../base/failure.ts";
import type { CdpConnection } from "../cdp/connection.ts";
import type { ChromiumTab } from "../tab.ts";

const MAX_PAGES_ASKED = 20;

/**
 * Chrome raises the window of every popup and dialog, and has no switch against it. So this asks, as each action begins,
 * which of a person's pages has the keyboard, and gives it back if the action raised a window.
 */
export function keepPersonsFocus(tab: ChromiumTab, connection: CdpConnection, personsPages: () => string[]): void {
  const { root } = connection;
  let focused: string | undefined;
  let hasOpenedPopup = false;
  const ask = async (targetId: string): Promise<void> => {
    const { sessionId } = await root.send("Target.attachToTarget", { targetId, flatten: true });
    try {
      const { result } = await connection
        .session(sessionId)
        .send("Runtime.evaluate", { expression: "document.hasFocus()", silent: true });
      if (result.value === true) focused = targetId;
    } finally {
      await root.send("Target.detachFromTarget", { sessionId });
    }
  };
  tab.on("actionStart", () => {
    [focused, hasOpenedPopup] = [undefined, false];
    for (const targetId of personsPages().slice(-MAX_PAGES_ASKED)) ask(targetId).catch(ignore);
  });
  tab.on("popup", () => {
    hasOpenedPopup = true;
  });
  tab.on("actionEnd", () => {
    if (focused && tab.owner === "agent" && (tab.dialog || hasOpenedPopup))
      root.send("Target.activateTarget", { targetId: focused }).catch(ignore);
  });
}
