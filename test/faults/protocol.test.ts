import { expect, test } from "bun:test";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { devNull } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { currentDesktop } from "../../lib/base/desktop.ts";
import { ignore } from "../../lib/base/failure.ts";
import { debugListeners, log, logTo } from "../../lib/base/log.ts";
import { SecretStore } from "../../lib/secrets/store.ts";
import { resolveSettings } from "../../lib/settings/resolve.ts";
import { daemonPaths } from "../../mcp/daemon/paths.ts";
import { eventWriter, PROTOCOL_VERSION } from "../../mcp/daemon/protocol.ts";
import { BINARY, newUser, sharedUser } from "../support/lattices.ts";
import { stateFolder } from "../support/processes.ts";
import { scratchFolder } from "../support/scratch.ts";
import { html, startSite, until } from "../support/site.ts";
import { startShop } from "./shop.ts";

const shop = startShop();

/** `lattices mcp` with no SDK in between. Each line of its stdout must be JSON. */
function rawServer({ env, home }) {
  const child = Bun.spawn([BINARY, "mcp"], { env, cwd: home, stdin: "pipe" });
  const messages = [];
  createInterface({ input: Readable.fromWeb(child.stdout) }).on("line", (line) => messages.push(JSON.parse(line)));
  const write = async (line) => {
    await child.stdin.write(`${line}\n`);
    await child.stdin.flush();
  };
  return {
    child,
    messages,
    write,
    call: (id, name, args) =>
      write(JSON.stringify({ method: "tools/call", params: { name, arguments: args }, jsonrpc: "2.0", id })),
    answerTo: (id) => until(() => messages.find((message) => message.id === id)),
  };
}

/** Sends one request to a real daemon as a client would, and returns all that comes back. */
async function askDaemon(user, token, request, greeting = { protocol: PROTOCOL_VERSION }) {
  const socket = connect(daemonPaths(stateFolder(user)).socket).on("error", () => {});
  const open = { type: "open", session: request.context.session.id };
  socket.write(
    [{ type: "hello", token, ...greeting }, open, request].map((message) => `${JSON.stringify(message)}\n`).join(""),
  );
  const messages = [];
  for await (const line of createInterface({ input: socket })) {
    if (messages.push(JSON.parse(line)) && messages.at(-1).id) break;
  }
  socket.destroy();
  return messages;
}

test("listing the tools, waitMs 0 and an oversized call start no daemon", async () => {
  const user = newUser();
  const agent = await user.connect();
  await agent.client.listTools();
  expect((await agent.fail("open", { url: shop.plain, waitMs: 0 })).error).toBe("timeout");
  expect((await agent.fail("click", { name: "Press", timeoutMs: 0 })).error).toBe("timeout");
  expect((await agent.fail("type", { text: "x".repeat(17 * 2 ** 20) })).error).toBe("limit_exceeded");
  expect(existsSync(stateFolder(user))).toBe(false);
  expect((await agent.fail("type", { text: "x".repeat(1_000_001) })).error).toBe("limit_exceeded");
  await user.stop();
});

test("bad lines are answered, stdout holds only protocol, and closing stdin ends a server that is mid-call", async () => {
  const server = rawServer(sharedUser());
  await server.write("not json");
  await server.write('{"id": "odd", "hello": true}');
  await server.call(1, "browser_type", { text: "x".repeat(33 * 2 ** 20), id: 7 });
  expect((await server.answerTo("odd")).error.code).toBe(-32600);
  expect((await server.answerTo(1)).error.message).toContain("32 MiB");
  expect(server.messages[0].error.code).toBe(-32700);
  const silent = shop.silent();
  await server.call(2, "browser_open", { url: silent.url, waitMs: 600_000 });
  await silent.asked();
  await server.child.stdin.end();
  expect(await server.child.exited).toBe(0);
  await silent.dropped();
  expect(server.messages.map(({ jsonrpc }) => jsonrpc)).toEqual(["2.0", "2.0", "2.0"]);
});

test("a long call sends progress, and cancelling it stops the navigation and the click queued behind it", async () => {
  const agent = await sharedUser().connect();
  await agent.call("open", { url: shop.plain });
  const silent = shop.silent();
  const [opening, clicking] = [new AbortController(), new AbortController()];
  const progress = [];
  const onprogress = (notification) => progress.push(notification.progress);
  const open = agent.attempt("open", { url: silent.url, waitMs: 600_000 }, { signal: opening.signal, onprogress });
  await silent.asked();
  const click = agent.attempt("click", { name: "Press", waitMs: 600_000 }, { signal: clicking.signal });
  await until(() => progress.length > 0);
  clicking.abort();
  opening.abort();
  expect((await Promise.allSettled([open, click])).map(({ status }) => status)).toEqual(["rejected", "rejected"]);
  await silent.dropped();
  expect((await agent.call("snapshot")).page).toMatch(/^\[Press\]\(button e\d+\)\n$/);
  await agent.close();
});

test("the daemon serves nobody without the token, no client of another version, and no call that has already run out", async () => {
  const user = sharedUser();
  await user.keeper;
  const context = {
    session: { id: "late", kind: "mcp", description: "late" },
    settings: resolveSettings({}, user.env),
    desktop: currentDesktop(user.env),
  };
  const params = { tool: "browser_open", args: { url: shop.route("/late", "Late"), waitMs: 30_000 } };
  const request = { type: "request", id: 1, operation: "call", params, madeAt: Date.now() - 30_000, context };
  expect(await askDaemon(user, "0".repeat(64), request)).toEqual([]);
  const token = readFileSync(daemonPaths(stateFolder(user)).token, "utf8");
  expect((await askDaemon(user, token, request)).at(-1).failure.error).toBe("timeout");
  const fresh = { ...request, madeAt: Date.now() };
  expect((await askDaemon(user, token, fresh, {})).at(-1).failure.next).toContain("Restart this client");
  expect(shop.received("/late")).toEqual([]);
});

