import type { Deadline } from "../../../lib/base/deadline.ts";
import { Failure } from "../../../lib/base/failure.ts";
import type { TabFacts } from "../../../lib/page-api/companion.ts";
import { Refs } from "../../../lib/tab/refs.ts";
import type { AllowedDomains } from "../../../profiles/identity/allowed-domains.ts";
import type { Session } from "../../session/session.ts";
import type { CompanionLink } from "./link.ts";
import { CompanionTab, companionPolicyError } from "./tab.ts";

export interface OpenTab {
  tab: CompanionTab;
  facts: TabFacts;
}

/** What one session knows of the tabs that companions show it. Their refs work with the companion alone. */
export class CompanionTabs {
  readonly refs: Refs;
  /** It stays when the person turns to another tab, so that an action goes where the agent last looked. */
  selected: CompanionTab | undefined;
  readonly #session: Session;
  readonly #tabs = new Set<CompanionTab>();

  constructor(session: Session) {
    this.#session = session;
    this.refs = new Refs(() => session.memory.next("ref"), session.memory.last("ref"));
  }

  /** The browser's tabs now. Those that have closed, or are another browser's, are forgotten with their refs. */
  async list(link: CompanionLink, allowed: AllowedDomains, deadline: Deadline): Promise<OpenTab[]> {
    const open = (await link.ask(deadline, "tabs")).map((facts) => ({
      facts,
      tab: this.get(link, facts.tabId, allowed),
    }));
    for (const known of this.#tabs)
      if (!open.some(({ tab }) => tab === known) && this.#tabs.delete(known)) known.close();
    return open;
  }

  get(link: CompanionLink, tabId: number, allowed: AllowedDomains): CompanionTab {
    const { memory, client, secrets } = this.#session;
    const known = [...this.#tabs].find((tab) => tab.link === link && tab.tabId === tabId);
    const tab =
      known ??
      new CompanionTab(
        `t${memory.next("tab")}`,
        { refs: this.refs, secrets },
        link,
        tabId,
        allowed,
        client.desktop.platform,
      );
    this.#tabs.add(tab);
    return tab;
  }

  /** The tab that is named, or the selected one. At first it is the one that the person has in front. */
  choose(
    open: OpenTab[],
    { tab: named, ref }: { tab?: string; ref?: string },
    allowed: AllowedDomains,
    isToAct: boolean,
  ): OpenTab {
    const implied = ref && this.refs.element(ref).world.tab.id;
    const id = named ?? implied;
    const chosen = open.find(({ tab }) => (id === undefined ? tab === this.selected : tab.id === id));
    if (chosen) return chosen;
    if (id !== undefined) throw new Failure("no_tab", `The companion has no tab ${id}.`, { advice: "seeTabs" });
    if (this.selected?.closeReason && isToAct) throw this.selected.closeReason;
    const readable = open.filter(({ facts }) => !companionPolicyError(facts.url, allowed));
    if (readable.length > 1 && isToAct)
      throw new Failure("ambiguous", "Several tabs are open, and none has been observed.", { advice: "seeTabs" });
    const first = readable.find(({ facts }) => facts.active) ?? readable[0] ?? open[0];
    if (!first) throw new Failure("no_tab", "No tab is open.", { advice: "openPage" });
    return first;
  }
}
