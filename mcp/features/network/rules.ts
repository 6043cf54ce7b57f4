import type { Deadline } from "../../../lib/base/deadline.ts";
import { Failure, ignore } from "../../../lib/base/failure.ts";
import type { PausedRequest, RequestHandler, Resolution } from "../../../lib/chromium/network/interceptor.ts";
import type { TrackedRequest } from "../../../lib/chromium/network/requests.ts";
import type { ChromiumTab } from "../../../lib/chromium/tab.ts";
import type { Session } from "../../session/session.ts";
import type { Matchers, RequestTest } from "./matchers.ts";

const MAX_RULES = 50;
const MAX_MATCHES = 2000;

export interface Rule {
  id: string;
  tab: ChromiumTab;
  action: "continue" | "fail" | "fulfill";
  priority: number;
  matchers: Matchers;
  test: RequestTest;
  /** Undefined lets the request go on. */
  resolution: Resolution | undefined;
  hits: number;
}

/** A session's interception rules. Each lasts as long as its tab. */
export class Rules {
  readonly #session: Session;
  /** Which rule took which request, by `matchKey`. */
  readonly #matches = new Map<string, Pick<Rule, "id" | "action">>();

  #rules: Rule[] = [];
  #count = 0;

  constructor(session: Session) {
    this.#session = session;
  }

  /** Oldest first. */
  get all(): Rule[] {
    this.#rules = this.#rules.filter(({ tab }) => !tab.isClosed);
    return this.#rules;
  }

  async add(spec: Omit<Rule, "id" | "hits">, deadline: Deadline): Promise<Rule> {
    if (this.all.length >= MAX_RULES) {
      const next = "Remove some with browser_remove_intercept_rule.";
      throw new Failure("limit_exceeded", `A session can have ${MAX_RULES} rules.`, next);
    }
    deadline.check();
    const { tab } = spec;
    const rule = { ...spec, id: `rule-${++this.#count}`, hits: 0 };
    this.#rules.push(rule);
    const handler: RequestHandler = { pattern: {}, handle: (request) => this.#handle(tab, request) };
    try {
      await tab.race(deadline, () => tab.interceptor.set("rules", handler));
      return rule;
    } catch (error) {
      this.remove(rule.id).catch(ignore);
      throw error;
    }
  }

  async remove(id: string): Promise<void> {
    const rule = this.all.find((one) => one.id === id);
    if (!rule) throw new Failure("not_found", `This session has no rule ${id}.`, "See browser_list_intercept_rules.");
    this.#rules = this.#rules.filter((one) => one !== rule);
    if (!this.#rules.some(({ tab }) => tab === rule.tab)) await rule.tab.interceptor.set("rules", undefined);
  }

  matchOf({ id, url }: TrackedRequest): Pick<Rule, "id" | "action"> | undefined {
    return this.#matches.get(matchKey(id, url));
  }

  #handle(tab: ChromiumTab, paused: PausedRequest): Resolution | undefined {
    const rule = this.#rules
      .filter((one) => one.tab === tab)
      .sort((a, b) => b.priority - a.priority)
      .find(({ test }) => test(paused));
    if (!rule) return undefined;
    rule.hits++;
    // With mocks turned off since, the request was still never meant to reach its server.
    const withdrawn = rule.action === "fulfill" && this.#session.client.settings.intercept_fulfill_mode !== "enabled";
    this.#matches.set(matchKey(paused.networkId, paused.request.url), {
      id: rule.id,
      action: withdrawn ? "fail" : rule.action,
    });
    if (this.#matches.size > MAX_MATCHES) this.#matches.delete(this.#matches.keys().next().value as string);
    return withdrawn ? FAIL : rule.resolution;
  }
}

export const FAIL: Resolution = { fail: "BlockedByClient" };

/** The hops of a redirect share an id. */
function matchKey(requestId: string | undefined, url: string): string {
  return `${requestId} ${url.slice(0, 200)}`;
}
