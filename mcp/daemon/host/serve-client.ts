import { timingSafeEqual } from "node:crypto";
import type { Socket } from "node:net";
import { Failure, ignore, toFailure } from "../../../lib/base/failure.ts";
import { log } from "../../../lib/base/log.ts";
import type { Caller } from "../../definition/define-tool.ts";
import type { ClientContext, Consent } from "../../session/client.ts";
import { type ClientMessage, MAX_REQUEST_BYTES, type Request, readMessages, writeMessage } from "../protocol.ts";
import type { Daemon } from "./daemon.ts";
import { OPERATIONS, type Operation, type OperationContext } from "./operations.ts";

const MAX_CALLS_AT_ONCE = 256;
const PULSE_MS = 200;

interface Running {
  controller: AbortController;
  answer?(answer: Consent): void;
}

/** Answers one client's requests until its connection ends. */
export function serveClient(daemon: Daemon, socket: Socket, token: string): void {
  const running = new Map<number, Running>();
  let greeted = false;
  let client: ClientContext | undefined;

  const sayLeaving = (): void => writeMessage(socket, { type: "leaving", begun: [...running.keys()] });

  const greet = ({ token: given, build = daemon.build }: Extract<ClientMessage, { type: "hello" }>): void => {
    if (given.length !== token.length || !timingSafeEqual(Buffer.from(given), Buffer.from(token)))
      return void socket.destroy();
    greeted = true;
    if (build !== daemon.build && daemon.isIdle) void daemon.stop();
    if (daemon.isStopping) sayLeaving();
    else {
      daemon.once("stopping", sayLeaving);
      writeMessage(socket, { type: "hello" });
    }
  };

  /** While a request is slow: shows the client that the daemon runs, and makes sure that the browsers do. */
  const pulse = (): void => {
    if (socket.writableLength === 0) writeMessage(socket, { type: "alive" });
    daemon.pool.checkHealth();
  };

  const serve = async ({ id, operation, params, madeAt }: Request, context: ClientContext): Promise<void> => {
    const call: Running = { controller: new AbortController() };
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
    const pulsing = setInterval(pulse, PULSE_MS);
    running.set(id, call);
    daemon.requests++;
    try {
      if (running.size > MAX_CALLS_AT_ONCE) {
        const message = `A connection can have ${MAX_CALLS_AT_ONCE} calls running, so this one did nothing.`;
        throw new Failure("limit_exceeded", message, "Wait for the earlier ones.");
      }
      if (!Object.hasOwn(OPERATIONS, operation))
        throw new Failure("daemon_failed", "The running daemon is too old for this command.", "Run `lattices stop`.");
      const run = OPERATIONS[operation as Operation] as (
        context: OperationContext,
        params: unknown,
      ) => Promise<unknown>;
      writeMessage(socket, { type: "result", id, result: await run({ daemon, client: context, caller }, params) });
    } catch (error) {
      const failure = toFailure(error);
      if (failure.code === "internal") log(`${operation} failed`, error);
      writeMessage(socket, { type: "failure", id, failure: failure.toData() });
    } finally {
      clearInterval(pulsing);
      running.delete(id);
      daemon.requests--;
    }
  };

  daemon.connected();
  socket.on("error", ignore).on("close", () => {
    for (const { controller } of running.values()) controller.abort();
    daemon.off("stopping", sayLeaving);
    daemon.disconnected(client);
  });
  readMessages<ClientMessage>(socket, MAX_REQUEST_BYTES, (message) => {
    if (socket.destroyed) return;
    if (message.type === "hello") greet(message);
    else if (!greeted) socket.destroy();
    else if (message.type === "cancel") running.get(message.id)?.controller.abort();
    else if (message.type === "confirmed")
      running.get(message.id)?.answer?.(message.unanswered ? "unanswered" : message.answer);
    else {
      client = message.context ?? client;
      if (client && !daemon.isStopping) void serve(message, client);
    }
  });
}
