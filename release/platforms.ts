import { VERSION } from "../lib/base/version.ts";

export interface Platform {
  os: "darwin" | "linux" | "windows";
  arch: "arm64" | "x64";
}

export const PLATFORMS: readonly Platform[] = [
  { os: "darwin", arch: "arm64" },
  { os: "darwin", arch: "x64" },
  { os: "linux", arch: "arm64" },
  { os: "linux", arch: "x64" },
  { os: "windows", arch: "x64" },
];

export function platformName({ os, arch }: Platform): `${Platform["os"]}-${Platform["arch"]}` {
  return `${os}-${arch}`;
}

export function archiveName(platform: Platform): string {
  return `lattices-${VERSION}-${platformName(platform)}.${platform.os === "windows" ? "zip" : "tar.gz"}`;
}

export function executableName(name: string, { os }: Platform): string {
  return os === "windows" ? `${name}.exe` : name;
}

/** Where this platform's Bun is below `node_modules`. */
export function bunPath(platform: Platform): string {
  return `@oven/bun-${platformName(platform).replace("arm64", "aarch64")}/bin/${executableName("bun", platform)}`;
}
