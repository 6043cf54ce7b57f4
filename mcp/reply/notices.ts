import type { Tab, TabEvents } from "../../lib/tab/tab.ts";
import { shownUrl } from "./urls.ts";

const MAX_NOTICES = 20;

type NoticeKey =
  | "alert_shown_briefly"
  | "blocked"
  | "blocked_frame"
  | "download"
  | "file_chooser"
  | "invalid"
  | "new_tab"
  | "pdf"
  | "warning";
/** A key that came several times holds a list. */
export type NoticeValues = Partial<Record<NoticeKey, unknown>>;

const REMARKS: Record<TabEvents["remark"][0], [NoticeKey, words?: string]> = {
  invalidField: ["invalid"],
  briefAlert: ["alert_shown_briefly"],
  lostClick: ["warning", "It was hidden or replaced between press and release, so it got the press but no click."],
  tooManyTabs: ["blocked", "a popup, as the session has too many tabs"],
};

/** What the next reply about a tab is to mention. */
export class Notices {
  #waiting: [NoticeKey, () => unknown][] = [];

  constructor(tab: Tab) {
    tab.on("remark", (kind, text) => {
      const [key, words = text] = REMARKS[kind];
      this.add(key, () => words);
    });
    tab.on("popup", (popup) =>
      this.add("new_tab", () => {
        const { phase, destination } = popup.frames.main;
        const url = shownUrl(phase === "started" ? destination : popup.url);
        return { tab: popup.id, url, dialog: popup.dialog, closed: popup.isClosed || undefined };
      }),
    );
  }

  /** `describe` is called when the reply is made, so that it tells how things stand then. */
  add(key: NoticeKey, describe: () => unknown): void {
    if (this.#waiting.length < MAX_NOTICES) this.#waiting.push([key, describe]);
  }

  take(): NoticeValues {
    const groups = Map.groupBy(this.#waiting.splice(0), ([key]) => key);
    const values = [...groups].map(([key, all]) => [key, all.map(([, describe]) => describe())] as const);
    return Object.fromEntries(values.map(([key, all]) => [key, all.length > 1 ? all : all[0]]));
  }
}

/** The tab in which an agent will look for news of this one: its opener, while it has shown nothing itself. */
export function reporterOf(tab: Tab): Tab {
  return tab.isBlank ? (tab.opener ?? tab) : tab;
}
