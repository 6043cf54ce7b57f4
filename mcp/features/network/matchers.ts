import { z } from "zod";
import { Failure, messageOf } from "../../../lib/base/failure.ts";
import type { PausedRequest } from "../../../lib/chromium/network/interceptor.ts";
import { suggestsCredential } from "../../../lib/secrets/names.ts";
import { shortText } from "../../definition/arguments.ts";

/** With the length of the text, this bounds the time of a match. */
const MAX_REGEX_SIZE = 500;
const MAX_REGEX_TEXT_CHARS = 8192;
const RESOURCE_TYPES =
  "document stylesheet image media font script texttrack xhr fetch prefetch eventsource manifest ping preflight other";

const words = shortText.min(1).optional();

export const headerName = z
  .string()
  .trim()
  .regex(/^[\w!#$%&'*+.^`|~-]{1,200}$/, "must be a header's name");
export const resourceType = z
  .string()
  .toLowerCase()
  .refine((type) => RESOURCE_TYPES.split(" ").includes(type), `must be one of: ${RESOURCE_TYPES}`)
  .optional();

export const matcherArguments = {
  urlIncludes: words,
  urlPattern: words.describe("The whole URL, with * for any run of characters"),
  urlRegex: words,
  method: words,
  resourceType: resourceType.describe("Such as document, script, image, fetch"),
  headerMatchers: z
    .array(z.strictObject({ name: headerName, valueIncludes: words, valueRegex: words }))
    .min(1)
    .max(10)
    .optional(),
};

export type Matchers = z.output<z.ZodObject<typeof matcherArguments>>;
export type RequestTest = (request: PausedRequest) => boolean;

/** One test that holds where all the matchers do. */
export async function compileMatchers(matchers: Matchers): Promise<RequestTest> {
  const { urlIncludes, urlPattern, urlRegex, method, resourceType: type, headerMatchers = [] } = matchers;
  if (urlPattern && urlRegex) throw invalid("Both urlPattern and urlRegex are given.", "Pass one of them.");
  if (urlPattern && !/^(?:\*|http)/.test(urlPattern))
    throw invalid("urlPattern must fit the whole URL, so this one fits none.", "Start it with *, or use urlIncludes.");
  const tests: RequestTest[] = [];
  if (method) tests.push(({ request }) => request.method.toUpperCase() === method.toUpperCase());
  if (type) tests.push((paused) => pausedType(paused.resourceType) === pausedType(type));
  if (urlIncludes) tests.push(({ request }) => request.url.includes(urlIncludes));
  if (urlPattern) tests.push(({ request }) => matchesPattern(urlPattern, request.url));
  if (urlRegex) {
    const matches = await compileRegex(urlRegex);
    tests.push(({ request }) => matches(request.url));
  }
  for (const header of headerMatchers) tests.push(await compileHeader(header));
  if (tests.length) return (request) => tests.every((holds) => holds(request));
  throw invalid("The rule has no matcher.", `Pass one or more of: ${Object.keys(matcherArguments).join(", ")}.`);
}

/** Chrome gives a paused request of any of these three kinds the type XHR. */
function pausedType(type: string): string {
  return type.toLowerCase().replace(/^(?:fetch|eventsource)$/, "xhr");
}

async function compileHeader(header: NonNullable<Matchers["headerMatchers"]>[number]): Promise<RequestTest> {
  const { valueIncludes = "", valueRegex } = header;
  const name = header.name.toLowerCase();
  // Whether a rule matched would give the value away, a character at a time.
  if (suggestsCredential(name))
    throw new Failure("policy_denied", `${name} holds a credential, so no rule may match on it.`, "Match on the URL.");
  if (!valueIncludes && !valueRegex)
    throw invalid(`The matcher of ${name} is empty.`, "Pass valueIncludes or valueRegex.");
  const matches = valueRegex ? await compileRegex(valueRegex) : undefined;
  return ({ request }) =>
    Object.entries(request.headers).some(
      ([sent, value]) => sent.toLowerCase() === name && value.includes(valueIncludes) && (matches?.(value) ?? true),
    );
}

/** RE2 never backtracks, so no expression can stall the daemon that all sessions share. */
async function compileRegex(source: string): Promise<(text: string) => boolean> {
  const { RE2JS } = await import("re2js");
  let regex: InstanceType<typeof RE2JS>;
  try {
    regex = RE2JS.compile(RE2JS.translateRegExp(source));
  } catch (error) {
    const next =
      "Lookaround and backreferences are not supported; for an exception, add a continue rule of higher priority.";
    throw invalid(`The regular expression cannot be used: ${messageOf(error)}.`, next);
  }
  if (regex.programSize() > MAX_REGEX_SIZE)
    throw new Failure(
      "limit_exceeded",
      "The regular expression is too large.",
      "Use smaller counts, or several rules.",
    );
  return (text) => regex.test(text.slice(0, MAX_REGEX_TEXT_CHARS));
}

export function matchesPattern(pattern: string, text: string): boolean {
  const [first = "", ...parts] = pattern.split("*");
  const last = parts.pop();
  if (last === undefined) return text === first;
  let from = first.length;
  for (const part of parts) {
    const at = text.indexOf(part, from);
    if (at < 0) return false;
    from = at + part.length;
  }
  return text.startsWith(first) && text.endsWith(last) && from <= text.length - last.length;
}

function invalid(message: string, next: string): Failure {
  return new Failure("invalid_argument", message, next);
}
