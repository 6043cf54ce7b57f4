import { setTimeout as sleep } from "node:timers/promises";
import { currentDesktop } from "../../../lib/base/desktop.ts";
import { ignore, isFailure } from "../../../lib/base/failure.ts";
import type { Response, Ticket } from "../../../lib/page-api/companion.ts";
import { defaultSettings } from "../../../lib/settings/resolve.ts";
import { decodeMessages, encodeMessage } from "../../../profiles/extension/native-messages.ts";
import { DaemonClient } from "./client.ts";

const RETRY_MS = 500;

/**
 * The native host: it passes the daemon's questions to the extension, and the responses back, until Chrome closes its
 * input. It waits for a daemon and starts none, so that `lattices stop` is final.
 */
export async function serveHost(ticket: Ticket): Promise<void> {
  const session = { id: `companion ${process.pid}`, kind: "terminal", description: "the companion" } as const;
  const context = { session, settings: defaultSettings(), desktop: currentDesktop() };
  using daemon = new DaemonClient(() => context);
  let listening = false;

  const pass = async (response: Response): Promise<void> => {
    if (!listening) return;
    await daemon.request("companionResponds", { folder: ticket.folder, response }).catch((error: unknown) => {
      if (isFailure(error, "limit_exceeded")) return pass({ id: response.id, error: "The page is too large." });
    });
  };
  const listen = async (): Promise<never> => {
    for (;;) {
      listening = await daemon.isRunning().catch(() => false);
      const onProgress = (question: string): void => void process.stdout.write(encodeMessage(question));
      if (listening) await daemon.request("companionListens", ticket, { onProgress }).catch(ignore);
      listening = false;
      await sleep(RETRY_MS);
    }
  };

  const receive = decodeMessages((json) => void pass(JSON.parse(json) as Response));
  const closed = new Promise((resolve) => process.stdin.on("data", receive).on("end", resolve));
  await Promise.race([closed, listen()]);
}
