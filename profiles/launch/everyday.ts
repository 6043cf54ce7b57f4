import { spawn } from "node:child_process";
import type { Deadline } from "../../lib/base/deadline.ts";
import { type Desktop, hasDisplay } from "../../lib/base/desktop.ts";
import { Failure, isFailure } from "../../lib/base/failure.ts";
import { findChrome } from "../../lib/products/find.ts";
import type { Settings } from "../../lib/settings/schema.ts";

/**
 * A running browser takes the URL and its launcher exits. A new one keeps running, and counts as started after this
 * long.
 */
const HANDOVER_TIMEOUT_MS = 1000;
const SYSTEM_OPENERS: Partial<Record<NodeJS.Platform, string>> = { linux: "xdg-open", darwin: "open" };

/** Opens a URL in the user's Chrome, or else their default browser, with no debugger and no extra switches. */
export async function openInEverydayBrowser(
  url: string,
  settings: Settings,
  desktop: Desktop,
  deadline: Deadline,
): Promise<void> {
  const tryOpen = async (program: string): Promise<boolean> => {
    deadline.check();
    const child = spawn(program, [url], { env: desktop.env, detached: true, stdio: "ignore" });
    child.unref();
    const ended = new Promise<boolean>((resolve) =>
      child.on("exit", (code) => resolve(code === 0)).on("error", () => resolve(false)),
    );
    return (await deadline.within(Math.min(HANDOVER_TIMEOUT_MS, deadline.remainingMs / 2), ended)) ?? true;
  };
  try {
    if (await tryOpen(findChrome(settings.chrome, desktop))) return;
  } catch (error) {
    if (!isFailure(error, "chrome_not_found")) throw error;
  }
  const opener = SYSTEM_OPENERS[desktop.platform];
  if (opener && (await tryOpen(opener))) return;
  const message = `No browser of the user's took the address${hasDisplay(desktop) ? "" : ", as there is no display"}.`;
  throw new Failure("chrome_failed", message, "Give the user the address to open.");
}
