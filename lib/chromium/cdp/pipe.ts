import type { Readable, Writable } from "node:stream";
import { splitMessages } from "../../base/framing.ts";
import { log } from "../../base/log.ts";
import type { Transport } from "./transport.ts";

const MAX_MESSAGE_BYTES = 256 * 1024 * 1024;

/** Chrome's `--remote-debugging-pipe`: NUL-ended JSON on its descriptors 3 and 4. */
export function pipeTransport(toChrome: Writable, fromChrome: Readable): Transport {
  const transport: Transport = {
    send: (message) => void toChrome.write(`${message}\0`),
    close() {
      toChrome.destroy();
      fromChrome.destroy();
    },
  };
  const receive = splitMessages(
    0,
    MAX_MESSAGE_BYTES,
    (message) => transport.onMessage?.(message),
    (start, end) => transport.onOversize?.(start, end),
  );
  const closed = (): void => transport.onClose?.();
  fromChrome.on("data", (chunk: Buffer) => {
    try {
      receive(chunk);
    } catch (error) {
      // The answers that were lost with it would be waited for in vain.
      log("could not read the browser's pipe", error);
      closed();
    }
  });
  fromChrome.on("end", closed).on("close", closed).on("error", closed);
  toChrome.on("error", closed);
  return transport;
}
