import type { Deadline } from "../../../lib/base/deadline.ts";
import { Failure } from "../../../lib/base/failure.ts";
import type { FrameFacts, TabFacts } from "../../../lib/page-api/companion.ts";
import type { Reading } from "../../../lib/snapshot/read.ts";
import { Refs } from "../../../lib/tab/refs.ts";
import type { Session } from "../../session/session.ts";
import type { Link } from "./link.ts";

export const OBSERVE = 'browser_companion {action: "observe"}';

export interface CompanionTab {
  id: string;
  link: Link;
  tabId: number;
  /** This session opened it, so it may take it to another address. */
  isOwn?: boolean;
  seen?: Reading;
  /** By Chrome's id. */
  documents: Map<string, CompanionDocument>;
}

export interface CompanionDocument extends FrameFacts {
  key: number;
  tab: CompanionTab;
}

/** What one session knows of the tabs that companions show it. Its numbers are the session's own, and never repeat. */
export class CompanionView {
  readonly refs: Refs<CompanionDocument>;
  /** It stays when the person turns to another tab, so that an action goes where the agent last looked. */
  selected: CompanionTab | undefined;
  readonly #session: Session;
  readonly #tabs = new Set<CompanionTab>();
  #lastKey = 0;

  constructor(session: Session) {
    this.#session = session;
    this.refs = new Refs(() => session.memory.next("ref"), session.memory.last("ref"));
  }

  /** The browser's tabs now. Those that have closed, or are another browser's, are forgotten with their refs. */
  async tabs(link: Link, deadline: Deadline): Promise<{ tab: CompanionTab; facts: TabFacts }[]> {
    const open = (await link.ask(deadline, "tabs")).map((facts) => ({ facts, tab: this.tab(link, facts.tabId) }));
    for (const known of this.#tabs) {
      if (open.some(({ tab }) => tab === known)) continue;
      this.#keepDocuments(known, []);
      this.#tabs.delete(known);
    }
    return open;
  }

  tab(link: Link, tabId: number): CompanionTab {
    const tab = [...this.#tabs].find((known) => known.link === link && known.tabId === tabId) ?? {
      id: `t${this.#session.memory.next("tab")}`,
      link,
      tabId,
      documents: new Map(),
    };
    this.#tabs.add(tab);
    return tab;
  }

  /** The tab's documents now, the main one first. */
  async documents(tab: CompanionTab, deadline: Deadline): Promise<[CompanionDocument, ...CompanionDocument[]]> {
    for (let attempt = 0; ; attempt++) {
      const frames = await tab.link.ask(deadline, "frames", tab.tabId);
      if (!frames) throw tabGone(tab);
      const [main, ...inner] = frames.length ? this.#keepDocuments(tab, frames) : [];
      if (main) return [main, ...inner];
      await deadline.backOff(attempt);
    }
  }

  #keepDocuments(tab: CompanionTab, frames: FrameFacts[]): CompanionDocument[] {
    const before = tab.documents;
    tab.documents = new Map();
    for (const frame of frames) {
      const known = before.get(frame.documentId);
      const document = known ? Object.assign(known, frame) : { ...frame, tab, key: ++this.#lastKey };
      if (!known) this.refs.addWorld(document);
      tab.documents.set(frame.documentId, document);
    }
    for (const [id, document] of before) if (!tab.documents.has(id)) this.refs.dropWorld(document);
    return [...tab.documents.values()];
  }
}

export function tabGone({ id }: CompanionTab): Failure {
  return new Failure("tab_gone", `${id} has closed.`, `Call ${OBSERVE}.`);
}
