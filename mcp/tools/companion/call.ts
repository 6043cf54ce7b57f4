import { act } from "../../../lib/actions/action.ts";
import { whenActionable } from "../../../lib/actions/actionable.ts";
import { readBack } from "../../../lib/actions/field.ts";
import { commit, fill, holdsExpected } from "../../../lib/actions/fill.ts";
import { press } from "../../../lib/actions/keyboard.ts";
import { click } from "../../../lib/actions/mouse.ts";
import { navigate } from "../../../lib/actions/navigate.ts";
import { Failure, ignore, messageOf } from "../../../lib/base/failure.ts";
import { resolveLinks } from "../../../lib/base/files.ts";
import { shorten } from "../../../lib/base/text.ts";
import type { MetDialog } from "../../../lib/page-api/companion.ts";
import { openableUrl } from "../../../lib/policy/urls.ts";
import { describeElement, locate } from "../../../lib/snapshot/locate.ts";
import type { Target } from "../../../lib/snapshot/target.ts";
import { namesElement, notFound } from "../../../lib/snapshot/target.ts";
import type { Pending } from "../../../lib/tab/effects.ts";
import { parseChord } from "../../../lib/tab/keys.ts";
import type { AllowedDomains } from "../../../profiles/identity/allowed-domains.ts";
import { identityNamed } from "../../../profiles/identity/identity.ts";
import type { ToolContext } from "../../definition/define-tool.ts";
import { sharedLink } from "../../features/companion/health.ts";
import type { CompanionLink } from "../../features/companion/link.ts";
import { ExtensionError } from "../../features/companion/link.ts";
import type { CompanionTab } from "../../features/companion/tab.ts";
import { companionPolicyError } from "../../features/companion/tab.ts";
import { CompanionTabs } from "../../features/companion/tabs.ts";
import type { AdviceTable } from "../../reply/advice.ts";
import { advised } from "../../reply/advice.ts";
import type { ReportContext, ReportOptions } from "../../reply/page-report.ts";
import { readChanges, reportEffects } from "../../reply/page-report.ts";
import type { Reply } from "../../reply/present.ts";
import { describeKept } from "../../reply/present.ts";
import { heading, shownUrl } from "../../reply/urls.ts";
import type { CompanionArguments } from "./arguments.ts";

const LISTED_TABS = 20;
const MAX_DIALOG_CHARS = 500;
const OBSERVE = 'browser_companion {action: "observe"}';
const OPEN = 'Open one with browser_companion {action: "act", url}.';

/** The usual advice names tools that need a debugger. */
const ADVICE: Partial<AdviceTable> = {
  askForSetting: "Ask the user to change the setting.",
  awaitNavigation: `Do not repeat the action; ${OBSERVE} shows its result.`,
  chooseOption: "Act on the select, with the option as `value`.",
  clickInstead: "Name a text field, select, checkbox or editor; to press this, leave out `value`.",
  findFirst: `Look for it with ${OBSERVE}.`,
  intercepted: "Check the address, and that it stays within the allowed domains.",
  newRef: `Call ${OBSERVE}, and use a ref from it.`,
  notAKey: "Use one character or a name such as Enter, Tab, Escape or ArrowDown. For text, pass `value`.",
  openPage: OPEN,
  seePage: `See with ${OBSERVE} what the page is waiting for.`,
  seeTabs: `${OBSERVE} lists the tabs.`,
  snapshotAgain: `Call ${OBSERVE}.`,
  stuckPage: "A dialog may be waiting for the person. Try again once they have answered it.",
  uncover: `Close or answer what covers it first; ${OBSERVE} shows it.`,
  uploadFiles: "Ask the user to choose the file.",
  useNewRef: `Use the new ref if that is what you mean, or call ${OBSERVE}.`,
};

/** One call's turn at a browser's companion. */
interface Turn {
  context: ToolContext;
  args: CompanionArguments;
  link: CompanionLink;
  allowed: AllowedDomains;
  tabs: CompanionTabs;
}

