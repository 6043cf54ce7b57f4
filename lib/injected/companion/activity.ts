/// <reference types="chrome" />
import type { Activity } from "../../page-api/companion.ts";

/** In the service worker: follows a tab's requests for the length of one action, and holds it to the allowed domains. */

const MAX_REPEATS = 3;
const MAX_REQUESTS = 1000;

interface Watch extends Pick<Activity, "started" | "outcome"> {
  inFlight: Map<string, Activity["inFlight"][number]>;
  stop(): void;
}

const watches = new Map<number, Watch>();

export async function watch(tabId: number, allow: string[] | null): Promise<void> {
  const { onBeforeRequest, onCompleted, onErrorOccurred } = chrome.webRequest;
  const rounds = new Map<string, number>();
  const begin = ({ requestId, method, url, type }: chrome.webRequest.OnBeforeRequestDetails): undefined => {
    // A request that repeats is a poll.
    const habit = `${method} ${url.split("?")[0]}`;
    const round = (rounds.get(habit) ?? 0) + 1;
    if ((round > MAX_REPEATS && type !== "main_frame") || current.started >= MAX_REQUESTS) return;
    rounds.set(habit, round);
    current.started++;
    current.inFlight.set(requestId, { method, url, isPage: type === "main_frame" });
  };
  const complete = ({ requestId, type, url, statusCode }: chrome.webRequest.OnCompletedDetails): void => {
    current.inFlight.delete(requestId);
    if (type === "main_frame") current.outcome = { url, status: statusCode };
  };
  const fail = ({ requestId, type, url, error }: chrome.webRequest.OnErrorOccurredDetails): void => {
    current.inFlight.delete(requestId);
    // A download aborts its navigation, and so does the navigation that follows.
    if (type === "main_frame" && error !== "net::ERR_ABORTED") current.outcome = { url, error };
  };
  const current: Watch = {
    started: 0,
    inFlight: new Map(),
    stop() {
      onBeforeRequest.removeListener(begin);
      onCompleted.removeListener(complete);
      onErrorOccurred.removeListener(fail);
    },
  };
  watches.get(tabId)?.stop();
  watches.set(tabId, current);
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

export async function activity(tabId: number): Promise<Activity> {
  const tab = await chrome.tabs.get(tabId);
  const { started = 0, inFlight, outcome } = watches.get(tabId) ?? {};
  return { started, inFlight: [...(inFlight?.values() ?? [])], loading: tab.status === "loading", outcome };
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
