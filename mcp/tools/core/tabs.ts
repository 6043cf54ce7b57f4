import { z } from "zod";
import { Failure } from "../../../lib/base/failure.ts";
import { tabArguments } from "../../definition/arguments.ts";
import { defineTool } from "../../definition/define-tool.ts";
import { heading } from "../../reply/urls.ts";

const { tab: _tab, ...otherChoices } = tabArguments;

export const tabs = defineTool({
  name: "browser_tabs",
  toolset: "core",
  description: "List this session's tabs, and the user's (owner: user).",
  effect: "read",
  input: {},
  unlisted: { profile: tabArguments.profile, indexes: z.boolean().optional().describe("Give each tab's pageIndex") },
  async run({ session, deadline }, { profile, indexes }) {
    if (profile !== undefined) session.useIdentity(profile);
    const current = await session.runningBrowser(deadline);
    const browsers = new Set([...session.pool.heldBy(session), ...(current ? [current] : [])]);
    await deadline.race(Promise.all([...browsers].map(({ browser }) => browser.pages.refresh())));
    const { selectedTab } = session;
    return {
      tabs: session.tabs.list(current).map(({ id, targetId, url, held, tab }, index) => ({
        pageIndex: indexes ? index : undefined,
        tab: id,
        ...heading({ url, title: held.browser.pages.titleOf(targetId) ?? "" }),
        current: (tab && tab === selectedTab) || undefined,
        owner: tab?.owner === "agent" ? undefined : "user",
        profile: held === current ? undefined : held.source.name,
        dialog: tab?.dialog?.type,
      })),
    };
  },
});

export const selectPage = defineTool({
  name: "browser_select_page",
  toolset: "core",
  description: "Make a tab the current one.",
  example: "t2",
  positional: ["tab"],
  input: { tab: z.string().optional() },
  unlisted: otherChoices,
  async run({ session, deadline }, choice) {
    const tab = await session.namedTab(choice, deadline);
    if (!tab) throw new Failure("invalid_argument", "No tab is named.", "Pass a tab from browser_tabs.");
    session.select(tab);
    const { browser } = session.tabs.browserOf(tab);
    await deadline.race(browser.pages.refresh());
    return {
      tab: tab.id,
      ...heading({ url: tab.url, title: browser.pages.titleOf(tab.targetId) ?? "" }),
      dialog: tab.dialog,
    };
  },
});

export const close = defineTool({
  name: "browser_close",
  toolset: "core",
  description: "Close a tab, or with scope browser all of this session's.",
  example: "--scope browser",
  positional: ["tab"],
  input: { scope: z.enum(["tab", "browser"]).optional(), tab: z.string().optional() },
  unlisted: otherChoices,
  async run({ session, deadline }, { scope, ...choice }) {
    if (scope === "browser") {
      const isAttached = session.pool.heldBy(session).some(({ source }) => source.isExternal);
      const liveOwners = await session.closeBrowsers();
      if (session.client.session.kind === "terminal") await session.end();
      return liveOwners.length
        ? { closed: "this session's tabs", liveOwners }
        : { closed: isAttached ? "this session's tabs" : "browser" };
    }
    const tab = await session.chooseTab(choice, deadline);
    if (tab.owner === "user") {
      throw new Failure(
        "policy_denied",
        `${tab.id} is a person's tab, which agents never close.`,
        "Leave it, and select another with browser_select_page.",
      );
    }
    await deadline.race(session.tabs.close(tab));
    return { closed: tab.id, current: session.selectedTab?.id };
  },
});