export async function callCompanion(context: ToolContext, args: CompanionArguments): Promise<Reply> {
  const { session, settings, desktop, deadline } = context;
  checkArguments(args);
  try {
    if (args.cursor) return session.cursors.next(args.cursor, args.maxChars);
    if (args.profile !== undefined) session.useIdentity(args.profile);
    const identity = identityNamed(session.identityName, settings, desktop);
    const link = await sharedLink(
      identity,
      session.pool.running(resolveLinks(identity.folder)) !== undefined,
      deadline,
    );
    deadline.waitingFor = "an earlier call";
    return await link.queue.run(deadline, () => {
      deadline.waitingFor = "the page; a dialog may be waiting for the person";
      return run({ context, args, link, allowed: session.allowedIn(identity), tabs: session.feature(CompanionTabs) });
    });
  } catch (error) {
    if (error instanceof ExtensionError)
      throw new Failure("chrome_failed", `Chrome refused the companion: ${error.message}`, `Call ${OBSERVE}.`);
    throw error instanceof Failure ? advised(error, ADVICE) : error;
  }
}

function checkArguments(args: CompanionArguments): void {
  const wrong = (message: string, next: string): Failure => new Failure("invalid_argument", message, next);
  const given = (["value", "key", "url", "scroll"] as const).filter((name) => args[name] !== undefined);
  if (given.length && args.action !== "act") throw wrong(`${args.action} takes no ${given[0]}.`, 'Use action "act".');
  if (given.length > 1) throw wrong(`act does one thing, but got ${given.join(" and ")}.`, "Make a call for each.");
  if (args.cursor && args.action !== "observe") throw wrong("Only observe takes a cursor.", 'Use action "observe".');
  const needsElement = args.action !== "observe" && args.url === undefined;
  if (needsElement && !namesElement(args)) throw wrong("No element is named.", "Pass ref, selector, name or text.");
  if (!needsElement && namesElement(args))
    throw wrong("This call takes no element.", 'Leave it out: `find` narrows a page, and "resolve" shows one element.');
  if (args.ref && namesElement({ ...args, ref: undefined }))
    throw wrong("The element is named in more than one way.", "Pass only the ref.");
}

/** Gives the tab to this call. A companion's reply always tells what changed, as no batch can do so for it. */
async function enter({ context, args }: Turn, tab: CompanionTab): Promise<ReportContext<CompanionTab>> {
  tab.turn = { deadline: context.deadline, acceptsDialogs: args.accept ?? false };
  await tab.refresh();
  return { ...context, tab, reportsChanges: true };
}

async function run(turn: Turn): Promise<Reply> {
  const { context, args, link, allowed, tabs } = turn;
  const open = await tabs.list(link, allowed, context.deadline);
  if (args.url !== undefined)
    return openUrl(turn, args.url, args.tab === undefined ? tabs.selected : tabs.choose(open, args, allowed, true).tab);
  const { tab, facts } = tabs.choose(open, args, allowed, args.action === "act");
  if (facts.asleep)
    throw new Failure("page_busy", `Chrome has put ${tab.id} to sleep.`, "Ask the user to bring it to the front.");
  const page = await enter(turn, tab);
  if (args.action === "act") return actOnElement(turn, page);
  if (args.action === "resolve") return resolve(page, args);
  const others = open.filter((other) => other.tab !== tab && !companionPolicyError(other.facts.url, allowed));
  const otherTabs = others.length
    ? others.slice(0, LISTED_TABS).map((other) => ({ tab: other.tab.id, ...heading(other.facts) }))
    : undefined;
  const unreadable = tab.readError(tab.frames.main);
  if (unreadable)
    throw new Failure(unreadable.code, unreadable.message, unreadable.advice ?? unreadable.next, {
      details: { otherTabs },
    });
  const text = await readChanges(page, { ...args, whole: true });
  tabs.selected = tab;
  return { tab: tab.id, otherTabs, ...text };
}

async function resolve({ tab, deadline }: ReportContext, target: Target): Promise<Reply> {
  const found = await locate(tab, target, deadline);
  if (!found) throw notFound(target);
  const [element, box, { visible }] = await Promise.all([
    describeElement(tab, found, deadline, "states"),
    found.world.call(deadline, "boxOf", found.id),
    found.world.call(deadline, "appearance", found.id),
  ]);
  const rect = Object.fromEntries(Object.entries(box).map(([side, pixels]) => [side, Math.round(pixels)]));
  return { tab: tab.id, element, visible, rect, inFrame: found.world.frame.parent ? true : undefined };
}

