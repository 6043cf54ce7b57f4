import { join } from "node:path";
import { setCookies } from "../../lib/chromium/cookies.ts";
import type { TimedContext } from "../context.ts";
import { keyringSample, storePath } from "../cookies/sources/chromium-store.ts";
import { executableFor } from "../identity/executable.ts";
import type { Identity } from "../identity/identity.ts";
import { withScratchBrowser } from "../scratch.ts";
import { guardKeyring } from "./keyring.ts";

/** Checks that run in a scratch browser and leave identities closed. Each throws what a real launch would. */

/** Starts a browser and returns its name and version. With `headless` false it needs a display, but shows nothing. */
export async function tryBrowser(executable: string, context: TimedContext, headless = true): Promise<string> {
  return withScratchBrowser(executable, context, { headless, use: async ({ product }) => product });
}

/** Whether this browser encrypts a new cookie with a key from Linux's keyring. */
export async function usesKeyring(executable: string, context: TimedContext): Promise<boolean> {
  return withScratchBrowser(executable, context, {
    async use(chrome, folder) {
      context.deadline.waitingFor = "the keyring; is it asking to be unlocked?";
      const cookie = { name: "trial", value: "1", domain: "lattices.invalid", expires: Date.now() / 1000 + 3600 };
      await setCookies(chrome.connection, [cookie]);
      await chrome.close();
      const store = storePath(join(folder, "Default"), context.desktop);
      return store !== undefined && keyringSample(store, context.settings.home) !== undefined;
    },
  });
}

/** Throws unless the identity's browser is installed and can read its cookies. Returns its executable. */
export async function checkReadable(identity: Identity, context: TimedContext): Promise<string> {
  const executable = await executableFor(identity, context);
  await guardKeyring(identity, executable, context);
  return executable;
}
