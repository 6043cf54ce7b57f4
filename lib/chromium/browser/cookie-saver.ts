import { ignore } from "../../base/failure.ts";
import type { CdpConnection } from "../cdp/connection.ts";
import type { CdpSession } from "../cdp/session.ts";

/** Nothing can be stored for this origin, so clearing it deletes nothing. */
const NOTHING = { origin: "https://lattices.invalid", storageTypes: "cookies" };
const HIDDEN_PAGE = { url: "about:blank", hidden: true, background: true };

/**
 * Chrome writes new cookies to disk after 30 s, so a crash would lose a fresh sign-in. It has no command to write them
 * sooner, but does so before it answers a deletion. The browser's own session has no storage, and a tab's is held back
 * while it navigates, so the deletion goes to a hidden page.
 */
export class CookieSaver {
  readonly #connection: CdpConnection;
  #page: Promise<CdpSession> | undefined;

  constructor(connection: CdpConnection) {
    this.#connection = connection;
  }

  /** Says whether the cookies are on disk. Chrome opens the hidden page only while it has some other page. */
  async save(): Promise<boolean> {
    this.#page ??= this.#openPage();
    const opening = this.#page;
    try {
      await (await opening).sendUnbounded("Storage.clearDataForOrigin", NOTHING);
      return true;
    } catch {
      if (this.#page === opening) this.#page = undefined;
      opening.then((page) => page.send("Page.close")).catch(ignore);
      return false;
    }
  }

  async #openPage(): Promise<CdpSession> {
    const { root } = this.#connection;
    const { targetId } = await root.sendUnbounded("Target.createTarget", HIDDEN_PAGE);
    const { sessionId } = await root.sendUnbounded("Target.attachToTarget", { targetId, flatten: true });
    return this.#connection.session(sessionId);
  }
}
