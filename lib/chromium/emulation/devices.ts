import { Failure } from "../../base/failure.ts";
import { shorten } from "../../base/text.ts";

export interface Device {
  name: string;
  width: number;
  height: number;
  deviceScaleFactor: number;
  system?: "iPhone" | "iPad" | "Android";
}

/** Whole screens, upright, in CSS pixels. */
export const DEVICES: readonly Device[] = [
  { name: "iPhone SE", width: 375, height: 667, deviceScaleFactor: 2, system: "iPhone" },
  { name: "iPhone 14", width: 390, height: 844, deviceScaleFactor: 3, system: "iPhone" },
  { name: "iPhone 15", width: 393, height: 852, deviceScaleFactor: 3, system: "iPhone" },
  { name: "iPhone 15 Pro Max", width: 430, height: 932, deviceScaleFactor: 3, system: "iPhone" },
  { name: "Pixel 7", width: 412, height: 915, deviceScaleFactor: 2.625, system: "Android" },
  { name: "Galaxy S24", width: 360, height: 780, deviceScaleFactor: 3, system: "Android" },
  { name: "iPad Air", width: 820, height: 1180, deviceScaleFactor: 2, system: "iPad" },
  { name: "iPad Pro", width: 1024, height: 1366, deviceScaleFactor: 2, system: "iPad" },
  { name: "Laptop", width: 1440, height: 900, deviceScaleFactor: 2 },
  { name: "Desktop", width: 1920, height: 1080, deviceScaleFactor: 1 },
];

/** In any letter case and spacing, with `landscape` after it to turn it. */
export function deviceNamed(typed: string): Device {
  const plain = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, "");
  const wanted = plain(typed).replace(/landscape$/, "");
  const device = DEVICES.find(({ name }) => plain(name) === wanted);
  if (!device) {
    const next = { advice: "otherDevice" } as const;
    throw new Failure("invalid_argument", `There is no device ${JSON.stringify(shorten(typed, 60))}.`, next);
  }
  if (wanted === plain(typed) || !device.system) return device;
  return { ...device, name: `${device.name} landscape`, width: device.height, height: device.width };
}

export function userAgentOf(system: NonNullable<Device["system"]>, chromeVersion: string): string {
  if (system === "Android")
    return `Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/${chromeVersion}.0.0.0 Mobile Safari/537.36`;
  const hardware = system === "iPhone" ? "iPhone; CPU iPhone OS" : "iPad; CPU OS";
  return `Mozilla/5.0 (${hardware} 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1`;
}
