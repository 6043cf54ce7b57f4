/// <reference types="chrome" />
import type { RequestEvent, WorkerApi } from "../../page-api/companion.ts";

/** In the service worker: follows a tab's requests for the length of one action, and keeps it to the allowed domains. */

const MAX_EVENTS = 2000;

const watches = new Map<number, { events: RequestEvent[]; stop(): void }>();

export async function watch(tabId: number, allow: string[] | null): Promise<void> {
  const { onBeforeRequest, onCompleted, onErrorOccurred } = chrome.webRequest;
  const events: RequestEvent[] = [];
  const add = (
    { requestId: id, url, type }: Pick<chrome.webRequest.OnCompletedDetails, "requestId" | "url" | "type">,
    more: { type: "start"; method: string } | { type: "end"; status?: number; error?: string },
  ): undefined => {
    if (events.length < MAX_EVENTS) events.push({ id, url, isPage: type === "main_frame", ...more });
  };
  const begin = (details: chrome.webRequest.OnBeforeRequestDetails): undefined =>
    add(details, { type: "start", method: details.method });
  const complete = (details: chrome.webRequest.OnCompletedDetails): void =>
    add(details, { type: "end", status: details.statusCode });
  const fail = (details: chrome.webRequest.OnErrorOccurredDetails): void =>
    add(details, { type: "end", error: details.error });
  const stop = (): void => {
    onBeforeRequest.removeListener(begin);
    onCompleted.removeListener(complete);
    onErrorOccurred.removeListener(fail);
  };
  watches.get(tabId)?.stop();
  watches.set(tabId, { events, stop });
  const filter: chrome.webRequest.RequestFilter = {
    tabId,
    urls: ["http://*/*", "https://*/*"],
    types: ["main_frame", "sub_frame", "xmlhttprequest", "script"],
  };
  onBeforeRequest.addListener(begin, filter);
  onCompleted.addListener(complete, filter);
  onErrorOccurred.addListener(fail, filter);
  if (!allow) return;
  const fence: chrome.declarativeNetRequest.Rule = {
    id: tabId,
    action: { type: "block" },
    condition: {
      tabIds: [tabId],
      resourceTypes: ["main_frame", "sub_frame"],
      excludedRequestDomains: allow.length ? allow : undefined,
    },
  };
  await chrome.declarativeNetRequest.updateSessionRules({ removeRuleIds: [tabId], addRules: [fence] });
}

export async function takeEvents(tabId: number): ReturnType<WorkerApi["takeEvents"]> {
  const { status } = await chrome.tabs.get(tabId);
  return { events: watches.get(tabId)?.events.splice(0) ?? [], isLoading: status === "loading" };
}

export async function unwatch(tabId: number): Promise<void> {
  watches.get(tabId)?.stop();
  watches.delete(tabId);
  await chrome.declarativeNetRequest.updateSessionRules({ removeRuleIds: [tabId] });
}

/** The person's tab must not stay fenced in when the daemon goes in mid-action. */
export async function unwatchAll(): Promise<void> {
  await Promise.all([...watches.keys()].map(unwatch));
}
