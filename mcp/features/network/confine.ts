import type { Failure } from "../../../lib/base/failure.ts";
import { ignore } from "../../../lib/base/failure.ts";
import { DocumentInterceptor } from "../../../lib/chromium/browser/documents.ts";
import type { PausedRequest, RequestHandler, Resolution } from "../../../lib/chromium/network/interceptor.ts";
import type { ChromiumTab } from "../../../lib/chromium/tab.ts";
import { settingsPageError } from "../../../lib/policy/urls.ts";
import type { AllowedDomains } from "../../../profiles/identity/allowed-domains.ts";
import type { HeldBrowser } from "../../browsers/held-browser.ts";
import { Notices, reporterOf } from "../../reply/notices.ts";
import type { Session } from "../../session/session.ts";

const LISTED_BLOCKED_FRAMES = 3;

/** Keeps a tab's documents within the allowed domains, and takes the tab away if it shows the settings page. */
export class Confinement {
  readonly #tab: ChromiumTab;
  readonly #session: Session;
  readonly #held: HeldBrowser;
  readonly #allowed: AllowedDomains;
  readonly #blockedFrames = new Set<string>();
  readonly #handler: RequestHandler = {
    pattern: { resourceType: "Document" },
    handle: (request) => this.#handle(request),
  };

  constructor(tab: ChromiumTab, session: Session) {
    this.#tab = tab;
    this.#session = session;
    this.#held = session.tabs.browserOf(tab);
    this.#allowed = session.allowedIn(this.#held.source.identity);
    this.#followList();
    tab.on("actionStart", () => this.#followList());
    tab.addUrlPolicy((url) => {
      this.#followList();
      return this.#allowed.policyErrorFor(url);
    });
    tab.on("navigated", ({ parent }, { isSameDocument }) => parent || isSameDocument || this.#checkArrival());
  }

  dispose(): void {
    this.#held.features.get(FirstDocuments).set(this.#tab, undefined);
  }

  /** Tells of a navigation that was stopped. After a click that is news and no failure, as a form may have been accepted. */
  reportBlocked(error: Failure): void {
    const tab = this.#tab;
    const event = { error, isReported: false };
    tab.emit("blocked", event);
    this.#session
      .tabFeature(reporterOf(tab), Notices)
      .add("blocked", () => (event.isReported ? undefined : error.toData()));
    // Only after the answer has gone out, as Chrome lets a paused request go when its debugger leaves.
    if (reporterOf(tab) !== tab && !tab.action) setImmediate(() => void this.#held.browser.close(tab).catch(ignore));
  }

  #followList(): void {
    const isLimited = this.#allowed.isLimited && !this.#tab.isClosed;
    this.#tab.interceptor.set("domains", isLimited ? this.#handler : undefined).catch(ignore);
    this.#held.features.get(FirstDocuments).set(this.#tab, isLimited ? this : undefined);
  }

  #handle({ request, resourceType, frameId }: PausedRequest): Resolution | undefined {
    const tab = this.#tab;
    // A person goes where they like.
    const error =
      resourceType === "Document" && (tab.owner === "agent" || tab.action) && this.#allowed.policyErrorFor(request.url);
    if (!error) return undefined;
    if (frameId === tab.targetId) {
      this.reportBlocked(error);
      // An aborted navigation leaves the page as it was.
      return { fail: "Aborted" };
    }
    if (this.#blockedFrames.size < LISTED_BLOCKED_FRAMES && !this.#blockedFrames.has(error.message)) {
      this.#blockedFrames.add(error.message);
      this.#session.tabFeature(tab, Notices).add("blocked_frame", () => {
        this.#blockedFrames.clear();
        return `${error.code}: ${error.message}`;
      });
    }
    return { fail: "BlockedByClient" };
  }

  #checkArrival(): void {
    const tab = this.#tab;
    const error = tab.policyError(tab.url);
    if (!error) return;
    // Staying attached would gather that page's console and requests, or let a running call change a setting.
    if (tab.owner === "user" || settingsPageError(tab.url)) return this.#held.browser.takeAway(tab, error);
    // Chrome shows a prefetched document without a request. Identities prefetch nothing, but an attached Chrome may.
    this.reportBlocked(error);
    tab.driver.navigate("about:blank").catch(ignore);
  }
}

/** Confines the first document of a new tab, which Chrome may request before the tab's own handler is in place. */
class FirstDocuments {
  readonly #confined = new Map<ChromiumTab, Confinement>();
  readonly #interceptor: DocumentInterceptor;

  constructor({ browser }: HeldBrowser) {
    this.#interceptor = new DocumentInterceptor(browser, async (url, frameId) => {
      if (![...this.#confined.keys()].some((tab) => tab.policyError(url)) || !(await browser.isAgentsPage(frameId)))
        return false;
      const tab = browser.ownerOf(frameId);
      const error = tab?.policyError(url);
      if (tab && error) this.#confined.get(tab)?.reportBlocked(error);
      return !tab || error !== undefined;
    });
  }

  set(tab: ChromiumTab, confinement: Confinement | undefined): void {
    if (confinement) this.#confined.set(tab, confinement);
    else this.#confined.delete(tab);
    this.#interceptor.setEnabled(this.#confined.size > 0);
  }
}
