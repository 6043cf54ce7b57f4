import { Database } from "bun:sqlite";
import { afterAll, beforeAll, beforeEach, expect, test } from "bun:test";
import { createCipheriv, createHash, pbkdf2Sync } from "node:crypto";
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Browser } from "../../lib/chromium/browser/browser.ts";
import { deliver } from "../../profiles/cookies/import/deliver.ts";
import { byReason, planImport, runImport } from "../../profiles/cookies/import/import.ts";
import { summariseSeeds } from "../../profiles/cookies/import/seeds.ts";
import { Selection } from "../../profiles/cookies/import/selection.ts";
import { updateMetadata } from "../../profiles/identity/identity.ts";
import { failureOf, startIdentity, surroundings } from "../support/identities.ts";
import { scratchEnv, scratchFolder, writeScript } from "../support/scratch.ts";
import { until } from "../support/site.ts";
import { fingerprint, makeSourceProfile, SECRET, startShop } from "../support/source-profile.ts";

const env = scratchEnv();
const around = surroundings(env);
const shop = startShop();
const tomorrow = Math.floor(Date.now() / 1000) + 86_400;
const partitionKey = { topLevelSite: "https://top.test", hasCrossSiteAncestor: true };
let source = "";
let work = null;
let browser = null;

beforeAll(async () => {
  const secure = { secure: true, path: "/", value: SECRET };
  source = await makeSourceProfile(env, shop, [
    { ...secure, name: "__Host-id", domain: "kinds.test", httpOnly: true, sameSite: "Strict", expires: tomorrow },
    { ...secure, name: "chip", domain: "kinds.test", sameSite: "None", partitionKey },
    { name: "chip", value: "é", domain: "kinds.test", path: "/deep", priority: "High" },
    { ...secure, name: "__Secure-1PSID", domain: ".google.com" },
    { ...secure, name: "NID", domain: ".google.com" },
  ]);
  work = await startIdentity(env, "work");
  browser = new Browser(work.connection, { platform: "linux" });
  await browser.start();
});
beforeEach(() => work.connection.root.send("Storage.clearCookies", {}));
afterAll(() => work.close());

async function seed(query, domains, only = [], where = around) {
  const plan = await planImport(query, new Selection(domains, only), where);
  return runImport(plan, "work", (delivery) => deliver(delivery, work.identity, browser, where.deadline));
}

async function held() {
  return Object.fromEntries((await work.cookies()).map(({ name, value }) => [name, value]));
}

/** A copy of the source, whose store `sql` has changed. */
function sourceWith(sql, userDataDir = scratchFolder()) {
  cpSync(join(source, "Profile 1", "Cookies"), join(userDataDir, "Default", "Cookies"));
  using database = new Database(join(userDataDir, "Default", "Cookies"));
  database.run(sql);
  return { userDataDir };
}

function encrypted(plain, password, rounds) {
  const cipher = createCipheriv("aes-128-cbc", pbkdf2Sync(password, "saltysalt", rounds, 16, "sha1"), " ".repeat(16));
  return `x'${Buffer.concat([Buffer.from("v10"), cipher.update(plain), cipher.final()]).toString("hex")}'`;
}

function fileWith(content) {
  const file = join(scratchFolder(), "cookies");
  writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content));
  return { file };
}

test("an import signs the identity in, and leaves the source and no copy of it", async () => {
  const before = fingerprint(source);
  const { written } = await seed({ source: "Work" }, ["shop.test"]);
  expect(written.map(({ domain, name }) => `${domain}:${name}`)).toEqual([".shop.test:remember", "shop.test:sid"]);
  const visits = shop.received("/account").length;
  await work.connection.root.send("Target.createTarget", { url: shop.account });
  expect(shop.isSignedIn((await until(() => shop.received("/account")[visits])).headers)).toBe(true);
  expect(await held()).not.toHaveProperty("spy");
  expect(fingerprint(source)).toEqual(before);
  expect(readdirSync(join(around.settings.home, "scratch"))).toEqual([]);
  expect(readFileSync(join(work.identity.folder, "lattices.json"), "utf8")).not.toContain(SECRET);
});

test("every attribute arrives", async () => {
  await seed({}, ["kinds.test"]);
  const cookies = (await work.cookies()).toSorted((a, b) => `${a.name}${a.path}`.localeCompare(`${b.name}${b.path}`));
  expect(cookies).toMatchObject([
    { name: "__Host-id", domain: "kinds.test", httpOnly: true, secure: true, sameSite: "Strict", session: false },
    { name: "chip", value: SECRET, sameSite: "None", partitionKey, session: true },
    { name: "chip", value: "é", path: "/deep", priority: "High", secure: false },
  ]);
  expect(cookies[0].expires).toBeCloseTo(tomorrow, 0);
});

