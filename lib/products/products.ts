import { posix, win32 } from "node:path";
import type { Desktop } from "../base/desktop.ts";

/** One browser, and where each platform installs it and keeps its everyday data. */
export interface Product {
  id: string;
  name: string;
  engine: "chromium" | "firefox";
  /** `data` is below `~/Library/Application Support`. `app` is left out where lattices must never start it. */
  mac?: { app?: string; data: string; keychainItem?: string };
  /** `data` is below `$XDG_CONFIG_HOME`, or below the home folder where it starts with `~/`. */
  linux?: { commands: string[]; data: string[] };
  /** `exe` is below a program folder; `data` starts with the variable that holds its root. */
  windows?: { exe?: string; data: string };
}

function chromiumOnWindows(folder: string, exe: string): Product["windows"] {
  return { exe: `${folder}/Application/${exe}`, data: `LOCALAPPDATA/${folder}/User Data` };
}

function googleChrome(id: string, channel: string, linuxSuffix: string, windowsFolder: string): Product {
  return {
    id,
    name: `Google Chrome${channel}`,
    engine: "chromium",
    mac: { app: `Google Chrome${channel}`, data: `Google/Chrome${channel}` },
    linux: { commands: [`google-chrome${linuxSuffix}`], data: [`google-chrome${linuxSuffix}`] },
    windows: chromiumOnWindows(`Google/${windowsFolder}`, "chrome.exe"),
  };
}

/** In order of preference for a new identity. */
export const PRODUCTS: readonly Product[] = [
  {
    ...googleChrome("chrome", "", "", "Chrome"),
    linux: {
      commands: ["google-chrome", "google-chrome-stable", "com.google.Chrome"],
      data: ["google-chrome", "~/.var/app/com.google.Chrome/config/google-chrome"],
    },
  },
  {
    id: "chromium",
    name: "Chromium",
    engine: "chromium",
    mac: { app: "Chromium", data: "Chromium" },
    linux: {
      commands: ["chromium", "chromium-browser", "org.chromium.Chromium"],
      data: ["chromium", "~/snap/chromium/common/chromium", "~/.var/app/org.chromium.Chromium/config/chromium"],
    },
    windows: chromiumOnWindows("Chromium", "chrome.exe"),
  },
  googleChrome("chrome-beta", " Beta", "-beta", "Chrome Beta"),
  {
    ...googleChrome("chrome-dev", " Dev", "-unstable", "Chrome Dev"),
    linux: {
      commands: ["google-chrome-unstable", "com.google.ChromeDev"],
      data: ["google-chrome-unstable", "~/.var/app/com.google.ChromeDev/config/google-chrome-unstable"],
    },
  },
  googleChrome("chrome-canary", " Canary", "-canary", "Chrome SxS"),
  {
    id: "brave",
    name: "Brave",
    engine: "chromium",
    mac: { app: "Brave Browser", data: "BraveSoftware/Brave-Browser" },
    linux: {
      commands: ["brave-browser", "brave", "com.brave.Browser"],
      data: [
        "BraveSoftware/Brave-Browser",
        "~/snap/brave/current/.config/BraveSoftware/Brave-Browser",
        "~/.var/app/com.brave.Browser/config/BraveSoftware/Brave-Browser",
      ],
    },
    windows: chromiumOnWindows("BraveSoftware/Brave-Browser", "brave.exe"),
  },
  {
    id: "edge",
    name: "Microsoft Edge",
    engine: "chromium",
    mac: { app: "Microsoft Edge", data: "Microsoft Edge" },
    linux: {
      commands: ["microsoft-edge", "microsoft-edge-stable", "com.microsoft.Edge"],
      data: ["microsoft-edge", "~/.var/app/com.microsoft.Edge/config/microsoft-edge"],
    },
    windows: chromiumOnWindows("Microsoft/Edge", "msedge.exe"),
  },
  {
    id: "vivaldi",
    name: "Vivaldi",
    engine: "chromium",
    mac: { app: "Vivaldi", data: "Vivaldi" },
    linux: {
      commands: ["vivaldi", "vivaldi-stable", "vivaldi.vivaldi-stable", "com.vivaldi.Vivaldi"],
      data: ["vivaldi", "~/snap/vivaldi/current/.config/vivaldi", "~/.var/app/com.vivaldi.Vivaldi/config/vivaldi"],
    },
    windows: chromiumOnWindows("Vivaldi", "vivaldi.exe"),
  },
  {
    // Arc runs one instance only, so starting it would hand the launch to the user's own.
    id: "arc",
    name: "Arc",
    engine: "chromium",
    mac: { data: "Arc/User Data", keychainItem: "Arc Safe Storage" },
    windows: { data: "LOCALAPPDATA/Packages/TheBrowserCompany.Arc_ttt1ap7aakyb4/LocalCache/Local/Arc/User Data" },
  },
  {
    id: "firefox",
    name: "Firefox",
    engine: "firefox",
    mac: { app: "Firefox", data: "Firefox" },
    linux: {
      commands: [],
      data: [
        "~/.mozilla/firefox",
        "mozilla/firefox",
        "~/snap/firefox/common/.mozilla/firefox",
        "~/.var/app/org.mozilla.firefox/.mozilla/firefox",
      ],
    },
    windows: { exe: "Mozilla Firefox/firefox.exe", data: "APPDATA/Mozilla/Firefox" },
  },
];

