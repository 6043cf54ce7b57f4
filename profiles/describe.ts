import { existsSync } from "node:fs";
import { toFailure } from "../lib/base/failure.ts";
import { resolveLinks } from "../lib/base/files.ts";
import type { Context } from "./context.ts";
import { type SeedSummary, summariseSeeds } from "./cookies/import/seeds.ts";
import { storePath } from "./cookies/sources/chromium-store.ts";
import { lockHolder } from "./identity/chrome-lock.ts";
import { type Identity, listIdentities, profileFolder, readMetadata } from "./identity/identity.ts";
import { PRESETS } from "./identity/presets.ts";

/** `manual` means open in a browser that lattices does not drive. */
export type IdentityState = "stopped" | "driven" | "manual";

/** The folders of the identities that the daemon drives. */
export type DrivenFolders = readonly (string | undefined)[];

export type IdentitySummary = {
  name: string;
  state: IdentityState;
  seeded?: string[];
  allow?: string[];
  description?: string;
  problem?: string;
};

export type IdentityDetails = {
  profile: string;
  profileDir: string;
  exists: boolean;
  state: IdentityState;
  description?: string;
  browser?: string;
  hasCookiesDb: boolean;
  /** Each launch loads the companion extension. */
  companion: boolean;
  allow?: string[];
  seeds: SeedSummary[];
  suggestedDomains?: readonly string[];
};

async function stateOf({ folder }: Identity, driven: DrivenFolders): Promise<IdentityState> {
  if (driven.some((other) => other && resolveLinks(other) === resolveLinks(folder))) return "driven";
  return (await lockHolder(folder)) ? "manual" : "stopped";
}

export function summariseIdentities({ settings }: Context, driven: DrivenFolders): Promise<IdentitySummary[]> {
  const summarise = async (identity: Identity): Promise<IdentitySummary> => {
    const { name } = identity;
    const state = await stateOf(identity, driven);
    try {
      const { seeds, allow } = readMetadata(identity) ?? {};
      const seeded = seeds?.length ? [...new Set(seeds.map(({ domain }) => domain))] : undefined;
      return { name, state, seeded, allow, description: PRESETS.get(name)?.description };
    } catch (error) {
      // One damaged identity must not hide the others.
      return { name, state, problem: toFailure(error).message };
    }
  };
  return Promise.all(listIdentities(settings).map(summarise));
}

export async function describeIdentity(
  identity: Identity,
  context: Context,
  driven: DrivenFolders,
): Promise<IdentityDetails> {
  const { browser, allow, companion = false } = readMetadata(identity) ?? {};
  const preset = PRESETS.get(identity.name);
  const seeds = summariseSeeds(identity, context);
  return {
    profile: identity.name,
    profileDir: identity.folder,
    exists: existsSync(identity.folder),
    state: await stateOf(identity, driven),
    description: preset?.description,
    browser: browser?.product ?? browser?.executable,
    hasCookiesDb: storePath(profileFolder(identity), context.desktop) !== undefined,
    companion,
    allow,
    seeds,
    suggestedDomains: seeds.length === 0 && preset?.suggestedDomains.length ? preset.suggestedDomains : undefined,
  };
}

export function startPageOf(identity: Identity): string {
  return readMetadata(identity)?.startPage ?? PRESETS.get(identity.name)?.startPage ?? "about:blank";
}
