import type { Protocol } from "devtools-protocol";
import { ignore } from "../../base/failure.ts";
import type { TabProcesses } from "../cdp/processes.ts";
import type { CdpSession } from "../cdp/session.ts";

export type PausedRequest = Protocol.Fetch.RequestPausedEvent;

export type Resolution =
  | { fail: Protocol.Network.ErrorReason }
  | { fulfill: Omit<Protocol.Fetch.FulfillRequestRequest, "requestId"> }
  | { responseHeaders: Protocol.Fetch.HeaderEntry[] };

export interface RequestHandler {
  /** The requests that it must see. It is shown those of the other handlers too. */
  pattern: Protocol.Fetch.RequestPattern;
  /** Undefined leaves the request to the next handler. */
  handle(request: PausedRequest): Resolution | undefined;
}

/** Handlers run in this order and the first to answer wins, so no rule can let in what the allowed domains keep out. */
const HANDLERS = ["domains", "rules", "saving"] as const;
type HandlerName = (typeof HANDLERS)[number];

/** The one place where a tab's requests are intercepted. With no handler, Chrome pauses nothing. */
export class RequestInterceptor {
  readonly #processes: TabProcesses;
  readonly #handlers = new Map<HandlerName, RequestHandler>();
  readonly #listening = new WeakSet<CdpSession>();

  constructor(processes: TabProcesses) {
    this.#processes = processes;
  }

  /** Undefined removes the handler. */
  async set(name: HandlerName, handler: RequestHandler | undefined): Promise<void> {
    if (this.#handlers.get(name) === handler) return;
    if (handler) this.#handlers.set(name, handler);
    else this.#handlers.delete(name);
    await this.#processes[this.#handlers.size ? "addSetup" : "removeSetup"]("interceptor", (cdp) =>
      this.#configure(cdp),
    );
  }

  #configure(cdp: CdpSession): Promise<unknown> {
    if (!this.#listening.has(cdp)) answerRequests(cdp, (request) => this.#handle(request));
    this.#listening.add(cdp);
    const patterns = [...this.#handlers.values()].map(({ pattern }) => pattern);
    return Promise.all([
      patterns.length ? cdp.send("Fetch.enable", { patterns }) : cdp.send("Fetch.disable"),
      // What a service worker or the memory cache answers is never intercepted.
      cdp.send("Network.setBypassServiceWorker", { bypass: patterns.length > 0 }),
      cdp.send("Network.setCacheDisabled", { cacheDisabled: this.#handlers.has("rules") }),
    ]);
  }

  #handle(request: PausedRequest): Resolution | undefined {
    const isResponse = (request.responseStatusCode ?? request.responseErrorReason) !== undefined;
    for (const name of HANDLERS) {
      const handler = this.#handlers.get(name);
      const resolution = isResponse === (handler?.pattern.requestStage === "Response") && handler?.handle(request);
      if (resolution) return resolution;
    }
    return undefined;
  }
}

/** Answers each request that Chrome pauses. One whose handler throws, or whose answer Chrome refuses, fails. */
export function answerRequests(
  cdp: CdpSession,
  handle: (request: PausedRequest) => Resolution | undefined | Promise<Resolution | undefined>,
): void {
  cdp.on("Fetch.requestPaused", async (request) => {
    const { requestId, responseStatusCode: responseCode } = request;
    try {
      const answer = await handle(request);
      if (!answer) await cdp.send("Fetch.continueRequest", { requestId });
      else if ("fail" in answer) await cdp.send("Fetch.failRequest", { requestId, errorReason: answer.fail });
      else if ("fulfill" in answer) await cdp.send("Fetch.fulfillRequest", { requestId, ...answer.fulfill });
      else await cdp.send("Fetch.continueResponse", { requestId, responseCode, ...answer });
    } catch {
      cdp.send("Fetch.failRequest", { requestId, errorReason: "Failed" }).catch(ignore);
    }
  });
}
