import type { Protocol } from "devtools-protocol";
import type { DocumentDriver, World } from "../../tab/world.ts";
import type { CdpSession } from "../cdp/session.ts";
import { IsolatedContext } from "./context.ts";
import { discover, listensForKeys } from "./discover.ts";

/** One document, reached through our isolated world in it. */
export class ChromiumDocument extends IsolatedContext implements DocumentDriver {
  readonly #childFrameIds: () => string[];

  constructor(
    cdp: CdpSession,
    main: CdpSession,
    context: Protocol.Runtime.ExecutionContextDescription,
    childFrameIds: () => string[],
  ) {
    super(cdp, main, context);
    this.#childFrameIds = childFrameIds;
  }

  async call(documentKey: number, method: string, args: unknown[]): Promise<string> {
    const values = [documentKey, method, JSON.stringify(args)].map((value) => ({ value }));
    return (await this.invoke("(key, method, args) => lattices.call(key, method, JSON.parse(args))", values)).value;
  }

  discover(whole: boolean): Promise<void> {
    return discover(this, this.#childFrameIds(), whole);
  }

  listensForKeys(id: number): Promise<boolean> {
    return listensForKeys(this, id);
  }
}

/** For a world of a Chromium tab. */
export function documentOf({ driver }: World): ChromiumDocument {
  return driver as ChromiumDocument;
}
