import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Deadline } from "../../lib/base/deadline.ts";
import { CdpConnection } from "../../lib/chromium/cdp/connection.ts";
import { webSocketTransport } from "../../lib/chromium/cdp/websocket.ts";
import { atEnd, scratchEnv, scratchFolder, TEST_CHROME } from "./scratch.ts";
import { until } from "./site.ts";

/** A Chrome that a user started with a debugging port, and a connection with which the test plays that user. */
export async function startOwnChrome({
  folder = scratchFolder("own chrome"),
  env = scratchEnv(),
  args = [],
  cwd = undefined,
} = {}) {
  const switches = ["--remote-debugging-port=0", "--no-sandbox", ...(env.DISPLAY ? [] : ["--headless"])];
  const child = Bun.spawn([TEST_CHROME, ...switches, `--user-data-dir=${folder}`, ...args, "about:blank"], {
    env,
    cwd,
    stdio: ["ignore", "ignore", "ignore"],
  });
  const stop = async () => {
    child.kill("SIGINT");
    await child.exited;
  };
  atEnd(stop);
  const portFile = join(cwd ?? "", folder, "DevToolsActivePort");
  const [, port, path] = await until(() => existsSync(portFile) && /^(\d+)\n(.+)/.exec(readFileSync(portFile, "utf8")));
  const socketUrl = `ws://127.0.0.1:${port}${path}`;
  return { folder, port, socketUrl, stop, ...(await playUser(socketUrl)) };
}

/** A connection with which the test plays the person at a browser. */
export async function playUser(socketUrl) {
  using deadline = new Deadline(30_000);
  const connection = new CdpConnection(await webSocketTransport(socketUrl, deadline));
  const { root } = connection;
  const pages = async () => (await root.send("Target.getTargets", { filter: [{ type: "page" }] })).targetInfos;
  return {
    root,
    pages,
    urls: async () => (await pages()).map(({ url }) => url),
    /** Opens a tab, and gives a session on it once the page has its title. */
    async open(url, title) {
      const { targetId } = await root.send("Target.createTarget", { url });
      await until(async () => (await pages()).some((page) => page.targetId === targetId && page.title === title));
      const { sessionId } = await root.send("Target.attachToTarget", { targetId, flatten: true });
      return { targetId, session: connection.session(sessionId) };
    },
  };
}

/** A loopback port that nothing can take, and at which nothing listens: the near end of an open connection. */
export async function closedPort() {
  const server = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  const client = await Bun.connect({ hostname: "127.0.0.1", port: server.port, socket: { data() {} } });
  atEnd(() => server.stop(true));
  return client.localPort;
}
