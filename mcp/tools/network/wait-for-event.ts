import { z } from "zod";
import type { Deadline } from "../../../lib/base/deadline.ts";
import { Failure, isFailure } from "../../../lib/base/failure.ts";
import { mayRetry } from "../../../lib/snapshot/locate.ts";
import { refuseUnlessWeb } from "../../../lib/snapshot/read.ts";
import { shortText } from "../../definition/arguments.ts";
import { MAX_WAIT_MS } from "../../definition/catalog.ts";
import { definePageTool, type PageContext } from "../../definition/define-tool.ts";
import { Downloads, describeDownload } from "../../features/downloads/downloads.ts";
import { RecentEvents } from "../../features/network/events.ts";
import { Rules } from "../../features/network/rules.ts";
import type { Reply } from "../../reply/present.ts";
import { shortenedUrl } from "../../reply/urls.ts";
import { describeRequest } from "./requests.ts";

const filter = shortText.min(1).optional();

const event = z.strictObject({
  kind: z.enum(["dialog", "navigation", "request", "download"]),
  urlIncludes: filter.describe("Required for a request; for a download, this or suggestedFilenameIncludes"),
  method: filter,
  suggestedFilenameIncludes: filter,
  dialogType: z.enum(["alert", "confirm", "prompt", "beforeunload", "resubmit"]).optional(),
  messageIncludes: filter,
});

type Wanted = z.output<typeof event>;

const FILTERS: Record<Wanted["kind"], { takes: (keyof Wanted)[]; needsOneOf?: (keyof Wanted)[] }> = {
  dialog: { takes: ["dialogType", "messageIncludes"] },
  navigation: { takes: ["urlIncludes"] },
  request: { takes: ["urlIncludes", "method"], needsOneOf: ["urlIncludes"] },
  download: {
    takes: ["urlIncludes", "suggestedFilenameIncludes"],
    needsOneOf: ["urlIncludes", "suggestedFilenameIncludes"],
  },
};

interface Sighting {
  event: object;
  detail: Reply;
  /** Its outcome is worth waiting for, while there is time. */
  unfinished?: boolean;
}

export const waitForEvent = definePageTool({
  name: "browser_wait_for_event",
  toolset: "network",
  description: "Wait for a dialog, navigation, request or download. One that came since the tab's last action counts.",
  example: `'{"kind":"request","urlIncludes":"/api/cart"}'`,
  positional: ["event"],
  effect: "read",
  unqueued: true,
  input: { event, waitMs: z.int().min(0).max(MAX_WAIT_MS).optional() },
  async run(context, { event: wanted }) {
    const { tab, deadline, session } = context;
    checkFilters(wanted);
    deadline.waitingFor = `a ${wanted.kind} that fits`;
    let found: Sighting | undefined;
    for (let attempt = 0; ; attempt++) {
      refuseUnlessWeb(tab);
      found = look(context, wanted) ?? found;
      if (found && !found.unfinished) break;
      // A download outlives the tab that began it.
      if (tab.closeReason && !found) throw tab.closeReason;
      if (!(await (found ? mayRetry(deadline, attempt) : mayLookAgain(deadline, attempt)))) break;
    }
    if (!found) {
      const message = `Waited ${deadline.budgetMs} ms for ${deadline.waitingFor}.`;
      throw new Failure("timeout", message, "Check the filter, or wait longer with waitMs.");
    }
    if (!found.unfinished) session.tabFeature(tab, RecentEvents).answered.add(found.event);
    return { observed: wanted.kind, detail: found.detail };
  },
});

/** A look takes no time, so the last one is made when the time is up. */
async function mayLookAgain(deadline: Deadline, attempt: number): Promise<boolean> {
  if (deadline.signal.aborted) return false;
  await deadline.backOff(attempt).catch((error: unknown) => {
    if (!isFailure(error, "timeout")) throw error;
  });
  return true;
}

function checkFilters({ kind, ...given }: Wanted): void {
  const { takes, needsOneOf } = FILTERS[kind];
  const stray = Object.keys(given).find((name) => !takes.includes(name as keyof Wanted));
  if (stray) throw new Failure("invalid_argument", `A ${kind} has no ${stray}.`, `It takes: ${takes.join(", ")}.`);
  if (needsOneOf && !needsOneOf.some((name) => name in given)) {
    const message = `Waiting for a ${kind} needs ${needsOneOf.join(" or ")}.`;
    throw new Failure("invalid_argument", message, "Say which one you expect.");
  }
}

/** The oldest event that fits and has answered no wait. */
function look({ tab, session }: PageContext, wanted: Wanted): Sighting | undefined {
  const { kind, urlIncludes = "", method, suggestedFilenameIncludes = "", dialogType, messageIncludes = "" } = wanted;
  const recent = session.tabFeature(tab, RecentEvents);
  const first = <T extends object>(events: T[], fits: (one: T) => boolean): T | undefined =>
    events.find((one) => !recent.answered.has(one) && fits(one));
  if (kind === "dialog") {
    const dialog = first(
      [...recent.dialogs, ...(tab.dialog ? [tab.dialog] : [])],
      ({ type, message }) => type === (dialogType ?? type) && message.includes(messageIncludes),
    );
    return dialog && { event: dialog, detail: { ...dialog } };
  }
  if (kind === "navigation") {
    const navigation = first(recent.navigations, ({ url }) => url.includes(urlIncludes));
    return navigation && { event: navigation, detail: { url: shortenedUrl(navigation.url) } };
  }
  if (kind === "request") {
    const request = first(
      recent.requests,
      (one) => one.url.includes(urlIncludes) && one.method === (method?.toUpperCase() ?? one.method),
    );
    return (
      request && {
        event: request,
        detail: { ...describeRequest(request, session.feature(Rules)), url: shortenedUrl(request.url) },
      }
    );
  }
  const download = first(
    session.feature(Downloads).all,
    (one) =>
      one.tabId === tab.id &&
      (one.endedAt ?? Infinity) >= recent.since &&
      one.url.includes(urlIncludes) &&
      one.suggestedFilename.includes(suggestedFilenameIncludes),
  );
  return (
    download && { event: download, detail: describeDownload(download), unfinished: download.endedAt === undefined }
  );
}
