import { Deadline } from "../../lib/base/deadline.ts";
import { currentDesktop } from "../../lib/base/desktop.ts";
import { type Failure, toFailure } from "../../lib/base/failure.ts";
import { defaultSettings, resolveSettings } from "../../lib/settings/resolve.ts";
import type { Settings } from "../../lib/settings/schema.ts";
import { DaemonClient } from "../../mcp/daemon/client/client.ts";
import type { DaemonStatus } from "../../mcp/daemon/host/operations.ts";
import type { Context, TimedContext } from "../../profiles/context.ts";
import type { DrivenFolders } from "../../profiles/describe.ts";

/** Long enough for the user to answer a keyring's prompt. */
export const COMMAND_TIMEOUT_MS = 120_000;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** A signal that aborts on Ctrl-C, or when the terminal closes. A second Ctrl-C ends the process at once. */
export function catchInterrupts(): { signal: AbortSignal } & Disposable {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  for (const signal of SIGNALS) process.once(signal, abort);
  return {
    signal: controller.signal,
    [Symbol.dispose]() {
      for (const signal of SIGNALS) process.off(signal, abort);
    },
  };
}

/** The context for work done in this process. Ctrl-C cancels its deadline, so that the work can clean up. */
export function commandContext(settings = resolveSettings(), ms = COMMAND_TIMEOUT_MS): TimedContext & Disposable {
  const resources = new DisposableStack();
  const deadline = resources.use(new Deadline(ms, resources.use(catchInterrupts()).signal));
  return { settings, desktop: currentDesktop(), deadline, [Symbol.dispose]: () => resources.dispose() };
}

/** Undefined if no daemon is running. It never starts one. */
export async function daemonStatus({ settings, desktop }: Context): Promise<DaemonStatus | undefined> {
  const session = { id: "status", kind: "terminal", description: "lattices status" } as const;
  using daemon = new DaemonClient(() => ({ session, settings, desktop }));
  return (await daemon.isRunning()) ? await daemon.request("status", null) : undefined;
}

export function drivenFolders(status: DaemonStatus | undefined): DrivenFolders {
  return status?.browsers.map(({ folder }) => folder) ?? [];
}

/** For commands that must still run, and report the problem, when a setting is invalid. */
export function settingsOrDefaults(): { settings: Settings; problem?: Failure } {
  try {
    return { settings: resolveSettings() };
  } catch (error) {
    return { settings: defaultSettings(), problem: toFailure(error) };
  }
}
