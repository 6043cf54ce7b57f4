import { findNodeAtLocation, type JSONPath, type ParseError, parse, parseTree } from "jsonc-parser";
import * as z from "zod/mini";
import { lineAt } from "../../../lib/base/text.ts";
import type { Cookie } from "../cookie.ts";
import { type CookieFile, type FailAtLine, toCookie } from "./file-entry.ts";

const LENIENT = { allowTrailingComma: true };
const SAME_SITE = new Map<string, Cookie["sameSite"]>([
  ["unspecified", undefined],
  ["strict", "Strict"],
  ["lax", "Lax"],
  ["none", "None"],
  ["no_restriction", "None"],
]);

const flag = z.nullish(z.union([z.boolean(), z.stringbool()]));
const time = z.nullish(z.coerce.number());

/** Playwright's fields, and those of the `chrome.cookies` API, which Cookie-Editor exports. */
const entrySchema = z.object({
  name: z.string(),
  value: z.string(),
  domain: z.string(),
  path: z.nullish(z.string()),
  secure: flag,
  httpOnly: flag,
  hostOnly: flag,
  session: flag,
  sameSite: z.nullish(z.string()),
  expires: time,
  expirationDate: time,
  partitionKey: z.nullish(
    z.union([z.string(), z.object({ topLevelSite: z.nullish(z.string()), hasCrossSiteAncestor: flag })]),
  ),
  _crHasCrossSiteAncestor: flag,
});

/** Validates a list only up to its first bad item: collecting millions of issues would take gigabytes. */
function listOf<Item extends z.ZodMiniType>(item: Item) {
  const upToFault = (value: unknown): unknown =>
    Array.isArray(value)
      ? value.slice(0, value.findIndex((one) => !item.safeParse(one).success) + 1 || undefined)
      : value;
  return z.pipe(z.transform(upToFault), z.array(item));
}

const stateSchema = z.object({
  cookies: listOf(entrySchema),
  origins: z.nullish(
    listOf(
      z.object({
        origin: z.url(),
        localStorage: z._default(listOf(z.object({ name: z.string(), value: z.string() })), []),
        indexedDB: z.nullish(z.array(z.unknown())),
      }),
    ),
  ),
});

export function parseCookieJson(text: string, fail: FailAtLine): CookieFile {
  const errors: ParseError[] = [];
  let json: unknown;
  try {
    json = parse(text, errors, LENIENT);
  } catch {
    fail(1, "the JSON is nested too deeply");
  }
  if (errors[0]) fail(lineAt(text, errors[0].offset), "this is not valid JSON");
  const isList = Array.isArray(json);
  const failAt = (path: JSONPath, problem: string): never => {
    const tree = parseTree(text, [], LENIENT);
    const inFile = path.slice(isList ? 1 : 0);
    const node = tree && (findNodeAtLocation(tree, inFile) ?? findNodeAtLocation(tree, inFile.slice(0, -1)));
    return fail(lineAt(text, node?.offset ?? 0), problem);
  };
  const state = stateSchema.safeParse(isList ? { cookies: json } : json);
  if (!state.success) {
    const path = (state.error.issues[0]?.path ?? []) as JSONPath;
    if (path.length < 2)
      fail(1, "this is neither a list of cookies nor a storage state (an encrypted export cannot be read)");
    return failAt(
      path,
      `${typeof path.at(-1) === "string" ? `"${path.at(-1)}"` : "an entry"} is missing or of the wrong kind`,
    );
  }
  return {
    cookies: state.data.cookies.map((entry, index) => {
      const cookie = fromEntry(entry);
      return typeof cookie === "string" ? failAt(["cookies", index], cookie) : cookie;
    }),
    storage: (state.data.origins ?? [])
      .filter(({ origin, localStorage }) => /^https?:/i.test(origin) && localStorage.length > 0)
      .map(({ origin, localStorage }) => ({ origin: new URL(origin).origin, items: localStorage })),
    // A site may keep its sign-in in IndexedDB, so that is reported like a cookie that was left out.
    leftOut: (state.data.origins ?? [])
      .filter(({ indexedDB }) => indexedDB?.length)
      .map(({ origin }) => ({
        cookie: { domain: new URL(origin).hostname, name: "IndexedDB", path: "/" },
        reason: "IndexedDB is not imported; if the site is signed out, use `lattices browser profile login`",
      })),
  };
}

function fromEntry(entry: z.output<typeof entrySchema>): Cookie | string {
  const { topLevelSite, hasCrossSiteAncestor } =
    typeof entry.partitionKey === "string"
      ? { topLevelSite: entry.partitionKey, hasCrossSiteAncestor: entry._crHasCrossSiteAncestor }
      : (entry.partitionKey ?? {});
  const sameSite = entry.sameSite?.trim().toLowerCase() || "unspecified";
  if (!SAME_SITE.has(sameSite)) return '"sameSite" is not Strict, Lax or None';
  return toCookie({
    domain: entry.domain.trim(),
    subdomains: !(entry.hostOnly ?? !entry.domain.trim().startsWith(".")),
    name: entry.name,
    value: entry.value,
    path: entry.path || "/",
    secure: entry.secure ?? false,
    httpOnly: entry.httpOnly ?? false,
    sameSite: SAME_SITE.get(sameSite),
    expires: entry.session ? 0 : (entry.expirationDate ?? entry.expires ?? 0),
    partitionKey: topLevelSite ? { topLevelSite, hasCrossSiteAncestor: hasCrossSiteAncestor ?? true } : undefined,
  });
}
