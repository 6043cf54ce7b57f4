import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** The user's surroundings as a client sees them. The daemon's own environment decides nothing. */
export interface Desktop {
  platform: NodeJS.Platform;
  /** The user's home folder. */
  home: string;
  /** The variables that Chrome is started with. */
  env: Record<string, string>;
}

const CHROME_VARIABLES =
  /^(?:HOME|USER|LOGNAME|PATH|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_\w+|DBUS_SESSION_BUS_ADDRESS|DESKTOP_SESSION|GNOME_\w+|KDE_\w+|GTK_\w+|XMODIFIERS|FONTCONFIG_\w+|LD_LIBRARY_PATH|CHROME_\w+|(?:HTTPS?|ALL|NO)_PROXY|SYSTEMROOT|SYSTEMDRIVE|WINDIR|PATHEXT|TEMP|TMP|USERPROFILE|(?:LOCAL)?APPDATA|PROGRAMDATA|PROGRAMFILES.*)$/i;

const SESSION_VARIABLES =
  /^(DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_(?:SESSION_TYPE|CURRENT_DESKTOP)|DESKTOP_SESSION|KDE_SESSION_VERSION)=(.+)$/gm;

/** By runtime folder. */
const publishedVariables = new Map<string, [string, string][]>();

export function currentDesktop(variables: NodeJS.ProcessEnv = process.env): Desktop {
  const { platform } = process;
  const env: Record<string, string> = {};
  for (const [name, value] of Object.entries(variables)) {
    if (value && CHROME_VARIABLES.test(name)) env[platform === "win32" ? name.toUpperCase() : name] = value;
  }
  if (platform === "linux") {
    recoverSession(env);
    // Without a locale, Chrome silently drops each file to upload whose name is not ASCII.
    if (/^(?:C|POSIX)$/.test(env.LC_ALL ?? env.LC_CTYPE ?? env.LANG ?? "C"))
      env[env.LC_ALL ? "LC_ALL" : "LC_CTYPE"] = "C.UTF-8";
  }
  return { platform, home: (platform === "win32" ? env.USERPROFILE : env.HOME) ?? homedir(), env };
}

/** MCP clients strip the environment, and a Chrome that cannot reach the keyring erases the cookies that need it. */
function recoverSession(env: Record<string, string>): void {
  const runtime = env.XDG_RUNTIME_DIR ?? `/run/user/${process.getuid?.()}`;
  if (!existsSync(join(runtime, "bus"))) return;
  env.XDG_RUNTIME_DIR = runtime;
  // With a bus address the environment is whole, and a missing display is meant: this is SSH, or a service.
  if (env.DBUS_SESSION_BUS_ADDRESS) return;
  env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${join(runtime, "bus")}`;
  const published = publishedVariables.get(runtime) ?? askSessionManager(runtime, env);
  publishedVariables.set(runtime, published);
  for (const [name, value] of published) env[name] ??= value;
}

/** The display, and the desktop's name, by which Chrome chooses between KWallet and the Secret Service. */
function askSessionManager(runtime: string, env: Record<string, string>): [string, string][] {
  const { stdout } = spawnSync("systemctl", ["--user", "show-environment"], { env, encoding: "utf8", timeout: 1000 });
  // The manager outlives a logout, and so do the display names that it holds.
  const isLive = ([name, value]: [string, string]): boolean => {
    if (name === "DISPLAY") return existsSync(`/tmp/.X11-unix/X${/:(\d+)/.exec(value)?.[1]}`);
    return name !== "WAYLAND_DISPLAY" || existsSync(resolve(runtime, value));
  };
  return [...(stdout ?? "").matchAll(SESSION_VARIABLES)]
    .map(([, name = "", value = ""]): [string, string] => [name, value])
    .filter(isLive);
}

export function hasDisplay({ platform, env }: Desktop): boolean {
  return platform !== "linux" || Boolean(env.DISPLAY ?? env.WAYLAND_DISPLAY);
}

/** Expands a leading `~`, which no shell has done in a config file or an MCP client's settings. */
export function expandHome(path: string, home: string): string {
  return /^~(?:$|[/\\])/.test(path) ? join(home, path.slice(1)) : path;
}
