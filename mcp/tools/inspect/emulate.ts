import { z } from "zod";
import { Failure } from "../../../lib/base/failure.ts";
import { shorten } from "../../../lib/base/text.ts";
import { DEVICES, deviceNamed } from "../../../lib/chromium/emulation/devices.ts";
import type { Emulation } from "../../../lib/chromium/emulation/emulation.ts";
import { Emulator } from "../../../lib/chromium/emulation/emulation.ts";
import { callInspector } from "../../../lib/chromium/inspect/inspector.ts";
import { refuseUnlessWeb } from "../../../lib/snapshot/read.ts";
import { shortText } from "../../definition/arguments.ts";
import { definePageTool } from "../../definition/define-tool.ts";
import { actAndReport } from "../../reply/page-report.ts";

export const emulateTool = definePageTool({
  name: "browser_emulate",
  toolset: "inspect",
  description:
    "Emulate a device, preferences, a place, or a slow network or CPU in this tab, until reset. Calls add up.",
  example: '--device "Pixel 7" --color-scheme dark --network slow-4g',
  input: {
    device: shortText.optional().describe(`${DEVICES.map(({ name }) => name).join(", ")}; may end in "landscape"`),
    colorScheme: z.enum(["light", "dark"]).optional(),
    reducedMotion: z.boolean().optional(),
    locale: shortText.optional().describe("Such as de-DE"),
    timezone: shortText.optional().describe("Such as Asia/Tokyo"),
    geolocation: z
      .strictObject({
        latitude: z.number().min(-90).max(90),
        longitude: z.number().min(-180).max(180),
        accuracy: z.number().min(0).default(10),
      })
      .optional(),
    network: z.enum(["online", "offline", "3g", "slow-4g", "fast-4g"]).optional(),
    cpu: z.number().min(1).max(20).optional().describe("Times slower"),
    reset: z.boolean().default(false),
  },
  async run(context, { device, colorScheme, reducedMotion, locale, timezone, geolocation, network, cpu, reset }) {
    const { tab, deadline } = context;
    const emulator = context.session.tabFeature(tab, Emulator);
    refuseUnlessWeb(tab);
    const asked: Emulation = {
      device: device === undefined ? undefined : deviceNamed(device),
      colorScheme,
      reducedMotion,
      locale: checked(
        locale,
        "a locale",
        "de-DE",
        (tag) => Intl.DateTimeFormat.supportedLocalesOf(tag.replaceAll("_", "-"))[0],
      ),
      timezone: checked(
        timezone,
        "a time zone",
        "Asia/Tokyo",
        (timeZone) => new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone,
      ),
      geolocation,
      network: network === "online" ? undefined : network,
      cpu,
    };
    const setIn = (emulation: Emulation): [string, unknown][] =>
      Object.entries(emulation).filter(([, value]) => value !== undefined);
    const ended = [
      ...(reset ? setIn(emulator.current).map(([key]) => key) : []),
      ...(network === "online" ? ["network"] : []),
    ];
    const changes: Emulation = Object.fromEntries([...ended.map((key) => [key, undefined]), ...setIn(asked)]);
    return actAndReport(context, async () => {
      await emulator.change(changes, deadline);
      const world = await tab.mainWorld(deadline);
      // Media queries tell their listeners with the next frame.
      await world.call(deadline, "nextFrame");
      const now = emulator.current;
      const isRemote = tab.url.startsWith("http");
      const notes = [
        isRemote && ("device" in changes || "locale" in changes) && "The server sees the change from the next load on.",
        isRemote &&
          geolocation &&
          !(await callInspector(world, deadline, "isSecure")) &&
          "Only https and localhost pages are told their position.",
      ];
      return {
        emulating: setIn(now).length ? { ...now, device: now.device?.name } : "nothing",
        viewport: now.device && tab.viewport ? `${tab.viewport.width}x${tab.viewport.height}` : undefined,
        note: notes.filter(Boolean).join(" ") || undefined,
      };
    });
  },
});

/** The standard form of a name, checked before anything is changed. `Intl` throws at most of those that it lacks. */
function checked(
  given: string | undefined,
  kind: string,
  example: string,
  standardize: (name: string) => string | undefined,
): string | undefined {
  if (given === undefined) return undefined;
  const failure = new Failure(
    "invalid_argument",
    `${JSON.stringify(shorten(given, 60))} is not ${kind}.`,
    `Give one such as ${example}.`,
  );
  try {
    const standard = standardize(given.trim());
    if (standard) return standard;
  } catch (error) {
    failure.cause = error;
  }
  throw failure;
}
