import type { Protocol } from "devtools-protocol";
import type { Deadline } from "../base/deadline.ts";
import { ignore } from "../base/failure.ts";
import type { CdpConnection } from "./cdp/connection.ts";
import { CdpError, type CdpSession } from "./cdp/session.ts";

export type CookieParam = Protocol.Network.CookieParam;

/** One origin's localStorage. */
export interface OriginStorage {
  origin: string;
  items: { name: string; value: string }[];
}

const STORE_ITEMS = `function (origin, items) {
  if (location.origin !== origin) return false;
  for (const { name, value } of items) localStorage.setItem(name, value);
  return true;
}`;
const EMPTY_PAGE = { responseCode: 200, responseHeaders: [{ name: "content-type", value: "text/html" }], body: "" };

/** The caller must set a time limit: Chrome may be waiting for the user to unlock the keyring. */
export async function getCookies({ root }: CdpConnection): Promise<Protocol.Network.Cookie[]> {
  return (await root.sendUnbounded("Storage.getCookies", {})).cookies;
}

/** Skips any cookie that Chrome rejects. Like `getCookies`, it has no time limit of its own. */
export async function setCookies(connection: CdpConnection, cookies: CookieParam[]): Promise<void> {
  try {
    await connection.root.sendUnbounded("Storage.setCookies", { cookies });
  } catch (error) {
    if (!(error instanceof CdpError)) throw error;
    // One bad cookie fails its whole batch.
    if (cookies.length > 1) await Promise.all(cookies.map((cookie) => setCookies(connection, [cookie])));
  }
}

/** Fills localStorage from a page that never reaches the network. Returns the origins that stored every item. */
export async function setLocalStorage(
  page: CdpSession,
  storage: OriginStorage[],
  deadline: Deadline,
): Promise<string[]> {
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
