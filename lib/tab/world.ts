import type { Protocol } from "devtools-protocol";
import type { Deadline } from "../base/deadline.ts";
import { Failure } from "../base/failure.ts";
import { CdpError, type CdpSession } from "../chromium/cdp/session.ts";
import type { PageApi } from "../injected/api.ts";
import type { Answer } from "../injected/world.entry.ts";
import type { Frame } from "./frames.ts";
import type { Tab } from "./tab.ts";

export const WORLD_NAME = "lattices";

export type PageResult<M extends keyof PageApi> = Awaited<ReturnType<PageApi[M]>>;

let lastKey = 0;

export function documentGone(): Failure {
  return new Failure("stale_ref", "The page has changed to another document.", "Take a new browser_snapshot.");
}

/** Our isolated world in one document. It dies with the document, and so do the refs into it. */
export class World {
  readonly key = ++lastKey;
  readonly tab: Tab;
  readonly frame: Frame;
  readonly session: CdpSession;
  readonly context: Protocol.Runtime.ExecutionContextDescription;
  /** The document's last rendering, which the page sends changes to. */
  rendering = { version: -1, lines: [] as string[], alerts: [] as string[], ticking: [] as string[] };
  /** What has been handed to the page's side already. */
  readonly discovered = new Set<string>();
  inspection: Promise<void> | undefined;
  /** It failed to answer in time, so nothing waits long for it until it does. */
  sluggish = false;

  constructor(tab: Tab, frame: Frame, session: CdpSession, context: Protocol.Runtime.ExecutionContextDescription) {
    this.tab = tab;
    this.frame = frame;
    this.session = session;
    this.context = context;
  }

  /** Calls a function of `lib/page/api.ts`. Arguments travel as data, never as source. */
  call<M extends keyof PageApi>(
    deadline: Deadline,
    method: M,
    ...args: Parameters<PageApi[M]>
  ): Promise<PageResult<M>> {
    return this.tab.ask(deadline, () => this.send(method, ...args));
  }

  /** The same outside any deadline, for a caller that bounds the wait itself, or does not wait. */
  async send<M extends keyof PageApi>(method: M, ...args: Parameters<PageApi[M]>): Promise<PageResult<M>> {
    const values = [this.key, method, JSON.stringify(args)].map((value) => ({ value }));
    const { value: json } = await this.invoke(
      "(key, method, args) => lattices.call(key, method, JSON.parse(args))",
      values,
    );
    const { value, refusal } = JSON.parse(json as string) as Answer;
    if (refusal) throw new Failure(refusal.code, this.tab.refs.present(refusal.message), refusal.next);
    return value as PageResult<M>;
  }

  /** Runs a function, given as fixed source, in this world. With an `objectGroup` the result is a handle. */
  async invoke(
    source: string,
    args: Protocol.Runtime.CallArgument[],
    objectGroup?: string,
    sender: "send" | "sendUnbounded" = "send",
  ): Promise<Protocol.Runtime.RemoteObject> {
    const { result, exceptionDetails } = await this.session[sender]("Runtime.callFunctionOn", {
      functionDeclaration: source,
      uniqueContextId: this.context.uniqueId,
      arguments: args,
      awaitPromise: true,
      returnByValue: objectGroup === undefined,
      objectGroup,
    }).catch((error: unknown) => {
      const frameLeft = this.session.isClosed && !this.tab.session.isClosed;
      throw error instanceof CdpError || frameLeft ? documentGone() : error;
    });
    this.sluggish = false;
    if (exceptionDetails) throw new Error(exceptionDetails.exception?.description ?? exceptionDetails.text);
    return result;
  }
}
