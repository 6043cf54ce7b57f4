import { existsSync, statSync } from "node:fs";
import { hasDisplay } from "../../../lib/base/desktop.ts";
import { type Failure, isFailure, toFailure } from "../../../lib/base/failure.ts";
import { shellLine } from "../../../lib/base/programs.ts";
import { buildId } from "../../../lib/base/self.ts";
import { plural } from "../../../lib/base/text.ts";
import { findChrome } from "../../../lib/products/find.ts";
import { configPath } from "../../../lib/settings/config-file.ts";
import { resolveSettings } from "../../../lib/settings/resolve.ts";
import type { Lane } from "../../../lib/settings/schema.ts";
import { LANES } from "../../../lib/settings/schema.ts";
import { isUsable, laneStatus } from "../../../mcp/agents/lanes.ts";
import { daemonPaths } from "../../../mcp/daemon/paths.ts";
import { attachState } from "../../../profiles/attach/state.ts";
import type { TimedContext } from "../../../profiles/context.ts";
import { accessDenied } from "../../../profiles/cookies/sources/access.ts";
import { findSources } from "../../../profiles/cookies/sources/find.ts";
import { listIdentities } from "../../../profiles/identity/identity.ts";
import { checkReadable, tryBrowser, usesKeyring } from "../../../profiles/launch/check.ts";
import { scratchFolder } from "../../../profiles/scratch.ts";
import { readFromKeyring } from "../../../profiles/vault/keyring.ts";
import { listSecrets } from "../../../profiles/vault/vault.ts";
import { daemonStatus } from "../../cli/context.ts";
import { laneDetail } from "../agents/lanes.ts";

export interface Finding {
  /** Only `fail` makes the command fail. */
  status: "ok" | "note" | "fail" | "skipped";
  detail: string;
  /** A command to run, where possible. */
  fix?: string;
}

export interface Check {
  name: string;
  /** The check that must have passed, or this one is skipped. */
  needs?: string;
  /** A thrown Failure is a `fail`, with its next step as the fix. */
  run(context: TimedContext): Promise<Finding>;
}

const INSTALL_COMMANDS: Partial<Record<NodeJS.Platform, string>> = {
  linux: "sudo apt install chromium",
  darwin: "brew install --cask google-chrome",
  win32: "winget install Google.Chrome",
};

function browserOf({ settings, desktop }: TimedContext): string {
  return findChrome(settings.chrome, desktop);
}

async function checkConfiguration(): Promise<Finding> {
  const path = configPath(resolveSettings().home);
  return { status: "ok", detail: existsSync(path) ? path : "defaults, as there is no config.yaml" };
}

async function checkPermissions({ settings, desktop }: TimedContext): Promise<Finding> {
  const { home } = settings;
  const stats = desktop.platform === "win32" ? undefined : statSync(home, { throwIfNoEntry: false });
  if (stats && stats.uid !== process.getuid?.()) {
    const fix = `sudo chown -R "$USER" ${shellLine([home])}`;
    return { status: "fail", detail: `${home} belongs to another account`, fix };
  }
  if (stats?.isDirectory() && (stats.mode & 0o777) !== 0o700) {
    const detail = `${home} has mode ${(stats.mode & 0o777).toString(8)}, and should be yours alone`;
    return { status: "fail", detail, fix: `chmod 700 ${shellLine([home])}` };
  }
  using _written = scratchFolder(home);
  return { status: "ok", detail: `${home} is yours, and writable` };
}

async function checkBrowser(context: TimedContext): Promise<Finding> {
  try {
    const executable = browserOf(context);
    return { status: "ok", detail: `${executable} starts (${await tryBrowser(executable, context)})` };
  } catch (error) {
    if (!isFailure(error, "chrome_not_found", "chrome_failed")) throw error;
    const undo = process.env.LATTICES_CHROME ? "unset LATTICES_CHROME" : "lattices config unset chrome";
    const fix = context.settings.chrome ? undo : INSTALL_COMMANDS[context.desktop.platform];
    return { status: "fail", detail: error.message, fix };
  }
}

async function checkDisplay(context: TimedContext): Promise<Finding> {
  const { settings, desktop } = context;
  const fix = "export LATTICES_HEADLESS=1, or set DISPLAY to a running display";
  if (!hasDisplay(desktop)) {
    return settings.headless === false
      ? { status: "fail", detail: "windows are asked for, and there is no display", fix }
      : { status: "note", detail: "none, so browsers run headless and `profile login` cannot open" };
  }
  const name = desktop.env.WAYLAND_DISPLAY ?? desktop.env.DISPLAY ?? "the desktop";
  try {
    await tryBrowser(browserOf(context), context, false);
    return { status: "ok", detail: `the browser reaches ${name}` };
  } catch (error) {
    if (!isFailure(error, "chrome_failed")) throw error;
    return { status: settings.headless ? "note" : "fail", detail: `the browser cannot reach ${name}`, fix };
  }
}

