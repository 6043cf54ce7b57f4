import { outcomeUnknown } from "../../../lib/actions/action.ts";
import { Failure, isFailure, toFailure } from "../../../lib/base/failure.ts";
import { parseChord } from "../../../lib/page-api/keys.ts";
import { openableUrl } from "../../../lib/policy/urls.ts";
import { redactUrl } from "../../../lib/secrets/redact.ts";
import { markedIdOf } from "../../../lib/tab/refs.ts";
import type { AllowedDomains } from "../../../profiles/identity/allowed-domains.ts";
import type { Reply, ToolContext } from "../../definition/define-tool.ts";
import { difference, type Manner } from "../../reply/report.ts";
import type { CompanionArguments } from "../../tools/companion.ts";
import { CompanionAction } from "./action.ts";
import { click, fill, keptNote, press, whenReady } from "./input.ts";
import { refusalOf } from "./limits.ts";
import type { Link } from "./link.ts";
import { CompanionPage } from "./page.ts";
import { type CompanionTab, CompanionView, OBSERVE } from "./view.ts";

/** Clicks, fills, presses or scrolls, and replies with what that caused. */
export async function act(context: ToolContext, args: CompanionArguments, page: CompanionPage): Promise<Reply> {
  const { value, key, scroll } = args;
  const chord = key === undefined ? undefined : parseChord(key, [], context.desktop.platform);
  const ready = await whenReady(
    page,
    args,
    value !== undefined ? "field" : scroll === undefined ? "enabled" : "visible",
  );
  const { world, id, label } = ready;
  page.view.selected = page.tab;
  using action = new CompanionAction(page, args.accept);
  if (value !== undefined) {
    const expected = await fill(action, ready, String(value));
    const caused = await effects(context, action, { ...args, reported: new Set([markedIdOf(ready)]) });
    return { filled: label, kept: caused.pending ? undefined : await keptNote(page, ready, expected), ...caused };
  }
  if (chord) {
    await press(action, ready, chord);
    return { pressed: `${key} on ${label}`, ...(await effects(context, action, args)) };
  }
  if (scroll !== undefined) {
    if (scroll) await action.input(world, () => page.call(world, "scrollIntoView", id));
    return { scrolled: label, ...(await effects(context, action, args)) };
  }
  const opens = await click(action, ready);
  if (!opens) return { clicked: label, ...(await effects(context, action, args)) };
  const opened = await open(context, args, opens, { link: page.tab.link, limits: page.limits }).catch((error) => ({
    load_error: toFailure(error).message,
  }));
  return { clicked: label, ...opened };
}

/** Opens an address in the session's own tab. A person's tab is never reused. */
export async function open(
  context: ToolContext,
  manner: Manner,
  typed: string,
  { link, limits, tab: current }: { link: Link; limits: AllowedDomains; tab?: CompanionTab },
): Promise<Reply> {
  const { session, deadline } = context;
  const url = openableUrl(typed);
  const refusal = refusalOf(url, limits);
  if (refusal) throw refusal;
  const view = session.state(CompanionView);
  const tabId = current?.isOwn ? current.tabId : await link.ask(deadline, "openWindow");
  if (tabId === undefined) throw new Failure("chrome_failed", "Chrome opened no window.", "Try again.");
  const tab = Object.assign(view.tab(link, tabId), { isOwn: true });
  view.selected = tab;
  using action = new CompanionAction(new CompanionPage(view, tab, limits, deadline));
  await action.input(undefined, () => link.ask(deadline, "navigate", tabId, url));
  const caused = await effects(context, action, { ...manner, whole: true });
  if (caused.load_error)
    throw new Failure("navigation_failed", `${caused.load_error}.`, "Check the address and the server.");
  return { tab: tab.id, ...caused };
}

/** What has happened since the session last saw the tab. The action is done, so nothing here may read as its failure. */
async function effects(context: ToolContext, action: CompanionAction, manner: Manner): Promise<Reply> {
  const { page } = action;
  const { tab, view, deadline } = page;
  let pending: string[] = [];
  let seen: Reply = {};
  try {
    pending = await action.settle();
    const met = await action.finish();
    const { url = "", status = 0, error } = action.activity?.outcome ?? {};
    const reason = error && (refusalOf(url, page.limits) ? "it is outside the allowed domains" : error);
    if (reason) return { load_error: `${redactUrl(url)} was not loaded: ${reason}` };
    const now = await page.read();
    const failing = status >= 400 ? { status } : {};
    seen = { ...met, ...difference(context, tab.seen, now, { ...manner, present: view.refs.present }, failing) };
    tab.seen = now;
  } catch (error) {
    if (isFailure(error, "policy_denied", "navigation_failed")) seen = { unread: error.message };
    else if (isFailure(error, "timeout"))
      pending = pending.length ? pending : ["the page, which has not been read yet"];
    else if (isFailure(error, "cancelled")) throw error;
    else if (await hasClosed()) return { closed: tab.id };
    else throw outcomeUnknown(error);
  }
  const { cursor, ...shown } = seen;
  const next = `Do not repeat the action; ${OBSERVE} shows its result.`;
  return { ...shown, ...(pending.length ? { pending, next } : {}), cursor };

  async function hasClosed(): Promise<boolean> {
    const open = await view.tabs(tab.link, deadline).catch(() => undefined);
    return open?.every((other) => other.tab !== tab) ?? false;
  }
}
