import { z } from "zod";
import { durationOf, errorOf, hasFailed, type TrackedRequest } from "../../../lib/chromium/network/requests.ts";
import { refuseUnlessWeb } from "../../../lib/snapshot/read.ts";
import { shortText, tabArguments } from "../../definition/arguments.ts";
import { defineTool } from "../../definition/define-tool.ts";
import { resourceType } from "../../features/network/matchers.ts";
import { Rules } from "../../features/network/rules.ts";
import type { Reply } from "../../reply/present.ts";
import { shownUrl } from "../../reply/urls.ts";

const { tab: tabArgument, ...otherChoices } = tabArguments;

export function describeRequest(request: TrackedRequest, rules: Rules): Reply {
  const { serial, method, url, type, response, size } = request;
  const [rule, error, ms] = [rules.matchOf(request), errorOf(request), durationOf(request)];
  return {
    requestId: `r${serial}`,
    method,
    url: shownUrl(url),
    status: response?.status ?? (error ? undefined : "pending"),
    error,
    resourceType: type,
    bytes: size,
    ms: ms && Math.round(ms),
    matchedRuleId: rule?.id,
    action: rule?.action,
  };
}

export const listRequests = defineTool({
  name: "browser_list_requests",
  toolset: "network",
  description: "List recent requests, newest first, with status, type, size and time.",
  example: "--failed",
  effect: "read",
  input: {
    failed: z.boolean().default(false).describe("Only errors, and statuses from 400"),
    urlIncludes: shortText.optional(),
    resourceType,
    limit: z.int().min(1).max(500).default(20),
    tab: tabArgument.describe("By default all of the session's"),
  },
  unlisted: otherChoices,
  async run({ session, deadline }, { failed, urlIncludes = "", resourceType: type, limit, ...choice }) {
    const named = await session.namedTab(choice, deadline);
    if (named) refuseUnlessWeb(named);
    const tabs = named ? [named] : session.tabs.all.filter((tab) => !tab.policyError(tab.url));
    const fits = (request: TrackedRequest): boolean =>
      (!failed || hasFailed(request)) &&
      (!type || request.type.toLowerCase() === type) &&
      (!urlIncludes || request.url.includes(urlIncludes));
    const found = tabs
      .flatMap((tab) => tab.requests.recent.filter(fits).map((request) => ({ tab, request })))
      .sort((a, b) => b.request.serial - a.request.serial);
    return {
      requests: found.slice(0, limit).map(({ tab, request }) => ({
        ...describeRequest(request, session.feature(Rules)),
        tab: tabs.length > 1 ? tab.id : undefined,
      })),
      older: found.length > limit ? found.length - limit : undefined,
      dropped: tabs.reduce((sum, tab) => sum + tab.requests.dropped, 0) || undefined,
    };
  },
});
