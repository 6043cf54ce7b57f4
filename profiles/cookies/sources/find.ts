import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Desktop } from "../../../lib/base/desktop.ts";
import { errorCode, Failure } from "../../../lib/base/failure.ts";
import { readTextIfPresent, resolveLinks } from "../../../lib/base/files.ts";
import { shorten } from "../../../lib/base/text.ts";
import { everydayFolders, PRODUCTS, type Product } from "../../../lib/products/products.ts";
import { accessDenied, firstDenied, isDenial, nearestVisible } from "./access.ts";
import { storePath } from "./chromium-store.ts";
import { readLocalState } from "./local-state.ts";
import { LOGIN_INSTEAD, storeFiles } from "./store-copy.ts";

const FIREFOX_STORE = "cookies.sqlite";
const INTERNAL_PROFILES = ["System Profile", "Guest Profile"];

/** A profile of one of the user's own browsers. */
export interface Source {
  /** The product's id, with `-snap` or `-flatpak` for such a copy. */
  browser: string;
  /** Unknown for a folder that the user named. */
  product: Product | undefined;
  engine: Product["engine"];
  userDataDir: string;
  dir: string;
  /** As the browser's profile menu shows it. */
  name: string;
  store: string;
  /** Whether its browser opened it last. */
  lastUsed: boolean;
}

export interface SourceQuery {
  /** A directory or display name. */
  source?: string;
  browser?: string;
  userDataDir?: string;
}

/** A profile, or the path that could not be read. */
type Profile = Omit<Source, "browser" | "product"> | { denied: string };

interface FoundSources {
  /** The profiles that have a readable cookie store, the last used one first. */
  sources: Source[];
  /** Paths that could not be read, which may hold more profiles. */
  denied: string[];
}

interface SourceListing {
  sourceProfiles: { browser: string; dir: string; name: string; lastUsed?: true }[];
  /** What is missing from the list, and what to do about it. */
  unreadable?: string;
}

export function findSources({ browser, userDataDir }: SourceQuery, desktop: Desktop): FoundSources {
  const wanted = browser ? productNamed(browser) : undefined;
  const installed = (wanted ? [wanted] : PRODUCTS).flatMap((product) =>
    everydayFolders(product, desktop).map((folder) => ({ product, folder })),
  );
  const folders = userDataDir ? [namedFolder(userDataDir, wanted, installed)] : installed;
  const found = folders.flatMap(({ product, folder }) => {
    const packaging = /\/snap\//.test(folder) ? "-snap" : /\/\.var\/app\//.test(folder) ? "-flatpak" : "";
    return profilesIn(folder, desktop).map((entry) => ({
      ...entry,
      product,
      browser: (product?.id ?? ("engine" in entry ? entry.engine : "")) + packaging,
    }));
  });
  const exact = found.filter((entry) => entry.browser === browser?.trim().toLowerCase());
  const entries = exact.length > 0 ? exact : found;
  const sources = entries.filter((entry) => "store" in entry);
  return {
    sources: [...new Map(sources.map((source) => [resolveLinks(source.store), source])).values()].sort(
      (a, b) => Number(b.lastUsed) - Number(a.lastUsed) || changedAt(b) - changedAt(a),
    ),
    denied: [...new Set(entries.flatMap((entry) => ("denied" in entry ? [entry.denied] : [])))],
  };
}

export function listSources(query: SourceQuery, desktop: Desktop): SourceListing {
  const { sources, denied } = findSources(query, desktop);
  const denial = denied.length > 0 ? accessDenied(denied, desktop.platform) : undefined;
  return {
    sourceProfiles: sources.map(({ browser, dir, name }, index) => ({
      browser,
      dir,
      name,
      lastUsed: (index === 0 && !denial) || undefined,
    })),
    unreadable: denial && `${denial.message} ${denial.next}`,
  };
}

export function chooseSource(query: SourceQuery, desktop: Desktop): Source {
  const { sources, denied } = findSources(query, desktop);
  const fold = (text: string): string => text.trim().normalize().toLowerCase();
  const wanted = fold(query.source ?? "");
  const byDir = sources.filter(({ dir }) => fold(dir) === wanted);
  const named = byDir.length > 0 ? byDir : sources.filter(({ name }) => fold(name) === wanted);
  const [source, another] = wanted ? named : sources.slice(0, 1);
  // The last used profile, or another of the same name, may be among those that cannot be read.
  const isNamedInFull = source && wanted && (query.browser || query.userDataDir);
  if (denied.length > 0 && !isNamedInFull) throw accessDenied(denied, desktop.platform, sources.map(describeSource));
  if (source && !another) return source;
  if (sources.length === 0) {
    const where = query.userDataDir ?? (query.browser ? `${query.browser}'s usual folders` : "the usual folders");
    const next = `At a terminal, \`lattices import-cookies\` also takes --user-data-dir or --file. ${LOGIN_INSTEAD}`;
    throw new Failure("not_found", `No browser profile with cookies is in ${where}.`, next);
  }
  const quoted = JSON.stringify(shorten(query.source ?? "", 80));
  const details = { choices: (source ? named : sources).map(describeSource) };
  const next = "Give the quoted directory as `source` and, where needed, the word before it as `browser`.";
  if (source) throw new Failure("ambiguous", `Several profiles are called ${quoted}.`, next, { details });
  throw new Failure("not_found", `No profile with cookies is called ${quoted}.`, next, { details });
}

