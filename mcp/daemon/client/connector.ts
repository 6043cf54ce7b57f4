import { connect } from "node:net";
import { endsWithin } from "../../../lib/base/deadline.ts";
import { currentDesktop } from "../../../lib/base/desktop.ts";
import { Failure, type FailureData, ignore } from "../../../lib/base/failure.ts";
import { makePrivateFolder, readTextIfPresent } from "../../../lib/base/files.ts";
import { buildId, isSuperseded, selfCommand } from "../../../lib/base/self.ts";
import type { Topic, TopicEvent, TopicParams } from "../host/topics.ts";
import { type DaemonPaths, daemonPaths, secureSocketFolder } from "../paths.ts";
import { PROTOCOL_VERSION } from "../protocol.ts";
import { DaemonConnection, type Subscription } from "./connection.ts";

const CONNECT_TIMEOUT_MS = 20_000;
const RETRY_MS = 10;

/** Keeps a connection to the daemon, which sessions can share, and renews its subscriptions after a reconnect. */
export class DaemonConnector implements Disposable {
  /** The latest connection, which may have ended. */
  connection: DaemonConnection | undefined;
  readonly #subscriptions = new Set<Subscription>();
  #connecting: Promise<DaemonConnection> | undefined;
  /** Only until it first connects. Otherwise clients of two builds would replace each other's daemon for ever. */
  #mayReplaceDaemon = true;

  constructor() {
    if (process.env.LATTICES_DEBUG === "1") this.subscribe("debug", null, (entry) => console.error(entry.trimEnd()));
  }

  /** Connects if a daemon is running and is not stopping. This starts none. */
  async reach(home: string): Promise<DaemonConnection | undefined> {
    if (this.connection?.isUsable) return this.connection;
    const paths = daemonPaths(home);
    const token = readTextIfPresent(paths.token);
    if (!token) return undefined;
    secureSocketFolder(paths);
    const connection = new DaemonConnection(connect(paths.socket), paths);
    try {
      // After an upgrade this process can no longer start its own build, so it accepts any.
      await connection.greet(token, this.#mayReplaceDaemon && !isSuperseded() ? buildId() : undefined);
    } catch (error) {
      connection.close();
      throw error;
    }
    // Another caller may have connected meanwhile.
    if (this.connection?.isUsable || !connection.isUsable) connection.close();
    else {
      this.connection = connection;
      this.#mayReplaceDaemon = false;
      if (connection.protocol === PROTOCOL_VERSION) for (const one of this.#subscriptions) connection.subscribe(one);
    }
    return this.connection?.isUsable ? this.connection : undefined;
  }

  /** Connects, starting the daemon if need be. Of many clients at once, one starts it and the rest wait. */
  connect(home: string): Promise<DaemonConnection> {
    this.#connecting ??= this.#reachOrStart(home).finally(() => {
      this.#connecting = undefined;
    });
    return this.#connecting;
  }

  /** Listens to a topic whenever there is a connection. This makes none. */
  subscribe<T extends Topic>(topic: T, params: TopicParams<T>, listener: (event: TopicEvent<T>) => void): Disposable {
    const subscription: Subscription = { topic, params, listener };
    this.#subscriptions.add(subscription);
    this.connection?.subscribe(subscription);
    return {
      [Symbol.dispose]: () => {
        this.#subscriptions.delete(subscription);
        this.connection?.unsubscribe(subscription);
      },
    };
  }

  [Symbol.dispose](): void {
    this.connection?.close();
    this.#connecting?.then((connection) => connection.close(), ignore);
  }

  async #reachOrStart(home: string): Promise<DaemonConnection> {
    const paths = daemonPaths(home);
    for (const giveUpAt = performance.now() + CONNECT_TIMEOUT_MS; performance.now() < giveUpAt; ) {
      const connection = await this.reach(home);
      if (connection) return connection;
      if (!(await startDaemon(home, paths))) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
    throw new Failure("daemon_failed", "The daemon did not start.", `See ${paths.log}, or run \`lattices doctor\`.`);
  }
}

/** False if another client is starting one, or an old one has not exited yet. */
async function startDaemon(home: string, paths: DaemonPaths): Promise<boolean> {
  const [{ spawn }, { tryLock }] = await Promise.all([
    import("node:child_process"),
    import("../../../lib/base/lock.ts"),
  ]);
  makePrivateFolder(paths.folder);
  using startLock = tryLock(paths.startLock);
  if (!startLock) return false;
  {
    using daemonLock = tryLock(paths.lock);
    if (!daemonLock) return false;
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
  const line = (await endsWithin(CONNECT_TIMEOUT_MS, report)) ? await report : "";
  child.stdout.destroy();
  child.unref();
  if (line.startsWith("{")) throw Failure.fromData(JSON.parse(line) as FailureData);
  return line !== "";
}
