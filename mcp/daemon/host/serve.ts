import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chmodSync, existsSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { endsWithin } from "../../../lib/base/deadline.ts";
import { makePrivateFolder } from "../../../lib/base/files.ts";
import { tryLock } from "../../../lib/base/lock.ts";
import { log, logTo } from "../../../lib/base/log.ts";
import { SecretStore } from "../../../lib/secrets/store.ts";
import { pruneSessions } from "../../session/memory.ts";
import { type DaemonPaths, daemonPaths, secureSocketFolder } from "../paths.ts";
import { Daemon } from "./daemon.ts";
import { serveClient } from "./serve-client.ts";

const UPKEEP_MS = 1000;
const PRUNE_MS = 24 * 60 * 60 * 1000;
const HAS_SOCKET_FILE = process.platform !== "win32";

/** Serves one LATTICES_HOME until the daemon stops, or returns at once if another daemon does. */
export async function serveDaemon(home: string, onListening: () => void): Promise<void> {
  process.umask(0o077);
  const paths = daemonPaths(home);
  makePrivateFolder(paths.folder);
  for (const folder of [home, paths.folder]) chmodSync(folder, 0o700);
  using lock = tryLock(paths.lock);
  if (!lock) return;
  const daemon = new Daemon();
  const stores = (): SecretStore[] => [new SecretStore(), ...daemon.sessions.map(({ secrets }) => secrets)];
  logTo(paths.log, (entry) => stores().reduce((text, secrets) => secrets.mask(text), entry));
  process.on("uncaughtException", (error) => log("uncaught exception", error));
  process.on("unhandledRejection", (error) => log("unhandled rejection", error));

  const token = randomBytes(32).toString("hex");
  const sockets = new Set<Socket>();
  const listen = (): Promise<void> =>
    publish(paths, token, (socket) => {
      sockets.add(socket.on("close", () => sockets.delete(socket)));
      serveClient(daemon, socket, token);
    });
  await listen();
  onListening();
  log(`daemon ${daemon.build} started with pid ${process.pid}`);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => void daemon.stop());
  const prune = (): void =>
    pruneSessions(
      home,
      daemon.sessions.map(({ memory }) => memory),
    );
  setTimeout(prune, 1000);
  setInterval(prune, PRUNE_MS);

  // People and cleaners of /tmp delete files, and a daemon that nobody can reach would hold its browsers for ever.
  const lockFile = (): number | undefined => statSync(paths.lock, { throwIfNoEntry: false })?.ino;
  const ownLock = lockFile();
  const published = [paths.token, ...(HAS_SOCKET_FILE ? [paths.socket] : [])];
  setInterval(() => {
    if (lockFile() !== ownLock) void daemon.stop();
    else if (!published.every(existsSync)) listen().catch((error: unknown) => log("could not listen again", error));
  }, UPKEEP_MS);

  await daemon.stopped;
  // Lets the answer to `stop` be written first.
  await new Promise(setImmediate);
  await endsWithin(500, Promise.all([...sockets].map((socket) => new Promise<void>((resolve) => socket.end(resolve)))));
  if (lockFile() === ownLock) for (const path of [...published, paths.pid]) rmSync(path, { force: true });
}

async function publish(paths: DaemonPaths, token: string, onConnection: (socket: Socket) => void): Promise<void> {
  writeFileSync(paths.pid, String(process.pid), { mode: 0o600 });
  writeFileSync(paths.token, token, { mode: 0o600 });
  secureSocketFolder(paths);
  // This process holds the lock, so a socket file that is still there is a dead daemon's.
  if (HAS_SOCKET_FILE) rmSync(paths.socket, { force: true });
  await once(createServer(onConnection).listen(paths.socket), "listening");
  if (HAS_SOCKET_FILE) chmodSync(paths.socket, 0o600);
}
