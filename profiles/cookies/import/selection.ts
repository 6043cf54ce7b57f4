import { Failure } from "../../../lib/base/failure.ts";
import { splitList } from "../../../lib/base/text.ts";
import { hostOf } from "../../../lib/policy/urls.ts";
import { isPublicSuffix, parseDomains, siteOf } from "../../identity/domains.ts";
import type { CookieLabel } from "../cookie.ts";

const GOOGLE_SITE = /^(?:google\.[a-z.]+|youtube\.com)$/;
const GOOGLE_ACCOUNT_COOKIE =
  /^(?:__Secure-|__Host-)?(?:(?:[13]P)?(?:H|S|L|O|API|SAPI)?SID(?:CC|TS|RTS)?|GAPS|LOGIN_INFO)$/;

/** Which cookies an import may take. With both domains and names, a cookie must match both. */
export class Selection {
  readonly domains: string[];
  readonly only: string[];
  /** For each cookie name, the hosts to take it from. Undefined means any host. */
  readonly #hostsByName = new Map<string, (string | undefined)[]>();

  constructor(domains: readonly string[] = [], only: readonly string[] = []) {
    this.domains = parseDomains(domains);
    this.only = only.flatMap(splitList);
    if (this.domains.length + this.only.length === 0) throw allowlistMissing("domains: github.com", "only: name");
    for (const item of this.only) {
      if (item.includes("*"))
        throw new Failure(
          "policy_denied",
          `${JSON.stringify(item)} is a wildcard.`,
          "Name each cookie, as name or host:name.",
        );
      // A cookie's name may contain a colon, so the item counts both as `name` and as `host:name`.
      this.#addName(item, undefined);
      const [, typedHost = "", name] = /^((?:https?:\/\/)?[^:]+(?::\d+)?):\s*(.+)$/i.exec(item) ?? [];
      const host = hostOf(typedHost);
      if (name && host && !isPublicSuffix(host)) this.#addName(name, host);
    }
  }

  readonly matches = ({ domain, name }: Pick<CookieLabel, "domain" | "name">): boolean =>
    (this.only.length === 0 || (this.#hostsByName.get(name) ?? []).some((host) => !host || covers(host, domain))) &&
    (this.domains.length === 0 || this.domains.some((named) => covers(named, domain)));

  /** The named domains that match none of these hosts, which suggests a typo or a signed-out site. */
  domainsWithout(hosts: readonly string[]): string[] {
    return this.domains.filter((named) => !hosts.some((host) => covers(named, host)));
  }

  /** localStorage is imported only when whole domains are selected. */
  matchesOrigin(origin: string): boolean {
    return this.only.length === 0 && this.matches({ domain: new URL(origin).hostname, name: "" });
  }

  #addName(name: string, host: string | undefined): void {
    this.#hostsByName.set(name, [...(this.#hostsByName.get(name) ?? []), host]);
  }
}

/** `domains` and `only` are examples in the caller's syntax: flags, or tool arguments. */
export function allowlistMissing(domains: string, only: string): Failure {
  const next = `Name the sites (${domains}) or the cookies (${only}).`;
  return new Failure("invalid_argument", "Cookies are copied only by allowlist, and none was given.", next);
}

/** Whether a cookie belongs to `named` or a subdomain, or is a parent domain's cookie that `named` would be sent. */
function covers(named: string, cookieDomain: string): boolean {
  const shared = cookieDomain.startsWith(".");
  const host = shared ? cookieDomain.slice(1) : cookieDomain;
  if (host === named) return true;
  // A single label, such as "test" or "corp", names one machine and not everything below it.
  if (host.endsWith(`.${named}`)) return named.includes(".") || named === "localhost";
  return shared && named.endsWith(cookieDomain) && !isPublicSuffix(host);
}

/** The allowlist entry that covers this cookie's domain, or else the cookie's site. */
export function domainAmong(domains: readonly string[], cookieDomain: string): string {
  return domains.find((named) => covers(named, cookieDomain)) ?? siteOf(cookieDomain);
}

/** Google rotates these, and using a copy can sign the user's own browser out. */
export function isGoogleAccountCookie({ domain, name }: CookieLabel): boolean {
  return GOOGLE_SITE.test(siteOf(domain)) && (GOOGLE_ACCOUNT_COOKIE.test(name) || /^\.?accounts\./.test(domain));
}

export function sitesOf(cookies: readonly CookieLabel[]): string[] {
  return [...new Set(cookies.map(({ domain }) => siteOf(domain)))];
}