test("importing again refreshes those cookies and touches no others", async () => {
  const own = ["sid", "cart"].map((name) => ({ name, value: "own", domain: "shop.test", path: "/" }));
  await work.connection.root.send("Storage.setCookies", { cookies: own });
  await seed({}, [], ["shop.test:sid"]);
  expect(await held()).toEqual({ sid: `${SECRET}-session`, cart: "own" });
});

test("each cookie that is left out has its reason", async () => {
  const query = sourceWith(`UPDATE cookies SET expires_utc = 13000000000000000 WHERE name = 'remember';
    UPDATE cookies SET encrypted_value = x'76323000' WHERE name = 'sid';
    UPDATE cookies SET encrypted_value = x'763131' || randomblob(48) WHERE name = 'spy'`);
  const { written, leftOut } = await seed(query, ["shop.test, evilshop.test, google.com"]);
  expect(written.map(({ name }) => name)).toEqual(["NID"]);
  expect(byReason(leftOut)).toEqual([
    { reason: expect.stringContaining("Windows"), cookies: ["shop.test:sid"] },
    { reason: expect.stringContaining("Google"), cookies: [".google.com:__Secure-1PSID"] },
    { reason: "expired", cookies: [".shop.test:remember"] },
    { reason: expect.stringContaining("cannot be decrypted"), cookies: ["evilshop.test:spy"] },
  ]);
  expect(await failureOf(() => seed(query, ["evilshop.test"]))).toMatchObject({
    error: "cookies_unreadable",
    next: expect.stringContaining("profile login work"),
  });
  expect(await failureOf(() => seed(query, ["absent.test"]))).toMatchObject({ error: "not_found" });
});

test("a store of a schema that Chrome no longer migrates is read", async () => {
  const dropped = ["top_frame_site_key", "source_port", "last_update_utc", "source_type", "has_cross_site_ancestor"];
  const query = sourceWith(`DROP INDEX cookies_unique_index; UPDATE meta SET value = 12 WHERE key LIKE '%version';
    ${dropped.map((column) => `ALTER TABLE cookies DROP COLUMN ${column};`).join("")}
    UPDATE cookies SET encrypted_value = CAST(${encrypted("old", "peanuts", 1)} AS TEXT)`);
  await seed(query, ["shop.test"]);
  expect(await held()).toEqual({ sid: "old", remember: "old" });
});

test("50 cookies are picked out of 100,000", async () => {
  const query = sourceWith(`WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 99999)
    INSERT INTO cookies SELECT 13400000000000000 + i, 'site' || (i % 2000) || '.test', '', 'c' || i, 'v' || i, x'', '/',
    0, 0, 0, 13400000000000000, 0, 0, 1, -1, 1, 80, 0, 0, 1 FROM n`);
  expect((await seed(query, ["site7.test"])).written).toHaveLength(50);
  expect(await held()).toMatchObject({ c7: "v7", c98007: "v98007" });
});

test("a damaged store is named", async () => {
  const query = sourceWith("SELECT 1");
  writeFileSync(join(query.userDataDir, "Default", "Cookies"), "not a database, though long enough to look like one");
  expect(await failureOf(() => seed(query, ["shop.test"]))).toMatchObject({ error: "cookies_unreadable" });
});

test("Arc's cookies are read with its Keychain item, and Arc is not started", async () => {
  const [home, bin] = [scratchFolder(), scratchFolder()];
  writeScript(join(bin, "security"), `[ "$4" = "Arc Safe Storage" ] && echo password`);
  const plain = Buffer.concat([createHash("sha256").update("shop.test").digest(), Buffer.from("from-arc")]);
  const folder = join(home, "Library/Application Support/Arc/User Data");
  sourceWith(`UPDATE cookies SET encrypted_value = ${encrypted(plain, "password", 1003)} WHERE name = 'sid'`, folder);
  const mac = { ...around, desktop: { platform: "darwin", home, env: { PATH: bin } } };
  const { leftOut } = await seed({ browser: "Arc" }, ["shop.test"], [], mac);
  expect(await work.cookies()).toMatchObject([{ name: "sid", value: "from-arc", httpOnly: true, sameSite: "Lax" }]);
  expect(leftOut.map(({ cookie }) => cookie.name)).toEqual(["remember"]);
});

