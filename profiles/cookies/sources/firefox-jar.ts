import { siteOf } from "../../identity/domains.ts";
import { type Cookie, type CookieFilter, type Jar, plainJar, STORED_SAME_SITE } from "../cookie.ts";
import { readCopy } from "./store-copy.ts";

/** From this schema on, `expiry` is in milliseconds. */
const MILLISECOND_SCHEMA = 16n;

interface Row {
  originAttributes: string;
  host: string;
  name: string;
  value: string;
  path: string;
  expiry: bigint;
  isSecure: bigint;
  isHttpOnly: bigint;
  sameSite?: bigint;
  isPartitionedAttributeSet?: bigint;
}

/** The cookies of Firefox's default container. It keeps session cookies elsewhere. */
export function firefoxJar(store: string, scratchRoot: string, filter: CookieFilter): Jar {
  return readCopy(store, scratchRoot, (database) => {
    const [pragma] = database.all<{ user_version: bigint }>("PRAGMA user_version");
    const ticksPerSecond = (pragma?.user_version ?? 0n) >= MILLISECOND_SCHEMA ? 1000 : 1;
    const ids = database
      .all<{ id: bigint; domain: string; name: string }>("SELECT id, host AS domain, name FROM moz_cookies")
      .filter(filter)
      .map(({ id }) => id);
    const rows = database.all<Row>(`SELECT * FROM moz_cookies WHERE id IN (${ids})`);
    const leftOut = rows
      .filter(({ originAttributes }) => originAttributes.includes("userContextId="))
      .map(({ host, name, path }) => ({
        cookie: { domain: host, name, path },
        reason: "it is in a Firefox container",
      }));
    const cookies = rows.flatMap((row) => toCookie(row, ticksPerSecond) ?? []);
    return plainJar(cookies, [], leftOut);
  });
}

function toCookie(row: Row, ticksPerSecond: number): Cookie | undefined {
  const partitionKey = row.isPartitionedAttributeSet ? partitionOf(row) : undefined;
  // Any other origin attribute marks a container, or third-party state that Firefox partitioned by itself.
  if (row.originAttributes && !partitionKey) return undefined;
  return {
    domain: row.host,
    name: row.name,
    value: row.value,
    path: row.path,
    expires: Number(row.expiry) / ticksPerSecond,
    secure: Boolean(row.isSecure),
    httpOnly: Boolean(row.isHttpOnly),
    sameSite: STORED_SAME_SITE[Number(row.sameSite)],
    partitionKey,
  };
}

/** Reads `^partitionKey=(https,example.com)`, where a last `,f` marks a cross-site ancestor. */
function partitionOf({ originAttributes, host }: Row): Cookie["partitionKey"] {
  const [, scheme, site, rest] =
    /^\^partitionKey=\((\w+),([^,)]+)([^)]*)\)$/.exec(decodeURIComponent(originAttributes)) ?? [];
  if (!site) return undefined;
  return { topLevelSite: `${scheme}://${site}`, hasCrossSiteAncestor: site !== siteOf(host) || /,f$/.test(rest ?? "") };
}
