import type { TrackedRequest } from "../../../lib/chromium/network/requests.ts";
import type { ChromiumTab } from "../../../lib/chromium/tab.ts";
import type { Dialog } from "../../../lib/tab/tab.ts";

const MAX_EVENTS = 50;

/** What has happened on a tab since its last action began: most agents cannot wait and act at once. */
export class RecentEvents {
  dialogs: Dialog[] = [];
  navigations: { url: string }[] = [];
  since = 0;
  /** Each event answers one wait, so that the next waits for another. */
  readonly answered = new WeakSet<object>();
  readonly #tab: ChromiumTab;
  #lastOldRequest = 0;

  constructor(tab: ChromiumTab) {
    this.#tab = tab;
    const add = <T>(list: T[], event: T): void => void (list.push(event) > MAX_EVENTS && list.shift());
    tab.on("actionStart", () => this.#restart());
    tab.on("dialog", (dialog) => add(this.dialogs, dialog));
    tab.on(
      "navigated",
      ({ parent, unreachableUrl, url }) => parent || unreachableUrl || add(this.navigations, { url }),
    );
  }

  get requests(): TrackedRequest[] {
    return this.#tab.requests.recent.filter(({ serial }) => serial > this.#lastOldRequest);
  }

  #restart(): void {
    [this.dialogs, this.navigations, this.since] = [[], [], performance.now()];
    this.#lastOldRequest = this.#tab.requests.recent.at(-1)?.serial ?? 0;
  }
}
