import { createServer } from "node:net";
import type { Readable, Writable } from "node:stream";
import { type Deadline, endsWithin } from "../../base/deadline.ts";
import type { Desktop } from "../../base/desktop.ts";
import { Failure, ignore, isFailure } from "../../base/failure.ts";
import { refuseEverydayFolder } from "../../policy/everyday.ts";
import { CdpConnection } from "../cdp/connection.ts";
import { pipeTransport } from "../cdp/pipe.ts";
import type { Transport } from "../cdp/transport.ts";
import { webSocketTransport } from "../cdp/websocket.ts";
import { baseArguments, type ChromeOptions, DRIVEN_ARGUMENTS } from "./arguments.ts";
import { ChromeProcess } from "./process.ts";

const DEFAULT_DEBUG_PORT = 9334;
const CLOSE_TIMEOUT_MS = 3000;
/** A Chrome that is closing may give up its folder before its port. */
const PORT_RELEASE_MS = 3000;
const WAKE_INTERVAL_MS = 500;

interface LaunchOptions extends ChromeOptions {
  executable: string;
  desktop: Desktop;
  /** Without one, Chrome is driven over its pipe and no port listens. */
  debugPort?: number | "auto";
}

export interface LaunchedChrome {
  connection: CdpConnection;
  process: ChromeProcess;
  port: number | undefined;
  /** Such as `Chrome/140.0.7339.80`. */
  product: string;
  /** Loads an unpacked extension until the browser closes. */
  loadExtension(path: string): Promise<unknown>;
  /** Resolves once the process has ended, with its cookies written. */
  close(): Promise<void>;
}

/** Starts a browser under a debugger, with no window yet. */
export async function launchChrome(options: LaunchOptions, deadline: Deadline): Promise<LaunchedChrome> {
  refuseEverydayFolder(options.userDataDir, options.desktop);
  const port = options.debugPort === undefined ? undefined : await choosePort(options.debugPort, deadline);
  deadline.check();
  deadline.waitingFor = "the browser to start";
  const args = [
    ...baseArguments(options),
    ...DRIVEN_ARGUMENTS,
    // The pipe is opened beside a port too: when it breaks, Chrome closes cleanly instead of outliving its owner.
    "--remote-debugging-pipe",
    ...(port === undefined ? [] : [`--remote-debugging-port=${port}`]),
    ...(options.extraArguments ?? []),
  ];
  const chrome = new ChromeProcess(options.executable, args, options.desktop, true);
  const failed = chrome.exited.then(() => Promise.reject(chrome.startFailure()));
  failed.catch(ignore);
  const waking = setInterval(() => chrome.wake(), WAKE_INTERVAL_MS);
  try {
    const transport = port === undefined ? pipeOf(chrome) : await connectToPort(chrome, port, failed, deadline);
    const connection = new CdpConnection(transport);
    void chrome.exited.then(() => connection.close());
    const answered = connection.root.sendUnbounded("Browser.getVersion").catch(() => failed);
    const { product } = await deadline.race(Promise.race([answered, failed]));
    const loadExtension = (path: string) => connection.root.send("Extensions.loadUnpacked", { path });
    return { connection, process: chrome, port, product, loadExtension, close: () => closeChrome(connection, chrome) };
  } catch (error) {
    const stopped = chrome.stop();
    if (!isFailure(error, "timeout", "cancelled")) await stopped;
    throw error;
  } finally {
    clearInterval(waking);
  }
}

async function closeChrome(connection: CdpConnection, chrome: ChromeProcess): Promise<void> {
  chrome.wake();
  // If the WebSocket is already gone, closing the pipe makes Chrome exit too.
  connection.root.send("Browser.close").catch(() => connection.root.isClosed && chrome.child.stdio[3]?.destroy());
  if (!(await endsWithin(CLOSE_TIMEOUT_MS, chrome.exited))) await chrome.stop();
  // Child processes can outlive a browser that crashed.
  await chrome.kill();
}

function pipeOf({ child }: ChromeProcess): Transport {
  return pipeTransport(child.stdio[3] as Writable, child.stdio[4] as Readable);
}

/** The URL is read from this process's own stderr, so it cannot belong to another browser. */
async function connectToPort(
  chrome: ChromeProcess,
  port: number,
  failed: Promise<never>,
  deadline: Deadline,
): Promise<Transport> {
  const announced = new Promise<string>((resolve, reject) => {
    const check = (): void => {
      const url = /DevTools listening on (ws:\/\/\S+)\s/.exec(chrome.output)?.[1];
      // Chrome silently listens on ::1 instead if the port was taken in the meantime.
      if (url?.startsWith(`ws://127.0.0.1:${port}/`)) resolve(url);
      else if (url || chrome.output.includes("Cannot start http server")) reject(portBusy(port));
      else chrome.child.stderr?.once("data", check);
    };
    check();
  });
  return webSocketTransport(await deadline.race(Promise.race([announced, failed])), deadline);
}

async function choosePort(wanted: number | "auto", deadline: Deadline): Promise<number> {
  const givesUpAt = performance.now() + deadline.atMost(PORT_RELEASE_MS);
  for (let attempt = 0; ; attempt++) {
    const port =
      wanted === "auto" ? ((await tryPort(DEFAULT_DEBUG_PORT)) ?? (await tryPort(0))) : await tryPort(wanted);
    if (port !== undefined) return port;
    if (performance.now() >= givesUpAt) throw portBusy(wanted);
    await deadline.backOff(attempt);
  }
}

function tryPort(port: number): Promise<number | undefined> {
  return new Promise((resolve) => {
    const server = createServer().on("error", () => resolve(undefined));
    server.listen(port, "127.0.0.1", () => {
      const { port: bound } = server.address() as { port: number };
      server.close(() => resolve(bound));
    });
  });
}

function portBusy(port: number | "auto"): Failure {
  const next = "Choose another, or pass a bare --debug-port to take a free one. To drive what is there, use --cdp.";
  return new Failure("chrome_failed", `Debugging port ${port} is used by another program.`, next);
}
