import type { Protocol } from "devtools-protocol";
import { ignore } from "../../base/failure.ts";
import type { Tab } from "../../tab/tab.ts";
import type { CdpSession } from "../cdp/session.ts";

export type PausedRequest = Protocol.Fetch.RequestPausedEvent;

export type Verdict =
  | { fail: Protocol.Network.ErrorReason }
  | { fulfill: Omit<Protocol.Fetch.FulfillRequestRequest, "requestId"> }
  | { responseHeaders: Protocol.Fetch.HeaderEntry[] };

export interface Checkpoint {
  /** The requests that it must see. It is shown those of the other checkpoints too. */
  pattern: Protocol.Fetch.RequestPattern;
  /** Undefined leaves the request to the next checkpoint. */
  judge(request: PausedRequest): Verdict | undefined;
}

/** In the order of their say, so that no rule can let in what the allowed domains keep out. */
const CHECKPOINTS = ["domains", "rules", "saving"] as const;
type CheckpointName = (typeof CHECKPOINTS)[number];

/** The one place where a tab's requests are held up. With no checkpoint, Chrome holds up nothing. */
export class Gate {
  readonly #tab: Tab;
  readonly #checkpoints = new Map<CheckpointName, Checkpoint>();
  readonly #heard = new WeakSet<CdpSession>();

  constructor(tab: Tab) {
    this.#tab = tab;
  }

  /** Puts a checkpoint in place or, given none, takes it away. */
  async set(name: CheckpointName, checkpoint: Checkpoint | undefined): Promise<void> {
    if (this.#checkpoints.get(name) === checkpoint) return;
    if (checkpoint) this.#checkpoints.set(name, checkpoint);
    else this.#checkpoints.delete(name);
    const setup = (session: CdpSession): Promise<unknown> => this.#configure(session);
    await (this.#checkpoints.size ? this.#tab.keep("gate", setup) : this.#tab.drop("gate", setup));
  }

  #configure(session: CdpSession): Promise<unknown> {
    if (!this.#heard.has(session)) answerRequests(session, (request) => this.#judge(request));
    this.#heard.add(session);
    const patterns = [...this.#checkpoints.values()].map(({ pattern }) => pattern);
    return Promise.all([
      patterns.length ? session.send("Fetch.enable", { patterns }) : session.send("Fetch.disable"),
      // What a service worker or the memory cache answers never comes to the gate.
      session.send("Network.setBypassServiceWorker", { bypass: patterns.length > 0 }),
      session.send("Network.setCacheDisabled", { cacheDisabled: this.#checkpoints.has("rules") }),
    ]);
  }

  #judge(request: PausedRequest): Verdict | undefined {
    const isResponse = (request.responseStatusCode ?? request.responseErrorReason) !== undefined;
    for (const name of CHECKPOINTS) {
      const checkpoint = this.#checkpoints.get(name);
      const verdict = isResponse === (checkpoint?.pattern.requestStage === "Response") && checkpoint?.judge(request);
      if (verdict) return verdict;
    }
    return undefined;
  }
}

/** Answers each request that Chrome holds up. One that cannot be judged, or whose verdict Chrome refuses, fails. */
export function answerRequests(
  session: CdpSession,
  judge: (request: PausedRequest) => Verdict | undefined | Promise<Verdict | undefined>,
): void {
  session.on("Fetch.requestPaused", async (request) => {
    const { requestId, responseStatusCode: responseCode } = request;
    try {
      const verdict = await judge(request);
      if (!verdict) await session.send("Fetch.continueRequest", { requestId });
      else if ("fail" in verdict) await session.send("Fetch.failRequest", { requestId, errorReason: verdict.fail });
      else if ("fulfill" in verdict) await session.send("Fetch.fulfillRequest", { requestId, ...verdict.fulfill });
      else await session.send("Fetch.continueResponse", { requestId, responseCode, ...verdict });
    } catch {
      session.send("Fetch.failRequest", { requestId, errorReason: "Failed" }).catch(ignore);
    }
  });
}
