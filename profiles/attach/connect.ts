import { existsSync } from "node:fs";
import { join } from "node:path";
import { Failure, isFailure } from "../../lib/base/failure.ts";
import { readTextIfPresent } from "../../lib/base/files.ts";
import type { ConnectedChrome } from "../../lib/chromium/connect.ts";
import { connectOverCdp } from "../../lib/chromium/connect.ts";
import { refuseEverydayFolder } from "../../lib/policy/everyday.ts";
import type { AttachTarget } from "../../lib/settings/schema.ts";
import type { TimedContext } from "../context.ts";
import { lockHolder } from "../identity/chrome-lock.ts";
import { launchCommand } from "./launch-command.ts";
import { isInOtherFolder, refuseEverydayProcess } from "./owner.ts";

export type NotReady = "path_missing" | "browser_not_running" | "endpoint_unreachable";

interface Attachment extends ConnectedChrome {
  /** Host and port only: the rest of the URL can hold a credential. */
  host: string;
  port: number | undefined;
}

/** Connects to a Chrome that the user started. If it is not ready, the failure's `state` says why. */
export async function attachTo(target: AttachTarget, context: TimedContext): Promise<Attachment> {
  const { folder } = target;
  const notReady = (state: NotReady, message: string, advice = "Start Chrome"): Failure =>
    new Failure("chrome_failed", message, `${advice} with: ${launchCommand(target, context)}`, { details: { state } });
  if (folder) refuseEverydayFolder(folder, context.desktop);
  if (folder && !existsSync(folder)) throw notReady("path_missing", `The folder ${folder} does not exist yet.`);

  const recorded = folder && recordedEndpoint(folder);
  const endpoint = target.endpoint ?? recorded;
  const attachment = endpoint ? await connect(new URL(endpoint), target, context) : "closed";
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
  if (!isOpen && !recorded) throw notReady("browser_not_running", `No Chrome is running on ${folder}.`);
  if (!isOpen) throw notReady("endpoint_unreachable", `A Chrome has run on ${folder}, but nothing answers at ${host}.`);
  const problem = host ? `nothing answers at ${host}` : "it has not recorded a debugging port there";
  const advice = "Set the port that it uses, or quit it and start it";
  throw notReady("endpoint_unreachable", `A Chrome is running on ${folder}, but ${problem}.`, advice);
}

/** Chrome records its port only when it was told to choose one. */
function recordedEndpoint(folder: string): string | undefined {
  const [, port, path] = /^(\d+)\s*(\/\S*)?/.exec(readTextIfPresent(join(folder, "DevToolsActivePort")) ?? "") ?? [];
  // The path changes with each launch, so a stale file cannot lead to another browser that has taken the port.
  return URL.parse(path ? `ws://127.0.0.1:${port}${path}` : `http://127.0.0.1:${port}`)?.href;
}

async function connect(
  endpoint: URL,
  { folder }: AttachTarget,
  { desktop, deadline }: TimedContext,
): Promise<Attachment | "closed" | "not_devtools" | "other_folder"> {
  const chrome = await connectOverCdp(endpoint, deadline);
  if (typeof chrome === "string") return chrome;
  try {
    await refuseEverydayProcess(chrome.owner, endpoint, desktop);
    if (!folder || !(await isInOtherFolder(chrome.owner, folder)))
      return { ...chrome, host: endpoint.host, port: Number(endpoint.port) || undefined };
  } catch (error) {
    chrome.connection.close();
    if (isFailure(error, "policy_denied")) throw error;
    return "not_devtools";
  }
  chrome.connection.close();
  return "other_folder";
}
