import { join } from "node:path";
import { keyringSample, storePath } from "../cookies/sources/chromium-store.ts";
import type { Identity } from "../identity/identity.ts";
import { type Surroundings, withScratchBrowser } from "../scratch.ts";
import { guardKeyring } from "./keyring.ts";
import { executableFor } from "./launch.ts";

/** Trials that open no identity. Each throws what a real launch would. */

/** Starts a browser, and returns its name and version. With `headless` false it must reach the display, but shows nothing. */
export async function tryBrowser(executable: string, around: Surroundings, headless = true): Promise<string> {
  return withScratchBrowser(executable, around, {
    headless,
    use: async ({ connection }) => (await connection.root.send("Browser.getVersion")).product,
  });
}

/** Whether this browser encrypts a new cookie with a key from Linux's keyring. */
export async function usesKeyring(executable: string, around: Surroundings): Promise<boolean> {
  return withScratchBrowser(executable, around, {
    async use(chrome, folder) {
      around.deadline.waitingFor = "the keyring; is it asking to be unlocked?";
      const cookie = { name: "trial", value: "1", domain: "lattices.invalid", expires: Date.now() / 1000 + 3600 };
      await chrome.connection.root.sendUnbounded("Storage.setCookies", { cookies: [cookie] });
      await chrome.close();
      const store = storePath(join(folder, "Default"), around.desktop);
      return store !== undefined && keyringSample(store, around.settings.home) !== undefined;
    },
  });
}

/** Whether the identity's browser is installed and can read its cookies. Returns that browser. */
export async function checkReadable(identity: Identity, around: Surroundings): Promise<string> {
  const executable = await executableFor(identity, around.settings, around.desktop);
  await guardKeyring(identity, executable, around);
  return executable;
}

export async function checkStartable(identity: Identity, around: Surroundings): Promise<void> {
  await tryBrowser(await checkReadable(identity, around), around);
}
