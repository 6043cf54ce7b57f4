import { shorten, withoutPayload } from "../../lib/base/text.ts";
import { isRandom, MASK } from "../../lib/secrets/names.ts";

const MAX_URL_CHARS = 1000;
const MAX_TITLE_CHARS = 200;
/** Path segments after which the next one is a bearer value, whatever it looks like. */
const BEARER_PREFIX =
  /^(?:tokens?|secrets?|reset|reset[-_]password|password[-_]reset|magic(?:[-_]link)?|invites?|verify)$/i;

export function shownUrl(url: string, maxChars = MAX_URL_CHARS): string {
  return shorten(withoutPayload(url), maxChars);
}

/** The URL of an event or a download as CCS's clients expect it: no query, fragment or token-like path segment. */
export function shortenedUrl(address: string): string {
  const url = URL.parse(address);
  if (!url?.host) return shownUrl(address.replace(/[?#].*/s, ""));
  const segments = url.pathname.replace(/;jsessionid=[^/]*/gi, "").split("/");
  const isToken = (segment: string, index: number): boolean =>
    isRandom(segment) ||
    (BEARER_PREFIX.test(segments[index - 1] ?? "") && segment.length >= 8 && /\d|^.{16}/.test(segment));
  return shownUrl(
    `${url.protocol}//${url.host}${segments.map((one, index) => (isToken(one, index) ? MASK : one)).join("/")}`,
  );
}

export function heading({ url, title }: { url: string; title: string }): { url: string; title?: string } {
  return { url: shownUrl(url), title: shorten(title, MAX_TITLE_CHARS) || undefined };
}
