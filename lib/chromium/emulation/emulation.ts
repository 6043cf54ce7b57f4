import type { Protocol } from "devtools-protocol";
import type { Deadline } from "../../base/deadline.ts";
import geolocationSource from "../../generated/geolocation.bundle.txt" with { type: "text" };
import type { Coordinates } from "../../injected/inspect/geolocation.entry.ts";
import type { Setup, Tab } from "../../tab/tab.ts";
import type { CdpSession } from "../cdp/session.ts";
import { type Device, userAgentOf } from "./devices.ts";
import { setViewport } from "./viewport.ts";

const KBIT = 1000 / 8;

/** The presets of Chrome's Network panel: milliseconds, and bytes a second. */
export const NETWORKS = {
  offline: { offline: true, latency: 0, downloadThroughput: -1, uploadThroughput: -1 },
  "3g": { offline: false, latency: 2000, downloadThroughput: 400 * KBIT, uploadThroughput: 400 * KBIT },
  "slow-4g": { offline: false, latency: 562.5, downloadThroughput: 1440 * KBIT, uploadThroughput: 675 * KBIT },
  "fast-4g": { offline: false, latency: 165, downloadThroughput: 8100 * KBIT, uploadThroughput: 1350 * KBIT },
} satisfies Record<string, Protocol.Network.EmulateNetworkConditionsRequest>;

export interface Emulation {
  device?: Device;
  colorScheme?: "light" | "dark";
  reducedMotion?: boolean;
  locale?: string;
  timezone?: string;
  geolocation?: Coordinates;
  network?: keyof typeof NETWORKS;
  cpu?: number;
}

const emulations = new WeakMap<Tab, Emulation>();
const placeScripts = new WeakMap<CdpSession, Promise<{ identifier: string }>>();

export function emulationOf(tab: Tab): Emulation {
  return emulations.get(tab) ?? {};
}

/** Changes what `changes` has a key for, where undefined ends that emulation, and leaves the rest. */
export async function emulate(tab: Tab, changes: Emulation, deadline: Deadline): Promise<void> {
  const { product } = await deadline.race(tab.browser.connection.root.send("Browser.getVersion"));
  const chromeVersion = /\/(\d+)/.exec(product)?.[1] ?? "";
  for (const key of Object.keys(changes) as (keyof Emulation)[]) {
    const before = emulationOf(tab);
    const wanted = { ...before, [key]: changes[key] };
    const keep = (emulation: Emulation): Promise<unknown> =>
      Promise.all(
        Object.entries(setupsFor(key, emulation, chromeVersion)).map(([name, setup]) => tab.keep(name, setup)),
      );
    await tab.ask(deadline, () =>
      keep(wanted).then(
        () => emulations.set(tab, wanted),
        // What Chrome refuses must not be kept for the frames to come.
        (error: unknown) => keep(before).then(() => Promise.reject(error)),
      ),
    );
  }
  if (!("device" in changes)) return;
  const { device } = changes;
  const { width = 0, height = 0, deviceScaleFactor = 1, system } = device ?? {};
  await setViewport(tab, device && { width, height, deviceScaleFactor, mobile: system !== undefined }, deadline);
}

/** By the name under which the tab keeps each: some of Chrome's commands carry two settings at once. */
function setupsFor(key: keyof Emulation, emulation: Emulation, chromeVersion: string): Record<string, Setup> {
  const { colorScheme, reducedMotion, locale, timezone = "", network, cpu = 1 } = emulation;
  const agent: Setup = (session) => session.send("Emulation.setUserAgentOverride", agentOf(emulation, chromeVersion));
  const motion = reducedMotion === undefined ? "" : reducedMotion ? "reduce" : "no-preference";
  const features = [
    { name: "prefers-color-scheme", value: colorScheme ?? "" },
    { name: "prefers-reduced-motion", value: motion },
  ];
  switch (key) {
    case "device":
      return { agent };
    case "locale":
      return { agent, locale: (session) => session.send("Emulation.setLocaleOverride", { locale }) };
    case "colorScheme":
    case "reducedMotion":
      return { media: (session) => session.send("Emulation.setEmulatedMedia", { features }) };
    case "timezone":
      return { timezone: (session) => session.send("Emulation.setTimezoneOverride", { timezoneId: timezone }) };
    case "geolocation":
      return { geolocation: (session) => setPlace(session, emulation.geolocation) };
    case "network": {
      const conditions = network ? NETWORKS[network] : { ...NETWORKS.offline, offline: false };
      return { throttling: (session) => session.send("Network.emulateNetworkConditions", conditions) };
    }
    case "cpu":
      return { cpu: (session) => session.send("Emulation.setCPUThrottlingRate", { rate: cpu }) };
  }
}

/** An empty `userAgent` is the browser's own. Safari has no client hints, and so gets no metadata. */
function agentOf({ device, locale }: Emulation, version: string): Protocol.Emulation.SetUserAgentOverrideRequest {
  const system = device?.system;
  if (!system) return { userAgent: "", acceptLanguage: locale };
  const agent = { userAgent: userAgentOf(system, version), acceptLanguage: locale };
  if (system !== "Android") return { ...agent, platform: system };
  const userAgentMetadata = { platform: system, platformVersion: "14", architecture: "", model: "", mobile: true };
  return { ...agent, platform: "Linux armv81", userAgentMetadata };
}

async function setPlace(session: CdpSession, place: Coordinates | undefined): Promise<void> {
  const earlier = placeScripts.get(session);
  const source = `((emulatedPlace) => {${geolocationSource}})(${JSON.stringify(place ?? null)})`;
  const added = session.send("Page.addScriptToEvaluateOnNewDocument", { source, runImmediately: true });
  placeScripts.set(session, added);
  await added;
  if (earlier) await session.send("Page.removeScriptToEvaluateOnNewDocument", await earlier);
}