/** A person's tab is never reused. */
async function openUrl(turn: Turn, typed: string, current: CompanionTab | undefined): Promise<Reply> {
  const { context, link, allowed, tabs } = turn;
  const url = openableUrl(typed);
  const forbidden = companionPolicyError(url, allowed);
  if (forbidden) throw forbidden;
  const tabId = current?.isOwn && !current.isClosed ? current.tabId : await link.ask(context.deadline, "openWindow");
  if (tabId === undefined) throw new Failure("chrome_failed", "Chrome opened no window.", "Try again.");
  const tab = Object.assign(tabs.get(link, tabId, allowed), { isOwn: true });
  tabs.selected = tab;
  const page = await enter(turn, tab);
  const { pending } = await act(tab, context.deadline, (action) => navigate(action, url));
  return { tab: tab.id, ...(await outcomeOf(turn, page, pending, { whole: true })) };
}

async function actOnElement(turn: Turn, page: ReportContext<CompanionTab>): Promise<Reply> {
  const { args, context } = turn;
  const { tab, deadline } = page;
  const { value, key, scroll } = args;
  turn.tabs.selected = tab;
  if (value !== undefined) {
    const { result: filled, pending } = await act(tab, deadline, (action) =>
      fill(action, args, String(value)).then((one) => commit(action, one).then(() => one)),
    );
    const state = pending.length ? undefined : await readBack(page, filled).catch(ignore);
    const kept = state && !holdsExpected(filled, state) ? describeKept({ filled, state }) : undefined;
    return { filled: filled.info, kept, ...(await outcomeOf(turn, page, pending, { reported: [filled] })) };
  }
  const chord = key === undefined ? undefined : parseChord(key, [], context.desktop.platform);
  const { result, pending } = await act(tab, deadline, async (action): Promise<Reply> => {
    if (!chord && scroll === undefined) return { clicked: (await click(action, args)).element };
    return whenActionable(action, args, { need: chord ? "enabled" : "visible", mayMove: true }, async (ready) => {
      action.actOn(ready);
      if (chord) return press(action, chord, ready).then(() => ({ pressed: `${key} on ${ready.info}` }));
      if (scroll) await action.input(() => ready.world.send("scrollIntoView", ready.id));
      return { scrolled: ready.info };
    });
  });
  const { opens } = tab.turn;
  if (!opens) return { ...result, ...(await outcomeOf(turn, page, pending)) };
  return {
    ...result,
    ...(await openUrl(turn, opens, undefined).catch((error: unknown) => ({ load_error: messageOf(error) }))),
  };
}

/** The action is done, so nothing here may read as its failure. */
async function outcomeOf(
  { args, allowed }: Turn,
  page: ReportContext<CompanionTab>,
  pending: Pending[],
  options: ReportOptions = {},
): Promise<Reply> {
  const { tab } = page;
  const { load, dialog } = tab.turn;
  if (load?.error)
    return {
      load_error: `${shownUrl(load.url)} was not loaded: ${companionPolicyError(load.url, allowed) ? "it is outside the allowed domains" : load.error}`,
    };
  const unreadable = !tab.isClosed && tab.readError(tab.frames.main);
  if (unreadable) return { unread: unreadable.message };
  const report = await reportEffects(page, pending, { ...args, ...options });
  return {
    ...(dialog && presentDialog(tab, dialog)),
    report,
    next: report.pending.length ? ADVICE.awaitNavigation : undefined,
  };
}

function presentDialog({ effects, turn }: CompanionTab, { type, message }: MetDialog): Reply {
  if (type === "popup") return { popup: "blocked: only the person's own click can open one" };
  // A question may follow a submission, which a second try would repeat.
  const advice = effects.sent
    ? "the action sent a request all the same, so look before repeating it"
    : "to accept it, act again with accept: true";
  return {
    dialog: {
      type,
      message: shorten(message, MAX_DIALOG_CHARS),
      answer: type === "alert" || turn.acceptsDialogs ? "accepted" : `dismissed; ${advice}`,
    },
  };
}
