import type { Deadline } from "../../../lib/base/deadline.ts";
import { Failure, isFailure } from "../../../lib/base/failure.ts";
import type { ContentApi } from "../../../lib/injected/companion/content.entry.ts";
import type { Answer } from "../../../lib/injected/world.entry.ts";
import { FRAME_DIRECTIVE, MAX_MATCHES, type Match } from "../../../lib/page-api/types.ts";
import { chooseMatch, type Target } from "../../../lib/snapshot/locate.ts";
import { FRAME_PATIENCE_MS, PAGE_DIRECTIVES, type Reading } from "../../../lib/snapshot/read.ts";
import type { PageElement } from "../../../lib/tab/refs.ts";
import { documentGone } from "../../../lib/tab/world.ts";
import type { AllowedDomains } from "../../../profiles/identity/allowed-domains.ts";
import { refusalOf } from "./limits.ts";
import { ExtensionError } from "./link.ts";
import { type CompanionDocument, type CompanionTab, type CompanionView, OBSERVE } from "./view.ts";

export type CompanionElement = PageElement<CompanionDocument>;

/** The document went away during a call, which may have run. */
export class LeftUnanswered extends Failure {
  constructor() {
    super("stale_ref", "The page went away before it answered.", `Call ${OBSERVE}.`);
  }
}

/** A document, and the frames in it that may be read, by their place in its `window.frames`. */
interface Branch {
  document: CompanionDocument;
  frames: Map<number, Branch>;
}

/** One tab for the length of one call. Every question to a document passes the identity's limits here. */
export class CompanionPage {
  readonly view: CompanionView;
  readonly tab: CompanionTab;
  readonly limits: AllowedDomains;
  readonly deadline: Deadline;

  constructor(view: CompanionView, tab: CompanionTab, limits: AllowedDomains, deadline: Deadline) {
    this.view = view;
    this.tab = tab;
    this.limits = limits;
    this.deadline = deadline;
  }

  /** Calls a function of the content script. */
  async call<M extends keyof ContentApi>(
    document: CompanionDocument,
    method: M,
    ...args: Parameters<ContentApi[M]>
  ): Promise<Awaited<ReturnType<ContentApi[M]>>> {
    const { tab, deadline } = this;
    const refusal = this.#refusal(document);
    if (refusal) throw refusal;
    const given = JSON.stringify({ args, expiresAt: Date.now() + deadline.remainingMs });
    const json = await tab.link
      .ask(deadline, "call", tab.tabId, document.documentId, document.key, method, given)
      .catch((error: unknown) => {
        if (!(error instanceof ExtensionError)) throw error;
        if (/No (?:document|tab|frame) with|not ready/.test(error.message)) throw documentGone();
        if (!/was removed/.test(error.message)) throw error;
      });
    if (!json) throw new LeftUnanswered();
    const answer = JSON.parse(json) as Answer & { error?: string };
    if (answer.error) throw new ExtensionError(answer.error);
    if (answer.refusal)
      throw new Failure(answer.refusal.code, this.view.refs.present(answer.refusal.message), answer.refusal.next);
    return answer.value as Awaited<ReturnType<ContentApi[M]>>;
  }

  async label({ world, id }: CompanionElement, detail: "row" | "states" = "row"): Promise<string> {
    return this.view.refs.present(await this.call(world, "label", id, detail));
  }

  read(): Promise<Reading> {
    const linesOf = async ({ document, frames }: Branch): Promise<string[]> => {
      const { lines } = await this.call(document, "snapshot", true, -1);
      const parts = lines.map(async (line) => {
        if (!line.startsWith(FRAME_DIRECTIVE)) return line;
        const frame = frames.get(indexIn(line));
        const inner = frame && (await this.#inFrame(linesOf(frame)));
        return inner?.filter((text) => !PAGE_DIRECTIVES.has(text)) ?? "(a frame that the companion cannot read)";
      });
      return (await Promise.all(parts)).flat();
    };
    return this.#onCurrentDocuments(async (root) => {
      const [title, lines] = await Promise.all([this.call(root.document, "title"), linesOf(root)]);
      return { url: root.document.url, title, documentKey: root.document.key, lines };
    });
  }

  /** The one element that `target` names now, or undefined if there is none yet. */
  async locate(target: Target): Promise<CompanionElement | undefined> {
    if (target.ref !== undefined) {
      await this.view.documents(this.tab, this.deadline);
      return this.view.refs.element(target.ref);
    }
    const { selector, name, role, text, row } = target;
    const search = async ({ document, frames }: Branch): Promise<(Match & CompanionElement)[]> => {
      const { matches } = await this.call(
        document,
        "locate",
        { selector, name, role, text, row },
        Math.max(MAX_MATCHES, (target.nth ?? 0) + 1),
      );
      const own = matches.map((match) => ({ ...match, world: document }));
      if (frames.size === 0 || (selector !== undefined && own.length)) return own;
      const shown = (await this.call(document, "frameDirectives")).flatMap((line) => frames.get(indexIn(line)) ?? []);
      const inner = await Promise.all(shown.map((frame) => this.#inFrame(search(frame))));
      return [...own, ...inner.flatMap((found) => found ?? [])];
    };
    return chooseMatch(await this.#onCurrentDocuments(search), target, (match) => this.label(match));
  }

  parentOf({ parentDocumentId = "" }: CompanionDocument): CompanionDocument | undefined {
    return this.tab.documents.get(parentDocumentId);
  }

  mayRead(document: CompanionDocument): boolean {
    return this.#refusal(document) === undefined;
  }

  #refusal(document: CompanionDocument): Failure | undefined {
    const parent = this.parentOf(document);
    const above = parent && this.#refusal(parent);
    // A frame without an address is filled by its parent.
    if (above || (parent && /^about:(?:blank|srcdoc)/.test(document.url))) return above;
    const refusal = refusalOf(document.url, this.limits);
    if (refusal || !document.failed) return refusal;
    const next = "Check the address and the server, then open it again.";
    return new Failure("navigation_failed", `The page in ${this.tab.id} could not be loaded.`, next);
  }

  /** Repeats `work`, which must have no effect, if the page navigates under it. */
  async #onCurrentDocuments<T>(work: (root: Branch) => Promise<T>): Promise<T> {
    for (let attempt = 0; ; attempt++) {
      const [main, ...inner] = await this.view.documents(this.tab, this.deadline);
      const readable = inner.filter((document) => this.mayRead(document));
      const grow = async (document: CompanionDocument): Promise<[number, Branch]> => {
        const indexInParent = await this.call(document, "discover");
        const children = readable.filter((child) => this.parentOf(child) === document);
        const grown = await Promise.all(children.map((child) => this.#inFrame(grow(child))));
        // A frame inside a shadow root has no place in `window.frames`.
        const placed = grown.filter((entry) => entry !== undefined).filter(([index]) => index >= 0);
        return [indexInParent, { document, frames: new Map(placed) }];
      };
      try {
        return await work((await grow(main))[1]);
      } catch (error) {
        if (!isFailure(error, "stale_ref")) throw error;
        await this.deadline.backOff(attempt);
      }
    }
  }

  /** A frame that hangs, has gone or is closed to extensions must not hold up its page. */
  #inFrame<T>(work: Promise<T>): Promise<T | undefined> {
    return this.deadline.within(Math.min(FRAME_PATIENCE_MS, this.deadline.remainingMs / 2), work).catch((error) => {
      if (error instanceof ExtensionError || isFailure(error, "stale_ref")) return undefined;
      throw error;
    });
  }
}

function indexIn(directive: string): number {
  return Number(directive.slice(FRAME_DIRECTIVE.length));
}
