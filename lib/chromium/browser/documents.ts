import { ignore } from "../../base/failure.ts";
import type { CdpSession } from "../cdp/session.ts";
import { answerRequests } from "../network/interceptor.ts";
import type { Browser } from "./browser.ts";

/**
 * Intercepts the document requests of a whole browser. After a middle click, Chrome requests the new tab's document
 * before that tab can intercept anything itself.
 */
export class DocumentInterceptor {
  readonly #root: CdpSession;
  #isEnabled = false;

  constructor({ connection }: Browser, isBlocked: (url: string, frameId: string) => Promise<boolean>) {
    this.#root = connection.root;
    answerRequests(this.#root, async ({ request, frameId }) =>
      (await isBlocked(request.url, frameId)) ? { fail: "Aborted" } : undefined,
    );
  }

  setEnabled(isEnabled: boolean): void {
    if (isEnabled === this.#isEnabled) return;
    this.#isEnabled = isEnabled;
    const patterns = [{ resourceType: "Document" } as const];
    (isEnabled ? this.#root.send("Fetch.enable", { patterns }) : this.#root.send("Fetch.disable")).catch(ignore);
  }
}
