import type { Protocol } from "devtools-protocol";
import { ignore } from "../../base/failure.ts";
import type { CdpSession } from "../cdp/session.ts";

export const PAGE_FILTER = [{ type: "page" }];

/** What Chrome says of a browser's pages, whoever they belong to. */
export class Pages {
  readonly #root: CdpSession;
  readonly #pages = new Map<string, Protocol.Target.TargetInfo>();

  constructor(root: CdpSession) {
    this.#root = root;
  }

  get all(): Protocol.Target.TargetInfo[] {
    return [...this.#pages.values()];
  }

  follow(onGone: (targetId: string) => void): Promise<unknown> {
    this.#root.on("Target.targetCreated", ({ targetInfo }) => this.#note(targetInfo));
    this.#root.on("Target.targetInfoChanged", ({ targetInfo }) => this.#note(targetInfo));
    this.#root.on("Target.targetDestroyed", ({ targetId }) => {
      this.#pages.delete(targetId);
      onGone(targetId);
    });
    return this.#root.send("Target.setDiscoverTargets", { discover: true, filter: PAGE_FILTER });
  }

  has(targetId: string): boolean {
    return this.#pages.has(targetId);
  }

  async windowOf(targetId: string): Promise<number | undefined> {
    return (await this.#root.send("Browser.getWindowForTarget", { targetId }).catch(ignore))?.windowId;
  }

  /** The other pages in a page's window. */
  async neighboursOf(targetId: string): Promise<string[]> {
    const ids = [...this.#pages.keys()];
    const windows = new Map(await Promise.all(ids.map(async (id) => [id, await this.windowOf(id)] as const)));
    return ids.filter((id) => id !== targetId && windows.get(id) === windows.get(targetId));
  }

  /** Chrome sends no event when only a title changes. */
  async refresh(): Promise<void> {
    const { targetInfos } = await this.#root.send("Target.getTargets", { filter: PAGE_FILTER });
    for (const info of targetInfos) if (this.#pages.has(info.targetId)) this.#note(info);
  }

  /** A page's title, unless that is only its address, credentials and all. */
  titleOf(targetId: string): string | undefined {
    const { title = "", url = "" } = this.#pages.get(targetId) ?? {};
    return url.includes(title.split(/[?#]/)[0] ?? "") && /[./:]/.test(title) ? undefined : title || undefined;
  }

  #note(info: Protocol.Target.TargetInfo): void {
    if (info.type === "page" && !info.subtype) this.#pages.set(info.targetId, info);
  }
}
