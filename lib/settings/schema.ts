import * as z from "zod/mini";
import { splitList } from "../base/text.ts";
import { parseOriginPattern } from "../policy/origins.ts";
import { hostOf, splitDomains } from "../policy/urls.ts";

export const DEFAULT_IDENTITY = "agent-browser";
export const TOOLSETS = [
  "core",
  "network",
  "files",
  "pointer",
  "flows",
  "inspect",
  "companion",
  "ccs",
  "hive",
] as const;
const EVAL_MODES = ["disabled", "readonly", "readwrite"] as const;

export const LANES = ["claude", "codex"] as const;
export const POLICIES = ["auto", "manual"] as const;
/** A reserved identity name, which means the Chrome that the user started. */
export const ATTACHED = "attached";

export type Lane = (typeof LANES)[number];
export type Toolset = (typeof TOOLSETS)[number];
export type EvalMode = (typeof EVAL_MODES)[number];

function oneOf<const T extends readonly [string, ...string[]]>(choices: T) {
  return z.enum(choices, `must be one of ${choices.join(", ")}`);
}

const text = z
  .string("must be text, in quotes where it could be read as something else")
  .check(z.regex(/\S/, "must not be empty"));
const path = text.check(z.regex(/^(?!\$|%\w+%)/, "must be a path, where ~ is expanded and variables are not"));
const flag = z.union(
  [
    z.boolean(),
    z.stringbool(),
    z.pipe(
      z.literal([0, 1]),
      z.transform((digit: 0 | 1): boolean => digit === 1),
    ),
  ],
  "must be true or false (1 or 0)",
);
const PORT_RULE = "must be a port from 1 to 65535";
const port = z.pipe(
  z.transform((value: unknown): unknown => (typeof value === "string" && /^\d+$/.test(value) ? Number(value) : value)),
  z.int(PORT_RULE).check(z.gte(1, PORT_RULE), z.lte(65535, PORT_RULE)),
);
const evalMode = z._default(oneOf(EVAL_MODES), "readonly");

const ENDPOINT_RULE = "must be a port, or an http or ws address such as http://127.0.0.1:9222";
const endpoint = z.pipe(
  z.pipe(
    z.transform((value: unknown): unknown => {
      const typed = String(value).trim();
      const url = /^\d+$/.test(typed) ? `127.0.0.1:${typed}` : typed;
      return /^[^/]+:\d+\/?$/.test(url) ? `http://${url}` : url;
    }),
    z.url({ protocol: /^(?:http|ws)s?$/, normalize: true, error: ENDPOINT_RULE }),
  ),
  z.string().check(z.refine((url) => new URL(url).port !== "0", ENDPOINT_RULE)),
);

/** A list, or one string that `split` cuts into a list. */
function listOf<T extends z.ZodMiniType>(item: T, split: (text: string) => string[]) {
  const toList = z.transform((value: unknown): unknown => (typeof value === "string" ? split(value) : value));
  return z.pipe(toList, z.array(item, "must be a list"));
}

/** Matches a separator followed by another path. Any other colon or comma is part of a folder's name. */
export const SEVERAL_FOLDERS = /..[:;,]\s*[~/]/;
const folder = path.check(
  z.refine((typed) => !SEVERAL_FOLDERS.test(typed), "must name its folders one by one, as in [/a, /b]"),
);
const folders = z._default(
  listOf(folder, (value) => [value]),
  [],
);

const DOMAIN_RULE = "must name domains, such as github.com, whose subdomains are then included";
const domain = z.pipe(
  z.transform((value: unknown): unknown => (typeof value === "string" ? hostOf(value.trim()) : undefined)),
  z.string(DOMAIN_RULE),
);

const ORIGIN_RULE = "must name origins, such as http://localhost:3000, or hosts, such as localhost";
const originPattern = z.pipe(
  z.transform((value: unknown): unknown => (typeof value === "string" ? parseOriginPattern(value.trim()) : undefined)),
  z.string(ORIGIN_RULE),
);

const lane = {
  enabled: z._default(flag, false),
  policy: z._default(oneOf(POLICIES), "manual"),
  eval_mode: evalMode,
};

/** Every setting, as config.yaml spells it. Flags and environment variables are checked by the same rules. */
export const settingsSchema = z.strictObject({
  version: z.optional(z.literal(1, "must be 1: this file comes from a newer lattices")),
  chrome: z.optional(path),
  headless: z.optional(flag),
  profile: z._default(text, DEFAULT_IDENTITY),
  profile_root: z.optional(path),
  profile_dir: z.optional(path),
  toolsets: z._default(listOf(oneOf([...TOOLSETS, "all"]), splitList), ["core"]),
  debug_port: z.optional(z.union([z.literal("auto"), port], `${PORT_RULE}, or auto`)),
  cdp: z.optional(endpoint),
  attach_user_data_dir: z.optional(path),
  attach_profile_dir: z.optional(path),
  attach_port: z.optional(port),
  allow: z._default(
    listOf(domain, (typed) => (typed.trim() ? splitDomains(typed) : [typed])),
    [],
  ),
  eval_mode: evalMode,
  readwrite_origins: z._default(listOf(originPattern, splitDomains), []),
  upload_roots: folders,
  download_roots: folders,
  intercept_fulfill_mode: z._default(oneOf(["disabled", "enabled"]), "disabled"),
  browser: z.prefault(
    z.strictObject({
      claude: z.prefault(
        z.strictObject({
          ...lane,
          user_data_dir: z._default(path, "browser/chrome-user-data"),
          devtools_port: z._default(port, 9222),
        }),
        {},
      ),
      codex: z.prefault(
        z.strictObject({ ...lane, server: z._default(oneOf(["lattices", "playwright"]), "lattices") }),
        {},
      ),
    }),
    {},
  ),
});

export type FileSettings = z.output<typeof settingsSchema>;
export type SettingName = keyof FileSettings;

/** A Chrome that the user started. */
export interface AttachTarget {
  /** The flag, variable or setting that names it. */
  source: string;
  /** Its user-data folder. */
  folder?: string;
  /** Unset if the port is to be read from the folder. */
  endpoint?: string;
}

export interface Settings extends FileSettings {
  /** LATTICES_HOME. */
  home: string;
  profile_root: string;
  attach?: AttachTarget;
  /** Whether a session begins in the attached Chrome, and not in `profile`. */
  startsAttached?: boolean;
}
