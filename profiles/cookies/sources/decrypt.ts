import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder } from "../../../lib/base/files.ts";
import { type Surroundings, withScratchBrowser } from "../../scratch.ts";
import { type Cookie, cookieKey } from "../cookie.ts";
import { labelOf, type Rows, writeStore } from "./chromium-store.ts";
import { readLocalState } from "./local-state.ts";

/** Today's Chrome wipes a store older than this, though it encrypts values the same way. */
const OLDEST_MIGRATED_SCHEMA = 23;

/** Has a scratch browser decrypt rows from `userDataDir`. Those that it cannot decrypt are left out. */
export async function decryptInBrowser(
  chosen: Rows,
  userDataDir: string,
  executable: string,
  around: Surroundings,
): Promise<Cookie[]> {
  const attempt = (schema: number): Promise<Cookie[]> =>
    decryptAs({ ...chosen, schema }, userDataDir, executable, around);
  const cookies = await attempt(Math.max(chosen.schema, OLDEST_MIGRATED_SCHEMA));
  // A browser as old as the store refuses the newer schema instead.
  return cookies.length === 0 && chosen.schema < OLDEST_MIGRATED_SCHEMA ? attempt(chosen.schema) : cookies;
}

async function decryptAs(
  chosen: Rows,
  userDataDir: string,
  executable: string,
  around: Surroundings,
): Promise<Cookie[]> {
  const fill = (folder: string): void => {
    writeStore(join(makePrivateFolder(join(folder, "Default")), "Cookies"), chosen);
    // On Windows the key is in this file, wrapped for the user's account.
    writeFileSync(join(folder, "Local State"), JSON.stringify({ os_crypt: readLocalState(userDataDir).os_crypt }));
  };
  const { cookies } = await withScratchBrowser(executable, around, {
    fill,
    use({ connection }) {
      around.deadline.waitingFor = "the cookies to be decrypted; is the keyring asking to be unlocked?";
      return connection.root.sendUnbounded("Storage.getCookies", {});
    },
  });
  const decrypted = new Map(cookies.map((cookie) => [cookieKey(cookie), cookie]));
  return chosen.rows.map(labelOf).flatMap((label): Cookie[] => {
    const cookie = decrypted.get(cookieKey(label));
    if (!cookie) return [];
    const { value, secure, httpOnly, sameSite, priority, sourceScheme, sourcePort } = cookie;
    // Chrome stores Secure cookies from http://localhost, but will not be given one with that scheme.
    const source = secure && sourceScheme !== "Secure" ? {} : { sourceScheme, sourcePort };
    return [{ ...label, value, secure, httpOnly, sameSite, priority, ...source }];
  });
}
