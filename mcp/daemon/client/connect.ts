import { connect } from "node:net";
import { endsWithin } from "../../../lib/base/deadline.ts";
import { currentDesktop } from "../../../lib/base/desktop.ts";
import { Failure, type FailureData } from "../../../lib/base/failure.ts";
import { makePrivateFolder, readTextIfPresent } from "../../../lib/base/files.ts";
import { buildId, isSuperseded, selfCommand } from "../../../lib/base/self.ts";
import { type DaemonPaths, daemonPaths, secureSocketFolder } from "../paths.ts";
import { Link } from "./link.ts";

const CONNECT_MS = 20_000;
const RETRY_MS = 10;

/** Only a client's first meeting can replace a daemon, or clients of two builds would take turns for ever. */
let hasMetDaemon = false;

/** Reaches the running daemon, if there is one that stays. */
export async function reachDaemon(home: string): Promise<Link | undefined> {
  const paths = daemonPaths(home);
  const token = readTextIfPresent(paths.token);
  if (!token) return undefined;
  secureSocketFolder(paths);
  const link = new Link(connect(paths.socket), paths);
  try {
    await link.greet(token, hasMetDaemon || isSuperseded() ? undefined : buildId());
  } catch (error) {
    link.close();
    throw error;
  }
  hasMetDaemon ||= link.isUsable;
  if (link.isUsable) return link;
  link.close();
  return undefined;
}

/** Reaches the daemon, starting it if need be. Of many clients at once, one starts it and the rest wait. */
export async function ensureDaemon(home: string): Promise<Link> {
  const paths = daemonPaths(home);
  for (const giveUpAt = performance.now() + CONNECT_MS; performance.now() < giveUpAt; ) {
    const link = await reachDaemon(home);
    if (link) return link;
    if (!(await startDaemon(home, paths))) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
  throw new Failure("daemon_failed", "The daemon did not start.", `See ${paths.log}, or run \`lattices doctor\`.`);
}

/** False if another client is starting one, or an old one has yet to go. */
async function startDaemon(home: string, paths: DaemonPaths): Promise<boolean> {
  const [{ spawn }, { tryLock }] = await Promise.all([
    import("node:child_process"),
    import("../../../lib/base/lock.ts"),
  ]);
  makePrivateFolder(paths.folder);
  using starting = tryLock(paths.startLock);
  if (!starting) return false;
  {
    using vacancy = tryLock(paths.lock);
    if (!vacancy) return false;
  }
  const [command, ...args] = selfCommand();
  // Bun would send the daemon's loopback traffic to a proxy. Chrome gets the client's own proxy settings.
  const inherited = Object.entries({ ...currentDesktop().env, DENO_DIR: process.env.DENO_DIR }).filter(
    ([name]) => !/_proxy$/i.test(name),
  );
  const env = { ...Object.fromEntries(inherited), LATTICES_HOME: home };
  const child = spawn(command, [...args, "daemon"], {
    cwd: paths.folder,
    env,
    detached: true,
    windowsHide: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const report = new Promise<string>((resolve, reject) => {
    child.stdout
      .setEncoding("utf8")
      .once("data", resolve)
      .once("close", () => resolve(""));
    child.on("error", (error) =>
      reject(
        new Failure(
          "daemon_failed",
          `The daemon could not be started: ${error.message}.`,
          "If lattices was upgraded, restart this client.",
        ),
      ),
    );
  });
  const line = (await endsWithin(CONNECT_MS, report)) ? await report : "";
  child.stdout.destroy();
  child.unref();
  if (line.startsWith("{")) throw Failure.fromData(JSON.parse(line) as FailureData);
  return line !== "";
}
