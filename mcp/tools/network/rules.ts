import { z } from "zod";
import { Failure } from "../../../lib/base/failure.ts";
import type { Resolution } from "../../../lib/chromium/network/interceptor.ts";
import { longText, shortText } from "../../definition/arguments.ts";
import { definePageTool, defineTool } from "../../definition/define-tool.ts";
import { compileMatchers, headerName, type Matchers, matcherArguments } from "../../features/network/matchers.ts";
import { FAIL, Rules } from "../../features/network/rules.ts";

const headerValue = shortText.regex(/^[^\0\r\n]*$/, "must be one line");
const action = z.enum(["continue", "fail", "fulfill"]);

const mockArguments = {
  statusCode: z.int().min(100).max(599).optional().describe("With fulfill; by default 200"),
  contentType: headerValue.optional(),
  responseHeaders: z
    .array(z.strictObject({ name: headerName, value: headerValue }))
    .max(50)
    .optional(),
  body: longText.optional(),
};

type Mock = z.output<z.ZodObject<typeof mockArguments>>;

export const addRule = definePageTool({
  name: "browser_add_intercept_rule",
  toolset: "network",
  description: "Intercept the tab's requests that fit all the matchers. The highest priority wins, then the oldest.",
  example: "fail --url-includes /analytics",
  positional: ["action"],
  input: {
    action: action.meta({ listedAs: { type: "string", enum: ["continue", "fail"] } }),
    ...matcherArguments,
    priority: z.int().default(0),
  },
  unlisted: mockArguments,
  listedWhen: { settings: { intercept_fulfill_mode: "enabled" }, input: { action, ...mockArguments } },
  async run({ session, settings, tab, deadline }, args) {
    const mocks = args.action === "fulfill";
    if (mocks && settings.intercept_fulfill_mode !== "enabled") {
      const next =
        "For a trusted local test, have the user run: lattices config set intercept_fulfill_mode enabled (or set LATTICES_INTERCEPT_FULFILL_MODE).";
      throw new Failure("policy_denied", "Mock responses are turned off: they run as the site itself.", next);
    }
    const stray = !mocks && Object.keys(mockArguments).find((name) => name in args);
    if (stray) throw new Failure("invalid_argument", `A ${args.action} rule has no ${stray}.`, "Leave it out.");
    const matchers: Matchers = Object.fromEntries(Object.entries(args).filter(([name]) => name in matcherArguments));
    const resolution = mocks ? mockResponse(args) : args.action === "fail" ? FAIL : undefined;
    const spec = { tab, action: args.action, priority: args.priority, matchers, resolution };
    const { id } = await session.feature(Rules).add({ ...spec, test: await compileMatchers(matchers) }, deadline);
    return { ruleId: id, tab: tab.id };
  },
});

function mockResponse({ statusCode = 200, contentType, responseHeaders = [], body = "" }: Mock): Resolution {
  const headers = contentType
    ? [
        ...responseHeaders.filter(({ name }) => !/^content-type$/i.test(name)),
        { name: "Content-Type", value: contentType },
      ]
    : responseHeaders;
  // Chrome refuses a status for which it knows no phrase.
  const response = { responseCode: statusCode, responsePhrase: "Mock" };
  return { fulfill: { ...response, responseHeaders: headers, body: Buffer.from(body).toString("base64") } };
}

export const removeRule = defineTool({
  name: "browser_remove_intercept_rule",
  toolset: "network",
  description: "Remove an interception rule.",
  example: "rule-1",
  positional: ["ruleId"],
  input: { ruleId: shortText.trim() },
  async run({ session, deadline }, { ruleId }) {
    // The rule is gone at once, even if a busy page is slow to hear that nothing is intercepted.
    await deadline.within(deadline.atMost(1000), session.feature(Rules).remove(ruleId));
    return { removed: ruleId };
  },
});

export const listRules = defineTool({
  name: "browser_list_intercept_rules",
  toolset: "network",
  description: "List this session's interception rules, with how often each has matched.",
  effect: "read",
  input: {},
  run: async ({ session }) => ({
    rules: session.feature(Rules).all.map(({ id, tab, action, priority, matchers, hits }) => ({
      ruleId: id,
      tab: tab.id,
      action,
      priority,
      ...matchers,
      hits,
    })),
  }),
});
