import { once } from "node:events";
import { Deadline } from "../../lib/base/deadline.ts";
import { Failure } from "../../lib/base/failure.ts";
import type { ChromiumTab } from "../../lib/chromium/tab.ts";
import type { Tab } from "../../lib/tab/tab.ts";
import type { Arguments, ToolContext } from "../definition/define-tool.ts";
import type { Step } from "../definition/steps.ts";
import type { Session } from "../session/session.ts";

const ARRIVAL_MS = 5000;

/** The tab that a run's steps go to, whatever the session selects meanwhile, and the tabs that the run has opened. */
export class RunTabs implements Disposable {
  readonly stopping = new AbortController();
  readonly #session: Session;
  readonly #checkCall: ToolContext["checkCall"];
  /** The first tab, then each popup in the order of its opening. */
  readonly #tabs: Tab[] = [];
  #current: string | undefined;
  #arrived = Promise.withResolvers<void>();

  constructor({ session, checkCall }: ToolContext) {
    this.#session = session;
    this.#checkCall = checkCall;
  }

  get tabId(): string | undefined {
    return this.#current;
  }

  get tab(): ChromiumTab | undefined {
    return this.#session.tabs.get(this.#current ?? "");
  }

  moveTo(tabId: string | undefined): void {
    this.#current = tabId;
    const { tab } = this;
    if (tab && !this.#tabs.includes(tab)) this.#join(tab);
  }

  /** Checks a step's arguments now, so that no mistake is found halfway, and gives it its tab when its turn comes. */
  place(step: Step, waitMs?: number, onlyOn?: string): Step {
    const given = this.#checkCall(step.tool, step.args).args;
    const prepare = async (): Promise<Arguments> => {
      await step.prepare?.();
      if (onlyOn !== undefined && onlyOn !== this.#current) {
        const message = `The step is for ${onlyOn}, but the run is on ${this.#current}.`;
        throw new Failure("invalid_argument", message, "Leave out pageId, or run it on that tab.");
      }
      const namesTab = (given.tab ?? given.pageIndex) !== undefined;
      return { ...(!namesTab && { tab: this.#current }), ...(given.waitMs === undefined && { waitMs }) };
    };
    return { ...step, prepare };
  }

  async switchTo(index: number, waitMs: number = ARRIVAL_MS): Promise<undefined> {
    using deadline = new Deadline(waitMs, this.stopping.signal);
    deadline.waitingFor = `the page to open tab ${index}`;
    while (!this.#tabs[index]) await deadline.race(this.#arrived.promise);
    this.#current = this.#tabs[index].id;
  }

  async awaitDialog(waitMs: number = ARRIVAL_MS): Promise<undefined> {
    const { tab } = this;
    using deadline = new Deadline(waitMs, this.stopping.signal);
    deadline.waitingFor = "a dialog";
    if (tab && !tab.dialog) await deadline.race(once(tab, "dialog", { signal: deadline.signal }));
  }

  [Symbol.dispose](): void {
    for (const tab of this.#tabs) tab.off("popup", this.#join);
  }

  readonly #join = (tab: Tab): void => {
    this.#tabs.push(tab.on("popup", this.#join));
    this.#arrived.resolve();
    this.#arrived = Promise.withResolvers();
  };
}
