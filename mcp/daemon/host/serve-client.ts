import { timingSafeEqual } from "node:crypto";
import type { Socket } from "node:net";
import { Failure, ignore } from "../../../lib/base/failure.ts";
import { log } from "../../../lib/base/log.ts";
import type { Caller } from "../../definition/define-tool.ts";
import { advised } from "../../reply/advice.ts";
import type { Consent } from "../../session/client.ts";
import {
  type ClientMessage,
  checkVersions,
  eventWriter,
  MAX_REQUEST_BYTES,
  PROTOCOL_VERSION,
  type Request,
  readMessages,
  writeMessage,
} from "../protocol.ts";
import type { Daemon } from "./daemon.ts";
import { OPERATIONS, type Operation } from "./operations.ts";
import { TOPICS, type Topic } from "./topics.ts";

const MAX_CALLS_AT_ONCE = 256;
const HEARTBEAT_MS = 200;

type Hello = Extract<ClientMessage, { type: "hello" }>;

interface Running {
  controller: AbortController;
  answer?(answer: Consent): void;
}

/** Serves one connection. When it ends, so do its requests, its subscriptions and the sessions that it opened. */
export function serveClient(daemon: Daemon, socket: Socket, token: string): void {
  const running = new Map<number, Running>();
  const unsubscribers = new Map<number, () => void>();
  const openSessions = new Set<string>();
  const writeEvent = eventWriter(socket);
  let hello: Hello | undefined;

  const sayLeaving = (): void => writeMessage(socket, { type: "leaving", begun: [...running.keys()] });

  const greet = (message: Hello): void => {
    const { token: given, build = daemon.build } = message;
    if (given.length !== token.length || !timingSafeEqual(Buffer.from(given), Buffer.from(token)))
      return void socket.destroy();
    hello = message;
    if (build !== daemon.build && daemon.isIdle) void daemon.stop();
    if (daemon.isStopping) sayLeaving();
    else {
      daemon.once("stopping", sayLeaving);
      writeMessage(socket, { type: "hello", protocol: PROTOCOL_VERSION });
    }
  };

  const serve = async ({ id, operation, params, madeAt, context }: Request): Promise<void> => {
    const call: Running = { controller: new AbortController() };
    const heartbeat = setInterval(() => socket.writableLength || writeMessage(socket, { type: "alive" }), HEARTBEAT_MS);
    running.set(id, call);
    daemon.activeTasks++;
    try {
      checkVersions(operation, { client: hello?.protocol, daemon: PROTOCOL_VERSION });
      if (running.size > MAX_CALLS_AT_ONCE) {
        const message = `A connection can have ${MAX_CALLS_AT_ONCE} calls running, so this one did nothing.`;
        throw new Failure("limit_exceeded", message, "Wait for the earlier ones.");
      }
      if (!Object.hasOwn(OPERATIONS, operation))
        throw new Failure("daemon_failed", "The running daemon is too old for this command.", "Run `lattices stop`.");
      if (operation === "call" && !openSessions.has(context.session.id))
        throw new Error("The session is not open on this connection.");
      const caller: Caller = {
        signal: call.controller.signal,
        madeAt,
        workingFolder: context.workingFolder,
        progress: (message) => writeMessage(socket, { type: "progress", id, message }),
        confirm: (question) =>
          new Promise((resolve) => {
            call.answer = resolve;
            writeMessage(socket, { type: "confirm", id, question });
          }),
      };
      const result = await OPERATIONS[operation as Operation]({ daemon, client: context, caller }, params as never);
      writeMessage(socket, { type: "result", id, result });
    } catch (error) {
      const failure = advised(error);
      if (!(error instanceof Failure)) log(`${operation} failed`, error);
      writeMessage(socket, { type: "failure", id, failure: failure.toData() });
    } finally {
      clearInterval(heartbeat);
      running.delete(id);
      daemon.activeTasks--;
    }
  };

  const subscribe = (id: number, topic: string, params: unknown): void => {
    if (hello?.protocol !== PROTOCOL_VERSION || !Object.hasOwn(TOPICS, topic)) return;
    const push = (event: unknown): void => writeEvent(id, event);
    unsubscribers.set(id, TOPICS[topic as Topic](daemon, params as never, push));
  };

  const cancel = (id: number): void => {
    running.get(id)?.controller.abort();
    unsubscribers.get(id)?.();
    unsubscribers.delete(id);
  };

  daemon.connected();
  socket.on("error", ignore).on("close", () => {
    for (const id of [...running.keys(), ...unsubscribers.keys()]) cancel(id);
    for (const session of openSessions) daemon.closeSession(session);
    daemon.off("stopping", sayLeaving);
    daemon.disconnected();
  });
  readMessages<ClientMessage>(socket, MAX_REQUEST_BYTES, (message) => {
    if (socket.destroyed) return;
    if (message.type === "hello") greet(message);
    else if (!hello) socket.destroy();
    else if (message.type === "open") openSessions.add(message.session);
    else if (message.type === "close" && openSessions.delete(message.session)) daemon.closeSession(message.session);
    else if (message.type === "subscribe") subscribe(message.id, message.topic, message.params);
    else if (message.type === "cancel") cancel(message.id);
    else if (message.type === "confirmed") running.get(message.id)?.answer?.(message.answer);
    else if (message.type === "request" && !daemon.isStopping) void serve(message);
  });
}
