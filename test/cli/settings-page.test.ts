import { beforeAll, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { parse } from "yaml";
import { BINARY, newUser, refOf, sharedUser } from "../support/lattices.ts";
import { closedPort, startOwnChrome } from "../support/own-chrome.ts";
import { atEnd, scratchFolder, writeScript } from "../support/scratch.ts";
import { until } from "../support/site.ts";
import { makeSourceProfile, SECRET, startShop } from "../support/source-profile.ts";
import { homeFile } from "../support/stand-ins.ts";

const shop = startShop();
const user = newUser();
const file = homeFile(user, ".lattices/config.yaml");
const bin = scratchFolder("bin");
const saved = () => parse(file.read());
let url;
let person;

beforeAll(async () => {
  file.write(`# Mine\neval_mode: readonly # careful\nbrowser:\n  claude:\n    devtools_port: ${await closedPort()}\n`);
  await makeSourceProfile(user.env, shop);
  for (const opener of ["xdg-open", "open"]) writeScript(join(bin, opener), `echo "$1" > "${bin}/opened"`);
  const env = { ...user.env, LATTICES_DOWNLOAD_ROOTS: "/from-env" };
  const server = Bun.spawn([BINARY, "config", "--no-open"], { env, stderr: "ignore" });
  atEnd(() => server.kill());
  url = new TextDecoder().decode((await server.stdout.getReader().read()).value).trim();
  person = await sharedUser().connect();
  await person.call("open", { url: underAnotherName(url) });
  await shows("Version");
});

/** No tool acts on the settings page, so the person's stand-in gets it through a relay. */
function underAnotherName(address) {
  const { origin, pathname, search } = new URL(address);
  const relay = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const { method, headers } = request;
      return fetch(request.url.replace(/^http:\/\/[^/]+/, origin), {
        method,
        headers: { authorization: headers.get("authorization") ?? "" },
        body: method === "POST" ? await request.text() : undefined,
      });
    },
  });
  atEnd(() => void relay.stop(true));
  return `http://settings.test:${relay.port}${pathname}${search}`;
}

const shows = (text) => person.call("wait_for", { text, waitMs: 30_000 });
const press = async (...keys) => {
  for (const key of keys) await person.call("press_key", { key });
};

function send(path, headers = {}, body = undefined, base = url) {
  return new Promise((resolve, reject) => {
    request(new URL(path, base), { method: body ? "POST" : "GET", headers }, (response) => resolve(response.resume()))
      .on("error", reject)
      .end(body);
  });
}

test("a request needs the token, our Host and our Origin", async () => {
  const { pathname, searchParams, hostname, port } = new URL(url);
  const authorization = `Bearer ${searchParams.get("token")}`;
  const before = file.read();
  const change = JSON.stringify({ action: "set", key: "eval_mode", value: "readwrite" });
  const refused = [
    await send(pathname),
    await send(`${pathname}?token=${"é".repeat(48)}`),
    await send(url, { host: `evil.test:${port}` }),
    await send("/api/save", {}, change),
    await send("/api/save", { authorization, origin: "http://evil.test" }, change),
    await send("/api/save", { authorization, origin: "null" }, change),
  ];
  expect(refused.map(({ statusCode }) => statusCode)).toEqual(Array(6).fill(403));
  expect((await send("/api/save", { authorization }, "{")).statusCode).toBe(400);
  expect((await send("/api/save", { authorization }, " ".repeat(70_000))).statusCode).toBe(413);
  expect([hostname, file.read()]).toEqual(["127.0.0.1", before]);
});

test("the address that is handed to the browser works once", async () => {
  const server = Bun.spawn([BINARY, "config"], { env: { ...user.env, PATH: bin, DISPLAY: ":none" }, stderr: "ignore" });
  atEnd(() => server.kill());
  const printed = new TextDecoder().decode((await server.stdout.getReader().read()).value).trim();
  const opened = await until(() => existsSync(join(bin, "opened")) && readFileSync(join(bin, "opened"), "utf8").trim());
  expect((await send(opened)).headers.location).toBe(printed);
  expect((await send(opened)).statusCode).toBe(403);
  server.kill("SIGINT");
  expect(await server.exited).toBe(0);
});

