import { hostOf } from "./urls.ts";

/** An origin, a host and port, or a host, spelt as a browser would. Undefined if it is none of these. */
export function parseOriginPattern(typed: string): string | undefined {
  const [, scheme, host = "", port] = /^(https?:\/\/)?(\[[^\]]*\]|[^/:@?#\\]+)(?::(\d+))?\/?$/i.exec(typed) ?? [];
  const hostname = hostOf(host);
  // A leading dot would suggest that subdomains are included.
  if (!hostname || host.startsWith(".") || Number(port) > 65535) return undefined;
  const address = port ? `${hostname}:${Number(port)}` : hostname;
  return scheme ? new URL(scheme + address).origin : address;
}

/** A pattern without a scheme covers http and https, and then, without a port, every port. None covers subdomains. */
export function matchesOrigin(patterns: string[], origin: string): boolean {
  const url = URL.parse(origin);
  if (url?.protocol !== "http:" && url?.protocol !== "https:") return false;
  const port = url.port || (url.protocol === "https:" ? 443 : 80);
  return [url.origin, url.hostname, `${url.hostname}:${port}`].some((form) => patterns.includes(form));
}
