import type { AttachTarget, FileSettings, Lane, SettingName } from "./schema.ts";
import type { Override } from "./variables.ts";

const DEFAULT_PORT = 9222;
/** In order of precedence, when several come from the same kind of source. */
const TARGET_SETTINGS = ["cdp", "attach_user_data_dir", "attach_profile_dir"] as const;

/** The Chrome to attach to, if any: by flag, then by variable, then by the Claude lane's block, then by config.yaml. */
export function attachTarget(
  values: FileSettings,
  overrides: Override[],
  lane: Lane | undefined,
): AttachTarget | undefined {
  const sourceOf = (name: SettingName): string | undefined =>
    overrides.findLast(({ setting }) => setting === name)?.source;
  const inLane = lane === "claude";
  const givenPort = inLane && !sourceOf("attach_port") ? undefined : values.attach_port;
  const port = givenPort ?? (inLane ? values.browser.claude.devtools_port : DEFAULT_PORT);
  const targetOf = (setting: (typeof TARGET_SETTINGS)[number]): AttachTarget => {
    const source = sourceOf(setting) ?? setting;
    if (setting === "cdp") return { source, endpoint: values.cdp };
    return {
      source,
      folder: values[setting],
      endpoint: loopbackUrl(setting === "attach_profile_dir" ? givenPort : port),
    };
  };

  const overridden = TARGET_SETTINGS.find(sourceOf);
  if (overridden) return targetOf(overridden);
  const portSource = sourceOf("attach_port");
  if (inLane)
    return {
      source: portSource ?? "browser.claude",
      folder: values.browser.claude.user_data_dir,
      endpoint: loopbackUrl(port),
    };
  const saved = TARGET_SETTINGS.find((setting) => values[setting] && !(setting === "cdp" && portSource));
  if (saved) return targetOf(saved);
  return givenPort ? { source: portSource ?? "attach_port", endpoint: loopbackUrl(port) } : undefined;
}

function loopbackUrl(port: number | undefined): string | undefined {
  return port === undefined ? undefined : `http://127.0.0.1:${port}/`;
}
