import type { Socket } from "node:net";
import { Failure, type FailureData } from "../../lib/base/failure.ts";
import { splitMessages } from "../../lib/base/framing.ts";
import type { ClientContext, Consent } from "../session/client.ts";

/**
 * Clients and the daemon exchange lines of JSON. Raise this number when a message, an operation or a topic changes in
 * a way that the other side would misread. The greeting, `status` and `stop` must work between any two versions.
 */
export const PROTOCOL_VERSION = 2;

export const MAX_ARGUMENT_BYTES = 16 * 1024 * 1024;
export const MAX_REQUEST_BYTES = 2 * MAX_ARGUMENT_BYTES;
export const MAX_ANSWER_BYTES = 256 * 1024 * 1024;
const MAX_UNSENT_EVENT_BYTES = 4 * 1024 * 1024;

export interface Request {
  type: "request";
  id: number;
  operation: string;
  params: unknown;
  /** By `Date.now()`, the one clock that both processes share. */
  madeAt: number;
  context: ClientContext;
}

export type ClientMessage =
  /** An idle daemon whose build differs from `build` exits, so that the client can start its own. */
  | { type: "hello"; token: string; protocol: number; build?: string }
  /** A session must be open on a connection before its first call there. */
  | { type: "open" | "close"; session: string }
  | Request
  | { type: "subscribe"; id: number; topic: string; params: unknown }
  /** Ends a request or a subscription. */
  | { type: "cancel"; id: number }
  | { type: "confirmed"; id: number; answer: Consent };

export type DaemonMessage =
  | { type: "hello"; protocol: number }
  /** A heartbeat, sent while a request is being served. */
  | { type: "alive" }
  /** The daemon is stopping. Requests that are not in `begun` will never run, so they can go to the next daemon. */
  | { type: "leaving"; begun: number[] }
  | { type: "result"; id: number; result: unknown }
  | { type: "failure"; id: number; failure: FailureData }
  | { type: "progress"; id: number; message: string }
  | { type: "confirm"; id: number; question: string }
  | { type: "event"; id: number; event: unknown };

/** Throws unless the operation can pass between these two versions. A greeting with no version is version 1. */
export function checkVersions(
  operation: string,
  { client = 1, daemon = 1 }: { client?: number; daemon?: number },
): void {
  if (client === daemon || operation === "status" || operation === "stop") return;
  const versions = `protocol ${daemon}, not ${client}`;
  const message = `The running daemon is from another version of lattices (${versions}), so nothing was done.`;
  const next =
    daemon < client
      ? "Run `lattices stop`, which closes its browsers, and try again."
      : "Restart this client, so that it runs the newer lattices.";
  throw new Failure("daemon_failed", message, next);
}

export function writeMessage(socket: Socket, message: ClientMessage | DaemonMessage): void {
  if (socket.writable) socket.write(`${JSON.stringify(message)}\n`);
}

/** Returns a function that sends events, and drops them while too many wait for a client that is not reading. */
export function eventWriter(socket: Socket): (id: number, event: unknown) => void {
  let unsentBytes = 0;
  return (id, event) => {
    if (!socket.writable || unsentBytes > MAX_UNSENT_EVENT_BYTES) return;
    const line = Buffer.from(`${JSON.stringify({ type: "event", id, event } satisfies DaemonMessage)}\n`);
    unsentBytes += line.length;
    socket.write(line, () => {
      unsentBytes -= line.length;
    });
  };
}

/** A line that is too long, or is not JSON, ends the connection. */
export function readMessages<Message>(socket: Socket, maxBytes: number, onMessage: (message: Message) => void): void {
  const receive = splitMessages(10, maxBytes, (line) => onMessage(JSON.parse(line) as Message));
  socket.on("data", (chunk: Buffer) => {
    try {
      receive(chunk);
    } catch {
      socket.destroy();
    }
  });
}
