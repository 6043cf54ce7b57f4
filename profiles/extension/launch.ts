import type { Desktop } from "../../lib/base/desktop.ts";
import { resolveLinks } from "../../lib/base/files.ts";
import { log } from "../../lib/base/log.ts";
import type { CdpConnection } from "../../lib/chromium/cdp/connection.ts";
import { TICKET_VARIABLE, type Ticket } from "../../lib/page-api/companion.ts";
import { type Identity, readMetadata } from "../identity/identity.ts";
import { needsLoadingByHand } from "./registration.ts";

/** What a launch does differently for an identity with the companion. */
export interface CompanionLaunch {
  /** To start Chrome with. */
  desktop: Desktop;
  /** For a launch without a debugger. */
  switches: string[];
  /** For a launch with one. It never fails: the browser is of use without the companion. */
  load(connection: CdpConnection): Promise<void>;
}

/** Undefined for an identity without the companion, for which nothing more is loaded or read. */
export async function companionLaunch(
  identity: Identity,
  home: string,
  desktop: Desktop,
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
  // Chrome forgets what a launch has loaded, and would forget the user's own "Load unpacked" with it.
  const isLoaded = isLoadedByHand(identity);
  // MCP clients strip the locale, and without one an extension crashes if its path is not ASCII.
  const locale: Desktop["env"] = desktop.platform === "linux" && !desktop.env.LANG ? { LC_CTYPE: "C.UTF-8" } : {};
  return {
    desktop: { ...desktop, env: { ...locale, ...desktop.env, [TICKET_VARIABLE]: JSON.stringify(ticket) } },
    switches: [
      ...(isLoaded || needsLoadingByHand(undefined, path) ? [] : [`--load-extension=${path}`]),
      // The agent's pages have to run while other windows cover them, and a page that is cached never answers.
      ...(shared ? ["--disable-backgrounding-occluded-windows", "--disable-back-forward-cache"] : []),
    ],
    async load({ root }) {
      if (isLoaded) return;
      await root.send("Extensions.loadUnpacked", { path }).catch((error) => log("could not load the companion", error));
    },
  };
}
