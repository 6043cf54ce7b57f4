import { posix, win32 } from "node:path";

/** Describes how each platform registers the native host. `install.ts` writes it. */

interface Host {
  platform: NodeJS.Platform;
  name: string;
  extensionId: string;
  /** LATTICES_HOME. */
  home: string;
  userDataDir: string;
  /** The command line that starts lattices. */
  command: readonly string[];
}

export interface Registration {
  /** A manifest can name only a program, so this script adds the arguments and LATTICES_HOME. */
  launcher: { path: string; text: string };
  manifest: { path: string; text: string };
  /** Windows finds the manifest through the registry: these are the arguments of `reg.exe`. */
  registry?: { add: string[]; query: string[] };
}

export function registrationOf({ platform, name, extensionId, home, userDataDir, command }: Host): Registration {
  const words = [...command, "companion", "host"];
  const manifestFor = (path: string): string => {
    const allowed = [`chrome-extension://${extensionId}/`];
    return JSON.stringify({ name, description: "lattices", path, type: "stdio", allowed_origins: allowed }, null, 2);
  };
  if (platform !== "win32") {
    const quote = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;
    const path = posix.join(home, "companion", "host");
    return {
      launcher: { path, text: `#!/bin/sh\nexport LATTICES_HOME=${quote(home)}\nexec ${words.map(quote).join(" ")}\n` },
      manifest: { path: posix.join(userDataDir, "NativeMessagingHosts", `${name}.json`), text: manifestFor(path) },
    };
  }
  // A path holds no quote, and inside quotes only % is special. Code page 65001 reads the rest as UTF-8.
  const quote = (word: string): string => `"${word.replaceAll("%", "%%")}"`;
  const script = ["@echo off", "chcp 65001 >nul", `set ${quote(`LATTICES_HOME=${home}`)}`, words.map(quote).join(" ")];
  const path = win32.join(home, "companion", "host.cmd");
  const manifest = { path: win32.join(home, "companion", `${name}.json`), text: manifestFor(path) };
  // Chromium, Edge and the others fall back to Google Chrome's key.
  const key = `HKCU\\Software\\Google\\Chrome\\NativeMessagingHosts\\${name}`;
  return {
    launcher: { path, text: `${script.join("\r\n")}\r\n` },
    manifest,
    registry: { add: ["add", key, "/ve", "/t", "REG_SZ", "/d", manifest.path, "/f"], query: ["query", key, "/ve"] },
  };
}

/** Why a browser cannot reach the host, if it cannot. */
export function obstacleFor(
  platform: NodeJS.Platform,
  product: string | undefined,
  confined: boolean,
): string | undefined {
  if (confined) return "A Snap or Flatpak browser cannot start the companion's native host.";
  if (platform === "darwin" && product === "brave")
    return "On macOS, Brave looks for native hosts only in the everyday Chrome's folder, which lattices never writes to.";
  return undefined;
}

/** Google's own builds ignore `--load-extension`, and any build cuts its value at a comma. */
export function needsLoadingByHand(product: string | undefined, path: string): boolean {
  return /^chrome(?:-|$)/.test(product ?? "") || path.includes(",");
}
