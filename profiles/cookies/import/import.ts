import { Failure } from "../../../lib/base/failure.ts";
import { plural } from "../../../lib/base/text.ts";
import type { OriginStorage } from "../../../lib/chromium/cookies.ts";
import { ATTACHED, DEFAULT_IDENTITY } from "../../../lib/settings/schema.ts";
import type { TimedContext } from "../../context.ts";
import {
  type CookieFilter,
  type CookieLabel,
  cookieKey,
  hasExpired,
  type Jar,
  type LeftOut,
  plainJar,
  withoutValue,
} from "../cookie.ts";
import { chromiumJar } from "../sources/chromium-jar.ts";
import { chooseSource, describeSource, type SourceQuery } from "../sources/find.ts";
import { firefoxJar } from "../sources/firefox-jar.ts";
import type { Delivery, Receipt } from "./deliver.ts";
import { isGoogleAccountCookie, type Selection } from "./selection.ts";

/** Chrome holds 3,300 cookies, and evicts others to make room. */
const MAX_COOKIES = 2000;
const MAX_NAMED = 100;
const GOOGLE_REASON = "a copy of Google's account cookies can sign you out; use `lattices browser profile login`";

/** A browser profile or a cookie file that has been read. */
export interface OpenSource {
  from: string;
  /** Identifies this source even if another profile is used later. */
  query: ImportQuery;
  jar: Jar;
  /** Why a recent sign-in may be missing. */
  caveat?: string;
}

export interface ImportPlan extends OpenSource {
  selection: Selection;
  chosen: CookieLabel[];
  storage: OriginStorage[];
  leftOut: LeftOut[];
}

export interface ImportResult extends Receipt {
  leftOut: LeftOut[];
}

export type ImportQuery = SourceQuery & { file?: string };

export async function openSource(query: ImportQuery, filter: CookieFilter, context: TimedContext): Promise<OpenSource> {
  if (query.file) {
    const { cookies, storage, leftOut } = await (await import("../files/cookie-file.ts")).readCookieFile(query.file);
    return { from: query.file, query, jar: plainJar(cookies.filter(filter), storage, leftOut) };
  }
  const source = chooseSource(query, context.desktop);
  const named = { from: describeSource(source), query: { ...query, browser: source.browser, source: source.dir } };
  if (source.engine === "firefox") {
    const jar = firefoxJar(source.store, context.settings.home, filter);
    return { ...named, jar, caveat: "Firefox's store holds no session cookies." };
  }
  const jar = chromiumJar(source, filter, context);
  return { ...named, jar, caveat: "In a running browser, a sign-in takes 30 s to reach the disk." };
}

/** The dry run. It starts no browser, and creates no identity. */
export async function planImport(query: ImportQuery, selection: Selection, context: TimedContext): Promise<ImportPlan> {
  return planFrom(await openSource(query, selection.matches, context), selection);
}

export function planFrom(source: OpenSource, selection: Selection): ImportPlan {
  const { jar } = source;
  const labels = jar.labels.filter(selection.matches);
  if (labels.length > MAX_COOKIES) {
    const message = `${labels.length} cookies match, and an import takes ${MAX_COOKIES} at most.`;
    throw new Failure("limit_exceeded", message, "Name fewer domains.");
  }
  const chosen: CookieLabel[] = [];
  const leftOut = jar.leftOut.filter(({ cookie }) => selection.matches(cookie));
  const order = ({ domain, name }: CookieLabel): string => `${domain.replace(/^\./, "")} ${name}`;
  for (const cookie of labels.sort((a, b) => order(a).localeCompare(order(b)))) {
    const reason = hasExpired(cookie) ? "expired" : isGoogleAccountCookie(cookie) && GOOGLE_REASON;
    if (reason) leftOut.push({ cookie, reason });
    else chosen.push(cookie);
  }
  const storage = jar.storage.filter(({ origin }) => selection.matchesOrigin(origin));
  return { ...source, selection, chosen, storage, leftOut };
}

/**
 * The identity to import into: the named one, or else the current one unless it is the default or the attached Chrome.
 */
export function targetName(named: string | undefined, current: string): string | undefined {
  return named ?? (current === DEFAULT_IDENTITY || current === ATTACHED ? undefined : current);
}

export function targetMissing(argument: string): Failure {
  const message = `No identity is named, and "${DEFAULT_IDENTITY}" stays blank unless it is named outright.`;
  return new Failure("invalid_argument", message, `Add ${argument}, or any other name.`);
}

/** Throws if the plan would import nothing. */
export function requireSomething({ from, chosen, leftOut, storage, caveat }: ImportPlan, into: string): void {
  if (chosen.length + storage.length > 0) return;
  if (leftOut.length > 0) throw nothingImported(from, leftOut, into);
  const next = `Check the source and the domains. ${caveat ?? ""}`.trim();
  throw new Failure("not_found", `No cookie in ${from} matches.`, next);
}

/** Carries out a plan. `send` writes to the identity's browser, and is not called if there is nothing to write. */
export async function runImport(
  plan: ImportPlan,
  into: string,
  send: (delivery: Delivery) => Promise<Receipt>,
): Promise<ImportResult> {
  const { from, chosen, storage, selection } = plan;
  requireSomething(plan, into);
  const cookies = await plan.jar.withValues(chosen);
  const undecrypted = "cannot be decrypted: the keyring is locked or out of reach, or another browser holds the key";
  const leftOut = [...plan.leftOut, ...missing(chosen, cookies, undecrypted)];
  if (cookies.length + storage.length === 0) throw nothingImported(from, leftOut, into);

  const receipt = await send({ from, domains: selection.domains, cookies, storage });
  const refused = "Chrome refused it: malformed, too large, or one too many for its site";
  leftOut.push(...missing(cookies.map(withoutValue), receipt.written, refused));
  if (receipt.written.length + receipt.storedOrigins.length === 0) throw nothingImported(from, leftOut, into);
  return { ...receipt, leftOut };
}

/** The cookies that were left out, as `host:name` under each reason. */
export function byReason(leftOut: LeftOut[]): { reason: string; cookies: string[]; more?: number }[] {
  return [...Map.groupBy(leftOut, ({ reason }) => reason)].map(([reason, group]) => ({
    reason,
    cookies: group.slice(0, MAX_NAMED).map(({ cookie }) => `${cookie.domain}:${cookie.name}`),
    more: group.length > MAX_NAMED ? group.length - MAX_NAMED : undefined,
  }));
}

function missing(wanted: CookieLabel[], got: CookieLabel[], reason: string): LeftOut[] {
  const keys = new Set(got.map(cookieKey));
  return wanted.filter((cookie) => !keys.has(cookieKey(cookie))).map((cookie) => ({ cookie, reason }));
}

function nothingImported(from: string, leftOut: LeftOut[], into: string): Failure {
  return new Failure(
    "cookies_unreadable",
    `Nothing can be imported from ${from}: ${plural(leftOut.length, "cookie")} matched.`,
    `Sign in once with \`lattices browser profile login ${into}\`, or import a cookie file with \`lattices import-cookies --file\`.`,
    { details: { leftOut: byReason(leftOut) } },
  );
}
