import { setTimeout as sleep } from "node:timers/promises";
import { currentDesktop } from "../../../lib/base/desktop.ts";
import { ignore, isFailure } from "../../../lib/base/failure.ts";
import type { Response, Ticket } from "../../../lib/page-api/companion.ts";
import { defaultSettings } from "../../../lib/settings/resolve.ts";
import { decodeMessages, encodeMessage } from "../../../profiles/extension/native-messages.ts";
import { DaemonClient } from "./client.ts";
import { DaemonConnector } from "./connector.ts";

const RETRY_MS = 500;

/**
 * The native host: it passes the daemon's questions to the extension, and the responses back, until Chrome closes its
 * input. It waits for a daemon and starts none, so that `lattices stop` is final.
 */
export async function serveHost(ticket: Ticket): Promise<void> {
  const session = { id: `companion ${process.pid}`, kind: "terminal", description: "the companion" } as const;
  const context = { session, settings: defaultSettings(), desktop: currentDesktop() };
  using connector = new DaemonConnector();
  using daemon = new DaemonClient(() => context, connector);
  connector.subscribe("companion", ticket, (question) => process.stdout.write(encodeMessage(JSON.stringify(question))));

  const forward = async (response: Response): Promise<void> => {
    if (!connector.connection?.isUsable) return;
    await daemon.request("companionResponse", { folder: ticket.folder, response }).catch((error: unknown) => {
      if (isFailure(error, "limit_exceeded")) return forward({ id: response.id, error: "The page is too large." });
    });
  };
  const stayConnected = async (): Promise<never> => {
    for (;;) {
      if (await daemon.isRunning().catch(ignore)) await daemon.disconnected();
      await sleep(RETRY_MS);
    }
  };

  const receive = decodeMessages((json) => void forward(JSON.parse(json) as Response));
  const closed = new Promise((resolve) => process.stdin.on("data", receive).on("end", resolve));
  await Promise.race([closed, stayConnected()]);
}
