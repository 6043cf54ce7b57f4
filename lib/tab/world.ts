import type { Deadline } from "../base/deadline.ts";
import { Failure, ignore } from "../base/failure.ts";
import type { PageApi } from "../page-api/page.ts";
import type { PageAnswer } from "../page-api/types.ts";
import type { SecretStore } from "../secrets/store.ts";
import type { Frame } from "./frame.ts";

/** What an engine does for one document. */
export interface DocumentDriver {
  /** Calls a function of the page's API, and gives its answer as JSON. */
  call(documentKey: number, method: keyof PageApi, args: unknown[]): Promise<string>;
  /** Tells the page's side what a script cannot find: closed shadow roots, listeners, and the frame of each iframe. */
  discover(whole: boolean): Promise<void>;
  listensForKeys?(id: number): Promise<boolean>;
}

/** What a world needs of its tab. */
export interface WorldTab {
  readonly id: string;
  readonly secrets: SecretStore;
  race<T>(deadline: Deadline, question: () => Promise<T>): Promise<T>;
  /** A rendered line as Markdown with refs. */
  present(line: string): string;
}

export type PageResult<M extends keyof PageApi> = Awaited<ReturnType<PageApi[M]>>;

/** One element of one document. */
export interface PageElement {
  world: World;
  id: number;
}

let lastKey = 0;

export function documentGone(): Failure {
  return new Failure("stale_ref", "The page has changed to another document.", { advice: "snapshotAgain" });
}

/** Our isolated world in one document. It ends with the document, and so do the refs into it. */
export class World {
  readonly key = ++lastKey;
  readonly tab: WorldTab;
  readonly frame: Frame;
  readonly driver: DocumentDriver;
  /** The document's last rendering, to which the page sends only the changes. */
  rendering = { version: -1, lines: [] as string[], alerts: [] as string[], ticking: [] as string[] };
  /** It failed to answer in time, so nothing waits long for it until it answers again. */
  isUnresponsive = false;
  answeredAt = 0;
  #discovery: Promise<void> | undefined;

  constructor(tab: WorldTab, frame: Frame, driver: DocumentDriver) {
    this.tab = tab;
    this.frame = frame;
    this.driver = driver;
  }

  /** Calls a function of the page's API. Arguments travel as data, never as source. */
  call<M extends keyof PageApi>(
    deadline: Deadline,
    method: M,
    ...args: Parameters<PageApi[M]>
  ): Promise<PageResult<M>> {
    return this.tab.race(deadline, () => this.send(method, ...args));
  }

  /** The same without a deadline, for a caller that bounds the wait itself or does not wait. */
  async send<M extends keyof PageApi>(method: M, ...args: Parameters<PageApi[M]>): Promise<PageResult<M>> {
    return this.unwrap(await this.driver.call(this.key, method, args)) as PageResult<M>;
  }

  /** The value in a page function's answer. */
  unwrap(json: string): unknown {
    const { value, error, secrets = [] } = JSON.parse(json) as PageAnswer;
    this.tab.secrets.learnFound(secrets);
    this.isUnresponsive = false;
    this.answeredAt = performance.now();
    if (error) throw new Failure(error.code, this.tab.present(error.message), error.next);
    return value;
  }

  /** Brings the page's side up to date. Unless `whole`, only what was added to the document is searched. */
  discover(deadline: Deadline, whole = false): Promise<void> {
    return this.tab.race(deadline, () => {
      // One at a time, or a reading could overtake an earlier search that has already taken the new elements.
      const discovery = this.#discovery?.then(() => this.driver.discover(whole)) ?? this.driver.discover(true);
      this.#discovery = discovery.catch(ignore);
      return discovery;
    });
  }
}
