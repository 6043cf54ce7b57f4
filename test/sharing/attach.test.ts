import { beforeAll, expect, test } from "bun:test";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { resolveSettings } from "../../lib/settings/resolve.ts";
import { launchCommand } from "../../profiles/attach/launch-command.ts";
import { newUser, refOf } from "../support/lattices.ts";
import { closedPort, startOwnChrome } from "../support/own-chrome.ts";
import { scratchEnv, scratchFolder } from "../support/scratch.ts";
import { startSite, until } from "../support/site.ts";

const site = startSite();
const proxy = startSite();
const user = newUser();
const chromeEnv = scratchEnv();
let chrome;

beforeAll(async () => {
  chrome = await startOwnChrome({ env: chromeEnv });
});

const attach = (options = {}) => user.connect({ args: ["--cdp", chrome.port], ...options });
const tabTitled = async (agent, title) => (await agent.call("tabs")).tabs.find((tab) => tab.title === title);
const form = (title) =>
  site.page(`<title>${title}</title><button onclick="fetch('/pressed-${title}', { method: 'POST' })">Save</button>`);

test("the user's tabs are listed and can be used, and outlast the session and the daemon", async () => {
  const theirs = form("Theirs");
  await chrome.open(theirs, "Theirs");
  const agent = await attach();
  const listed = await tabTitled(agent, "Theirs");
  expect(listed.owner).toBe("user");
  await agent.call("select_page", { tab: listed.tab });
  await agent.call("click", { ref: refOf(await agent.call("snapshot"), "Save") });
  expect(site.received("/pressed-Theirs")).toHaveLength(1);
  expect((await agent.fail("close")).error).toBe("policy_denied");

  const ours = form("Ours");
  expect((await agent.call("open", { url: ours })).profile).toBe("attached");
  expect(await chrome.urls()).toContainValues([theirs, ours]);
  await agent.close();
  await until(async () => !(await chrome.urls()).includes(ours));

  await (await attach()).call("open", { url: ours });
  expect((await user.cli(["stop", "--json"])).data).toEqual({ stopped: true, closed: [] });
  expect((await chrome.urls()).sort()).toEqual(["about:blank", theirs]);
  expect(existsSync(join(user.home, ".lattices/profiles"))).toBe(false);
});

test("a frozen or stuck tab delays nothing, and a frozen one wakes when it is selected", async () => {
  const frozen = await chrome.open(form("Frozen"), "Frozen");
  await frozen.session.send("Page.setWebLifecycleState", { state: "frozen" });
  const stuck = await chrome.open(site.page("<title>Stuck</title>", "stuck.test"), "Stuck");
  stuck.session.sendUnbounded("Runtime.evaluate", { expression: "for (;;) prompt()" }).catch(() => {});
  await user.cli(["stop"]);

  const agent = await attach();
  expect((await agent.call("open", { url: form("Beside") })).title).toBe("Beside");
  expect((await tabTitled(agent, "Stuck")).owner).toBe("user");
  await agent.call("select_page", { tab: (await tabTitled(agent, "Frozen")).tab });
  await agent.call("click", { name: "Save" });
  await until(() => site.received("/pressed-Frozen").length);
  await chrome.root.send("Target.closeTarget", { targetId: stuck.targetId });
  await agent.close();
});

test("downloads land where Chrome puts them, until the agent asks for them", async () => {
  const file = (name) =>
    site.route(`/${name}`, () => new Response(name, { headers: { "content-disposition": "attachment" } }));
  const agent = await attach();
  await agent.call("open", {
    url: site.page(`<a href="${file("a.txt")}">First</a> <a href="${file("b.txt")}">Second</a>`),
  });
  await agent.call("click", { name: "First" });
  await until(() => existsSync(join(chromeEnv.HOME, "Downloads/a.txt")));
  expect((await agent.call("list_downloads")).downloads).toEqual([]);
  const { downloadPath } = await agent.call("set_download_behavior", { behavior: "accept" });
  await agent.call("click", { name: "Second" });
  await until(() => existsSync(join(downloadPath, "b.txt")));
  await agent.close();
});

test("each platform has its launch command", () => {
  const target = { source: "--cdp", folder: "/my data", endpoint: "http://127.0.0.1:9300/" };
  const command = (platform) =>
    launchCommand(target, { settings: { chrome: "/none" }, desktop: { platform, home: "/", env: { DISPLAY: ":0" } } });
  expect(command("darwin")).toBe(
    "open -na 'Google Chrome' --args --remote-debugging-port=9300 '--user-data-dir=/my data'",
  );
  expect(command("win32")).toBe('cmd /c start chrome.exe --remote-debugging-port=9300 "--user-data-dir=/my data"');
  expect(command("linux")).toStartWith("google-chrome --remote-debugging-port=9300 '--user-data-dir=/my data'");
});

test("naming an identity leaves the attached Chrome, and `attached` returns to it", async () => {
  const agent = await attach();
  const [inside, outside] = [form("Inside"), form("Outside")];
  await agent.call("open", { url: inside });
  expect(await agent.call("profile_info")).toMatchObject({ profile: "attached", state: "ready" });
  expect((await agent.call("open", { url: outside, profile: "work" })).profile).toBe("work");
  expect(await chrome.urls()).not.toContain(outside);
  await agent.call("use_profile", { profile: "attached" });
  expect((await agent.call("snapshot")).title).toBe("Inside");
  await agent.close();

  const plain = await user.connect();
  expect((await plain.fail("use_profile", { profile: "attached" })).next).toContain("--cdp");
});

