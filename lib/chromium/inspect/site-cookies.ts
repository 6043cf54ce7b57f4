import type { Protocol } from "devtools-protocol";
import type { Deadline } from "../../base/deadline.ts";
import { CdpError } from "../cdp/session.ts";
import type { ChromiumTab } from "../tab.ts";

export type SiteCookie = Protocol.Network.Cookie;

/** Those that the page's host is sent, on any path. */
export async function siteCookies(tab: ChromiumTab, deadline: Deadline): Promise<SiteCookie[]> {
  const host = new URL(tab.url).hostname;
  const isBelow = (parent: string): boolean => `.${host}`.endsWith(parent);
  const { cookies } = await deadline.race(tab.cdp.send("Storage.getCookies", {}));
  return cookies
    .filter(({ domain }) => domain === host || (domain.startsWith(".") && isBelow(domain)))
    .filter(({ partitionKey }) => !partitionKey || isBelow(`.${URL.parse(partitionKey.topLevelSite)?.hostname}`))
    .sort((a, b) => a.name.localeCompare(b.name));
}

/** Gives how many changed, or Chrome's refusal. A cookie that exists keeps its scope and its flags. */
export async function changeCookies(
  tab: ChromiumTab,
  deadline: Deadline,
  only: string | undefined,
  value: string | undefined,
): Promise<number | string> {
  const existing = (await siteCookies(tab, deadline)).filter(({ name }) => (only ?? name) === name);
  deadline.check();
  if (only === undefined || value === undefined) {
    for (const { name, domain, path, partitionKey } of existing)
      await deadline.race(tab.cdp.send("Network.deleteCookies", { name, domain, path, partitionKey }));
    return existing.length;
  }
  const cookies = existing.length
    ? existing.map(({ size: _size, session, expires, ...cookie }) => ({
        ...cookie,
        value,
        expires: session ? undefined : expires,
      }))
    : [{ name: only, value, url: new URL(tab.url).origin, path: "/" }];
  try {
    await deadline.race(tab.cdp.send("Network.setCookies", { cookies }));
    return cookies.length;
  } catch (error) {
    if (error instanceof CdpError) return "that is not a valid cookie";
    throw error;
  }
}
