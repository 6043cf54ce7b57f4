import type { Deadline } from "../../base/deadline.ts";
import { Failure } from "../../base/failure.ts";
import type { Size } from "../../page-api/types.ts";
import type { Setup, Tab } from "../../tab/tab.ts";

const RESIZE_FRAMES = 30;

export interface EmulatedViewport extends Size {
  deviceScaleFactor: number;
  mobile: boolean;
}

/** An override belongs to the CDP session that set it, and setting the same one again does nothing. */
function metricsSetup(viewport: EmulatedViewport | undefined): Setup {
  return (session, isMain) =>
    isMain
      ? Promise.all([
          session.send("Emulation.clearDeviceMetricsOverride"),
          viewport &&
            session.send("Emulation.setDeviceMetricsOverride", {
              ...viewport,
              screenWidth: viewport.width,
              screenHeight: viewport.height,
            }),
          session.send("Emulation.setTouchEmulationEnabled", { enabled: viewport?.mobile ?? false }),
        ])
      : undefined;
}

/** Gives one tab a viewport of its own, in memory, until the tab closes; undefined gives it back the window's. */
export async function setViewport(tab: Tab, viewport: EmulatedViewport | undefined, deadline: Deadline): Promise<void> {
  const setup = metricsSetup(viewport);
  await tab.ask(deadline, () => {
    tab.viewport = viewport;
    return viewport ? tab.keep("viewport", setup) : tab.drop("viewport", setup);
  });
  // Resize handlers and media queries run with the next frame.
  const world = await tab.mainWorld(deadline);
  await world.call(deadline, "nextFrame");
  await world.call(deadline, "nextFrame");
}

/** Resizes the real window so that its page area has this size, as far as the display allows. */
export async function resizeWindow(tab: Tab, size: Size, deadline: Deadline): Promise<void> {
  const { root } = tab.browser.connection;
  const { windowId, bounds } = await deadline.race(root.send("Browser.getWindowForTarget", { targetId: tab.targetId }));
  const personsWindows = await deadline.race(
    Promise.all(tab.browser.personsPages().map(({ targetId }) => tab.browser.pages.windowOf(targetId))),
  );
  if (personsWindows.includes(windowId)) {
    throw new Failure(
      "policy_denied",
      "That window holds a person's tab, so it is not resized.",
      'Use target: "tab", or a tab of your own.',
    );
  }
  await setViewport(tab, undefined, deadline);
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
