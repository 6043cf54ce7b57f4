import { Deadline } from "../../lib/base/deadline.ts";
import { webSocketTransport } from "../../lib/chromium/cdp/websocket.ts";
import { atEnd } from "./scratch.ts";

/**
 * Plans one fault at a time for the transports that it wraps. `nth` counts from 1 and from when the fault is planned,
 * among all commands or those of one `method`.
 */
export function faultPlan() {
  let planned;
  const plan = (nth, method, strike) => {
    const struck = Promise.withResolvers();
    planned = { left: nth, method, strike, struck };
    return struck.promise;
  };
  return {
    /** Chrome never gets the command, and its sender gets an error. Resolves with the method. */
    fail: (nth, method = undefined) => plan(nth, method, "fail"),
    /** Holds the command back, and all that follow it. Resolves with a function that lets them through. */
    delay: (nth, method = undefined) => plan(nth, method, "delay"),
    /** Says whether a fault was still waiting. */
    cancel() {
      const waiting = planned !== undefined;
      planned = undefined;
      return waiting;
    },

    wrap(inner) {
      let held;
      const outer = {
        close: () => inner.close(),
        send(message) {
          if (held) return void held.push(message);
          const { id, sessionId, method } = JSON.parse(message);
          if (!planned || (planned.method ?? method) !== method || --planned.left > 0) return inner.send(message);
          const { strike, struck } = planned;
          planned = undefined;
          if (strike === "fail") {
            outer.onMessage(JSON.stringify({ id, sessionId, error: { code: -32000, message: "Injected fault" } }));
            return struck.resolve(method);
          }
          held = [message];
          struck.resolve(() => {
            for (const late of held) inner.send(late);
            held = undefined;
          });
        },
      };
      inner.onMessage = (message) => outer.onMessage?.(message);
      inner.onClose = () => outer.onClose?.();
      return outer;
    },
  };
}

/** An address for `--cdp` that leads to the Chrome at `socketUrl` through `faults`. */
export function relayThrough(faults, socketUrl) {
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      using deadline = new Deadline(30_000);
      server.upgrade(request, { data: faults.wrap(await webSocketTransport(socketUrl, deadline)) });
    },
    websocket: {
      open(socket) {
        socket.data.onMessage = (message) => socket.send(message);
        socket.data.onClose = () => socket.close();
      },
      message: (socket, message) => void socket.data.send(message),
      close: (socket) => void socket.data.close(),
    },
  });
  atEnd(() => void server.stop(true));
  return `ws://127.0.0.1:${server.port}${new URL(socketUrl).pathname}`;
}