test("one terminal command's --cdp holds for the session, and no proxy sees the traffic", async () => {
  const address = `http://127.0.0.1:${proxy.port}`;
  const env = { http_proxy: address, HTTP_PROXY: address, ALL_PROXY: address };
  await user.cli(["stop"]);
  const opened = await user.cli(["browser", "open", form("Terminal"), "--cdp", `localhost:${chrome.port}`], { env });
  expect(opened.data).toMatchObject({ profile: "attached", title: "Terminal" });
  expect((await user.cli(["browser", "snapshot"], { env })).data.title).toBe("Terminal");
  await user.cli(["browser", "close", "--scope", "browser"]);
  expect(proxy.received("/json/version")).toEqual([]);
});

test.each([
  ["a WebSocket address", () => ({ args: ["--cdp", chrome.socketUrl] })],
  [
    "a folder and a port",
    () => ({ env: { CCS_BROWSER_USER_DATA_DIR: chrome.folder, CCS_BROWSER_DEVTOOLS_PORT: chrome.port } }),
  ],
  ["a folder that records its port", () => ({ env: { CCS_BROWSER_PROFILE_DIR: chrome.folder } })],
])("attaches by %s", async (_name, options) => {
  const agent = await user.connect(options());
  const url = form("Reached");
  await agent.call("open", { url });
  expect(await chrome.urls()).toContain(url);
  await agent.close();
});

test("a failure names the state and the command that starts Chrome", async () => {
  const port = String(await closedPort());
  const failure = async (env) => (await user.cli(["browser", "tabs", "--json"], { env })).data;
  const inFolder = (folder, at = port) => failure({ CCS_BROWSER_USER_DATA_DIR: folder, CCS_BROWSER_DEVTOOLS_PORT: at });
  const missing = await inFolder(join(user.home, "not here"));
  expect(missing.state).toBe("path_missing");
  expect(missing.next).toContain(`--remote-debugging-port=${port} '--user-data-dir=${user.home}/not here'`);
  expect((await inFolder(scratchFolder())).state).toBe("browser_not_running");
  expect((await inFolder(chrome.folder)).state).toBe("endpoint_unreachable");
  expect((await inFolder(scratchFolder(), chrome.port)).message).toContain("is not the one of");
  expect((await failure({ CCS_BROWSER_DEVTOOLS_PORT: String(site.port) })).message).toContain("does not answer as");
  const stale = ["--cdp", `ws://127.0.0.1:${chrome.port}/devtools/browser/old`, "--session", "stale", "--json"];
  expect((await user.cli(["browser", "tabs", ...stale])).data.next).toContain(`--cdp 127.0.0.1:${chrome.port} alone`);
  const wrong = await user.cli(["browser", "tabs", "--cdp", "99999"]);
  expect([wrong.code, wrong.stderr]).toEqual([2, expect.stringContaining("--cdp must be a port")]);
});

test("the everyday Chrome is refused, however its folder was named", async () => {
  const config = join(user.home, ".config");
  mkdirSync(config, { recursive: true });
  const everyday = await startOwnChrome({ folder: "chromium", cwd: config, env: user.env });
  const agent = await user.connect({ args: ["--cdp", everyday.port] });
  expect(await agent.fail("open", { url: form("Never") })).toMatchObject({
    error: "policy_denied",
    message: expect.stringContaining("everyday Chromium"),
  });
  expect(await everyday.urls()).toEqual(["about:blank"]);
  const byFolder = await user.connect({ env: { CCS_BROWSER_PROFILE_DIR: join(config, "chromium") } });
  expect((await byFolder.fail("tabs")).error).toBe("policy_denied");
  await everyday.stop();
});

test("the flag, the variables and the lane's block take precedence in that order", () => {
  const env = scratchEnv();
  mkdirSync(join(env.HOME, ".lattices"));
  writeFileSync(
    join(env.HOME, ".lattices/config.yaml"),
    "browser:\n  claude: {enabled: true, user_data_dir: /saved, devtools_port: 9300}\n",
  );
  const target = (flags, variables = {}) => {
    const { attach: found } = resolveSettings(flags, { ...env, ...variables });
    return found && [found.folder, found.endpoint && new URL(found.endpoint).port];
  };
  const [lane, legacy] = [{ lane: "claude" }, { CCS_BROWSER_PROFILE_DIR: "/legacy" }];
  const both = { ...legacy, CCS_BROWSER_USER_DATA_DIR: "/preferred" };
  expect(target({})).toBeUndefined();
  expect(target({ lane: "codex" })).toBeUndefined();
  expect(target(lane)).toEqual(["/saved", "9300"]);
  expect(target(lane, { CCS_BROWSER_DEVTOOLS_PORT: "9400" })).toEqual(["/saved", "9400"]);
  expect(target(lane, legacy)).toEqual(["/legacy", undefined]);
  expect(target(lane, { ...legacy, CCS_BROWSER_DEVTOOLS_PORT: "9400" })).toEqual(["/legacy", "9400"]);
  expect(target(lane, both)).toEqual(["/preferred", "9300"]);
  expect(target({}, both)).toEqual(["/preferred", "9222"]);
  expect(target({ ...lane, cdp: "9500" }, both)).toEqual([undefined, "9500"]);
});
