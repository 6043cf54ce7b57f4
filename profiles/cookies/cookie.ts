import type { CookieParam, OriginStorage } from "../../lib/chromium/cookies.ts";

/** A cookie without its value, which is safe to show. */
export interface CookieLabel {
  /** With a leading dot where subdomains are sent the cookie too. */
  domain: string;
  name: string;
  path: string;
  /** In seconds since 1970; none for a session cookie. */
  expires?: number;
  partitionKey?: CookieParam["partitionKey"];
}

export type Cookie = CookieParam & CookieLabel;

/** SameSite as both Chromium and Firefox number it in their stores. Any other number means that the site set none. */
export const STORED_SAME_SITE = ["None", "Lax", "Strict"] as const;

export interface LeftOut {
  cookie: CookieLabel;
  reason: string;
}

export type CookieFilter = (cookie: Pick<CookieLabel, "domain" | "name">) => boolean;

/** The cookies of a source that passed a filter. Their values are fetched only once the import is confirmed. */
export interface Jar {
  labels: CookieLabel[];
  /** Cookies that are known to be unreadable without trying. */
  leftOut: LeftOut[];
  storage: OriginStorage[];
  /** Leaves out any that cannot be decrypted. */
  withValues(labels: readonly CookieLabel[]): Promise<Cookie[]>;
}

/** Two cookies with the same key replace each other. */
export function cookieKey({ domain, name, path, partitionKey }: CookieLabel): string {
  return JSON.stringify([domain, name, path, partitionKey?.topLevelSite, partitionKey?.hasCrossSiteAncestor]);
}

export function hasExpired({ expires }: Pick<CookieLabel, "expires">): boolean {
  return expires !== undefined && expires * 1000 <= Date.now();
}

export function withoutValue({ domain, name, path, expires, partitionKey }: CookieLabel): CookieLabel {
  return { domain, name, path, expires, partitionKey };
}

export function byCookieKey<T extends CookieLabel>(cookies: T[]): Map<string, T> {
  return new Map(cookies.map((cookie) => [cookieKey(cookie), cookie]));
}

/** A jar of cookies that are not encrypted. */
export function plainJar(cookies: Cookie[], storage: OriginStorage[] = [], leftOut: LeftOut[] = []): Jar {
  // Other browsers accept SameSite=None without Secure; Chrome would drop the cookie.
  const accepted = (cookie: Cookie): Cookie =>
    cookie.sameSite === "None" && !cookie.secure ? { ...cookie, sameSite: undefined } : cookie;
  const byKey = byCookieKey(cookies);
  return {
    labels: [...byKey.values()].map(withoutValue),
    leftOut,
    storage,
    withValues: async (labels) => labels.flatMap((label) => byKey.get(cookieKey(label)) ?? []).map(accepted),
  };
}
