import { afterAll, beforeAll, expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newUser } from "../support/lattices.ts";
import { startOwnChrome } from "../support/own-chrome.ts";
import { startSite, until } from "../support/site.ts";

const site = startSite();
const user = newUser({ LATTICES_PROFILE: "narrow", LATTICES_INTERCEPT_FULFILL_MODE: "enabled" });
const setUp = async (...flags) =>
  expect((await user.cli(["browser", "profile", "setup", "narrow", ...flags])).code).toBe(0);
let agent;
beforeAll(async () => {
  await setUp("--allow", "site.test,friend.test");
  agent = await user.connect();
});
afterAll(() => user.stop());

const forbidden = site.route("/forbidden", "<title>Forbidden</title>Forbidden words", "evil.test");
const bounce = site.route("/bounce", () => Response.redirect(forbidden));
const framed = (body) => `<iframe src="${site.page(body, "friend.test")}"></iframe>`;
const open = (body, host) => agent.call("open", { url: site.page(body, host) });

test("the domains and their subdomains open; others, look-alikes and redirects to them do not", async () => {
  expect((await open("Friendly", "www.friend.test")).page).toContain("Friendly");
  const lookAlikes = ["evilsite.test", "site.test.evil.test", "site.test@evil.test", "EVIL.test.", "127.0.0.1"];
  for (const url of [forbidden, bounce, ...lookAlikes.map((host) => site.url("/forbidden", host))]) {
    for (const tool of ["open", "navigate", "download"]) {
      const { error, message } = await agent.fail(tool, { url });
      expect([url, error]).toEqual([url, "policy_denied"]);
      expect(message).toContain('outside the domains allowed for "narrow": site.test, friend.test');
    }
    expect((await agent.fail("batch", { steps: [{ tool: "open", args: { url } }] })).error).toBe("policy_denied");
  }
  const replay = await agent.call("start_replay", { steps: [{ type: "navigate", args: { url: bounce } }], wait: true });
  expect(replay).toMatchObject({ status: "failed", error: "policy_denied" });
  const after = await agent.call("snapshot");
  expect([after.page.trim(), after.blocked]).toEqual(["Friendly", undefined]);
  expect(site.received("/forbidden")).toEqual([]);
});

test.each([
  ["a link", `<a href="${forbidden}">Go</a>`],
  ["a form that redirects", `<form method=post action="${bounce}"><button>Go</button></form>`],
  ["a script", `<button onclick="location = '${forbidden}'">Go</button>`],
  ["a link to a new tab", `<a href="${forbidden}" target=_blank>Go</a>`],
  ["a link to a new tab that redirects", `<a href="${bounce}" target=_blank>Go</a>`],
  ["a frame's link to a new tab", framed(`<a href="${forbidden}" target=_blank>Go</a>`)],
  ["a frame's link to the top", framed(`<a href="${forbidden}" target=_top>Go</a>`)],
  [
    "a refresh",
    `<button onclick="document.head.innerHTML = '<meta http-equiv=refresh content=0;url=${forbidden}>'">Go</button>`,
  ],
  ["a middle click", `<a href="${forbidden}">Go</a>`, "middle"],
  ["window.open", `<button onclick="window.open('${forbidden}')">Go</button>`],
  [
    "window.open without an opener",
    `<button onclick="window.open('${forbidden}', '', 'noopener,width=300')">Go</button>`,
  ],
  ["a blank popup", `<button onclick="window.open().location = '${forbidden}'">Go</button>`],
  [
    "a prefetched link",
    `<script type=speculationrules>{"prerender":[{"urls":["${bounce}"]}]}</script><a href="${bounce}">Go</a>`,
  ],
])("%s leads nowhere outside, and the reply says why", async (_name, body, button = "left") => {
  const { url } = await open(body);
  let { blocked } = await agent.call("click", { name: "Go", button });
  blocked ??= await until(async () => (await agent.call("snapshot")).blocked);
  expect(blocked).toMatchObject({ error: "policy_denied", message: expect.stringContaining("evil.test") });
  await until(async () => (await agent.call("tabs")).tabs.length === 1);
  expect((await agent.call("get_url_and_title")).url).toBe(url);
  expect(site.received("/forbidden")).toEqual([]);
});

test("frames are confined at any depth, and a page's own fetches are not", async () => {
  const inner = site.page(`Inner <iframe src="${bounce}"></iframe>`, "friend.test");
  const reply =
    await open(`<iframe src="${forbidden}"></iframe><object data="${forbidden}"></object><embed src="${forbidden}">
    <iframe src="${inner}"></iframe><iframe srcdoc="Own"></iframe><img src="${site.url("/pixel", "evil.test")}">`);
  await agent.call("wait_for", { text: "Inner" });
  await agent.call("wait_for", { text: "Own" });
  await until(() => site.received("/pixel").length);
  expect(reply.raw).toContain("policy_denied: evil.test");
  expect((await agent.call("snapshot")).page).toContain("(a frame outside the allowed domains)");
  expect(site.received("/forbidden")).toEqual([]);
});

