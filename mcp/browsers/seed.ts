import type { Deadline } from "../../lib/base/deadline.ts";
import { Failure } from "../../lib/base/failure.ts";
import type { Delivery, Receipt } from "../../profiles/cookies/import/deliver.ts";
import { identityNamed } from "../../profiles/identity/identity.ts";
import { type BrowserPool, identitySource } from "./browser-pool.ts";
import type { BrowserClient, HeldBrowser } from "./held-browser.ts";

/** Chrome writes localStorage 1 s after a change, and has no command to do it sooner. */
const STORAGE_WRITE_MS = 1500;

/** Writes into an identity, running or not, and returns once that is on disk. */
export async function seedIdentity(
  pool: BrowserPool,
  name: string,
  delivery: Delivery,
  client: BrowserClient,
  deadline: Deadline,
): Promise<Receipt> {
  const { deliver } = await import("../../profiles/cookies/import/deliver.ts");
  const identity = identityNamed(name, client.settings, client.desktop);
  const holder = { description: "a cookie import" };
  try {
    // An import opens no window, so it does not matter in which mode the browser runs.
    const held = await pool.acquire({ ...identitySource(identity, client), wants: {} }, holder, deadline);
    deadline.waitingFor = "the browser to take the cookies; is the keyring asking to be unlocked?";
    const receipt = await deadline.race(deliver(delivery, identity, held.browser, deadline));
    // With no other holder the browser is about to close, which writes everything to disk.
    if (pool.holdersOf(held).length > 1) await saveImport(held, receipt, deadline);
    return receipt;
  } finally {
    await pool.release(holder);
  }
}

async function saveImport(held: HeldBrowser, { storedOrigins }: Receipt, deadline: Deadline): Promise<void> {
  deadline.waitingFor = "the browser to write the import to disk";
  const save = (): Promise<boolean> => deadline.race(held.saveCookies());
  // Saving can only begin in a browser that has a page.
  if (!(await save()) && !(await held.browser.withBlankPage(deadline, save))) {
    const message = "The browser took the cookies, but did not confirm that they are on disk.";
    throw new Failure("chrome_failed", message, "Import again, which replaces the same cookies.");
  }
  if (storedOrigins.length > 0) await deadline.sleep(STORAGE_WRITE_MS);
}
