import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder } from "../../../lib/base/files.ts";
import { getCookies } from "../../../lib/chromium/cookies.ts";
import type { TimedContext } from "../../context.ts";
import { withScratchBrowser } from "../../scratch.ts";
import { byCookieKey, type Cookie, cookieKey } from "../cookie.ts";
import { labelOf, type Rows, writeStore } from "./chromium-store.ts";
import { readLocalState } from "./local-state.ts";

/** Today's Chrome wipes a store older than this, though it encrypts values the same way. */
const OLDEST_MIGRATED_SCHEMA = 23;

/** Has a scratch browser decrypt rows from `userDataDir`. Those that it cannot decrypt are left out. */
export async function decryptInBrowser(
  chosen: Rows,
  userDataDir: string,
  executable: string,
  context: TimedContext,
): Promise<Cookie[]> {
  const decryptAs = (schema: number) =>
    withScratchBrowser(executable, context, {
      prepare(folder) {
        writeStore(join(makePrivateFolder(join(folder, "Default")), "Cookies"), { ...chosen, schema });
        // On Windows the key is in this file, wrapped for the user's account.
        writeFileSync(join(folder, "Local State"), JSON.stringify({ os_crypt: readLocalState(userDataDir).os_crypt }));
      },
      use({ connection }) {
        context.deadline.waitingFor = "the cookies to be decrypted; is the keyring asking to be unlocked?";
        return getCookies(connection);
      },
    });
  let cookies = await decryptAs(Math.max(chosen.schema, OLDEST_MIGRATED_SCHEMA));
  // A browser as old as the store refuses the newer schema instead.
  if (cookies.length === 0 && chosen.schema < OLDEST_MIGRATED_SCHEMA) cookies = await decryptAs(chosen.schema);
  const decrypted = byCookieKey(cookies);
  return chosen.rows.map(labelOf).flatMap((label): Cookie[] => {
    const cookie = decrypted.get(cookieKey(label));
    if (!cookie) return [];
    const { value, secure, httpOnly, sameSite, priority, sourceScheme, sourcePort } = cookie;
    // Chrome stores Secure cookies from http://localhost, but rejects an attempt to set one with that scheme.
    const source = secure && sourceScheme !== "Secure" ? {} : { sourceScheme, sourcePort };
    return [{ ...label, value, secure, httpOnly, sameSite, priority, ...source }];
  });
}
