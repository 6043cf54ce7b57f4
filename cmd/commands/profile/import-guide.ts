import { Failure, toFailure } from "../../../lib/base/failure.ts";
import { plural } from "../../../lib/base/text.ts";
import { hostOf } from "../../../lib/policy/urls.ts";
import type { TimedContext } from "../../../profiles/context.ts";
import { hasExpired } from "../../../profiles/cookies/cookie.ts";
import {
  type ImportPlan,
  type ImportQuery,
  type OpenSource,
  openSource,
  planFrom,
} from "../../../profiles/cookies/import/import.ts";
import { Selection } from "../../../profiles/cookies/import/selection.ts";
import { accessDenied } from "../../../profiles/cookies/sources/access.ts";
import { findSources } from "../../../profiles/cookies/sources/find.ts";
import { isPublicSuffix, siteOf } from "../../../profiles/identity/domains.ts";
import { identityNamed } from "../../../profiles/identity/identity.ts";
import { PRESETS } from "../../../profiles/identity/presets.ts";
import { ask, paint, printable } from "../../cli/terminal.ts";

const SHOWN_CHOICES = 10;

/** Prompts for whatever the command line left out: the source profile, the domains and the identity. */
export async function guideImport(
  query: ImportQuery,
  named: string | undefined,
  context: TimedContext,
): Promise<{ plan: ImportPlan; into: string }> {
  const source = await openSource(await pickProfile(query, context), () => true, context);
  const domains = await pickDomains(source, PRESETS.get(named ?? "work")?.suggestedDomains ?? []);
  return { plan: planFrom(source, new Selection(domains)), into: named ?? (await pickIdentity(context)) };
}

async function pickProfile(query: ImportQuery, { desktop }: TimedContext): Promise<ImportQuery> {
  if (query.file || query.source) return query;
  const { sources, denied } = findSources(query, desktop);
  if (sources.length === 0 || sources.length + denied.length === 1) return query;
  if (denied.length > 0) {
    const { message, next } = accessDenied(denied, desktop.platform);
    process.stderr.write(`${paint("yellow", printable(`${message} ${next}`))}\n`);
  }
  const options = sources.map(({ name, dir, browser, product, userDataDir }) => ({
    value: { browser: product && browser, userDataDir, source: dir },
    label: printable(`${name}  (${browser}, ${dir})`),
  }));
  const message = "Copy cookies from which profile?";
  return ask(({ select }, on) => select({ ...on, message, options, maxItems: SHOWN_CHOICES }));
}

async function pickDomains({ from, jar, caveat }: OpenSource, suggested: readonly string[]): Promise<string[]> {
  const cookies = [...jar.labels, ...jar.leftOut.map(({ cookie }) => cookie)].filter((cookie) => !hasExpired(cookie));
  const bySite = Map.groupBy(cookies, ({ domain }) => siteOf(domain));
  const stored = jar.storage.map(({ origin }) => siteOf(new URL(origin).hostname));
  const count = (site: string): number => bySite.get(site)?.length ?? 0;
  const sites = [...new Set([...bySite.keys(), ...stored])]
    .filter((site) => hostOf(site) && !isPublicSuffix(site))
    .sort(
      (a, b) =>
        Number(suggested.includes(b)) - Number(suggested.includes(a)) || count(b) - count(a) || a.localeCompare(b),
    );
  if (sites.length === 0)
    throw new Failure("not_found", `${from} holds no cookies.`, `Sign in there first. ${caveat ?? ""}`.trim());
  const options = sites.map((site) => ({ value: site, label: printable(site), hint: plural(count(site), "cookie") }));
  const message = `Which sites of ${printable(from)}?`;
  return ask(({ autocompleteMultiselect }, on) =>
    autocompleteMultiselect({ ...on, message, options, required: true, maxItems: SHOWN_CHOICES }),
  );
}

function pickIdentity({ settings, desktop }: TimedContext): Promise<string> {
  const fallback = "work";
  const validate = (name: string | undefined): string | undefined => {
    try {
      return void identityNamed(name || fallback, settings, desktop);
    } catch (error) {
      return toFailure(error).next;
    }
  };
  return ask(({ text }, on) =>
    text({ ...on, message: "Into which identity?", placeholder: fallback, defaultValue: fallback, validate }),
  );
}
