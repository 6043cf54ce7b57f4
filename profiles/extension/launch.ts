import type { Desktop } from "../../lib/base/desktop.ts";
import { resolveLinks } from "../../lib/base/files.ts";
import { log } from "../../lib/base/log.ts";
import type { LaunchedChrome } from "../../lib/chromium/launch/launch.ts";
import { TICKET_VARIABLE, type Ticket } from "../../lib/page-api/companion.ts";
import type { Context } from "../context.ts";
import { type Identity, readMetadata } from "../identity/identity.ts";
import { needsLoadingByHand } from "./registration.ts";

/** What a launch adds for an identity with the companion. */
interface CompanionLaunch {
  /** Has the variables that Chrome passes on to the native host. */
  desktop: Desktop;
  /** For a launch without a debugger. */
  switches: string[];
  /** For a launch with a debugger. It never throws, as the browser is useful without the companion. */
  load(chrome: LaunchedChrome): Promise<void>;
}

/** Undefined for an identity without the companion, which then skips loading the extension's bundles. */
export async function companionLaunch(
  identity: Identity,
  { settings: { home }, desktop }: Context,
  shared = false,
): Promise<CompanionLaunch | undefined> {
  if (!readMetadata(identity)?.companion) return undefined;
  const [{ isLoadedByHand, writeCompanion }, { extensionFolder }] = await Promise.all([
    import("./install.ts"),
    import("./extension.ts"),
  ]);
  writeCompanion(identity, home, desktop);
  const ticket: Ticket = { folder: resolveLinks(identity.folder), shared };
  const path = extensionFolder(home);
  // Chrome unloads a launch's extension on exit, and would drop the user's own "Load unpacked" along with it.
  const isLoaded = isLoadedByHand(identity);
  // MCP clients strip the locale, and without one an extension crashes if its path is not ASCII.
  const locale: Desktop["env"] = desktop.platform === "linux" && !desktop.env.LANG ? { LC_CTYPE: "C.UTF-8" } : {};
  return {
    desktop: { ...desktop, env: { ...locale, ...desktop.env, [TICKET_VARIABLE]: JSON.stringify(ticket) } },
    switches: [
      ...(isLoaded || needsLoadingByHand(undefined, path) ? [] : [`--load-extension=${path}`]),
      // Pages must keep running behind other windows, and a page in the back/forward cache never answers.
      ...(shared ? ["--disable-backgrounding-occluded-windows", "--disable-back-forward-cache"] : []),
    ],
    async load(chrome) {
      if (!isLoaded) await chrome.loadExtension(path).catch((error) => log("could not load the companion", error));
    },
  };
}