test.each([
  [17, 1000],
  [12, 1],
])(
  "a running Firefox of schema %d gives its default container, with what is still in its log",
  async (schema, ticks) => {
    const userDataDir = scratchFolder();
    mkdirSync(join(userDataDir, "a1.default"));
    writeFileSync(join(userDataDir, "profiles.ini"), "[Profile0]\r\nName=daily\r\nIsRelative=1\r\nPath=a1.default\r\n");
    using database = new Database(join(userDataDir, "a1.default", "cookies.sqlite"));
    const row = (attributes, name, sameSite, secure) =>
      `(NULL, '${attributes}', '${name}', 'old', '.fox.test', '/', ${tomorrow * ticks}, ${secure}, 1, ${sameSite}, ${secure})`;
    database.run(`PRAGMA user_version = ${schema}; CREATE TABLE moz_cookies (id INTEGER PRIMARY KEY, originAttributes,
      name, value, host, path, expiry, isSecure, isHttpOnly, sameSite, isPartitionedAttributeSet);
    INSERT INTO moz_cookies VALUES ${row("", "none", 0, 0)}, ${row("", "strict", 2, 0)},
      ${row("^userContextId=2", "boxed", 1, 0)}, ${row("^partitionKey=%28https%2Ctop.test%29", "chip", 0, 1)};
    PRAGMA journal_mode = WAL; UPDATE moz_cookies SET value = 'new'`);
    const before = fingerprint(userDataDir);
    const { leftOut } = await seed({ userDataDir, source: "daily" }, ["fox.test"]);
    expect(byReason(leftOut)).toEqual([{ reason: expect.stringContaining("container"), cookies: [".fox.test:boxed"] }]);
    expect(await held()).toEqual({ none: "new", strict: "new", chip: "new" });
    const cookies = new Map((await work.cookies()).map((cookie) => [cookie.name, cookie]));
    expect(cookies.get("strict")).toMatchObject({ domain: ".fox.test", sameSite: "Strict", httpOnly: true });
    expect(cookies.get("strict").expires).toBeCloseTo(tomorrow, 0);
    expect(cookies.get("chip").partitionKey).toEqual(partitionKey);
    expect(fingerprint(userDataDir)).toEqual(before);
  },
);

test("one cookie that Chrome refuses costs no other", async () => {
  const cookies = ["good", "bad;name"].map((name) => ({ name, value: "1", domain: "shop.test" }));
  const { leftOut } = await seed(fileWith(cookies), ["shop.test"]);
  expect(await held()).toEqual({ good: "1" });
  expect(byReason(leftOut)).toEqual([{ reason: expect.stringContaining("refused"), cookies: ["shop.test:bad;name"] }]);
});

test("a storage state's IndexedDB, where a site may keep its sign-in, is named as left out", async () => {
  const origins = ["app.test", "other.test"].map((host) => ({
    origin: `https://${host}`,
    indexedDB: [{ name: "auth" }],
  }));
  const cookies = [{ name: "theme", value: "dark", domain: "app.test" }];
  const { leftOut } = await seed(fileWith({ cookies, origins }), ["app.test"]);
  expect(byReason(leftOut)).toEqual([
    { reason: expect.stringContaining("IndexedDB"), cookies: ["app.test:IndexedDB"] },
  ]);
});

test("a storage state brings the localStorage of allowed origins, without a request to them", async () => {
  const localStorage = [{ name: "token", value: `"); alert('\\')</script>` }];
  const origins = ["app.test", "other.test"].map((host) => ({ origin: shop.url("", host), localStorage }));
  const { storedOrigins } = await seed(fileWith({ cookies: [], origins }), ["app.test"]);
  expect(storedOrigins).toEqual([origins[0].origin]);
  expect(shop.received("/")).toEqual([]);
  const report = `<script>fetch("/stored", { method: "POST", body: localStorage.token })</script>`;
  await work.connection.root.send("Target.createTarget", { url: shop.page(report, "app.test") });
  expect((await until(() => shop.received("/stored")[0])).body).toBe(localStorage[0].value);
});

test("the record of imports says where each domain came from, and what has expired", async () => {
  const cookies = [{ host: "old.test", name: "gone", expires: 1000 }];
  const old = { domain: "old.test", from: "a file", at: "2020-01-01T00:00:00Z" };
  updateMetadata(work.identity, () => ({ seeds: [{ ...old, cookies }] }));
  const query = fileWith([{ name: "a", value: "1", domain: "www.shop.test" }]);
  await seed(query, ["shop.test"]);
  await seed(query, ["shop.test"]);
  expect(summariseSeeds(work.identity, around)).toEqual([
    { ...old, cookies: 1, expired: ["old.test:gone"] },
    { domain: "shop.test", from: query.file, at: expect.any(String), cookies: 1 },
  ]);
});
