import { join, resolve } from "node:path";
import { currentDesktop, expandHome } from "../base/desktop.ts";
import { Failure } from "../base/failure.ts";
import { attachTarget } from "./attach-target.ts";
import { type ConfigFile, configPath, parseConfig, readConfigText } from "./config-file.ts";
import { FOLDER_LISTS, isPath, PATH_SETTINGS } from "./keys.ts";
import {
  ATTACHED,
  type FileSettings,
  LANES,
  type Lane,
  type SettingName,
  type Settings,
  settingsSchema,
} from "./schema.ts";
import { environmentOverrides, latticesHome, type Override } from "./variables.ts";

export type SettingFlags = Partial<Record<SettingName, unknown>> & { lane?: Lane };

/** Precedence is flag, environment, config.yaml, default. The file is read each time, so an edit applies at once. */
export function resolveSettings({ lane, ...flags }: SettingFlags = {}, env: NodeJS.ProcessEnv = process.env): Settings {
  const home = latticesHome(env);
  const text = readConfigText(configPath(home));
  const file = text === undefined ? undefined : parseConfig(configPath(home), text);
  const overrides = [...environmentOverrides(env), ...flagOverrides(flags)];
  const values = checkSettings(file, overrides);

  const userHome = currentDesktop(env).home;
  const isOverridden = (setting: SettingName): boolean => overrides.some((override) => override.setting === setting);
  const absolute = (setting: SettingName, path: string): string => {
    const base = isOverridden(setting) ? "." : home;
    return resolve(base, expandHome(path, userHome));
  };
  for (const setting of PATH_SETTINGS) values[setting] &&= absolute(setting, values[setting]);
  for (const setting of FOLDER_LISTS) {
    values[setting] = values[setting].map((path) => absolute(setting, path));
  }
  if (values.chrome && isPath("chrome", values.chrome)) values.chrome = absolute("chrome", values.chrome);
  const { claude } = values.browser;
  claude.user_data_dir = absolute("browser", claude.user_data_dir);
  for (const name of LANES) {
    // A lane's default must not re-enable scripts that are disabled globally.
    const isSet = file?.document.getIn(["browser", name, "eval_mode"]);
    if (!isSet && values.eval_mode === "disabled") values.browser[name].eval_mode = "disabled";
  }
  if (lane && !isOverridden("eval_mode")) values.eval_mode = values.browser[lane].eval_mode;
  const attach = attachTarget(values, overrides, lane);
  const startsAttached = attach && (flags.profile === undefined || flags.profile === ATTACHED);
  return { ...values, home, profile_root: values.profile_root ?? join(home, "profiles"), attach, startsAttached };
}

/** Validates a config file and what overrides it, naming the line, variable or flag at fault. */
export function checkSettings(file: ConfigFile | undefined, overrides: Override[] = []): FileSettings {
  const given = { ...file?.values, ...Object.fromEntries(overrides.map(({ setting, value }) => [setting, value])) };
  const parsed = settingsSchema.safeParse(given);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  if (!issue) throw parsed.error;
  const override = overrides.findLast(({ setting }) => setting === issue.path[0]);
  if (override || !file) {
    const source = override?.source ?? "A setting";
    const code = source.startsWith("--") ? "invalid_argument" : "invalid_config";
    const message = `${source} ${issue.message}, not ${JSON.stringify(override?.typed ?? override?.value)}.`;
    throw new Failure(code, message, `Correct or remove ${source}.`);
  }
  const unknown = issue.code === "unrecognized_keys";
  const keys = unknown ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
  const problem = unknown
    ? "is not a setting"
    : issue.code === "invalid_type" && issue.expected === "object"
      ? "must hold further settings"
      : issue.message;
  throw file.failure(keys, `${keys.filter((key) => typeof key === "string").join(".")} ${problem}`);
}

function flagOverrides(flags: SettingFlags): Override[] {
  return Object.entries(flags)
    .filter(([, value]) => value !== undefined)
    .map(([setting, value]) => ({ setting: setting as SettingName, source: `--${setting.replace("_", "-")}`, value }));
}

/** Ignores everything but LATTICES_HOME, for commands that must work when config.yaml is broken. */
export function defaultSettings(): Settings {
  const home = latticesHome();
  return { ...checkSettings(undefined), home, profile_root: join(home, "profiles") };
}
