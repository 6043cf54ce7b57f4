import { existsSync } from "node:fs";
import { currentDesktop, hasDisplay } from "../../lib/base/desktop.ts";
import { Failure } from "../../lib/base/failure.ts";
import { isWithin } from "../../lib/base/files.ts";
import { configPath } from "../../lib/settings/config-file.ts";
import { type Change, editConfig } from "../../lib/settings/edit.ts";
import { allKeys, isFolderList, isPath, keyPath, valueAt } from "../../lib/settings/keys.ts";
import { defaultSettings, resolveSettings } from "../../lib/settings/resolve.ts";
import { environmentOverrides, latticesHome } from "../../lib/settings/variables.ts";
import { identityNamed } from "../../profiles/identity/identity.ts";
import type { Invocation } from "../cli/command.ts";
import { defineCommand } from "../cli/command.ts";
import { messages } from "../cli/output.ts";
import { styled, table } from "../cli/terminal.ts";

const KEY = { type: "positional", required: true, description: "Such as eval_mode or browser.claude.enabled" } as const;

function overriddenBy(key: string): string | undefined {
  return environmentOverrides(process.env).find(({ setting }) => setting === key)?.source;
}

const get = defineCommand({
  description: "Print a setting as it is in effect, or all of them",
  example: "lattices config get upload_roots",
  args: { key: { ...KEY, required: false } },
  async run({ args: { key }, print }) {
    const settings = resolveSettings();
    const keys = key === undefined ? allKeys() : allKeys().filter((known) => known.startsWith(`${key}.`));
    if (key !== undefined && keys.length === 0) {
      keyPath(key);
      const value = valueAt(settings, key);
      const lines = [value ?? []].flat().map((line) => `${line}\n`);
      return print({ [key]: value ?? null }, lines.join(""));
    }
    const rows = keys.map((name) => {
      const source = overriddenBy(name);
      return [name, [valueAt(settings, name)].flat().join(", "), source && styled("dim", `from ${source}`)];
    });
    print(Object.fromEntries(keys.map((name) => [name, valueAt(settings, name) ?? null])), table(rows));
  },
});

async function saveChanges(key: string, changes: Change[], print: Invocation["print"]): Promise<void> {
  const home = latticesHome();
  await editConfig(home, changes);
  const desktop = currentDesktop();
  const saved = valueAt(resolveSettings({}, { ...desktop.env, LATTICES_HOME: home }), key);
  print({ [key]: saved ?? null });
  const source = overriddenBy(key);
  const warnings = source ? [`${source} is set here, and takes precedence over config.yaml.`] : [];
  for (const folder of isFolderList(key) ? (saved as string[]) : []) {
    if (!existsSync(folder)) warnings.push(`${folder} does not exist.`);
    if (isWithin(folder, desktop.home)) warnings.push(`${folder} holds your whole home folder.`);
  }
  if (key === "chrome" && typeof saved === "string" && isPath(key, saved) && !existsSync(saved))
    warnings.push(`${saved} does not exist.`);
  for (const warning of warnings) (await messages()).warn(warning);
}

const set = defineCommand({
  description: "Save a setting in config.yaml. A folder is added to upload_roots or download_roots",
  example: "lattices config set upload_roots ~/Pictures",
  args: {
    key: KEY,
    value: { type: "positional", required: true, description: "Its value" },
    replace: { type: "boolean", description: "Drop the folders that are allowed now" },
  },
  async run({ args: { key, value, replace }, print }) {
    if (key === "profile") identityNamed(value.trim(), defaultSettings(), currentDesktop());
    const clearing: Change[] = replace ? [{ action: "unset", key }] : [];
    await saveChanges(key, [...clearing, { action: "set", key, value }], print);
  },
});

const unset = defineCommand({
  description: "Return a setting to its default, or take one folder out of a list",
  example: "lattices config unset upload_roots ~/Pictures",
  args: { key: KEY, folder: { type: "positional", required: false, description: "The one folder to take out" } },
  run: ({ args: { key, folder }, print }) => saveChanges(key, [{ action: "unset", key, value: folder }], print),
});

const path = defineCommand({
  description: "Print where config.yaml is",
  example: "lattices config path",
  async run({ print }) {
    const file = configPath(latticesHome());
    print({ path: file, exists: existsSync(file) }, `${file}\n`);
  },
});

export const config = defineCommand({
  description: "Open the settings page, or read and change settings",
  example: "lattices config",
  subcommands: { get, set, unset, path },
  args: {
    port: { type: "string", valueHint: "N", description: "Serve the page on this port; by default a free one" },
    open: {
      type: "boolean",
      default: true,
      description: "Open it in your browser",
      negativeDescription: "Only print its address",
    },
  },
  async run({ args, print }) {
    const port = args.port ?? "0";
    if (!/^\d+$/.test(port) || Number(port) > 65_535)
      throw new Failure(
        "invalid_argument",
        `--port must be a port, not "${port}".`,
        "Leave it out to take a free one.",
      );
    const ended = new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
    using page = await (await import("../settings-page/server.ts")).serveSettingsPage(Number(port));
    print({ url: page.url }, `${page.url}\n`);
    const consola = await messages();
    consola.info("The settings page is served until you press Ctrl-C.");
    if (args.open && hasDisplay(currentDesktop())) {
      const { default: open } = await import("open");
      await open(page.oneTimeUrl).catch(() => consola.warn("No browser took the address: open it yourself."));
    }
    await ended;
  },
});
