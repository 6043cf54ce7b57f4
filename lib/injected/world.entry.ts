import type { PageApi } from "../page-api/page.ts";
import type { Discovery, PageAnswer } from "../page-api/types.ts";
import { KEY_BINDING } from "../page-api/types.ts";
import { listenForActivity } from "./act/activity.ts";
import { listenForClicks, takeClicked } from "./act/click-guard.ts";
import { listenForDownloads, listenForDrags } from "./act/transfer.ts";
import { api, elements } from "./api.ts";
import { PageError } from "./page-error.ts";
import { rendering } from "./query/rendering.ts";
import { takeAddedRoot } from "./read/changes.ts";
import { adopt } from "./read/discovered.ts";
import { findSecrets, listenForSecrets, takeSecrets } from "./read/secrets.ts";
import { setDocumentKey } from "./refs/registry.ts";

/** Runs in a world of its own in every document, where the page can neither see nor patch it. */

/** The debugger would have to copy all of a document this size to find its closed shadow roots. */
const MAX_INSPECTED_BYTES = 20_000_000;

/** A much longer message would end the connection that all sessions share. */
const MAX_ANSWER_CHARS = 30_000_000;
/** These return the page's content, so the secrets that it may hold go with it. */
const READS = new Set<keyof PageApi>(["snapshot", "view", "search", "queryFields", "drawnTexts"]);

const world = {
  elements,

  async call(documentKey: number, method: keyof PageApi, args: unknown[]): Promise<string> {
    setDocumentKey(documentKey);
    try {
      const value = await (api[method] as (...given: unknown[]) => unknown)(...args);
      if (READS.has(method)) findSecrets();
      const json = JSON.stringify({ value, secrets: takeSecrets(documentKey) } satisfies PageAnswer);
      if (json.length <= MAX_ANSWER_CHARS) return json;
      throw new PageError(
        "limit_exceeded",
        `That is more than ${MAX_ANSWER_CHARS} characters.`,
        "Ask for a smaller part.",
      );
    } catch (error) {
      if (error instanceof PageError) return JSON.stringify({ error: error.data } satisfies PageAnswer);
      throw error;
    }
  },

  /** The part of the document in which the daemon should look for listeners and closed shadow roots. */
  uninspected(whole: boolean): Node | null {
    const added = takeAddedRoot();
    const [load] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
    if ((load?.decodedBodySize ?? 0) > MAX_INSPECTED_BYTES) return null;
    return whole || ((takeClicked() || added) && rendering.isSmall) ? document : (added ?? null);
  },

  adopt(discoveries: Discovery[], ...nodes: Node[]): void {
    for (const [index, node] of nodes.entries()) adopt(node, discoveries[index] as Discovery);
  },
};

export type World = typeof world;

if (!Object.hasOwn(globalThis, "lattices")) {
  Object.defineProperty(globalThis, "lattices", { value: world });
  listenForActivity();
  listenForClicks();
  listenForSecrets();
  listenForDownloads();
  listenForDrags();
  // A modifier by itself types nothing, as when a person switches windows.
  const isTyping = ({ isTrusted, key }: KeyboardEvent): boolean =>
    isTrusted && !/^(?:Shift|Control|Alt|Meta)$/.test(key);
  addEventListener(
    "keydown",
    (event) => isTyping(event as KeyboardEvent) && Reflect.get(globalThis, KEY_BINDING)?.(""),
    true,
  );
}