/** Where the user's everyday copy of `product` keeps its data, whether or not it is there. */
export function everydayFolders({ mac, linux, windows }: Product, { platform, home, env }: Desktop): string[] {
  if (platform === "darwin") return mac ? [posix.join(home, "Library/Application Support", mac.data)] : [];
  if (platform === "win32") {
    if (!windows) return [];
    const [variable = "", ...rest] = windows.data.split("/");
    return [
      win32.join(env[variable] ?? win32.join(home, "AppData", variable === "APPDATA" ? "Roaming" : "Local"), ...rest),
    ];
  }
  const configRoots = new Set(
    [env.CHROME_CONFIG_HOME ?? [], env.XDG_CONFIG_HOME ?? [], posix.join(home, ".config")].flat(),
  );
  return (linux?.data ?? []).flatMap((data) =>
    data.startsWith("~/") ? [posix.join(home, data.slice(2))] : [...configRoots].map((root) => posix.join(root, data)),
  );
}

/** Where `product`'s executable may be. The usual folders are tried after PATH, which is minimal in a desktop app. */
export function executableCandidates({ mac, linux, windows }: Product, desktop: Desktop): string[] {
  const { platform, home, env } = desktop;
  if (platform === "darwin") {
    const inside = mac?.app && `Applications/${mac.app}.app/Contents/MacOS/${mac.app}`;
    return inside ? [`/${inside}`, posix.join(home, inside)] : [];
  }
  if (platform === "win32") {
    const roots = [env.PROGRAMFILES, env["PROGRAMFILES(X86)"], env.LOCALAPPDATA];
    return roots.flatMap((root) => (root && windows?.exe ? [win32.join(root, windows.exe)] : []));
  }
  return (linux?.commands ?? []).flatMap((command) => commandCandidates(command, desktop));
}

export function commandCandidates(command: string, { platform, home, env }: Desktop): string[] {
  const path = platform === "win32" ? win32 : posix;
  const flatpak = ["/var/lib", posix.join(home, ".local/share")].map((root) => `${root}/flatpak/exports/bin`);
  const usual = platform === "win32" ? [] : ["/usr/bin", "/usr/local/bin", "/snap/bin", ...flatpak];
  const folders = [...(env.PATH?.split(path.delimiter) ?? []), ...usual].filter((folder) => path.isAbsolute(folder));
  return folders.map((folder) => path.join(folder, command));
}
