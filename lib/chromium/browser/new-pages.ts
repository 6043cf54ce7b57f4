import type { Protocol } from "devtools-protocol";
import type { CdpSession } from "../cdp/session.ts";

type Claim<T> = (targetId: string, cdp: CdpSession) => T;

/** Tells the pages that we create from others without an opener. Chrome attaches to a page before it names it as ours. */
export class NewPages {
  readonly #root: CdpSession;
  readonly #onForeign: Claim<unknown>;
  /** Paused pages that may be the answer to one of our `createTarget` calls. */
  readonly #unclaimed = new Map<string, CdpSession>();
  #creations = 0;

  constructor(root: CdpSession, onForeign: Claim<unknown>) {
    this.#root = root;
    this.#onForeign = onForeign;
  }

  /** However late the answer comes, the page is claimed: otherwise it would pass for a person's. */
  async create<T>(request: Protocol.Target.CreateTargetRequest, claim: Claim<T>): Promise<T> {
    this.#creations++;
    try {
      const { targetId } = await this.#root.sendUnbounded("Target.createTarget", request);
      const cdp = this.#unclaimed.get(targetId);
      if (!cdp) throw new Error("Chrome opened a tab without attaching to it.");
      this.#unclaimed.delete(targetId);
      return claim(targetId, cdp);
    } finally {
      if (--this.#creations === 0) {
        for (const [targetId, cdp] of this.#unclaimed) this.#onForeign(targetId, cdp);
        this.#unclaimed.clear();
      }
    }
  }

  receive(targetId: string, cdp: CdpSession): void {
    if (this.#creations > 0) this.#unclaimed.set(targetId, cdp);
    else this.#onForeign(targetId, cdp);
  }
}
