import type { OriginStorage } from "../../../lib/chromium/cookies.ts";
import { hostOf } from "../../../lib/policy/urls.ts";
import type { Cookie, LeftOut } from "../cookie.ts";

export interface CookieFile {
  cookies: Cookie[];
  storage: OriginStorage[];
  leftOut?: LeftOut[];
}

export type FailAtLine = (line: number, problem: string) => never;

/** A cookie as read from a file. `expires` may be in any unit that exporters use. */
type FileEntry = Cookie & { subdomains: boolean };

const YEAR_9999 = 253_402_300_799;

/** Returns the cookie, or a string that says what is wrong with the entry. */
export function toCookie({ subdomains, ...entry }: FileEntry): Cookie | string {
  const host = hostOf(entry.domain);
  if (!host) return "the domain is not a host name";
  if (!entry.path.startsWith("/")) return 'the path does not start with "/"';
  if (`${entry.name}${entry.value}${entry.path}`.includes("\ufffd")) return "the text is not UTF-8; save it as UTF-8";
  // Some exporters mark every cookie as shared, even those that cannot be.
  const canBeShared = !entry.name.startsWith("__Host-") && /\.[\w-]*[a-z][\w-]*$/.test(host);
  return { ...entry, domain: subdomains && canBeShared ? `.${host}` : host, expires: toSeconds(entry.expires ?? 0) };
}

function toSeconds(expiry: number): number | undefined {
  if (expiry <= 0) return undefined;
  // yt-dlp has written Chrome's microseconds since 1601, and Firefox's exporters write milliseconds.
  const seconds = expiry > 1e16 ? expiry / 1e6 - 11_644_473_600 : expiry > 1e12 ? expiry / 1000 : expiry;
  return Math.min(seconds, YEAR_9999);
}
