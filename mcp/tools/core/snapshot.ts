import { z } from "zod";
import { plural } from "../../../lib/base/text.ts";
import { holdsControl } from "../../../lib/markup/markdown.ts";
import { arrange } from "../../../lib/markup/paging.ts";
import { findElement } from "../../../lib/snapshot/locate.ts";
import { readPage, searchable } from "../../../lib/snapshot/read.ts";
import type { Target } from "../../../lib/snapshot/target.ts";
import { scopeTarget } from "../../../lib/snapshot/target.ts";
import type { PageElement } from "../../../lib/tab/world.ts";
import { elementArguments, maxChars, moreElementArguments, shortText } from "../../definition/arguments.ts";
import { definePageTool, type PageContext } from "../../definition/define-tool.ts";
import { Notices } from "../../reply/notices.ts";
import { LastSeen, pagePart } from "../../reply/page-report.ts";
import { heading } from "../../reply/urls.ts";
import { SessionVault } from "../../session/vault.ts";

const { name, ...scopeArguments } = elementArguments;
const cursor = shortText.optional().describe("Continue an earlier reply");

async function scopeOf({ tab, deadline }: PageContext, target: Target): Promise<PageElement | undefined> {
  const scope = scopeTarget(target);
  return scope && findElement(tab, scope, deadline);
}

export const snapshot = definePageTool({
  name: "browser_snapshot",
  toolset: "core",
  description: "Read the page, or one element of it, as Markdown with refs.",
  example: "--find checkout",
  effect: "read",
  input: {
    find: shortText.optional().describe("Only lines containing this"),
    cursor,
    ...scopeArguments,
    links: z.boolean().default(false).describe("Show link addresses"),
    maxChars,
  },
  unlisted: {
    name,
    ...moreElementArguments,
    mode: z
      .enum(["default", "simple", "interactive"])
      .optional()
      .describe("interactive: only the lines that hold a control"),
    maxElements: z.int().min(1).optional().describe("Has no effect: maxChars bounds the reply"),
  },
  async run(context, { cursor, links, mode, ...args }) {
    const { tab, deadline, session } = context;
    if (cursor) return session.cursors.next(cursor, args.maxChars);
    const within = await scopeOf(context, args);
    const view = within || links ? { links, allOptions: within !== undefined } : undefined;
    const read = await readPage(tab, deadline, { whole: true, view, within });
    if (!view) session.tabFeature(tab, LastSeen).snapshot = read;
    const errors = tab.console.entries.filter(({ level, reported }) => level === "error" && !reported).length;
    const all = args.find ? await searchable(tab, deadline, read, args.find, { view, within }) : read.lines;
    const lines = mode === "interactive" ? all.filter(holdsControl) : all;
    return {
      tab: tab.id,
      ...heading(read),
      ...session.tabFeature(tab, Notices).take(),
      console: errors ? `${plural(errors, "error")}; see browser_console` : undefined,
      secrets: await session.feature(SessionVault).namesFor(tab, deadline),
      pending: !args.find && tab.frames.main.isNavigating ? ["loading"] : undefined,
      ...pagePart(context, lines, args),
    };
  },
});

export const visibleText = definePageTool({
  name: "browser_get_visible_text",
  toolset: "core",
  description: "Read the page, or one element of it, as text without refs.",
  example: "--selector article",
  effect: "read",
  input: { cursor, ...scopeArguments },
  unlisted: { name, ...moreElementArguments, maxChars },
  async run(context, { cursor, ...args }) {
    const { tab, deadline, session } = context;
    if (cursor) return session.cursors.next(cursor, args.maxChars);
    const { lines } = await readPage(tab, deadline, {
      whole: true,
      view: { plain: true },
      within: await scopeOf(context, args),
    });
    return session.cursors.start("text", arrange(lines, args.maxChars), args.maxChars, tab.refs.present);
  },
});
