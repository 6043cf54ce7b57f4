import { Failure } from "../base/failure.ts";
import { shorten } from "../base/text.ts";

export const MAX_URL_CHARS = 32_768;
/** Where `lattices config` serves its page. */
export const SETTINGS_PAGE_PATH = "/lattices-settings";

/** The error that an agent gets for this URL, if it is that of the settings page. */
export function settingsPageError(address: string): Failure | undefined {
  const url = URL.parse(address);
  if (url?.pathname !== SETTINGS_PAGE_PATH || !isLoopback(url.hostname)) return undefined;
  const next = { advice: "askForSetting" } as const;
  return new Failure("policy_denied", "lattices' settings page is for the user alone.", next);
}

export function isLoopback(hostname: string): boolean {
  return /^(?:(?:.+\.)?localhost|127(?:\.\d+){3}|\[::1\]|0\.0\.0\.0)$/.test(hostname);
}

/** Whether an agent may be shown or act on a document at this address. */
export function isWebAddress(address: string): boolean {
  return /^(?:https?:|blob:https?:|about:blank|chrome-error:|$)/.test(address);
}

/** Text in which addresses of the page's own origin have become paths, which are shorter to read. */
export function relativeTo(pageUrl: string, text: string): string {
  return text.replaceAll(`${URL.parse(pageUrl)?.origin}/`, "/");
}

/** The address to open for what a user typed. Only http, https and about:blank pass. */
export function openableUrl(typed: string): string {
  const text = typed.trim();
  if (text === "about:blank") return text;
  // In "localhost:3000" the host would parse as a scheme.
  const hasScheme = /^[a-z][a-z\d+.-]*:(?!\d+(?:[/?#]|$))/i.test(text);
  const url = /^[./~]/.test(text) && !text.startsWith("//") ? null : URL.parse(hasScheme ? text : `http://${text}`);
  if (!url) {
    const next = "Give an address such as example.com, localhost:3000 or https://example.com/path.";
    throw new Failure("invalid_argument", `${JSON.stringify(shorten(text, 100))} is not a web address.`, next);
  }
  if (url.protocol !== "http:" && url.protocol !== "https:") {
    const next = "Use http, https or about:blank. For a local file, serve its folder on localhost.";
    throw new Failure("policy_denied", `${url.protocol} addresses are not opened.`, next);
  }
  return hasScheme || isLocal(url) ? url.href : new URL(`https://${text}`).href;
}

/** Development servers and devices seldom have a certificate. */
function isLocal({ hostname, port }: URL): boolean {
  if (port === "443") return false;
  return isLoopback(hostname) || /^[\d.]+$|^\[|^[^.]+$|\.(?:test|local|internal)$/.test(hostname);
}

const HOST = /^(?:[a-z\d_-]{1,63}(?:\.[a-z\d_-]{1,63})*|\[[\da-f:]+\])$/;

/** The host in a domain or an address as people type it: lower case, in ASCII, with no dot at either end. */
export function hostOf(typed: string): string | undefined {
  const bare = typed.replace(/^[a-z][a-z\d+.-]*:\/\//i, "").replace(/^\./, "");
  const host = URL.parse(`http://${bare}`)?.hostname.replace(/\.$/, "");
  return host && HOST.test(host) ? host : undefined;
}

/** The items of lists of domains as people type them. */
export function splitDomains(typed: string): string[] {
  return typed.split(/[\s,;，]+/).filter(Boolean);
}
