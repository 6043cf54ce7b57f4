import { ignore } from "../../base/failure.ts";
import shimSource from "../../generated/timer-shim.bundle.txt" with { type: "text" };
import worldSource from "../../generated/world.bundle.txt" with { type: "text" };
import { KEY_BINDING, SHIM_URL } from "../../page-api/types.ts";
import type { Tab } from "../../tab/tab.ts";
import { WORLD_NAME } from "../../tab/world.ts";
import type { CdpSession } from "../cdp/session.ts";

/** A service worker that is attached to and let go while its script is fetched never starts. */
const FOLLOWED = [{ type: "service_worker", exclude: true }, {}];

/** Turns on what a tab follows in one of its processes, and puts our code in each of that process's documents. */
export function instrument(
  tab: Tab,
  session: CdpSession,
  followFrame: (child: CdpSession) => Promise<unknown>,
): Promise<unknown> {
  const isMain = session === tab.session;
  session.on("Target.attachedToTarget", ({ sessionId, targetInfo }) => {
    const child = tab.browser.connection.session(sessionId);
    if (targetInfo.type === "iframe") followFrame(child).catch(ignore);
    else tab.browser.release(child, session);
  });
  session.on("Runtime.bindingCalled", ({ name }) => {
    if (name === KEY_BINDING && !tab.keyEchoes.claim()) tab.emit("personTyped");
  });
  const onNewDocument = (source: string, worldName?: string): Promise<unknown> =>
    session.send("Page.addScriptToEvaluateOnNewDocument", { source, worldName, runImmediately: true });
  return Promise.all([
    session.send("Page.enable"),
    tab.frames.follow(session),
    session.send("Page.setLifecycleEventsEnabled", { enabled: true }),
    tab.console.follow(session),
    session.send("Runtime.enable"),
    session.send("Runtime.addBinding", { name: KEY_BINDING, executionContextName: WORLD_NAME }),
    tab.passwords.follow(session),
    onNewDocument(worldSource, WORLD_NAME),
    onNewDocument(`${shimSource}\n//# sourceURL=${SHIM_URL}`),
    tab.requests.follow(session),
    // Without this, a tab that is not in front gets no animation frames, and its timers crawl.
    isMain && session.send("Emulation.setFocusEmulationEnabled", { enabled: true }),
    session.send("Target.setAutoAttach", {
      autoAttach: true,
      waitForDebuggerOnStart: true,
      flatten: true,
      filter: FOLLOWED,
    }),
  ]);
}
