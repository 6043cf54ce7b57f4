import { existsSync } from "node:fs";
import { join } from "node:path";
import { openDatabase } from "#sqlite";
import type { Desktop } from "../../../lib/base/desktop.ts";
import type { Database, SqlValue } from "../../../lib/base/sqlite/database.ts";
import type { CookieFilter, CookieLabel } from "../cookie.ts";
import { readCopy } from "./store-copy.ts";

/** Chrome counts microseconds from 1601. */
const EPOCH_OFFSET_SECONDS = 11_644_473_600;
const KEYRING_SAMPLE_HOSTS = 20;

/** The columns that schemas 11 to 23 added, with the values that Chrome's own migrations give them. */
const ADDED_COLUMNS = {
  samesite: -1n,
  source_scheme: 0n,
  source_port: -1n,
  top_frame_site_key: "",
  last_update_utc: 0n,
  source_type: 0n,
  has_cross_site_ancestor: 1n,
};

export interface Row extends Record<string, SqlValue> {
  host_key: string;
  name: string;
  value: string;
  encrypted_value: Uint8Array;
  path: string;
  expires_utc: bigint;
  is_persistent: bigint;
  top_frame_site_key: string;
}

/** Some rows of a Chromium cookie store, still encrypted. */
export interface Rows {
  schema: number;
  rows: Row[];
}

/** The live cookie store of a profile folder, if it has one. */
export function storePath(profile: string, { platform }: Desktop): string | undefined {
  const paths = [join(profile, "Cookies"), join(profile, "Network", "Cookies")];
  const moved = platform === "win32" || existsSync(join(profile, "Network", "NetworkDataMigrated"));
  return (moved ? paths.reverse() : paths).find((path) => existsSync(path));
}

export function readRows(path: string, scratchRoot: string, filter: CookieFilter): Rows {
  return readCopy(path, scratchRoot, (database) => {
    const all = database.all<{ id: bigint; domain: string; name: string }>(
      "SELECT rowid AS id, host_key AS domain, name FROM cookies",
    );
    return selectRows(database, `rowid IN (${all.filter(filter).map(({ id }) => id)})`);
  });
}

/** The newest keyring-encrypted cookie of each of a few hosts, or undefined if the store has none. */
export function keyringSample(path: string, scratchRoot: string): Rows | undefined {
  const now = chromeTime(Date.now() / 1000);
  const newest = `SELECT max(rowid) FROM cookies
    WHERE CAST(substr(CAST(encrypted_value AS BLOB), 1, 3) AS TEXT) IN ('v11', 'v12')
    AND (NOT is_persistent OR expires_utc > ${now}) GROUP BY host_key ORDER BY 1 DESC LIMIT ${KEYRING_SAMPLE_HOSTS}`;
  const sample = readCopy(path, scratchRoot, (database) => {
    try {
      return selectRows(database, `rowid IN (${newest})`);
    } catch {
      // Chrome repairs a damaged store itself.
      return undefined;
    }
  });
  return sample?.rows.length ? sample : undefined;
}

function selectRows(database: Database, condition: string): Rows {
  const [meta] = database.all<{ value: string }>("SELECT value FROM meta WHERE key = 'version'");
  // Some versions store the ciphertext as TEXT, which reading it as a string would corrupt.
  const columns = database
    .all<{ name: string }>("PRAGMA table_info(cookies)")
    .map(({ name }) => (name === "encrypted_value" ? `CAST(${name} AS BLOB) AS ${name}` : quoted(name)));
  const rows = database.all<Row>(`SELECT ${columns} FROM cookies WHERE ${condition} ORDER BY last_access_utc`);
  return { schema: Number(meta?.value), rows: rows.map((row) => ({ ...ADDED_COLUMNS, ...row })) };
}

/** Writes a new store with only these rows. All are made persistent, or Chrome would drop the session cookies. */
export function writeStore(path: string, { schema, rows }: Rows): void {
  const lasting = { has_expires: 1n, is_persistent: 1n, expires_utc: chromeTime(Date.now() / 1000 + 86_400) };
  const columns = Object.keys({ ...rows[0], ...lasting });
  const database = openDatabase(path);
  try {
    database.exec(`PRAGMA synchronous = OFF; BEGIN;
      CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT);
      INSERT INTO meta VALUES ('version', ${schema}), ('last_compatible_version', ${schema});
      CREATE TABLE cookies (${columns.map(quoted)})`);
    for (const row of rows) {
      const values = Object.values({ ...row, ...lasting });
      database.all(`INSERT INTO cookies VALUES (${values.map(() => "?")})`, ...values);
    }
    database.exec("COMMIT");
  } finally {
    database.close();
  }
}

export function labelOf(row: Row): CookieLabel {
  const topLevelSite = row.top_frame_site_key;
  return {
    domain: row.host_key,
    name: row.name,
    path: row.path,
    expires: row.is_persistent ? Number(row.expires_utc / 1000n) / 1000 - EPOCH_OFFSET_SECONDS : undefined,
    partitionKey: topLevelSite
      ? { topLevelSite, hasCrossSiteAncestor: Boolean(row.has_cross_site_ancestor) }
      : undefined,
  };
}

/** How a value is encrypted: "v10" to "v20", or "" for not at all. */
export function cipherOf(row: Row): string {
  return String.fromCharCode(...row.encrypted_value.subarray(0, 3));
}

function chromeTime(seconds: number): bigint {
  return BigInt(Math.floor(seconds) + EPOCH_OFFSET_SECONDS) * 1_000_000n;
}

function quoted(column: string): string {
  return `"${column.replaceAll('"', '""')}"`;
}
