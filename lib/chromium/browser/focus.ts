import { ignore } from "../../base/failure.ts";
import type { Browser } from "./browser.ts";

const MAX_PAGES_ASKED = 20;

/**
 * Chrome raises the window of every popup and dialog, and has no switch against it. This asks, before an action, which
 * of a person's pages has the keyboard, and returns a function that gives it back.
 */
export function noteFocus(browser: Browser): () => Promise<void> {
  const { connection } = browser;
  const { root } = connection;
  let focused: string | undefined;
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
  // A page that a session is using always believes that it has the focus.
  const pages = browser.personsPages().filter(({ targetId }) => !browser.tabs.some((tab) => tab.targetId === targetId));
  for (const { targetId } of pages.slice(-MAX_PAGES_ASKED)) ask(targetId).catch(ignore);
  return async () => {
    if (focused) await root.send("Target.activateTarget", { targetId: focused }).catch(ignore);
  };
}
