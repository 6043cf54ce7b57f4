import { existsSync } from "node:fs";
import { join } from "node:path";
import { Deadline } from "../../lib/base/deadline.ts";
import { Failure, isFailure } from "../../lib/base/failure.ts";
import { readTextIfPresent } from "../../lib/base/files.ts";
import { keepFromProxy } from "../../lib/base/proxy.ts";
import { CdpConnection } from "../../lib/chromium/cdp/connection.ts";
import { webSocketTransport } from "../../lib/chromium/cdp/websocket.ts";
import { refuseEverydayFolder } from "../../lib/policy/everyday.ts";
import { isLoopback } from "../../lib/policy/urls.ts";
import type { AttachTarget } from "../../lib/settings/schema.ts";
import { lockHolder } from "../identity/chrome-lock.ts";
import type { Surroundings } from "../scratch.ts";
import { launchCommand } from "./launch-command.ts";
import { isInOtherFolder, processBehind, refuseEverydayProcess } from "./owner.ts";

const ANSWER_MS = 4000;
const MAX_VERSION_BYTES = 65_536;

export type NotReady = "path_missing" | "browser_not_running" | "endpoint_unreachable";

export interface Attachment {
  connection: CdpConnection;
  /** As `Chrome/140.0.7339.80`. */
  product: string;
  headless: boolean;
  /** Host and port only: the rest of an address can be a credential. */
  address: string;
  port: number | undefined;
}

/** Connects to a Chrome that the user started. Where it is not ready, the failure's `state` says why. */
export async function attachTo(target: AttachTarget, around: Surroundings): Promise<Attachment> {
  const { folder } = target;
  const notReady = (state: NotReady, message: string, advice = "Start Chrome"): Failure =>
    new Failure("chrome_failed", message, `${advice} with: ${launchCommand(target, around)}`, { details: { state } });
  if (folder) refuseEverydayFolder(folder, around.desktop);
  if (folder && !existsSync(folder)) throw notReady("path_missing", `The folder ${folder} does not exist yet.`);

  const announced = folder && announcedEndpoint(folder);
  const endpoint = target.endpoint ?? announced;
  const attachment = endpoint ? await connect(new URL(endpoint), target, around) : "closed";
  if (typeof attachment === "object") return attachment;

  const host = endpoint && new URL(endpoint).host;
  if (attachment === "other_folder") {
    const message = `The Chrome at ${host} is not the one of ${folder}.`;
    throw notReady("browser_not_running", message, "Quit it or choose another port, then start Chrome");
  }
  if (attachment === "not_devtools") {
    const message = `What listens at ${host} does not answer as Chrome's DevTools.`;
    throw notReady("endpoint_unreachable", message, "Check the port, or restart Chrome");
  }
  if (!folder && endpoint?.startsWith("ws")) {
    const advice = `A ws address is new with each launch: give --cdp ${host} alone, or start Chrome`;
    throw notReady("endpoint_unreachable", `No DevTools socket opens at that address of ${host}.`, advice);
  }
  if (!folder) throw notReady("endpoint_unreachable", `Nothing answers at ${host}.`);
  const isOpen = await lockHolder(folder);
  if (!isOpen && !announced) throw notReady("browser_not_running", `No Chrome is running on ${folder}.`);
  if (!isOpen) throw notReady("endpoint_unreachable", `A Chrome has run on ${folder}, but nothing answers at ${host}.`);
  const problem = host ? `nothing answers at ${host}` : "it has not recorded a debugging port there";
  const advice = "Set the port that it uses, or quit it and start it";
  throw notReady("endpoint_unreachable", `A Chrome is running on ${folder}, but ${problem}.`, advice);
}

/** Chrome records its port only when it was told to choose one. */
function announcedEndpoint(folder: string): string | undefined {
  const [, port, path] = /^(\d+)\s*(\/\S*)?/.exec(readTextIfPresent(join(folder, "DevToolsActivePort")) ?? "") ?? [];
  // The path is new with each launch, so a stale file cannot lead to a stranger that has taken the port.
  return URL.parse(path ? `ws://127.0.0.1:${port}${path}` : `http://127.0.0.1:${port}`)?.href;
}

async function connect(
  endpoint: URL,
  { folder }: AttachTarget,
  { desktop, deadline: whole }: Surroundings,
): Promise<Attachment | "closed" | "not_devtools" | "other_folder"> {
  using deadline = new Deadline(ANSWER_MS, whole.signal);
  let connection: CdpConnection | undefined;
  try {
    const socketUrl = endpoint.protocol.startsWith("ws") ? endpoint.href : await askSocketUrl(endpoint, deadline);
    if (!socketUrl) return "closed";
    connection = new CdpConnection(await webSocketTransport(socketUrl, deadline));
    const [{ product, userAgent }, owner] = await deadline.race(
      Promise.all([connection.root.send("Browser.getVersion"), processBehind(connection)]),
    );
    await refuseEverydayProcess(owner, endpoint.host, isLoopback(endpoint.hostname), desktop);
    if (folder && (await isInOtherFolder(owner, folder))) {
      connection.close();
      return "other_folder";
    }
    const port = Number(endpoint.port) || undefined;
    return { connection, product, headless: userAgent.includes("Headless"), address: endpoint.host, port };
  } catch (error) {
    connection?.close();
    whole.check();
    if (isFailure(error, "policy_denied")) throw error;
    return isFailure(error, "chrome_failed") && endpoint.protocol.startsWith("ws") ? "closed" : "not_devtools";
  }
}

/** Undefined if nothing listens. Only the answer's path is taken, so that it cannot send us to another host. */
async function askSocketUrl(endpoint: URL, { signal }: Deadline): Promise<string | undefined> {
  const question = new URL(endpoint);
  question.pathname = `${question.pathname.replace(/\/(?:json\/version\/?)?$/, "")}/json/version`;
  keepFromProxy(question.href);
  const response = await fetch(question, { signal, redirect: "manual" }).catch(() => signal.throwIfAborted());
  if (!response) return undefined;
  let text = "";
  for await (const part of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    text += part;
    if (text.length > MAX_VERSION_BYTES) break;
  }
  const { pathname, search } = new URL((JSON.parse(text) as { webSocketDebuggerUrl: string }).webSocketDebuggerUrl);
  return `${endpoint.origin.replace("http", "ws")}${pathname}${search || endpoint.search}`;
}
