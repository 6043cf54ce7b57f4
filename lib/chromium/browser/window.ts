import type { Deadline } from "../../base/deadline.ts";
import { Failure } from "../../base/failure.ts";
import type { Size } from "../../page-api/types.ts";
import type { ChromiumTab } from "../tab.ts";
import type { Browser } from "./browser.ts";

const RESIZE_FRAMES = 30;

/** Resizes the real window so that its page area has this size, as far as the display allows. */
export async function resizeWindow(browser: Browser, tab: ChromiumTab, size: Size, deadline: Deadline): Promise<void> {
  const { root } = browser.connection;
  const { windowId, bounds } = await deadline.race(root.send("Browser.getWindowForTarget", { targetId: tab.targetId }));
  const personsWindows = await deadline.race(
    Promise.all(browser.personsPages().map(({ targetId }) => browser.pages.windowOf(targetId))),
  );
  if (personsWindows.includes(windowId)) {
    throw new Failure(
      "policy_denied",
      "That window holds a person's tab, so it is not resized.",
      'Use target: "tab", or a tab of your own.',
    );
  }
  await tab.setViewport(undefined, deadline);
  const world = await tab.mainWorld(deadline);
  const before = await world.call(deadline, "viewport");
  if (before.width === size.width && before.height === size.height) return;
  if (bounds.windowState !== "normal")
    await root.send("Browser.setWindowBounds", { windowId, bounds: { windowState: "normal" } });
  deadline.check();
  await deadline.race(root.send("Browser.setContentsSize", { windowId, ...size }));
  // The window system answers in its own time, or not at all if the size is past a limit.
  for (let frame = 0; frame < RESIZE_FRAMES; frame++) {
    await world.call(deadline, "nextFrame");
    const { width, height } = await world.call(deadline, "viewport");
    if (width !== before.width || height !== before.height) return;
  }
}
