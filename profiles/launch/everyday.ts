import { spawn } from "node:child_process";
import type { Deadline } from "../../lib/base/deadline.ts";
import { type Desktop, hasDisplay } from "../../lib/base/desktop.ts";
import { Failure, isFailure } from "../../lib/base/failure.ts";
import { findChrome } from "../../lib/products/find.ts";
import type { Settings } from "../../lib/settings/schema.ts";

/** A browser that was not running yet never exits; one that has lasted this long has started. */
const HAND_OVER_MS = 1000;
const SYSTEM_OPENERS: Partial<Record<NodeJS.Platform, string>> = { linux: "xdg-open", darwin: "open" };

/** Hands an address to the user's Chrome, or else their default browser, with no debugger and no switch of ours. */
export async function openInEverydayBrowser(
  url: string,
  settings: Settings,
  desktop: Desktop,
  deadline: Deadline,
): Promise<void> {
  const takesIt = async (program: string): Promise<boolean> => {
    deadline.check();
    const child = spawn(program, [url], { env: desktop.env, detached: true, stdio: "ignore" });
    child.unref();
    const ended = new Promise<boolean>((resolve) =>
      child.on("exit", (code) => resolve(code === 0)).on("error", () => resolve(false)),
    );
    return (await deadline.within(Math.min(HAND_OVER_MS, deadline.remainingMs / 2), ended)) ?? true;
  };
  try {
    if (await takesIt(findChrome(settings.chrome, desktop))) return;
  } catch (error) {
    if (!isFailure(error, "chrome_not_found")) throw error;
  }
  const opener = SYSTEM_OPENERS[desktop.platform];
  if (opener && (await takesIt(opener))) return;
  const message = `No browser of the user's took the address${hasDisplay(desktop) ? "" : ", as there is no display"}.`;
  throw new Failure("chrome_failed", message, "Give the user the address to open.");
}
