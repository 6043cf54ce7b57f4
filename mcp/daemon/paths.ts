import { createHash } from "node:crypto";
import { lstatSync } from "node:fs";
import { dirname, join } from "node:path";
import { Failure } from "../../lib/base/failure.ts";
import { makePrivateFolder } from "../../lib/base/files.ts";

/** macOS allows 104 bytes for a socket's path, and Linux 108. */
const MAX_SOCKET_BYTES = 100;

export interface DaemonPaths {
  folder: string;
  socket: string;
  token: string;
  pid: string;
  /** Held by the daemon for as long as it lives. */
  lock: string;
  /** Held by the one client that is starting a daemon. */
  startLock: string;
  log: string;
}

export function daemonPaths(home: string, platform: NodeJS.Platform = process.platform): DaemonPaths {
  const folder = join(home, "run");
  const name = (): string => createHash("sha256").update(home).digest("hex").slice(0, 24);
  let socket = join(folder, "daemon.sock");
  if (platform === "win32") socket = `\\\\.\\pipe\\lattices-${name()}`;
  // Not TMPDIR, which differs between a terminal and a client that strips the environment.
  else if (Buffer.byteLength(socket) > MAX_SOCKET_BYTES) socket = `/tmp/lattices-${process.getuid?.()}/${name()}.sock`;
  const inFolder = (file: string): string => join(folder, file);
  return {
    folder,
    socket,
    token: inFolder("daemon.token"),
    pid: inFolder("daemon.pid"),
    lock: inFolder("daemon.lock"),
    startLock: inFolder("start.lock"),
    log: inFolder("daemon.log"),
  };
}

/** A socket outside LATTICES_HOME is in a shared place, where another account could have made its folder first. */
export function secureSocketFolder({ socket, folder }: DaemonPaths): void {
  if (process.platform === "win32" || dirname(socket) === folder) return;
  const stats = lstatSync(makePrivateFolder(dirname(socket)));
  if (stats.isDirectory() && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0) return;
  throw new Failure(
    "daemon_failed",
    `${dirname(socket)} is not yours alone, so the daemon's socket cannot go there.`,
    "Remove it, or use a shorter LATTICES_HOME.",
  );
}
