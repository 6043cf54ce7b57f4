import type { Deadline } from "../../../lib/base/deadline.ts";
import { ignore } from "../../../lib/base/failure.ts";
import type { Browser } from "../../../lib/chromium/browser/browser.ts";
import type { CdpConnection } from "../../../lib/chromium/cdp/connection.ts";
import { CdpError, type CdpSession } from "../../../lib/chromium/cdp/session.ts";
import type { Identity } from "../../identity/identity.ts";
import { type Cookie, type CookieLabel, cookieKey, type OriginStorage } from "../cookie.ts";
import { recordSeeds } from "./seeds.ts";
import { domainAmong } from "./selection.ts";

const STORE_ITEMS = `function (origin, items) {
  if (location.origin !== origin) return false;
  for (const { name, value } of items) localStorage.setItem(name, value);
  return true;
}`;
const EMPTY_PAGE = { responseCode: 200, responseHeaders: [{ name: "content-type", value: "text/html" }], body: "" };

/** What an import takes to an identity. */
export interface Delivery {
  from: string;
  /** The allowlist, under whose domains the import is recorded. */
  domains: string[];
  cookies: Cookie[];
  storage: OriginStorage[];
}

/** What the identity's browser held afterwards. */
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
  const written = await writeCookies(browser.connection, cookies);
  const storedOrigins =
    storage.length > 0 ? await browser.withBlankPage(deadline, (page) => writeStorage(page, storage, deadline)) : [];
  const byDomain = Map.groupBy(written, ({ domain }) => domainAmong(domains, domain));
  for (const origin of storedOrigins) {
    const domain = domainAmong(domains, new URL(origin).hostname);
    byDomain.set(domain, byDomain.get(domain) ?? []);
  }
  recordSeeds(identity, from, byDomain);
  return { written, storedOrigins };
}

/** Sets cookies in a running browser, and returns those that it holds afterwards with the same value. */
async function writeCookies({ root }: CdpConnection, cookies: Cookie[]): Promise<CookieLabel[]> {
  const set = async (batch: Cookie[]): Promise<void> => {
    try {
      await root.send("Storage.setCookies", { cookies: batch });
    } catch (error) {
      if (!(error instanceof CdpError)) throw error;
      // One bad cookie fails its whole batch.
      if (batch.length > 1) await Promise.all(batch.map((cookie) => set([cookie])));
    }
  };
  await set(cookies);
  const held = new Map(
    (await root.send("Storage.getCookies", {})).cookies.map((cookie) => [cookieKey(cookie), cookie]),
  );
  return cookies.flatMap((cookie) => {
    const { value, session, expires } = held.get(cookieKey(cookie)) ?? {};
    const { domain, name, path, partitionKey } = cookie;
    // Chrome shortens any life to 400 days.
    return value === cookie.value ? [{ domain, name, path, partitionKey, expires: session ? undefined : expires }] : [];
  });
}

/** Fills localStorage from a page that never reaches the network, and returns the origins that took it all. */
async function writeStorage(page: CdpSession, storage: OriginStorage[], deadline: Deadline): Promise<string[]> {
  page.on("Fetch.requestPaused", ({ requestId }) => {
    page.send("Fetch.fulfillRequest", { requestId, ...EMPTY_PAGE }).catch(ignore);
  });
  await Promise.all([
    page.send("Fetch.enable", {}),
    page.send("Network.enable", {}),
    page.send("Network.setBypassServiceWorker", { bypass: true }),
  ]);
  const written: string[] = [];
  for (const { origin, items } of storage) {
    deadline.check();
    await page.send("Page.navigate", { url: origin });
    const { result } = await page.send("Runtime.evaluate", { expression: "location" });
    const call = {
      objectId: result.objectId,
      functionDeclaration: STORE_ITEMS,
      arguments: [{ value: origin }, { value: items }],
    };
    if ((await page.send("Runtime.callFunctionOn", call)).result.value === true) written.push(origin);
  }
  return written;
}
