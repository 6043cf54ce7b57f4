import type { Deadline } from "../../../lib/base/deadline.ts";
import type { Browser } from "../../../lib/chromium/browser/browser.ts";
import type { OriginStorage } from "../../../lib/chromium/cookies.ts";
import { getCookies, setCookies, setLocalStorage } from "../../../lib/chromium/cookies.ts";
import type { Identity } from "../../identity/identity.ts";
import { byCookieKey, type Cookie, type CookieLabel, cookieKey, withoutValue } from "../cookie.ts";
import { recordSeeds } from "./seeds.ts";
import { domainAmong } from "./selection.ts";

/** What an import sends to an identity's browser. */
export interface Delivery {
  from: string;
  /** The allowlist, under whose domains the import is recorded. */
  domains: string[];
  cookies: Cookie[];
  storage: OriginStorage[];
}

/** What the browser was seen to hold afterwards. */
export interface Receipt {
  written: CookieLabel[];
  storedOrigins: string[];
}

/** Writes into the identity's running browser, reads back, and records what arrived. */
export async function deliver(
  { from, domains, cookies, storage }: Delivery,
  identity: Identity,
  browser: Browser,
  deadline: Deadline,
): Promise<Receipt> {
  deadline.check();
  await deadline.race(setCookies(browser.connection, cookies));
  const stored = byCookieKey(await deadline.race(getCookies(browser.connection)));
  const written = cookies.flatMap((cookie) => {
    const { value, session, expires } = stored.get(cookieKey(cookie)) ?? {};
    // Chrome's expiry is used, as it caps a cookie's life at 400 days.
    return value === cookie.value ? [withoutValue({ ...cookie, expires: session ? undefined : expires })] : [];
  });
  const storedOrigins =
    storage.length > 0 ? await browser.withBlankPage(deadline, (page) => setLocalStorage(page, storage, deadline)) : [];
  const byDomain = Map.groupBy(written, ({ domain }) => domainAmong(domains, domain));
  for (const origin of storedOrigins) {
    const domain = domainAmong(domains, new URL(origin).hostname);
    byDomain.set(domain, byDomain.get(domain) ?? []);
  }
  recordSeeds(identity, from, byDomain);
  return { written, storedOrigins };
}
