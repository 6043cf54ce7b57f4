import { Failure } from "../../lib/base/failure.ts";
import type { Arguments } from "./define-tool.ts";

/** Other tools' spellings of our arguments. Each applies to a tool that takes `to` and has no such argument itself. */
const SPELLINGS: Record<string, { to: string; convert?: (value: unknown) => unknown }> = {
  tabId: { to: "tab", convert: tabId },
  tab_id: { to: "tab", convert: tabId },
  pageId: { to: "tab", convert: tabId },
  timeoutMs: { to: "waitMs" },
  timeout_ms: { to: "waitMs" },
  clear_first: { to: "clearFirst" },
  delay_ms: { to: "delayMs" },
  full_page: { to: "fullPage" },
  annotate: { to: "labels" },
  maxTextChars: { to: "maxChars" },
  double_click: { to: "clickCount", convert: (double) => (double ? 2 : undefined) },
  level: { to: "levels", convert: (level) => [level === "warning" ? "warn" : level] },
};

/** Arguments that choose between behaviours where lattices has one that covers them all, with the values they take. */
const SETTLED: Record<string, (value: unknown) => boolean> = {
  settle: oneOf("none", "paint", "navigation", "network-idle"),
  wait_until: oneOf("load", "commit", "domcontentloaded", "networkidle"),
  auto_snapshot_mode: oneOf("default", "simple", "interactive", "off"),
  use_insert_text: oneOf(true, false),
  pollIntervalMs: Number.isFinite,
};

function oneOf(...choices: unknown[]): (value: unknown) => boolean {
  return (value) => choices.includes(value);
}

function tabId(value: unknown): unknown {
  return /^\d+$/.test(String(value)) ? `t${value}` : value;
}

/** Rewrites other spellings into ours, and drops the nulls that some clients send for what they leave out. */
export function respell(given: Arguments, shape: object): Arguments {
  const args = new Map<string, unknown>();
  for (const [name, value] of Object.entries(given)) {
    const own = Object.hasOwn(shape, name);
    if (value === null || value === undefined || (!own && Object.hasOwn(SETTLED, name) && SETTLED[name]?.(value)))
      continue;
    const spelling = !own && Object.hasOwn(SPELLINGS, name) ? SPELLINGS[name] : undefined;
    const [key, converted] =
      spelling && spelling.to in shape
        ? [spelling.to, spelling.convert ? spelling.convert(value) : value]
        : [name, name === "tab" ? tabId(value) : value];
    if (args.has(key) && args.get(key) !== converted)
      throw new Failure("invalid_argument", `${key} is given twice, once under another name.`, `Pass only ${key}.`);
    if (converted !== undefined) args.set(key, converted);
  }
  return Object.fromEntries(args);
}
