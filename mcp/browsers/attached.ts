import { ATTACHED, type AttachTarget } from "../../lib/settings/schema.ts";
import { attachTo } from "../../profiles/attach/connect.ts";
import type { BrowserClient, BrowserSource } from "./held-browser.ts";

/** A Chrome that the user started. Closing it only ends our connection. */
export function attachedSource(target: AttachTarget, { settings, desktop }: BrowserClient): BrowserSource {
  return {
    key: JSON.stringify([ATTACHED, target.endpoint, target.folder]),
    name: ATTACHED,
    isExternal: true,
    platform: desktop.platform,
    wants: {},
    async start(deadline) {
      const { connection, headless, port } = await attachTo(target, { settings, desktop, deadline });
      return { connection, headless, port, close: async () => connection.close() };
    },
  };
}