test("a daemon that greets and then falls silent is given up on, told to cancel, and ended by stop --force", async () => {
  const user = newUser();
  const paths = daemonPaths(stateFolder(user));
  mkdirSync(paths.folder, { recursive: true });
  const standIn = Bun.spawn(["sleep", "100"]);
  writeFileSync(paths.token, "token");
  writeFileSync(paths.pid, String(standIn.pid));
  let heard = "";
  const greet = (socket) => void (heard || socket.write(`{"type":"hello","protocol":${PROTOCOL_VERSION}}\n`));
  const note = (_socket, data) => {
    heard += data;
  };
  const wedged = Bun.listen({ unix: paths.socket, socket: { open: greet, data: note } });
  const agent = await user.connect();
  const clicking = agent.fail("click", { name: "Press", waitMs: 2000 });
  await until(() => heard);
  const [refusal, stop] = await Promise.all([clicking, user.cli(["stop", "--force"])]);
  expect(refusal).toMatchObject({ error: "outcome_unknown", next: expect.stringContaining("stop --force") });
  expect([heard.match(/browser_click/g).length, heard.includes('"cancel"'), stop.code]).toEqual([1, true, 0]);
  await standIn.exited;
  expect(standIn.signalCode).toBe("SIGKILL");
  wedged.stop(true);
  await until(async () => !(await agent.attempt("tabs")).isError);
  await user.stop();
});

test("a busy daemon of an older protocol is sent no call, and can still be stopped", async () => {
  const user = newUser();
  const paths = daemonPaths(stateFolder(user));
  mkdirSync(paths.folder, { recursive: true });
  writeFileSync(paths.token, "token");
  const operations = [];
  const older = createServer((socket) => {
    socket.on("error", () => {}).write('{"type":"hello"}\n');
    createInterface({ input: socket }).on("line", (line) => {
      const { type, id, operation } = JSON.parse(line);
      if (type !== "request") return;
      operations.push(operation);
      socket.end(`${JSON.stringify({ type: "result", id, result: { closed: ["work"] } })}\n`);
    });
  }).listen(paths.socket);
  const agent = await user.connect();
  expect(await agent.fail("tabs")).toMatchObject({
    error: "daemon_failed",
    message: expect.stringContaining("another version"),
    next: expect.stringContaining("lattices stop"),
  });
  expect((await user.cli(["stop", "--json"])).data).toEqual({ stopped: true, closed: ["work"] });
  expect(operations).toEqual(["stop"]);
  older.close();
  await user.stop();
});

test("events for a client that does not read are bounded, and flow again once it does", async () => {
  const server = createServer().listen(join(scratchFolder(), "socket"));
  await once(server, "listening");
  const reader = connect(server.address()).pause();
  const [socket] = await once(server, "connection");
  const writeEvent = eventWriter(socket);
  for (let count = 0; count < 400; count++) {
    writeEvent(1, "x".repeat(100_000));
    await new Promise(setImmediate);
  }
  const ids = [];
  createInterface({ input: reader }).on("line", (line) => ids.push(JSON.parse(line).id));
  await until(() => {
    writeEvent(2, "later");
    return ids.includes(2);
  });
  expect(ids.indexOf(2)).toBeWithin(40, 60);
  reader.destroy();
  server.close();
});

test("LATTICES_DEBUG=1 shows a client the debug log of a daemon that another client started", async () => {
  const user = newUser();
  const agent = await user.connect();
  await agent.call("tabs");
  const { stderr } = await user.cli(["browser", "toolsets"], { env: { LATTICES_DEBUG: "1" } });
  expect(stderr).toContain("calls browser_toolsets");
  const logged = readFileSync(daemonPaths(stateFolder(user)).log, "utf8");
  expect(logged).toContain(stderr);
  expect(logged).not.toContain("browser_tabs");
  expect((await user.cli(["browser", "toolsets"])).stderr).toBe("");
  await user.stop();
});

test("LATTICES_DEBUG=1 says what a call waited for", async () => {
  const user = newUser();
  const site = startSite();
  site.route("/", () => html("<button onclick=\"setTimeout(() => this.append('d'), 50)\">Save</button>"));
  await user.cli(["browser", "open", site.url("/")]);
  const { stderr } = await user.cli(["browser", "click", "Save"], { env: { LATTICES_DEBUG: "1" } });
  expect(stderr).toMatch(/t1 waited \d+ ms for timers and animations/);
  await user.stop();
});

test("an ignored error is logged, masked, only while someone is debugging", () => {
  const path = join(scratchFolder(), "daemon.log");
  logTo(path, new SecretStore().mask);
  ignore(new Error("before"));
  debugListeners.add(() => {});
  ignore(new Error("refused /?token=hush"));
  debugListeners.clear();
  logTo(devNull, new SecretStore().mask);
  expect(readFileSync(path, "utf8")).toMatch(/^\S+ ignored: refused \/\?token=\*\*\*\n$/);
});

test("the log is bounded, and holds no credential", () => {
  const path = join(scratchFolder(), "daemon.log");
  logTo(path, new SecretStore().mask);
  const failure = new Error(`https://shop.test/a?token=hush password=hush42 ${"word ".repeat(1000)}`);
  for (let entry = 0; entry < 1200; entry++) log("call failed", failure);
  logTo(devNull, new SecretStore().mask);
  expect(statSync(path).size + statSync(`${path}.1`).size).toBeLessThan(2.01 * 2 ** 20);
  expect(readFileSync(path, "utf8")).not.toContain("hush");
});