test("a lane is set up by keyboard alone, and the file keeps its comments", async () => {
  await press(...Array(6).fill("Tab"), "Space");
  await shows("Folder missing");
  expect((await person.call("snapshot")).page).toContain("--remote-debugging-port=");
  await press("Tab", "ArrowRight");
  await until(() => saved().browser.claude.policy === "auto");
  const chrome = await startOwnChrome({ folder: join(user.home, ".lattices/browser/chrome-user-data") });
  await press("Tab", "Tab", "Tab");
  await person.call("type", { text: chrome.port, clearFirst: true });
  await press("Enter");
  await shows("lattices run claude");
  expect(saved().browser.claude).toEqual({ enabled: true, policy: "auto", devtools_port: Number(chrome.port) });
  expect(file.read()).toStartWith("# Mine\neval_mode: readonly # careful\n");

  // An agent in that Chrome must not find the page among the user's tabs.
  await chrome.open(url, "lattices settings");
  const agent = await user.connect({ args: ["--lane", "claude"] });
  expect((await agent.call("tabs")).tabs.map((tab) => tab.url)).toEqual(["about:blank"]);

  // Nor keep a tab in which the user opens it, even for a call that is under way. The tab stays, as the user's.
  const pagesAt = async (address) =>
    (await (await fetch(`http://127.0.0.1:${chrome.port}/json`)).json()).filter((page) => page.url === address);
  const start = shop.page("Start", "127.0.0.1");
  const { tab } = await agent.call("open", { url: start });
  expect((await agent.fail("open", { url })).error).toBe("policy_denied");
  const waiting = agent.fail("wait_for", { text: "Version", waitMs: 30_000 });
  await agent.call("snapshot");
  const addressBar = new WebSocket((await pagesAt(start))[0].webSocketDebuggerUrl);
  addressBar.onopen = () => addressBar.send(JSON.stringify({ id: 1, method: "Page.navigate", params: { url } }));
  expect((await waiting).error).toBe("policy_denied");
  expect((await agent.fail("snapshot", { tab })).error).toBe("policy_denied");
  expect((await agent.call("tabs")).tabs.map((tab) => tab.url)).toEqual(["about:blank"]);
  await agent.close();
  expect(await pagesAt(url)).toHaveLength(2);
  await chrome.stop();
});

test("eval mode and folders are saved, a wrong folder is explained, and a variable is named", async () => {
  await person.call("click", { selector: "[name=eval_mode][value=disabled]" });
  await shows("Agents cannot run scripts");
  const add = async (value) => {
    await person.call("fill", { name: "Folder for uploads", value });
    await person.call("click", { name: "Add a folder for uploads" });
  };
  await add("pictures");
  await shows("pictures is not a full path");
  await add("~/shots 10:30");
  const folder = join(user.home, "shots 10:30");
  await shows(folder);
  expect(saved()).toMatchObject({ eval_mode: "disabled", upload_roots: [folder] });
  await person.call("click", { name: `Remove ${folder} from uploads` });
  await until(() => saved().upload_roots.length === 0);
  await shows("LATTICES_DOWNLOAD_ROOTS is set");
});

test("an import is a dry run until confirmed, and a session's titles and names are shown as text", async () => {
  await person.call("fill", { name: "Domains", value: "shop.test" });
  await person.call("fill", { name: "Into identity", value: "work" });
  await person.call("click", { name: "Preview" });
  await shows("Nothing has been copied");
  const preview = await person.call("snapshot");
  expect(preview.page).toContain("remember");
  expect(preview.page).not.toContain(SECRET);
  expect(existsSync(join(user.home, ".lattices/profiles/work"))).toBe(false);
  await person.call("click", { ref: refOf(preview, "Import 2 cookies") });
  await shows("Imported 2 of 2 cookies into work");

  const agent = await user.connect({ name: "<i>agent</i>", args: ["--profile", "work"] });
  expect((await agent.call("open", { url: shop.account })).page).toContain("Signed in as Ada");
  await agent.call("open", { url: shop.page("<title><img src=x onerror=alert(1)></title>") });
  await shows("<img src=x onerror=alert(1)>");
  await shows("<i>agent</i>");
  expect((await person.call("eval", { expression: "document.querySelectorAll('img, i').length" })).value).toBe(0);
  await person.call("wait_for", { selector: "#identities .chip", text: "shop.test" });
  await user.stop();
});

test("a broken config.yaml is explained, and the page recovers once it is mended", async () => {
  file.write("eval_mode: sometimes\n");
  await person.call("open", { go: "reload" });
  await shows("line 1: eval_mode must be one of");
  file.write("");
  await shows("Scripts can read a page");
});
