import { z } from "zod";
import { CONSOLE_LEVELS } from "../../../lib/chromium/console/console.ts";
import { relativeTo } from "../../../lib/policy/urls.ts";
import { isRandom, MASK } from "../../../lib/secrets/names.ts";
import { findSecrets } from "../../../lib/snapshot/read.ts";
import { definePageTool } from "../../definition/define-tool.ts";
import { DEFAULT_MAX_CHARS } from "../../reply/page-report.ts";

export const readConsole = definePageTool({
  name: "browser_console",
  toolset: "core",
  description: "Read this document's console messages, errors and failed loads.",
  example: "--levels error,warn",
  unqueued: true,
  input: {
    levels: z.array(z.enum(CONSOLE_LEVELS)).max(5).optional(),
    limit: z.int().min(1).max(500).default(50),
    clear: z.boolean().default(false),
  },
  async run({ tab, deadline }, { levels, limit, clear }) {
    // A page that is stopped in a script has not yet told Chrome what that script has stored.
    const knownUntil = (await findSecrets(tab, deadline))
      ? Infinity
      : Math.min(...tab.frames.worlds.map(({ answeredAt }) => answeredAt));
    let isWithheld = false;
    const withhold = (word: string): string => {
      const mayBeSecret = isRandom(word);
      isWithheld ||= mayBeSecret;
      return mayBeSecret ? MASK : word;
    };
    const { entries: all, dropped } = tab.console;
    const wanted = all.filter(({ level }) => !levels?.length || levels.includes(level));
    // The newest are the ones to keep.
    let room = DEFAULT_MAX_CHARS * 2;
    const shown = wanted
      .slice(-limit)
      .toReversed()
      .filter(({ text, stack }) => {
        room -= text.length + stack.join().length;
        return room >= 0;
      })
      .reverse();
    const total = (wantedLevel: string): number =>
      all.reduce((sum, { level, count }) => sum + (level === wantedLevel ? count : 0), 0);
    for (const entry of shown) entry.reported = true;
    if (clear) tab.console.clear();
    return {
      entries: shown.map(({ level, source, text, stack, networkRequestId, count, loggedAt }) => {
        const frames = stack.map((frame) => relativeTo(tab.url, frame));
        const request = networkRequestId && tab.requests.recent.findLast(({ id }) => id === networkRequestId);
        return {
          level,
          source,
          text: loggedAt < knownUntil ? text : text.replace(/[\w.~+=…-]{16,}/g, withhold),
          at: frames.length === 1 ? frames[0] : undefined,
          stack: frames.length > 1 ? frames : undefined,
          request: request ? `r${request.serial}` : undefined,
          count: count > 1 ? count : undefined,
        };
      }),
      omitted: wanted.length - shown.length + dropped || undefined,
      note: isWithheld
        ? "The page is stopped, so words that may be secrets are masked until it runs again."
        : undefined,
      errors: total("error"),
      warnings: total("warn"),
      clean: total("error") + total("warn") === 0,
    };
  },
});
