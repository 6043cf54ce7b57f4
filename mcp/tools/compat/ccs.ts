import { z } from "zod";
import { MAX_URL_CHARS } from "../../../lib/policy/urls.ts";
import { onCurrentDocument } from "../../../lib/snapshot/read.ts";
import { maxChars, moreElementArguments, shortText } from "../../definition/arguments.ts";
import { defineAlias, definePageTool, type Tool } from "../../definition/define-tool.ts";
import { heading } from "../../reply/urls.ts";

/** The CCS vocabulary: tabs are pages, named by pageIndex or pageId. */

const toolset = "ccs";
const url = z.string().max(MAX_URL_CHARS);
const page = { pageIndex: z.int().min(0).optional() };
const { frameSelector, pierceShadow, nth } = moreElementArguments;

export const CCS_TOOLS: Tool[] = [
  defineAlias({
    name: "browser_get_session_info",
    toolset,
    description: "List the tabs, with the pageIndex of each.",
    effect: "read",
    input: {},
    to: "browser_tabs",
    map: () => ({ indexes: true }),
  }),
  definePageTool({
    name: "browser_get_url_and_title",
    toolset,
    description: "Read a tab's address and title.",
    effect: "read",
    input: page,
    async run({ tab, deadline }) {
      const title = await onCurrentDocument(tab, deadline, (world) => world.call(deadline, "title"));
      return heading({ url: tab.url, title });
    },
  }),
  defineAlias({
    name: "browser_get_dom_snapshot",
    toolset,
    description: "Read the page's HTML. browser_snapshot {cursor} continues a long one.",
    effect: "read",
    input: page,
    unlisted: { maxChars },
    to: "browser_query",
    map: (args) => ({ ...args, selector: ":root", fields: ["outerHTML"] }),
  }),
  defineAlias({
    name: "browser_navigate",
    toolset,
    description: "Go to a url in the selected tab, and return the page.",
    example: "example.com",
    positional: ["url"],
    input: { url, ...page },
    to: "browser_open",
    map: (args) => args,
  }),
  defineAlias({
    name: "browser_open_page",
    toolset,
    description: "Open a new tab and select it.",
    example: "example.com",
    positional: ["url"],
    input: { url: url.default("about:blank") },
    to: "browser_open",
    map: (args) => ({ ...args, newTab: true }),
  }),
  defineAlias({
    name: "browser_close_page",
    toolset,
    description: "Close a tab; the one before it becomes the selected one.",
    input: page,
    to: "browser_close",
    map: (args) => args,
  }),
  defineAlias({
    name: "browser_take_screenshot",
    toolset,
    description: "Capture the viewport or the full page.",
    input: { fullPage: z.boolean().default(false), ...page },
    to: "browser_screenshot",
    map: (args) => args,
  }),
  defineAlias({
    name: "browser_take_element_screenshot",
    toolset,
    description: "Capture one element.",
    example: '"#chart"',
    positional: ["selector"],
    input: { selector: shortText.min(1), frameSelector, pierceShadow, ...page },
    unlisted: { nth },
    to: "browser_screenshot",
    map: (args) => args,
  }),
];
