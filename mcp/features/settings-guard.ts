import { settingsPageRefusal } from "../../lib/policy/urls.ts";
import type { TabHook } from "./tab-hooks.ts";

/** A session loses a tab as soon as it shows the settings page, so that no call, running or later, can loosen a setting. */
export const guardSettings: TabHook = (_session, tab) => {
  tab.session.on("Page.frameNavigated", ({ frame }) => {
    const refusal = !frame.parentId && settingsPageRefusal(frame.url);
    if (refusal) tab.browser.takeAway(tab, refusal);
  });
};
