import type { Protocol } from "devtools-protocol";
import type { CdpSession } from "../cdp/session.ts";

type Claim<T> = (targetId: string, session: CdpSession) => T;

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
      const session = this.#unclaimed.get(targetId);
      if (!session) throw new Error("Chrome opened a tab without attaching to it.");
      this.#unclaimed.delete(targetId);
      return claim(targetId, session);
    } finally {
      if (--this.#creations === 0) {
        for (const [targetId, session] of this.#unclaimed) this.#onForeign(targetId, session);
        this.#unclaimed.clear();
      }
    }
  }

  receive(targetId: string, session: CdpSession): void {
    if (this.#creations > 0) this.#unclaimed.set(targetId, session);
    else this.#onForeign(targetId, session);
  }
}
