import { z } from "zod";
import { Failure } from "../../../lib/base/failure.ts";
import { plural, shorten } from "../../../lib/base/text.ts";
import { callInspector } from "../../../lib/chromium/inspect/inspector.ts";
import type { SiteCookie } from "../../../lib/chromium/inspect/site-cookies.ts";
import { changeCookies, siteCookies } from "../../../lib/chromium/inspect/site-cookies.ts";
import type { StorageArea } from "../../../lib/page-api/inspector.ts";
import { onCurrentDocument, refuseUnlessWeb } from "../../../lib/snapshot/read.ts";
import { longText, shortText } from "../../definition/arguments.ts";
import { definePageTool, type PageContext } from "../../definition/define-tool.ts";
import type { Reply } from "../../reply/present.ts";

const AREAS = ["cookies", "localStorage", "sessionStorage"] as const;
const LISTED_NAMES = 100;

type Area = (typeof AREAS)[number];

export const storage = definePageTool({
  name: "browser_storage",
  toolset: "inspect",
  description:
    "List this site's cookies and storage by name, never their values. set and clear need the readwrite eval mode.",
  example: "set localStorage theme dark",
  positional: ["action", "area", "name", "value"],
  input: {
    action: z.enum(["list", "set", "clear"]).default("list"),
    area: z.enum(AREAS).optional(),
    name: shortText.optional().describe("Without it, clear empties the area"),
    value: longText.optional(),
  },
  async run(context, { action, area, name, value }) {
    const { tab, deadline, settings } = context;
    refuseUnlessWeb(tab);
    if (!/^https?:/.test(tab.frames.main.url))
      throw new Failure("wrong_state", `${tab.id} shows no site.`, "Open one with browser_open.");
    if (
      action === "set" ? !area || !name || value === undefined : value !== undefined || (action === "clear" && !area)
    ) {
      const next = 'Pass action: "set" with area, name and value, or action: "clear" with area.';
      throw new Failure("invalid_argument", `Those arguments do not fit ${action}.`, next);
    }
    if (action === "list" || !area) return list(context, area ? [area] : AREAS, name);
    if (settings.eval_mode !== "readwrite") {
      const next = "Ask the user to set LATTICES_EVAL_MODE (eval_mode in config.yaml) to readwrite.";
      throw new Failure(
        "policy_denied",
        `The eval mode is ${settings.eval_mode}, which forbids changing storage.`,
        next,
      );
    }
    const count =
      area === "cookies"
        ? await changeCookies(tab, deadline, name, value)
        : await callInspector(await tab.mainWorld(deadline), deadline, "store", { area, name, value });
    if (typeof count === "string")
      throw new Failure(
        "invalid_argument",
        `The browser refused: ${count}.`,
        "Check the name, and the value's size and characters.",
      );
    return action === "set" ? { set: name } : { cleared: count };
  },
});

async function list(context: PageContext, areas: readonly Area[], only: string | undefined): Promise<Reply> {
  const { tab, deadline } = context;

  const stored = async (area: StorageArea): Promise<[string, string][] | undefined> => {
    const items = await onCurrentDocument(tab, deadline, (world) =>
      callInspector(world, deadline, "storedNames", area),
    );
    return items?.map(([name, chars]) => [name, plural(chars, "char")]);
  };
  const reply: Reply = { site: new URL(tab.url).origin };
  for (const area of areas) {
    const items =
      area === "cookies"
        ? (await siteCookies(tab, deadline)).map((cookie) => [cookie.name, describe(cookie)] as const)
        : await stored(area);
    const lines = items
      ?.filter(([name]) => (only ?? name) === name)
      .map(([name, facts]) => `${shorten(name, 200)} (${facts})`);
    const more = lines && lines.length > LISTED_NAMES ? [`${lines.length - LISTED_NAMES} more`] : [];
    reply[area] = lines ? [...lines.slice(0, LISTED_NAMES), ...more] : "not allowed for this page";
  }
  return reply;
}

function describe({
  value,
  domain,
  path,
  expires,
  session,
  httpOnly,
  secure,
  sameSite,
  partitionKey,
}: SiteCookie): string {
  const facts = [
    plural(value.length, "char"),
    domain.startsWith(".") && `Domain=${domain.slice(1)}`,
    path !== "/" && `Path=${path}`,
    session ? "session" : `until ${new Date(expires * 1000).toISOString().slice(0, 16)}Z`,
    httpOnly && "HttpOnly",
    secure && "Secure",
    sameSite && `SameSite=${sameSite}`,
    partitionKey && "Partitioned",
  ];
  return facts.filter(Boolean).join("; ");
}
