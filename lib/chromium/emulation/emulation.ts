import type { Protocol } from "devtools-protocol";
import type { Deadline } from "../../base/deadline.ts";
import geolocationSource from "../../generated/geolocation.bundle.txt" with { type: "text" };
import type { Coordinates } from "../../page-api/inspector.ts";
import type { ProcessSetup } from "../cdp/processes.ts";
import type { CdpSession } from "../cdp/session.ts";
import type { ChromiumTab } from "../tab.ts";
import { type Device, userAgentOf } from "./devices.ts";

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

const geolocationScripts = new WeakMap<CdpSession, Promise<{ identifier: string }>>();

/** What one tab emulates. */
export class Emulator {
  #current: Emulation = {};
  readonly #tab: ChromiumTab;

  constructor(tab: ChromiumTab) {
    this.#tab = tab;
  }

  get current(): Readonly<Emulation> {
    return this.#current;
  }

  /** Changes what `changes` has a key for, where undefined ends that emulation, and leaves the rest. */
  async change(changes: Emulation, deadline: Deadline): Promise<void> {
    const tab = this.#tab;
    const { product } = await deadline.race(tab.cdp.send("Browser.getVersion"));
    const chromeVersion = /\/(\d+)/.exec(product)?.[1] ?? "";
    for (const key of Object.keys(changes) as (keyof Emulation)[]) {
      const apply = async (emulation: Emulation): Promise<void> => {
        await Promise.all(
          Object.entries(setupsFor(key, emulation, chromeVersion)).map(([name, setup]) =>
            tab.processes.addSetup(name, setup),
          ),
        );
        this.#current = emulation;
      };
      // What Chrome refuses must not be kept for the frames to come.
      const undo = (error: unknown): Promise<never> => apply(this.#current).then(() => Promise.reject(error));
      await tab.race(deadline, () => apply({ ...this.#current, [key]: changes[key] }).catch(undo));
    }
    if (!("device" in changes)) return;
    const { device } = changes;
    const { width = 0, height = 0, deviceScaleFactor = 1, system } = device ?? {};
    await tab.setViewport(device && { width, height, deviceScaleFactor, mobile: system !== undefined }, deadline);
  }
}

/** By the name under which the tab keeps each: some of Chrome's commands carry two settings at once. */
function setupsFor(key: keyof Emulation, emulation: Emulation, chromeVersion: string): Record<string, ProcessSetup> {
  const { colorScheme, reducedMotion, locale, timezone = "", network, cpu = 1 } = emulation;
  const agent: ProcessSetup = (cdp) => cdp.send("Emulation.setUserAgentOverride", agentOf(emulation, chromeVersion));
  const motion = reducedMotion === undefined ? "" : reducedMotion ? "reduce" : "no-preference";
  const features = [
    { name: "prefers-color-scheme", value: colorScheme ?? "" },
    { name: "prefers-reduced-motion", value: motion },
  ];
  switch (key) {
    case "device":
      return { agent };
    case "locale":
      return { agent, locale: (cdp) => cdp.send("Emulation.setLocaleOverride", { locale }) };
    case "colorScheme":
    case "reducedMotion":
      return { media: (cdp) => cdp.send("Emulation.setEmulatedMedia", { features }) };
    case "timezone":
      return { timezone: (cdp) => cdp.send("Emulation.setTimezoneOverride", { timezoneId: timezone }) };
    case "geolocation":
      return { geolocation: (cdp) => setPlace(cdp, emulation.geolocation) };
    case "network": {
      const conditions = network ? NETWORKS[network] : { ...NETWORKS.offline, offline: false };
      return { throttling: (cdp) => cdp.send("Network.emulateNetworkConditions", conditions) };
    }
    case "cpu":
      return { cpu: (cdp) => cdp.send("Emulation.setCPUThrottlingRate", { rate: cpu }) };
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

async function setPlace(cdp: CdpSession, place: Coordinates | undefined): Promise<void> {
  const earlier = geolocationScripts.get(cdp);
  const source = `((emulatedPlace) => {${geolocationSource}})(${JSON.stringify(place ?? null)})`;
  const added = cdp.send("Page.addScriptToEvaluateOnNewDocument", { source, runImmediately: true });
  geolocationScripts.set(cdp, added);
  await added;
  if (earlier) await cdp.send("Page.removeScriptToEvaluateOnNewDocument", await earlier);
}
