import { existsSync } from "node:fs";
import { z } from "zod";
import type { Action } from "../../../lib/actions/action.ts";
import { navigate } from "../../../lib/actions/navigate.ts";
import { Failure } from "../../../lib/base/failure.ts";
import type { HistoryStep } from "../../../lib/chromium/actions/history.ts";
import { historyEntry, prepareToLeave, stepInHistory } from "../../../lib/chromium/actions/history.ts";
import type { ChromiumTab } from "../../../lib/chromium/tab.ts";
import { MAX_URL_CHARS, openableUrl } from "../../../lib/policy/urls.ts";
import { openInEverydayBrowser } from "../../../profiles/launch/everyday.ts";
import { sourceFor } from "../../browsers/browser-pool.ts";
import { maxChars, ref, shortText, tabArguments } from "../../definition/arguments.ts";
import { MAX_WAIT_MS } from "../../definition/catalog.ts";
import { defineTool, type ToolContext } from "../../definition/define-tool.ts";
import { actAndReport } from "../../reply/page-report.ts";
import type { Reply } from "../../reply/present.ts";
import { shownUrl } from "../../reply/urls.ts";

export const open = defineTool({
  name: "browser_open",
  toolset: "core",
  description: "Go to a url, a link's ref, or back/forward/reload, and return the page. Reuses the current tab.",
  example: "example.com",
  positional: ["url"],
  waitMs: 15_000,
  input: {
    url: z.string().max(MAX_URL_CHARS).optional(),
    ref: ref.optional(),
    go: z.enum(["back", "forward", "reload"]).optional(),
    find: shortText.optional().describe("Return only lines containing this"),
    profile: shortText.optional().describe("Identity to use from now on"),
    newTab: z.boolean().default(false),
    mode: z.enum(["action", "regular"]).optional().describe("regular: only hand the url to the user's own Chrome"),
    waitMs: z.int().min(0).max(MAX_WAIT_MS).optional(),
  },
  unlisted: {
    tab: tabArguments.tab,
    pageIndex: tabArguments.pageIndex,
    background: z.boolean().default(true).describe("false brings the tab to the front"),
    maxChars,
  },
  async run(context, args) {
    const { session, deadline } = context;
    const { go, newTab } = args;
    if ([args.url, args.ref, go].filter((way) => way !== undefined).length !== 1) {
      throw new Failure(
        "invalid_argument",
        "browser_open needs exactly one of url, ref and go.",
        'Call it like {url: "example.com"}.',
      );
    }
    const url = go ? undefined : openableUrl(args.url ?? (await linkUrl(context, args.ref as string)));
    if (go && newTab)
      throw new Failure("invalid_argument", "A new tab has no history.", "Pass a url, or leave out newTab.");
    if (args.mode === "regular") return handOver(context, url, args.profile);

    const chosen = go
      ? await session.chooseTab(args, deadline)
      : await session.namedTab(args.profile ? { ...args, ref: undefined } : args, deadline);
    const { identity } = sourceFor(session.identityName, session.client);
    const created = identity !== undefined && !existsSync(identity.folder);
    // The tab that is selected in place of a lost one holds other work.
    const current = chosen ?? (session.tabs.isSelectionLost ? undefined : session.selectedTab);
    // A person's tab is never navigated away from under them.
    const reused = go || (!newTab && current?.owner === "agent") ? current : undefined;
    const visit = async (
      tab: ChromiumTab,
      { to = url, replaces }: { to?: string; replaces?: string } = {},
    ): Promise<Reply> => {
      if (replaces || (args.tab === undefined && args.pageIndex === undefined)) session.select(tab);
      context.onTab(tab);
      return tab.enqueue(deadline, async () => {
        const page = tab === reused ? await prepareToLeave(tab, deadline) : "kept";
        if (page === "stuck" && go)
          throw new Failure("page_busy", "The page is stuck in a script.", "Leave it with browser_open {url}.");
        const address = go && page !== "kept" ? (await historyEntry(tab, go, deadline, page === "blanked")).url : to;
        // Chrome drops loads in a tab that has crashed, after the server has had them. And it cannot end a script that
        // spins inside the console's own code, or while its page is being left.
        if (page === "crashed" || page === "stuck") {
          const fresh = await session.openTab(
            deadline,
            page === "crashed" && tab.owner === "agent" ? tab.id : undefined,
          );
          void session.tabs.close(tab);
          const lost =
            page === "stuck" ? "which was stuck" : "which crashed; its history, emulation and rules are gone";
          return visit(fresh, { to: address, replaces: `${tab.id}, ${lost}` });
        }
        if (!args.background) await deadline.race(tab.bringToFront());
        const travel = async (action: Action<ChromiumTab>) => {
          const { name: profile } = session.tabs.browserOf(tab).source;
          await (address ? navigate(action, address) : stepInHistory(action, go as HistoryStep));
          return { tab: tab.id, replaces, profile, created: created || undefined };
        };
        return actAndReport({ ...context, tab }, travel, { whole: true, find: args.find, maxChars: args.maxChars });
      });
    };
    return visit(reused ?? (await session.openTab(deadline)));
  },
});

export async function linkUrl({ session, deadline }: ToolContext, link: string): Promise<string> {
  const { world, id } = session.refs.element(link);
  const address = await world.call(deadline, "linkUrl", id);
  if (address && !address.startsWith("javascript:")) return address;
  throw new Failure("not_actionable", `${link} is not a link to an address.`, "Use browser_click.");
}

async function handOver(
  { session, settings, desktop, deadline }: ToolContext,
  url: string | undefined,
  profile: string | undefined,
): Promise<Reply> {
  if (!url || profile !== undefined) {
    const next = "Pass only a url, or leave out mode to use an identity.";
    throw new Failure(
      "invalid_argument",
      'mode "regular" opens a url in the user\'s own Chrome, which has no identities or history here.',
      next,
    );
  }
  const refusal = session.allowedIn(undefined).policyErrorFor(url);
  if (refusal) throw refusal;
  await openInEverydayBrowser(url, settings, desktop, deadline);
  return {
    url: shownUrl(url),
    mode: "regular",
    controlAvailable: false,
    next: "To act there signed in, seed an identity with browser_import_cookies, or have the user run: lattices browser profile login NAME",
  };
}
