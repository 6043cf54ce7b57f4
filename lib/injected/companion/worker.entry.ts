/// <reference types="chrome" />
import type { Question, Response, WorkerApi } from "../../page-api/companion.ts";
import { takeEvents, unwatch, unwatchAll, watch } from "./activity.ts";
import { answerDialogs, DIALOG_EVENT } from "./dialogs.ts";

/** The extension's service worker. It answers the daemon, and touches no page unasked. */

const RECONNECT_MS = 1000;

const methods: WorkerApi = {
  takeEvents,
  unwatch,
  watch,

  workerFile: (): string => location.pathname.slice(1),

  async tabs() {
    const [all, [front]] = await Promise.all([
      chrome.tabs.query({}),
      chrome.tabs.query({ active: true, lastFocusedWindow: true }),
    ]);
    return all.map(({ id = -1, url, pendingUrl, title = "", discarded, frozen }) => ({
      tabId: id,
      url: url || (pendingUrl ?? ""),
      title,
      active: id === front?.id,
      asleep: discarded || frozen,
    }));
  },

  async frames(tabId) {
    const shown = (await chrome.webNavigation.getAllFrames({ tabId }))
      ?.filter(({ documentLifecycle, frameType }) => documentLifecycle === "active" && frameType !== "fenced_frame")
      .sort((a, b) => a.frameId - b.frameId);
    if (!shown) return null;
    if (shown[0]?.frameId !== 0) return [];
    return shown.map(({ frameId, parentFrameId, documentId, url, errorOccurred }) => ({
      documentId,
      frameId: String(frameId),
      parentId: frameId === 0 ? undefined : String(parentFrameId),
      url,
      failed: errorOccurred,
    }));
  },

  async openWindow() {
    return (await chrome.windows.create({ url: "about:blank", focused: false }))?.tabs?.[0]?.id;
  },

  async navigate(tabId, url) {
    await chrome.tabs.update(tabId, { url });
  },

  async call(tabId, documentId, key, method, args) {
    const target = { tabId, documentIds: [documentId] };
    const attempt = async (): Promise<string | false | null> => {
      const [outcome] = await chrome.scripting.executeScript({
        target,
        injectImmediately: true,
        args: [key, method, args],
        func: (...given: [number, string, string]): Promise<string> | false =>
          Reflect.get(globalThis, "latticesCompanion")?.(...given) ?? false,
      });
      return outcome?.result ?? null;
    };
    const answer = await attempt();
    if (answer !== false) return answer;
    await chrome.scripting.executeScript({ target, injectImmediately: true, files: ["world.js", "content.js"] });
    return (await attempt()) || null;
  },

  async prepare(tabId, documentId, withTimers, accept, forMs) {
    const where = { target: { tabId, documentIds: [documentId] }, injectImmediately: true, world: "MAIN" as const };
    if (withTimers) await chrome.scripting.executeScript({ ...where, files: ["timers.js"] });
    await chrome.scripting.executeScript({ ...where, func: answerDialogs, args: [DIALOG_EVENT, accept, forMs] });
  },
};

async function respond({ id, method, args }: Question): Promise<Response> {
  try {
    return { id, value: await (methods[method as keyof WorkerApi] as (...given: unknown[]) => unknown)(...args) };
  } catch (error) {
    return { id, error: (error as Error).message };
  }
}

/** An open port also keeps the worker from being put to sleep. */
function connect(hostName: string): void {
  const port = chrome.runtime.connectNative(hostName);
  let wasAsked = false;
  port.onMessage.addListener(async (question: Question) => {
    wasAsked = true;
    port.postMessage(await respond(question));
  });
  port.onDisconnect.addListener(() => {
    console.warn(chrome.runtime.lastError?.message);
    void unwatchAll();
    // A host that never spoke is missing or has refused this browser, and would do the same again.
    if (wasAsked) setTimeout(connect, RECONNECT_MS, hostName);
  });
}

// Chrome starts a worker with the browser only if it listens for that.
chrome.runtime.onStartup.addListener(() => {});
void fetch("host.txt").then(async (file) => connect(await file.text()));
