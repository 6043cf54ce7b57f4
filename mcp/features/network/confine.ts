import { type Failure, ignore } from "../../../lib/base/failure.ts";
import type { Browser } from "../../../lib/chromium/browser/browser.ts";
import { answerRequests, type Checkpoint } from "../../../lib/chromium/network/interceptor.ts";
import type { Tab } from "../../../lib/tab/tab.ts";
import type { TabHook } from "../tab-hooks.ts";

const DOCUMENTS = { resourceType: "Document" } as const;

/** Keeps the documents of a tab within the allowed domains. */
export const confine: TabHook = (session, tab, { source }) => {
  const allowed = session.allowedIn(source.identity);
  const blockedFrames = new Set<string>();
  const checkpoint: Checkpoint = {
    pattern: DOCUMENTS,
    judge({ request, resourceType, frameId }) {
      // A person goes where they like.
      const applies = resourceType === "Document" && (tab.owner === "agent" || tab.action);
      const refusal = applies && allowed.refusalOf(request.url);
      if (!refusal) return undefined;
      if (frameId === tab.targetId) stopped(tab, refusal);
      else if (blockedFrames.size < 3 && !blockedFrames.has(refusal.message)) {
        blockedFrames.add(refusal.message);
        tab.notify("blocked_frame", () => {
          blockedFrames.clear();
          return `${refusal.code}: ${refusal.message}`;
        });
      }
      // An aborted navigation leaves the page as it was.
      return { fail: frameId === tab.targetId ? "Aborted" : "BlockedByClient" };
    },
  };
  const followList = (): void => {
    const { isLimited } = allowed;
    tab.gate.set("domains", isLimited ? checkpoint : undefined).catch(ignore);
    tab.browser.shared(FirstDocuments).setConfined(tab, isLimited);
  };
  followList();
  tab.on("acting", (acting) => acting && followList());
  const { refusalOf } = tab;
  tab.refusalOf = (url) => {
    followList();
    return refusalOf(url) ?? allowed.refusalOf(url);
  };
  tab.session.on("Page.frameNavigated", ({ frame }) => {
    const refusal = !frame.parentId && allowed.refusalOf(frame.unreachableUrl ?? frame.url);
    if (!refusal) return;
    // Staying attached would gather that page's console and requests for later.
    if (tab.owner === "user") return tab.browser.takeAway(tab, refusal);
    // Chrome shows a prefetched document without asking the gate. Identities prefetch nothing; an attached Chrome may.
    stopped(tab, refusal);
    tab.session.send("Page.navigate", { url: "about:blank" }).catch(ignore);
  });
  void tab.session.closed.then(() => tab.browser.shared(FirstDocuments).setConfined(tab, false));
};

function stopped(tab: Tab, refusal: Failure): void {
  const opener = tab.isBlank ? tab.opener : undefined;
  const { action } = tab;
  if (action) action.refusal = refusal;
  // After a click this is news and no failure: a form may have been accepted before it redirected.
  (opener ?? tab).notify("blocked", () => (action && !action.refusal ? undefined : refusal.toData()));
  // Only after the verdict has gone out: Chrome lets a held request go when its debugger leaves.
  if (opener && !action) setImmediate(() => void tab.browser.close(tab).catch(ignore));
}

/** After a middle click Chrome asks for the new tab's document before any gate of that tab can stand. */
class FirstDocuments {
  readonly #browser: Browser;
  readonly #confined = new Set<Tab>();

  constructor(browser: Browser) {
    this.#browser = browser;
    answerRequests(browser.connection.root, async ({ request, frameId }) => {
      const refusalOf = (tab: Tab): Failure | undefined => tab.refusalOf(request.url);
      const anyRefusal = [...this.#confined].map(refusalOf).find(Boolean);
      if (!anyRefusal || !(await browser.isAgentsPage(frameId))) return undefined;
      const tab = browser.ownerOf(frameId);
      const refusal = tab ? refusalOf(tab) : anyRefusal;
      if (tab && refusal) stopped(tab, refusal);
      return refusal && { fail: "Aborted" };
    });
  }

  setConfined(tab: Tab, isConfined: boolean): void {
    const wasOn = this.#confined.size > 0;
    if (isConfined && !tab.session.isClosed) this.#confined.add(tab);
    else this.#confined.delete(tab);
    if (wasOn === this.#confined.size > 0) return;
    const { root } = this.#browser.connection;
    (wasOn ? root.send("Fetch.disable") : root.send("Fetch.enable", { patterns: [DOCUMENTS] })).catch(ignore);
  }
}
