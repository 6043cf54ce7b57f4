import type { TrackedRequest } from "../../../lib/chromium/network/requests.ts";
import type { Dialog, Tab } from "../../../lib/tab/tab.ts";
import type { TabHook } from "../tab-hooks.ts";

const MAX_EVENTS = 50;

/** What has happened on a tab since its last action began: most agents cannot wait and act at once. */
export class RecentEvents {
  dialogs: Dialog[] = [];
  navigations: { url: string }[] = [];
  since = 0;
  /** Each event answers one wait, so that the next waits for another. */
  readonly answered = new WeakSet<object>();
  readonly #tab: Tab;
  #lastOldRequest = 0;

  constructor(tab: Tab) {
    this.#tab = tab;
    const add = <T>(list: T[], event: T): void => void (list.push(event) > MAX_EVENTS && list.shift());
    tab.on("acting", (acting) => acting && this.#restart());
    tab.on("dialog", (dialog) => add(this.dialogs, dialog));
    tab.session.on("Page.frameNavigated", ({ frame }) => {
      if (!frame.parentId && !frame.unreachableUrl)
        add(this.navigations, { url: frame.url + (frame.urlFragment ?? "") });
    });
    tab.session.on("Page.navigatedWithinDocument", ({ frameId, url }) => {
      if (frameId === tab.targetId) add(this.navigations, { url });
    });
  }

  get requests(): TrackedRequest[] {
    return this.#tab.requests.recent.filter(({ serial }) => serial > this.#lastOldRequest);
  }

  #restart(): void {
    [this.dialogs, this.navigations, this.since] = [[], [], performance.now()];
    this.#lastOldRequest = this.#tab.requests.recent.at(-1)?.serial ?? 0;
  }
}

const logs = new WeakMap<Tab, RecentEvents>();

export const noteEvents: TabHook = (_session, tab) => void logs.set(tab, new RecentEvents(tab));

export function recentEvents(tab: Tab): RecentEvents {
  return logs.get(tab) as RecentEvents;
}
