import type { Socket } from "node:net";
import type { FailureData } from "../../lib/base/failure.ts";
import { splitMessages } from "../../lib/base/framing.ts";
import type { ClientContext } from "../session/client.ts";

/** Clients and the daemon exchange lines of JSON. */

export const MAX_ARGUMENT_BYTES = 16 * 1024 * 1024;
export const MAX_REQUEST_BYTES = 2 * MAX_ARGUMENT_BYTES;
export const MAX_ANSWER_BYTES = 256 * 1024 * 1024;

export interface Request {
  type: "request";
  id: number;
  operation: string;
  params: unknown;
  /** By `Date.now()`, the one clock that both processes share. */
  madeAt: number;
  context?: ClientContext;
}

export type ClientMessage =
  /** A client that an upgrade has superseded names no build, as it could not start its own. */
  | { type: "hello"; token: string; build?: string }
  | Request
  | { type: "cancel"; id: number }
  /** `answer` is false for an unanswered question too, as the daemon may be of an older build that reads only it. */
  | { type: "confirmed"; id: number; answer?: boolean; unanswered?: boolean };

export type DaemonMessage =
  | { type: "hello" }
  /** Sent now and then while a request is being served. */
  | { type: "alive" }
  /** The daemon is stopping. It will begin no other request than these, so the rest can go to the next daemon. */
  | { type: "leaving"; begun: number[] }
  | { type: "result"; id: number; result: unknown }
  | { type: "failure"; id: number; failure: FailureData }
  | { type: "progress"; id: number; message: string }
  | { type: "confirm"; id: number; question: string };

export function writeMessage(socket: Socket, message: ClientMessage | DaemonMessage): void {
  if (socket.writable) socket.write(`${JSON.stringify(message)}\n`);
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
