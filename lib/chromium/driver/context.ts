import type { Protocol } from "devtools-protocol";
import { ignore } from "../../base/failure.ts";
import { documentGone } from "../../tab/world.ts";
import type { CdpSession } from "../cdp/session.ts";
import { CdpError } from "../cdp/session.ts";

export const WORLD_NAME = "lattices";

/** The execution context of our isolated world in one document. */
export class IsolatedContext {
  readonly cdp: CdpSession;
  readonly id: number;
  readonly uniqueId: string;
  /** What the page's side has been given already: nodes, frames and scripts. */
  readonly given = new Set<string>();
  readonly #main: CdpSession;

  constructor(cdp: CdpSession, main: CdpSession, { id, uniqueId }: Protocol.Runtime.ExecutionContextDescription) {
    this.cdp = cdp;
    this.#main = main;
    this.id = id;
    this.uniqueId = uniqueId;
  }

  /** Runs a function, given as fixed source. With an `objectGroup` the result is a handle. */
  async invoke(
    source: string,
    args: Protocol.Runtime.CallArgument[],
    objectGroup?: string,
    sender: "send" | "sendUnbounded" = "send",
  ): Promise<Protocol.Runtime.RemoteObject> {
    const { result, exceptionDetails } = await this.cdp[sender]("Runtime.callFunctionOn", {
      functionDeclaration: source,
      uniqueContextId: this.uniqueId,
      arguments: args,
      awaitPromise: true,
      returnByValue: objectGroup === undefined,
      objectGroup,
    }).catch((error: unknown) => {
      const frameLeft = this.cdp.isClosed && !this.#main.isClosed;
      throw error instanceof CdpError || frameLeft ? documentGone() : error;
    });
    if (exceptionDetails) throw new Error(exceptionDetails.exception?.description ?? exceptionDetails.text);
    return result;
  }

  /** Lends `use` a handle on an element. */
  async withHandle<T>(id: number, use: (objectId: string, objectGroup: string) => Promise<T>): Promise<T> {
    const objectGroup = crypto.randomUUID();
    try {
      const { objectId = "" } = await this.invoke("(id) => lattices.elements.byId(id)", [{ value: id }], objectGroup);
      return await use(objectId, objectGroup);
    } finally {
      this.cdp.send("Runtime.releaseObjectGroup", { objectGroup }).catch(ignore);
    }
  }
}