test("a tab from a middle click has its frames confined too", async () => {
  await open(`<a href="${site.page(`Opened <iframe src="${forbidden}"></iframe>`)}">Go</a>`);
  const { tab } = (await agent.call("click", { name: "Go", button: "middle" })).new_tab;
  await agent.call("wait_for", { tab, text: "a frame outside the allowed domains" });
  await agent.call("close", { tab });
  expect(site.received("/forbidden")).toEqual([]);
});

test("no rule lets a document in, and removing the last rule lifts nothing", async () => {
  await open("Start");
  for (const action of ["continue", "fulfill"]) {
    const { ruleId } = await agent.call("add_intercept_rule", { action, urlIncludes: "evil.test", priority: 99 });
    expect((await agent.fail("open", { url: bounce })).error).toBe("policy_denied");
    await agent.call("remove_intercept_rule", { ruleId });
  }
  expect((await agent.fail("open", { url: bounce })).error).toBe("policy_denied");
  expect(site.received("/forbidden")).toEqual([]);
});

test("a damaged list allows nothing", async () => {
  const path = join(user.home, ".lattices/profiles/narrow/lattices.json");
  const whole = readFileSync(path);
  writeFileSync(path, "{");
  const { error } = await agent.fail("open", { url: forbidden });
  writeFileSync(path, whole);
  expect(error).toBe("invalid_config");
});

test("a changed list applies to the tabs that are open", async () => {
  await setUp("--allow-any");
  await agent.call("open", { url: bounce, newTab: true });
  await setUp("--allow", "site.test");
  for (const tool of ["snapshot", "screenshot", "console", "get_dom_snapshot"])
    expect((await agent.fail(tool)).error).toBe("policy_denied");
  await open("Back inside");
  for (const args of [{ url: bounce }, { go: "back" }])
    expect((await agent.fail("open", args)).error).toBe("policy_denied");
  expect(site.received("/forbidden")).toHaveLength(1);
});

test("a link that its page prefetches leads nowhere outside, in an identity or an attached Chrome", async () => {
  await setUp("--allow", "localhost");
  const chrome = await startOwnChrome();
  const attached = await user.connect({ args: ["--cdp", String(chrome.port), "--allow", "localhost"] });
  for (const [one, path] of [
    [agent, "/prefetched"],
    [attached, "/prefetched-attached"],
  ]) {
    const outside = site.route(path, "Outside words", "127.0.0.1");
    const rules = `<script type=speculationrules>{"prefetch":[{"urls":["${outside}"]}]}</script>`;
    await one.call("open", { url: site.page(`${rules}<a href="${outside}">Go</a>`, "localhost") });
    if (one === attached) await until(() => site.received(path).length);
    const reply = await one.call("click", { name: "Go" });
    expect(reply.blocked.error).toBe("policy_denied");
    expect(reply.raw + (await one.attempt("snapshot")).raw).not.toContain("Outside words");
  }
  expect(site.received("/prefetched")).toEqual([]);
  await attached.close();
  await chrome.stop();
});

test("the allow setting holds in every identity of its session, and in no other session", async () => {
  const outside = site.route("/beyond", "Beyond", "evil.test");
  const confined = await user.connect({
    env: { LATTICES_ALLOW: "https://Site.test/, other.test", LATTICES_PROFILE: "fresh" },
  });
  for (const args of [{}, { profile: "another" }, { mode: "regular" }])
    expect((await confined.fail("open", { url: outside, ...args })).message).toContain(
      "allowed for this session: site.test, other.test",
    );
  await confined.call("open", { url: site.page(`<a href="${outside}">Go</a>`) });
  expect((await confined.call("click", { name: "Go", button: "middle" })).raw).not.toContain("Beyond");
  expect((await confined.fail("open", { url: site.page("Other", "other.test"), profile: "narrow" })).message).toContain(
    '"narrow"',
  );
  expect((await user.cli(["browser", "open", outside, "--profile", "another", "--allow", "site.test"])).code).toBe(1);
  expect(site.received("/beyond")).toEqual([]);
  const free = await user.connect({ env: { LATTICES_PROFILE: "another" } });
  expect((await free.call("open", { url: outside })).page).toBe("Beyond\n");
  expect((await user.cli(["config", "set", "allow", "*"])).stderr).toContain("must name domains");
  await Promise.all([confined.close(), free.close()]);
});
