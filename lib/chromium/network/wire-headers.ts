import type { Protocol } from "devtools-protocol";
import type { CdpSession } from "../cdp/session.ts";

/** One item for each hop of a redirect that reached the network. */
export interface WireHops {
  requests: Protocol.Network.Headers[];
  responses: { status: number; headers: Protocol.Network.Headers }[];
}

/** Headers as they crossed the network. Those that the page sees lack cookies, and all of an answer that CORS blocked. */
export class WireHeaders {
  readonly #byRequest = new Map<string, WireHops>();
  readonly #limit: number;

  constructor(limit: number) {
    this.#limit = limit;
  }

  of(requestId: string): WireHops | undefined {
    return this.#byRequest.get(requestId);
  }

  follow(cdp: CdpSession): void {
    cdp.on("Network.requestWillBeSentExtraInfo", ({ requestId, headers }) =>
      this.#ensure(requestId).requests.push(headers),
    );
    cdp.on("Network.responseReceivedExtraInfo", ({ requestId, statusCode, headers }) =>
      this.#ensure(requestId).responses.push({ status: statusCode, headers }),
    );
  }

  #ensure(requestId: string): WireHops {
    const hops = this.#byRequest.get(requestId) ?? { requests: [], responses: [] };
    this.#byRequest.set(requestId, hops);
    const [oldest = requestId] = this.#byRequest.keys();
    if (this.#byRequest.size > this.#limit) this.#byRequest.delete(oldest);
    return hops;
  }
}
