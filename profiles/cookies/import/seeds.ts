import type { Context } from "../../context.ts";
import { type Identity, type Metadata, profileFolder, readMetadata, updateMetadata } from "../../identity/identity.ts";
import { type CookieLabel, hasExpired } from "../cookie.ts";
import { labelOf, readRows, storePath } from "../sources/chromium-store.ts";

type Seed = NonNullable<Metadata["seeds"]>[number];
type SeededCookie = Seed["cookies"][number];

export interface SeedSummary {
  domain: string;
  from: string;
  at: string;
  cookies: number;
  /** As `host:name`. */
  expired?: string[];
}

function idOf({ host, name }: SeededCookie): string {
  return `${host}:${name}`;
}

/** Records what an import wrote for each domain. A cookie that is imported again moves to the latest record. */
export function recordSeeds(identity: Identity, from: string, written: Map<string, CookieLabel[]>): void {
  const at = new Date().toISOString().replace(/\.\d+/, "");
  const fresh = [...written].map(([domain, labels]): Seed => {
    return { domain, from, at, cookies: labels.map(({ domain: host, name, expires }) => ({ host, name, expires })) };
  });
  const replaced = new Set(fresh.flatMap(({ cookies }) => cookies.map(idOf)));
  updateMetadata(identity, ({ seeds = [] }) => {
    const older = seeds
      .map((seed) => ({ ...seed, cookies: seed.cookies.filter((cookie) => !replaced.has(idOf(cookie))) }))
      // A record with no cookies is dropped, unless it was for localStorage alone.
      .filter((seed, index) => seed.cookies.length > 0 || (!seeds[index]?.cookies.length && !written.has(seed.domain)));
    return { seeds: [...older, ...fresh] };
  });
}

/** What was imported. Whether a site still accepts those cookies is unknown. */
export function summariseSeeds(identity: Identity, context: Context): SeedSummary[] {
  const seeds = readMetadata(identity)?.seeds ?? [];
  const expiredIds = new Set(seeds.flatMap(({ cookies }) => cookies.filter(hasExpired).map(idOf)));
  const store = expiredIds.size > 0 && storePath(profileFolder(identity), context.desktop);
  if (store) {
    // The site may have renewed them since.
    const { rows } = readRows(store, context.settings.home, ({ domain, name }) =>
      expiredIds.has(idOf({ host: domain, name })),
    );
    for (const label of rows.map(labelOf))
      if (!hasExpired(label)) expiredIds.delete(idOf({ ...label, host: label.domain }));
  }
  return seeds.map(({ domain, from, at, cookies }) => {
    const expired = cookies.map(idOf).filter((id) => expiredIds.has(id));
    return { domain, from, at, cookies: cookies.length, ...(expired.length > 0 && { expired }) };
  });
}
