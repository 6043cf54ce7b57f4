import { join } from "node:path";
import { type Identity, type Metadata, readMetadata, updateMetadata } from "../../identity/identity.ts";
import type { Surroundings } from "../../scratch.ts";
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

/** Notes what an import wrote under each domain. A cookie that is imported again is listed under its latest import. */
export function recordSeeds(identity: Identity, from: string, written: Map<string, CookieLabel[]>): void {
  const at = new Date().toISOString().replace(/\.\d+/, "");
  const fresh = [...written].map(([domain, labels]): Seed => {
    return { domain, from, at, cookies: labels.map(({ domain: host, name, expires }) => ({ host, name, expires })) };
  });
  const replaced = new Set(fresh.flatMap(({ cookies }) => cookies.map(idOf)));
  updateMetadata(identity, ({ seeds = [] }) => {
    const older = seeds
      .map((seed) => ({ ...seed, cookies: seed.cookies.filter((cookie) => !replaced.has(idOf(cookie))) }))
      // A seed of localStorage alone never had cookies.
      .filter((seed, index) => seed.cookies.length > 0 || (!seeds[index]?.cookies.length && !written.has(seed.domain)));
    return { seeds: [...older, ...fresh] };
  });
}

export function identityStore({ folder }: Identity, { desktop }: Pick<Surroundings, "desktop">): string | undefined {
  return storePath(join(folder, "Default"), desktop);
}

/** What was imported. It says nothing of whether a site still honours those cookies. */
export function summariseSeeds(identity: Identity, around: Omit<Surroundings, "deadline">): SeedSummary[] {
  const seeds = readMetadata(identity)?.seeds ?? [];
  const lapsed = new Set(seeds.flatMap(({ cookies }) => cookies.filter(hasExpired).map(idOf)));
  const store = lapsed.size > 0 && identityStore(identity, around);
  if (store) {
    // The site may have renewed them since.
    const { rows } = readRows(store, around.settings.home, ({ domain, name }) =>
      lapsed.has(idOf({ host: domain, name })),
    );
    for (const label of rows.map(labelOf))
      if (!hasExpired(label)) lapsed.delete(idOf({ ...label, host: label.domain }));
  }
  return seeds.map(({ domain, from, at, cookies }) => {
    const expired = cookies.map(idOf).filter((id) => lapsed.has(id));
    return { domain, from, at, cookies: cookies.length, ...(expired.length > 0 && { expired }) };
  });
}