/** Such as `chrome "Profile 1" (Work)`. */
export function describeSource({ browser, dir, name }: Source): string {
  return `${browser} "${dir}"${name === dir ? "" : ` (${name})`}`;
}

function productNamed(input: string): Product {
  const wanted = input
    .trim()
    .toLowerCase()
    .replace(/-(?:snap|flatpak)$/, "")
    .replaceAll(" ", "-");
  const product = PRODUCTS.find(({ id, name }) => wanted === id || wanted === name.toLowerCase().replaceAll(" ", "-"));
  if (product) return product;
  const next = `Use one of ${PRODUCTS.map(({ id }) => id).join(", ")}.`;
  throw new Failure("invalid_argument", `${JSON.stringify(shorten(input, 80))} is not a known browser.`, next);
}

interface DataFolder {
  product: Product | undefined;
  folder: string;
}

function namedFolder(folder: string, wanted: Product | undefined, installed: DataFolder[]): DataFolder {
  const real = resolveLinks(folder);
  const known = installed.find((other) => [real, dirname(real)].includes(resolveLinks(other.folder)));
  return { product: wanted ?? known?.product, folder: real };
}

/** `folder` is a browser's data folder, or a single profile. */
function profilesIn(folder: string, desktop: Desktop): Profile[] {
  try {
    if (existsSync(join(folder, FIREFOX_STORE))) return firefoxProfile(dirname(folder), folder, basename(folder), true);
    const index = readTextIfPresent(join(folder, "profiles.ini"));
    if (index !== undefined) return firefoxProfiles(folder, index);
    if (storePath(folder, desktop)) return chromiumProfiles(dirname(folder), [basename(folder)], desktop);
    return chromiumProfiles(folder, readdirSync(folder), desktop);
  } catch (error) {
    // One browser that is missing or unreadable must not hide the others.
    if (isDenial(error)) return [{ denied: nearestVisible(folder) }];
    if (["ENOENT", "ENOTDIR"].includes(errorCode(error) ?? "")) return [];
    throw error;
  }
}

function chromiumProfiles(userDataDir: string, dirs: string[], desktop: Desktop): Profile[] {
  // Without this file, neither the profiles' names nor the last used one are known.
  const deniedState = firstDenied([join(userDataDir, "Local State")]);
  if (deniedState) return [{ denied: deniedState }];
  const { profile } = readLocalState(userDataDir);
  return dirs.flatMap((dir): Profile[] => {
    const folder = join(userDataDir, dir);
    const store = storePath(folder, desktop);
    const isProfile = store || dir === "Default" || profile?.info_cache?.[dir];
    if (!isProfile || INTERNAL_PROFILES.includes(dir)) return [];
    const denied = firstDenied(store ? storeFiles(store) : [join(folder, "Network", "Cookies")]);
    if (denied) return [{ denied }];
    if (!store) return [];
    const name = profile?.info_cache?.[dir]?.name ?? dir;
    return [{ engine: "chromium", userDataDir, dir, name, store, lastUsed: dir === (profile?.last_used || "Default") }];
  });
}

function firefoxProfiles(root: string, index: string): Profile[] {
  const sections = index.split(/^(?=\[)/m);
  const value = (section: string, key: string): string | undefined =>
    new RegExp(`^${key}=(.*)$`, "m").exec(section)?.[1];
  // Each installation names its own default profile. Older versions set `Default=1` on the profile.
  const defaults = sections.filter((text) => text.startsWith("[Install")).map((text) => value(text, "Default"));
  return sections.flatMap((section) => {
    const path = value(section, "Path");
    if (!path) return [];
    const lastUsed = defaults.length > 0 ? defaults.includes(path) : value(section, "Default") === "1";
    return firefoxProfile(root, resolve(root, path), value(section, "Name") ?? basename(path), lastUsed);
  });
}

function firefoxProfile(userDataDir: string, folder: string, name: string, lastUsed: boolean): Profile[] {
  const store = join(folder, FIREFOX_STORE);
  const denied = firstDenied(storeFiles(store));
  if (denied) return [{ denied }];
  return existsSync(store) ? [{ engine: "firefox", userDataDir, dir: basename(folder), name, store, lastUsed }] : [];
}

function changedAt({ store }: Source): number {
  return Math.max(...[store, `${store}-wal`].map((path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0));
}
