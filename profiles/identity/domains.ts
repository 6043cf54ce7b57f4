import { parse } from "tldts";
import { Failure } from "../../lib/base/failure.ts";
import { shorten } from "../../lib/base/text.ts";
import { hostOf, splitDomains } from "../../lib/policy/urls.ts";

const MAX_DOMAINS = 200;

/** Whether unrelated owners share this name, as they do `co.uk` and `github.io`. */
export function isPublicSuffix(host: string): boolean {
  const { publicSuffix, isIcann, isPrivate } = parse(host, { allowPrivateDomains: true });
  return publicSuffix === host && Boolean(isIcann || isPrivate);
}

/** The registrable domain of a cookie's host, or the host itself where it has none. */
export function siteOf(host: string): string {
  const bare = host.replace(/^\./, "");
  return parse(bare, { allowPrivateDomains: true }).domain ?? bare;
}

/** Normalises an allowlist, whose items may be lists themselves. Wildcards and public suffixes are refused. */
export function parseDomains(input: readonly string[]): string[] {
  const items = input.flatMap(splitDomains);
  if (items.length > MAX_DOMAINS) {
    throw new Failure("limit_exceeded", `More than ${MAX_DOMAINS} domains are named.`, "Name only the sites needed.");
  }
  return [...new Set(items.map(parseDomain))];
}

function parseDomain(input: string): string {
  const quoted = JSON.stringify(shorten(input, 80));
  const host = hostOf(input);
  if (host && !isPublicSuffix(host)) return host;
  const next = "Name each site, such as github.com; its subdomains are included.";
  if (host) throw new Failure("policy_denied", `${quoted} is a public suffix, which unrelated sites share.`, next);
  if (input.includes("*")) throw new Failure("policy_denied", `${quoted} is a wildcard.`, next);
  throw new Failure("invalid_argument", `${quoted} is not a domain.`, next);
}
