import { Deadline } from "../../lib/base/deadline.ts";
import { currentDesktop } from "../../lib/base/desktop.ts";
import { type Failure, toFailure } from "../../lib/base/failure.ts";
import { defaultSettings, resolveSettings } from "../../lib/settings/resolve.ts";
import type { Settings } from "../../lib/settings/schema.ts";
import { DaemonClient } from "../../mcp/daemon/client/client.ts";
import type { DaemonStatus } from "../../mcp/daemon/host/operations.ts";
import type { Context, TimedContext } from "../../profiles/context.ts";
import type { DrivenFolders } from "../../profiles/describe.ts";

/** Long enough to answer a keyring's prompt. */
const BUDGET_MS = 120_000;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** For a command that works on identities by itself. A signal cancels its work, which then tidies up. */
export function commandContext(
  settings: Settings = resolveSettings(),
  budgetMs = BUDGET_MS,
): TimedContext & Disposable {
  const interrupted = new AbortController();
  const interrupt = (): void => interrupted.abort();
  for (const signal of SIGNALS) process.once(signal, interrupt);
  const deadline = new Deadline(budgetMs, interrupted.signal);
  const dispose = (): void => {
    for (const signal of SIGNALS) process.off(signal, interrupt);
    deadline[Symbol.dispose]();
  };
  return { settings, desktop: currentDesktop(), deadline, [Symbol.dispose]: dispose };
}

/** What the daemon has, if one is running. This starts none. */
export async function daemonStatus({ settings, desktop }: Context): Promise<DaemonStatus | undefined> {
  const session = { id: "status", kind: "terminal", description: "lattices status" } as const;
  using daemon = new DaemonClient(() => ({ session, settings, desktop }));
  return (await daemon.isRunning()) ? await daemon.request("status", null) : undefined;
}

export function drivenFolders(status: DaemonStatus | undefined): DrivenFolders {
  return status?.browsers.map(({ folder }) => folder) ?? [];
}

/** For the commands that must work, and say what is wrong, while a setting is broken. */
export function settingsOrDefaults(): { settings: Settings; problem?: Failure } {
  try {
    return { settings: resolveSettings() };
  } catch (error) {
    return { settings: defaultSettings(), problem: toFailure(error) };
  }
}
