import { shorten } from "../../lib/base/text.ts";
import { maskUrl, redactUrl } from "../../lib/secrets/redact.ts";

const MAX_URL_CHARS = 1000;
const MAX_TITLE_CHARS = 200;

export function shownUrl(url: string): string {
  return shorten(maskUrl(url), MAX_URL_CHARS);
}

/** The URL of a request, a download or an event. */
export function shownRequestUrl(url: string): string {
  return shorten(redactUrl(url), MAX_URL_CHARS);
}

export function heading({ url, title }: { url: string; title: string }): { url: string; title?: string } {
  return { url: shownUrl(url), title: shorten(title, MAX_TITLE_CHARS) || undefined };
}
