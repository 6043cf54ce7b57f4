import { Failure } from "../../lib/base/failure.ts";
import { hostOf } from "../../lib/policy/urls.ts";
import { isPublicSuffix } from "../identity/domains.ts";

/** An entry's site, from a host or an address as people type it. Errors do not quote it, as it may hold a password. */
export function parseSite(typed: string): string {
  const next = "Name the one host of the sign-in page, such as github.com or localhost:3000.";
  const authority = typed
    .trim()
    .replace(/^https?:\/\//i, "")
    .replace(/[/\\?#].*/s, "");
  if (authority.includes("*")) throw new Failure("policy_denied", "--site cannot be a wildcard.", next);
  const host = /^\.|[,;]|:$/.test(authority.split("@").at(-1) ?? "") ? undefined : hostOf(authority);
  if (!host) throw new Failure("invalid_argument", "--site is not a host or a web address.", next);
  if (isPublicSuffix(host))
    throw new Failure("policy_denied", `${host} is a public suffix, which unrelated sites share.`, next);
  // A URL would drop its scheme's default port.
  const port = /:(\d+)$/.exec(authority)?.[1];
  return port ? `${host}:${Number(port)}` : host;
}
