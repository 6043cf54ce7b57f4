import { afterAll, beforeAll, expect, test } from "bun:test";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newUser } from "../support/lattices.ts";
import { allEnded, browsersOf, chromeProcesses, renderersOf, signal } from "../support/processes.ts";
import { until } from "../support/site.ts";
import { makeSourceProfile, startShop } from "../support/source-profile.ts";

/** Left to itself, Chrome writes cookies after 30 s, and a site's localStorage once a minute. */
const BEFORE_CHROME_WOULD_WRITE = 25_000;
const LOCAL_STORAGE = "Local Storage/leveldb";

const user = newUser();
const shop = startShop();
const showing = (expression) =>
  shop.page(`<body><script>(async () => document.body.append(await ${expression}))()</script>`);
beforeAll(() => makeSourceProfile(user.env, shop));
afterAll(user.stop);

/** An agent with a tab in a new identity. `afterKill` kills its Chrome at once, and then reads a page. */
async function running(profile, url = shop.page("Idle")) {
  const agent = await user.connect({ args: ["--toolsets", "core,inspect"], env: { LATTICES_EVAL_MODE: "readwrite" } });
  await agent.call("open", { url, profile });
  const folder = join(user.home, ".lattices/profiles", profile);
  const { pid } = browsersOf(user).find(({ command }) => command.includes(`${folder} `));
  const processes = chromeProcesses(user).filter(({ group }) => group === pid);
  const read = (path) => readFileSync(join(folder, "Default", path), "latin1");
  return {
    agent,
    hasCookieOnDisk: (name) => read("Cookies").includes(name),
    hasStorageOnDisk: (text) =>
      readdirSync(join(folder, "Default", LOCAL_STORAGE)).some(
        (file) => file.endsWith(".log") && read(join(LOCAL_STORAGE, file)).includes(text),
      ),
    async afterKill(address, text) {
      signal(-pid, "SIGKILL");
      await allEnded(processes);
      await until(async () => (await agent.attempt("snapshot")).isError);
      await agent.call("open", { url: address });
      if (text) await agent.call("wait_for", { text });
      const { page } = await agent.call("snapshot");
      await agent.call("close", { scope: "browser" });
      return page;
    },
  };
}

test("an agent's import is on disk when it replies, though the session has closed its tab", async () => {
  const { agent, afterKill } = await running("tool");
  await agent.call("close", { scope: "tab" });
  await agent.call("import_cookies", { domains: ["shop.test"], confirm: true });
  expect(await afterKill(shop.account)).toContain("Signed in as Ada");
});

test("an import at a terminal is on disk when it ends", async () => {
  const { afterKill } = await running("terminal");
  expect((await user.cli("import-cookies --domains shop.test --into terminal --confirm".split(" "))).code).toBe(0);
  expect(await afterKill(shop.account)).toContain("Signed in as Ada");
});

test("a storage state's localStorage is on disk when the import ends, though its site is open", async () => {
  const page = showing("localStorage.token");
  const { afterKill } = await running("state", page);
  const origins = [{ origin: new URL(page).origin, localStorage: [{ name: "token", value: "imported" }] }];
  writeFileSync(join(user.home, "state.json"), JSON.stringify({ cookies: [], origins }));
  const line = "import-cookies --file state.json --domains site.test --into state --confirm";
  expect((await user.cli(line.split(" "))).code).toBe(0);
  expect(await afterKill(page)).toContain("imported");
});

test("cookies are still written after every renderer has been killed", async () => {
  const { agent, afterKill } = await running("crashed");
  const renderers = renderersOf(user);
  for (const { pid } of renderers) signal(pid, "SIGKILL");
  await allEnded(renderers);
  await until(async () => (await agent.attempt("snapshot")).error === "tab_gone");
  await agent.call("open", { url: shop.page("<script>document.cookie = 'sid=later'</script>") });
  expect(await afterKill(showing("document.cookie"))).toContain("sid=later");
});

test("a cookie that a tool sets is on disk when it replies", async () => {
  const { agent, afterKill } = await running("storage");
  await agent.call("storage", { action: "set", area: "cookies", name: "sid", value: "tool" });
  expect(await afterKill(showing("document.cookie"))).toContain("sid=tool");
});

test("what a page has committed to IndexedDB is on disk", async () => {
  const inStore = (mode, use) => `new Promise((resolve) => {
    const opening = indexedDB.open("app");
    opening.onupgradeneeded = () => opening.result.createObjectStore("kept");
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("kept", "${mode}");
      const request = transaction.objectStore("kept").${use};
      transaction.oncomplete = () => resolve("Done: " + request.result);
    };
  })`;
  const { agent, afterKill } = await running("indexed", showing(inStore("readwrite", 'put("ada", "user")')));
  await agent.call("wait_for", { text: "Done" });
  expect(await afterKill(showing(inStore("readonly", 'get("user")')), "Done")).toContain("Done: ada");
});

test(
  "a cookie that arrives between calls is written without another call",
  async () => {
    const { promise, resolve } = Promise.withResolvers();
    shop.route("/renew", () => promise);
    const { afterKill, hasCookieOnDisk } = await running(
      "late",
      shop.page("<script>new EventSource('/renew')</script>"),
    );
    resolve(new Response(null, { status: 204, headers: { "set-cookie": "renewed=1" } }));
    await until(() => hasCookieOnDisk("renewed"));
    expect(await afterKill(showing("document.cookie"))).toContain("renewed=1");
  },
  BEFORE_CHROME_WOULD_WRITE,
);

test(
  "each token that a page puts in localStorage is written, however often it changes",
  async () => {
    const { agent, afterKill, hasStorageOnDisk } = await running("local");
    for (const token of ["first-token", "second-token", "third-token"]) {
      await agent.call("storage", { action: "set", area: "localStorage", name: "token", value: token });
      await until(() => hasStorageOnDisk(token));
    }
    expect(await afterKill(showing("localStorage.token"))).toContain("third-token");
  },
  BEFORE_CHROME_WOULD_WRITE,
);
