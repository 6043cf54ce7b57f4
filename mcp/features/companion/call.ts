import { Failure, isFailure } from "../../../lib/base/failure.ts";
import { resolveLinks } from "../../../lib/base/files.ts";
import type { TabFacts } from "../../../lib/page-api/companion.ts";
import { namesElement, notFound } from "../../../lib/snapshot/locate.ts";
import type { AllowedDomains } from "../../../profiles/identity/allowed-domains.ts";
import { identityNamed } from "../../../profiles/identity/identity.ts";
import type { Reply, ToolContext } from "../../definition/define-tool.ts";
import { difference, heading } from "../../reply/report.ts";
import type { CompanionArguments } from "../../tools/companion.ts";
import { act, open } from "./act.ts";
import { sharedLink } from "./health.ts";
import { refusalOf } from "./limits.ts";
import { ExtensionError, type Link } from "./link.ts";
import { CompanionPage } from "./page.ts";
import { type CompanionTab, CompanionView, OBSERVE, tabGone } from "./view.ts";

const LISTED_TABS = 20;

type OpenTab = { tab: CompanionTab; facts: TabFacts };

export async function callCompanion(context: ToolContext, args: CompanionArguments): Promise<Reply> {
  const { session, settings, desktop, deadline } = context;
  checkArguments(args);
  try {
    if (args.cursor) return session.cursors.next(args.cursor, args.maxChars);
    if (args.profile !== undefined) session.useIdentity(args.profile);
    const identity = identityNamed(session.identityName, settings, desktop);
    const isDriven = session.pool.running(resolveLinks(identity.folder)) !== undefined;
    const link = await sharedLink(identity, isDriven, deadline);
    const limits = session.allowedIn(identity);
    deadline.waitingFor = "an earlier call";
    return await link.queue.run(deadline, () => {
      deadline.waitingFor = "the page; a dialog may be waiting for the person";
      return run(context, args, link, limits);
    });
  } catch (error) {
    throw inOwnTerms(error);
  }
}

function checkArguments(args: CompanionArguments): void {
  const wrong = (message: string, next: string): Failure => new Failure("invalid_argument", message, next);
  const deeds = (["value", "key", "url", "scroll"] as const).filter((name) => args[name] !== undefined);
  if (deeds.length && args.action !== "act") throw wrong(`${args.action} takes no ${deeds[0]}.`, 'Use action "act".');
  if (deeds.length > 1) throw wrong(`act does one thing, but got ${deeds.join(" and ")}.`, "Make a call for each.");
  if (args.cursor && args.action !== "observe") throw wrong("Only observe takes a cursor.", 'Use action "observe".');
  const needsElement = args.action !== "observe" && args.url === undefined;
  if (needsElement && !namesElement(args)) throw wrong("No element is named.", "Pass ref, selector, name or text.");
  if (!needsElement && namesElement(args))
    throw wrong("This call takes no element.", 'Leave it out: `find` narrows a page, and "resolve" shows one element.');
  if (args.ref && namesElement({ ...args, ref: undefined }))
    throw wrong("The element is named in more than one way.", "Pass only the ref.");
}

/** Shared code advises the tools that need a debugger. */
function inOwnTerms(error: unknown): unknown {
  if (error instanceof ExtensionError)
    return new Failure("chrome_failed", `Chrome refused the companion: ${error.message}`, `Call ${OBSERVE}.`);
  if (!(error instanceof Failure)) return error;
  const next = error.next
    .replace(/(?:Take a new|take a new) browser_snapshot/, (words) => `${words[0] === "T" ? "C" : "c"}all ${OBSERVE}`)
    .replace(/browser_snapshot(?: \{find\})?/, OBSERVE)
    .replace("use browser_click", "leave out `value`")
    .replace(/.*browser_set_file_input.*/, "Ask the user to choose the file.")
    .replace("use browser_type", "pass `value`");
  return new Failure(error.code, error.message, next, { details: error.details });
}

async function run(context: ToolContext, args: CompanionArguments, link: Link, limits: AllowedDomains): Promise<Reply> {
  const { session, deadline } = context;
  const view = session.state(CompanionView);
  const tabs = await view.tabs(link, deadline);
  if (args.url !== undefined) {
    const current = args.tab === undefined ? tabs.find(({ tab }) => tab === view.selected) : named(tabs, args.tab);
    return open(context, args, args.url, { link, limits, tab: current?.tab });
  }
  const { tab, facts } = chooseTab(view, tabs, args, limits);
  if (facts.asleep)
    throw new Failure("page_busy", `Chrome has put ${tab.id} to sleep.`, "Ask the user to bring it to the front.");
  const page = new CompanionPage(view, tab, limits, deadline);
  if (args.action === "act") return act(context, args, page);
  if (args.action === "resolve") return resolve(page, args);
  const others = tabs.filter((other) => other.tab !== tab && !refusalOf(other.facts.url, limits));
  const listed = others.slice(0, LISTED_TABS).map((other) => ({ tab: other.tab.id, ...heading(other.facts) }));
  const otherTabs = listed.length ? listed : undefined;
  tab.seen = await page.read().catch((error: unknown) => {
    if (!isFailure(error, "policy_denied", "navigation_failed")) throw error;
    throw new Failure(error.code, error.message, error.next, { details: { otherTabs } });
  });
  view.selected = tab;
  const manner = { ...args, whole: true, present: view.refs.present };
  return { tab: tab.id, otherTabs, ...difference(context, undefined, tab.seen, manner) };
}

function named(tabs: OpenTab[], id: string): OpenTab {
  const found = tabs.find(({ tab }) => tab.id === id);
  if (!found) throw new Failure("no_tab", `The companion has no tab ${id}.`, `${OBSERVE} lists the tabs.`);
  return found;
}

/** The tab that is named, or the selected one; at first, the one that the person has in front. */
function chooseTab(view: CompanionView, tabs: OpenTab[], args: CompanionArguments, limits: AllowedDomains): OpenTab {
  const implied = args.ref && view.refs.element(args.ref).world.tab.id;
  if (implied && args.tab && implied !== args.tab) {
    const next = "Leave out `tab`: a ref implies it.";
    throw new Failure("invalid_argument", `${args.ref} is in ${implied}, not ${args.tab}.`, next);
  }
  const id = implied ?? args.tab;
  if (id !== undefined) return named(tabs, id);
  const selected = tabs.find(({ tab }) => tab === view.selected);
  if (selected) return selected;
  if (view.selected && args.action === "act") throw tabGone(view.selected);
  const allowed = tabs.filter(({ facts }) => !refusalOf(facts.url, limits));
  if (allowed.length > 1 && args.action === "act")
    throw new Failure("ambiguous", "Several tabs are open, and none has been observed.", `Call ${OBSERVE} first.`);
  const first = allowed.find(({ facts }) => facts.active) ?? allowed[0] ?? tabs[0];
  if (!first) throw new Failure("no_tab", "No tab is open.", 'Open one with browser_companion {action: "act", url}.');
  return first;
}

async function resolve(page: CompanionPage, args: CompanionArguments): Promise<Reply> {
  const found = await page.locate(args);
  if (!found) throw notFound(args);
  const [element, box, { visible }] = await Promise.all([
    page.label(found, "states"),
    page.call(found.world, "boxOf", found.id),
    page.call(found.world, "appearance", found.id),
  ]);
  const rect = Object.fromEntries(Object.entries(box).map(([side, pixels]) => [side, Math.round(pixels)]));
  return { tab: page.tab.id, element, visible, rect, inFrame: page.parentOf(found.world) ? true : undefined };
}
