import { existsSync, statSync } from "node:fs";
import { hasDisplay } from "../../../lib/base/desktop.ts";
import { type Failure, isFailure, toFailure } from "../../../lib/base/failure.ts";
import { shellLine } from "../../../lib/base/programs.ts";
import { buildId } from "../../../lib/base/self.ts";
import { plural } from "../../../lib/base/text.ts";
import { findChrome } from "../../../lib/products/find.ts";
import { configPath } from "../../../lib/settings/config-file.ts";
import { resolveSettings } from "../../../lib/settings/resolve.ts";
import { daemonPaths } from "../../../mcp/daemon/paths.ts";
import type { TimedContext } from "../../../profiles/context.ts";
import { accessDenied } from "../../../profiles/cookies/sources/access.ts";
import { findSources } from "../../../profiles/cookies/sources/find.ts";
import { listIdentities } from "../../../profiles/identity/identity.ts";
import { checkReadable, tryBrowser, usesKeyring } from "../../../profiles/launch/check.ts";
import { scratchFolder } from "../../../profiles/scratch.ts";
import { daemonStatus } from "../../cli/context.ts";
import { attachCheck, laneChecks } from "./lane-reports.ts";

export interface Finding {
  /** Only `fail` makes the command fail. */
  status: "ok" | "note" | "fail" | "skipped";
  detail: string;
  /** A command where there is one. */
  fix?: string;
}

export interface Check {
  name: string;
  /** The check that must have passed for this one to mean anything. */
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

const configuration: Check = {
  name: "configuration",
  async run() {
    const path = configPath(resolveSettings().home);
    return { status: "ok", detail: existsSync(path) ? path : "defaults, as there is no config.yaml" };
  },
};

const permissions: Check = {
  name: "permissions",
  async run({ settings, desktop }) {
    const { home } = settings;
    const stats = desktop.platform === "win32" ? undefined : statSync(home, { throwIfNoEntry: false });
    if (stats && stats.uid !== process.getuid?.()) {
      return {
        status: "fail",
        detail: `${home} belongs to another account`,
        fix: `sudo chown -R "$USER" ${shellLine([home])}`,
      };
    }
    if (stats?.isDirectory() && (stats.mode & 0o777) !== 0o700) {
      const detail = `${home} has mode ${(stats.mode & 0o777).toString(8)}, and should be yours alone`;
      return { status: "fail", detail, fix: `chmod 700 ${shellLine([home])}` };
    }
    using _written = scratchFolder(home);
    return { status: "ok", detail: `${home} is yours, and writable` };
  },
};

const browser: Check = {
  name: "browser",
  needs: "configuration",
  async run(context) {
    try {
      const executable = browserOf(context);
      return { status: "ok", detail: `${executable} starts (${await tryBrowser(executable, context)})` };
    } catch (error) {
      if (!isFailure(error, "chrome_not_found", "chrome_failed")) throw error;
      const undo = process.env.LATTICES_CHROME ? "unset LATTICES_CHROME" : "lattices config unset chrome";
      const fix = context.settings.chrome ? undo : INSTALL_COMMANDS[context.desktop.platform];
      return { status: "fail", detail: error.message, fix };
    }
  },
};

const display: Check = {
  name: "display",
  needs: "browser",
  async run(context) {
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
  },
};

const keyring: Check = {
  name: "keyring",
  needs: "browser",
  async run(context) {
    if (context.desktop.platform !== "linux") return { status: "skipped", detail: "only Linux's can be out of reach" };
    if (await usesKeyring(browserOf(context), context))
      return { status: "ok", detail: "it encrypts the browser's cookies" };
    return { status: "note", detail: "none in reach, so only file permissions protect new cookies" };
  },
};

/** A denial is only a note, as lattices works without an import. */
const cookieSources: Check = {
  name: "cookie sources",
  async run({ desktop }) {
    const { sources, denied } = findSources({}, desktop);
    if (denied.length === 0)
      return { status: "ok", detail: `${plural(sources.length, "browser profile")} to import from` };
    const { message, next } = accessDenied(denied, desktop.platform);
    return { status: "note", detail: message, fix: next };
  },
};

const identities: Check = {
  name: "identities",
  needs: "browser",
  async run(context) {
    const all = listIdentities(context.settings);
    const failures: Failure[] = [];
    for (const identity of all)
      await checkReadable(identity, context).catch((error: unknown) => failures.push(toFailure(error)));
    if (failures.length > 0) {
      const fixes = new Set(failures.map(({ next }) => next));
      return { status: "fail", detail: failures.map(({ message }) => message).join(" "), fix: [...fixes].join(" ") };
    }
    return {
      status: "ok",
      detail: all.length > 0 ? `${all.map(({ name }) => name).join(", ")} can start` : "none yet",
    };
  },
};

const daemon: Check = {
  name: "daemon",
  async run(context) {
    const running = await daemonStatus(context);
    const log = `its log is ${daemonPaths(context.settings.home).log}`;
    if (!running) return { status: "ok", detail: `starts when needed; ${log}` };
    if (running.build === buildId()) return { status: "ok", detail: `answers as process ${running.pid}; ${log}` };
    return { status: "note", detail: `of another build (${running.build}); ${log}`, fix: "lattices stop" };
  },
};

export const CHECKS: Check[] = [
  configuration,
  permissions,
  browser,
  display,
  keyring,
  cookieSources,
  identities,
  daemon,
  attachCheck,
  ...laneChecks,
];
