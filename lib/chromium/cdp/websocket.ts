import type { Deadline } from "../../base/deadline.ts";
import { Failure } from "../../base/failure.ts";
import { keepFromProxy } from "./proxy.ts";
import type { Transport } from "./transport.ts";

export async function webSocketTransport(url: string, deadline: Deadline): Promise<Transport> {
  keepFromProxy(url);
  const socket = new WebSocket(url);
  const transport: Transport = { send: (message) => socket.send(message), close: () => socket.close() };
  const opened = new Promise((resolve, reject) => {
    socket.onopen = resolve;
    socket.onerror = () => {
      const next = "Check that the browser is running with that debugging port.";
      reject(new Failure("chrome_failed", `No DevTools endpoint answers at ${new URL(url).host}.`, next));
    };
  });
  socket.onmessage = (event: MessageEvent<string>) => transport.onMessage?.(event.data);
  socket.onclose = () => transport.onClose?.();
  try {
    await deadline.race(opened);
  } catch (error) {
    socket.close();
    throw error;
  }
  return transport;
}
