import { outcomeUnknown } from "../../../lib/actions/action.ts";
import { SETTLE_MS, summarize } from "../../../lib/actions/settle.ts";
import { ignore, isFailure } from "../../../lib/base/failure.ts";
import { shorten } from "../../../lib/base/text.ts";
import type { Activity } from "../../../lib/page-api/companion.ts";
import { redactUrl } from "../../../lib/secrets/redact.ts";
import type { Reply } from "../../definition/define-tool.ts";
import { type CompanionPage, LeftUnanswered } from "./page.ts";
import type { CompanionDocument } from "./view.ts";

const MAX_DIALOG_CHARS = 500;
const SILENT = "the page, which does not answer: a dialog may be waiting for the person";

/** One thing done through the companion, from its first input until its effects have settled. */
export class CompanionAction implements Disposable {
  readonly page: CompanionPage;
  /** The last that was seen of the tab. */
  activity: Activity | undefined;
  readonly #accept: boolean;
  #document: CompanionDocument | undefined;
  #watching = false;

  /** `accept` is the answer to any dialog. */
  constructor(page: CompanionPage, accept = false) {
    this.page = page;
    this.#accept = accept;
  }

  /** Sends input, unless the call is over. Any silence after that is `outcome_unknown`. */
  async input<T>(document: CompanionDocument | undefined, send: () => Promise<T>): Promise<T> {
    const { tab, deadline, limits } = this.page;
    if (!this.#watching) {
      this.#watching = true;
      this.#document = document;
      if (document) {
        const withTimers = await this.page.call(document, "needsTimerShim");
        const { documentId } = document;
        await tab.link.ask(deadline, "prepare", tab.tabId, documentId, withTimers, this.#accept, deadline.remainingMs);
      }
      await tab.link.ask(deadline, "watch", tab.tabId, limits.list ?? null);
      if (document) await this.page.call(document, "beginAction");
    }
    deadline.check();
    try {
      return await send();
    } catch (error) {
      // These are the page's own refusals, made before it did anything.
      if (isFailure(error, "not_found", "not_actionable", "invalid_argument", "policy_denied")) throw error;
      if (isFailure(error, "stale_ref") && !(error instanceof LeftUnanswered)) throw error;
      throw outcomeUnknown(isFailure(error, "timeout") ? new Error(`Waiting for ${SILENT}.`) : error);
    }
  }

  /** Waits until what the action began has run its course, and returns what is still in flight if it has not. */
  async settle(): Promise<string[]> {
    if (!this.#watching) return [];
    const { tab, deadline } = this.page;
    // The reply needs time to read the page.
    const budget = (): number => Math.max(0, deadline.remainingMs - Math.min(400, deadline.budgetMs / 8));
    let endsAt = performance.now() + SETTLE_MS;
    const left = (): number => Math.min(budget(), Math.max(0, endsAt - performance.now()));
    for (let round = 0; ; round++) {
      const before = this.activity;
      const quiet = await this.#pageSettles(left());
      const now = await tab.link.ask(deadline, "activity", tab.tabId);
      this.activity = now;
      const busy = now.inFlight.length > 0 || now.loading;
      // The page has had its turn after the last response only if that came before this round.
      if (quiet && !busy && before?.started === now.started && before.inFlight.length === 0 && !before.loading)
        return [];
      if (now.inFlight.some(({ isPage }) => isPage)) endsAt = performance.now() + SETTLE_MS;
      if (left() < 2) {
        const requests = now.inFlight.map(({ method, url }) => `${method} ${redactUrl(url)}`);
        const own = quiet === undefined ? [SILENT] : quiet ? [] : ["the page's own scripts"];
        return summarize([...requests, ...own, ...(now.loading && !requests.length ? ["the page's loading"] : [])]);
      }
      if (busy) await deadline.backOff(Math.min(round, 2));
    }
  }

  /** False if the action's timers have not all run, and undefined if the page does not answer. */
  async #pageSettles(maxMs: number): Promise<boolean | undefined> {
    const { view, tab, deadline } = this.page;
    const [main] = await view.documents(tab, deadline);
    const acted = this.#document && tab.documents.get(this.#document.documentId);
    const document = acted ?? main;
    if (!this.page.mayRead(document)) return true;
    const settled = this.page.call(document, "settle", maxMs).catch(() => true);
    return deadline.within(maxMs + 100, settled);
  }

  /** Gives the page its dialogs back, and tells of one that the action met. */
  async finish(): Promise<Reply> {
    const document = this.#document;
    this.#document = undefined;
    const met = document && (await this.page.call(document, "finish").catch(ignore));
    if (!met) return {};
    if (met.type === "popup") return { popup: "blocked: only the person's own click can open one" };
    // A question may follow a submission, which a second try would repeat.
    const advice = this.activity?.started
      ? "the action sent a request all the same, so look before repeating it"
      : "to accept it, act again with accept: true";
    const answer = met.type === "alert" || this.#accept ? "accepted" : `dismissed; ${advice}`;
    return { dialog: { type: met.type, message: shorten(met.message, MAX_DIALOG_CHARS), answer } };
  }

  [Symbol.dispose](): void {
    if (!this.#watching) return;
    this.page.tab.link.tell("unwatch", this.page.tab.tabId);
    void this.finish();
  }
}