async function checkKeyring(context: TimedContext): Promise<Finding> {
  if (context.desktop.platform !== "linux") return { status: "skipped", detail: "only Linux's can be out of reach" };
  if (await usesKeyring(browserOf(context), context))
    return { status: "ok", detail: "it encrypts the browser's cookies" };
  return { status: "note", detail: "none in reach, so only file permissions protect new cookies" };
}

/** Commands are not run, as a password manager may prompt; and a variable may be set for an MCP client alone. */
async function checkVault({ settings: { home }, desktop, deadline }: TimedContext): Promise<Finding> {
  const entries = listSecrets(home);
  if (entries.length === 0) return { status: "skipped", detail: "it holds no secrets" };
  const items = entries.flatMap(({ name, source }) => (source.type === "keyring" ? [{ name, id: source.id }] : []));
  for (const item of items) await readFromKeyring(item, { home, desktop }, deadline);
  return { status: "ok", detail: `${plural(entries.length, "secret")}, of which the keyring holds ${items.length}` };
}

/** A denial is only a note, as lattices works without an import. */
async function checkCookieSources({ desktop }: TimedContext): Promise<Finding> {
  const { sources, denied } = findSources({}, desktop);
  if (denied.length === 0)
    return { status: "ok", detail: `${plural(sources.length, "browser profile")} to import from` };
  const { message, next } = accessDenied(denied, desktop.platform);
  return { status: "note", detail: message, fix: next };
}

async function checkIdentities(context: TimedContext): Promise<Finding> {
  const all = listIdentities(context.settings);
  const failures: Failure[] = [];
  for (const identity of all)
    await checkReadable(identity, context).catch((error: unknown) => failures.push(toFailure(error)));
  if (failures.length > 0) {
    const fixes = new Set(failures.map(({ next }) => next));
    return { status: "fail", detail: failures.map(({ message }) => message).join(" "), fix: [...fixes].join(" ") };
  }
  return { status: "ok", detail: all.length > 0 ? `${all.map(({ name }) => name).join(", ")} can start` : "none yet" };
}

async function checkDaemon(context: TimedContext): Promise<Finding> {
  const running = await daemonStatus(context);
  const log = `its log is ${daemonPaths(context.settings.home).log}`;
  if (!running) return { status: "ok", detail: `starts when needed; ${log}` };
  if (running.build === buildId()) return { status: "ok", detail: `answers as process ${running.pid}; ${log}` };
  return { status: "note", detail: `of another build (${running.build}); ${log}`, fix: "lattices stop" };
}

async function checkAttachedChrome(context: TimedContext): Promise<Finding> {
  const { attach } = context.settings;
  if (!attach) return { status: "skipped", detail: "none is set" };
  const { state, detail, next } = await attachState(attach, context);
  return { status: state === "ready" ? "ok" : "fail", detail: `${state}: ${detail}`, fix: next };
}

async function checkLane(lane: Lane): Promise<Finding> {
  const status = await laneStatus(lane);
  const { state, next } = status;
  if (state === "disabled") return { status: "skipped", detail: `disabled; to use it: ${next}` };
  const detail = `${state}: ${laneDetail(status)}`;
  if (isUsable(status)) return { status: "ok", detail };
  // Codex still starts, only without the browser.
  return { status: state === "unsupported_build" ? "note" : "fail", detail, fix: next };
}

export const CHECKS: Check[] = [
  { name: "configuration", run: checkConfiguration },
  { name: "permissions", run: checkPermissions },
  { name: "browser", needs: "configuration", run: checkBrowser },
  { name: "display", needs: "browser", run: checkDisplay },
  { name: "keyring", needs: "browser", run: checkKeyring },
  { name: "vault", run: checkVault },
  { name: "cookie sources", run: checkCookieSources },
  { name: "identities", needs: "browser", run: checkIdentities },
  { name: "daemon", run: checkDaemon },
  { name: "attached Chrome", needs: "configuration", run: checkAttachedChrome },
  ...LANES.map((lane) => ({ name: `${lane} lane`, needs: "configuration", run: () => checkLane(lane) })),
];
