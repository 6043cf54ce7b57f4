import { Deadline } from "../base/deadline.ts";
import { isFailure } from "../base/failure.ts";
import { CdpConnection } from "./cdp/connection.ts";
import { keepFromProxy } from "./cdp/proxy.ts";
import { CdpError } from "./cdp/session.ts";
import { webSocketTransport } from "./cdp/websocket.ts";

const CONNECT_TIMEOUT_MS = 4000;
const MAX_VERSION_BYTES = 65_536;

/** What a browser reports about its own process. A hosted browser may report nothing. */
export interface BrowserProcess {
  pid?: number;
  commandLine?: string;
  /** As on the command line, so it may be relative. */
  userDataDir?: string;
}

export interface ConnectedChrome {
  connection: CdpConnection;
  /** Such as `Chrome/140.0.7339.80`. */
  product: string;
  headless: boolean;
  owner: BrowserProcess;
}

/** Connects to an http or ws DevTools endpoint, or says why it could not. */
export async function connectOverCdp(
  endpoint: URL,
  parent: Deadline,
): Promise<ConnectedChrome | "closed" | "not_devtools"> {
  using deadline = new Deadline(CONNECT_TIMEOUT_MS, parent.signal);
  const isSocket = endpoint.protocol.startsWith("ws");
  let connection: CdpConnection | undefined;
  try {
    const socketUrl = isSocket ? endpoint.href : await fetchSocketUrl(endpoint, deadline);
    if (!socketUrl) return "closed";
    connection = new CdpConnection(await webSocketTransport(socketUrl, deadline));
    const [{ product, userAgent }, owner] = await deadline.race(
      Promise.all([connection.root.send("Browser.getVersion"), describeProcess(connection)]),
    );
    return { connection, product, headless: userAgent.includes("Headless"), owner };
  } catch (error) {
    connection?.close();
    parent.check();
    return isSocket && isFailure(error, "chrome_failed") ? "closed" : "not_devtools";
  }
}

/** Undefined if nothing listens. The host in the response is ignored, so it cannot redirect us to another machine. */
async function fetchSocketUrl(endpoint: URL, { signal }: Deadline): Promise<string | undefined> {
  const url = new URL(endpoint);
  url.pathname = `${url.pathname.replace(/\/(?:json\/version\/?)?$/, "")}/json/version`;
  keepFromProxy(url.href);
  const response = await fetch(url, { signal, redirect: "manual" }).catch(() => signal.throwIfAborted());
  if (!response) return undefined;
  let text = "";
  for await (const part of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    text += part;
    if (text.length > MAX_VERSION_BYTES) break;
  }
  const { pathname, search } = new URL((JSON.parse(text) as { webSocketDebuggerUrl: string }).webSocketDebuggerUrl);
  return `${endpoint.origin.replace("http", "ws")}${pathname}${search || endpoint.search}`;
}

async function describeProcess({ root }: CdpConnection): Promise<BrowserProcess> {
  const unsupported = (error: unknown): undefined => {
    if (!(error instanceof CdpError)) throw error;
  };
  const [system, processes] = await Promise.all([
    root.send("SystemInfo.getInfo").catch(unsupported),
    root.send("SystemInfo.getProcessInfo").catch(unsupported),
  ]);
  const commandLine = system?.commandLine || undefined;
  // Arguments are joined with spaces, and quoted only on Windows. Chrome appends switches of its own; the last one wins.
  const userDataDir = [...(commandLine ?? "").matchAll(/[ "]--?user-data-dir="?(.+?)"?(?= "?--|$)/g)].at(-1)?.[1];
  return { pid: processes?.processInfo.find(({ type }) => type === "browser")?.id, commandLine, userDataDir };
}
