import { type Desktop, hasDisplay } from "../../lib/base/desktop.ts";
import { shellLine } from "../../lib/base/programs.ts";
import { findChrome } from "../../lib/products/find.ts";
import type { AttachTarget } from "../../lib/settings/schema.ts";
import type { Context } from "../context.ts";

/** The command with which the user starts the Chrome that `target` expects. */
export function launchCommand(target: AttachTarget, { settings, desktop }: Context): string {
  // With port 0, Chrome picks a port and records it in the folder.
  const port = target.endpoint ? new URL(target.endpoint).port || 9222 : 0;
  const switches = [
    `--remote-debugging-port=${port}`,
    `--user-data-dir=${target.folder ?? settings.browser.claude.user_data_dir}`,
    ...(hasDisplay(desktop) ? [] : ["--headless"]),
    ...(desktop.platform === "linux" && process.getuid?.() === 0 ? ["--no-sandbox"] : []),
  ];
  return shellLine([...startCommand(settings.chrome, desktop), ...switches], desktop.platform);
}

function startCommand(configured: string | undefined, desktop: Desktop): string[] {
  const { platform } = desktop;
  const executable = installedChrome(configured, desktop);
  // Unlike a quoted path, this means the same to cmd and to PowerShell.
  if (platform === "win32") return ["cmd", "/c", "start", executable?.split("\\").at(-1) ?? "chrome.exe"];
  if (platform !== "darwin") return [executable ?? "google-chrome"];
  const app = executable ? /([^/]+)\.app\/Contents\/MacOS\//.exec(executable)?.[1] : "Google Chrome";
  return app ? ["open", "-na", app, "--args"] : [executable as string];
}

function installedChrome(configured: string | undefined, desktop: Desktop): string | undefined {
  try {
    return findChrome(configured, desktop);
  } catch {
    return undefined;
  }
}
