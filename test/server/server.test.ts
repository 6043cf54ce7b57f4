import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { encode } from "gpt-tokenizer";
import { parse } from "yaml";
import manifest from "../../package.json";
import { newUser, sharedUser } from "../support/lattices.ts";
import { scratchFolder, writeScript } from "../support/scratch.ts";
import { html, startSite } from "../support/site.ts";

const site = startSite();
const CORE =
  "open snapshot get_visible_text click fill type press_key hover scroll wait_for screenshot resize tabs select_page close dialog console query eval batch profiles use_profile profile_info import_cookies companion_status toolsets";

function* schemasIn(schema) {
  yield schema;
  for (const inner of [
    ...Object.values(schema.properties ?? {}),
    ...(schema.anyOf ?? []),
    ...(schema.oneOf ?? []),
    schema.items ?? [],
  ].flat())
    yield* schemasIn(inner);
}

test("the server introduces itself and lists the core tools briefly, without starting anything", async () => {
  const user = newUser();
  const { client } = await user.connect();
  expect(client.getServerVersion()).toEqual({ name: "lattices", version: manifest.version });
  expect(Buffer.byteLength(client.getInstructions())).toBeLessThan(2048);
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name.replace("browser_", "")).sort()).toEqual(CORE.split(" ").sort());
  expect(encode(JSON.stringify(tools)).length).toBeLessThan(3500);
  expect(existsSync(join(user.home, ".lattices"))).toBe(false);
  await user.stop();
});

test("every schema is one that strict clients accept", async () => {
  const agent = await sharedUser().connect({
    args: ["--toolsets", "all"],
    env: { LATTICES_INTERCEPT_FULFILL_MODE: "enabled" },
  });
  const { tools } = await agent.client.listTools();
  expect(tools.length).toBeGreaterThan(30);
  for (const { name, inputSchema } of tools) {
    const isRefused = ({ type, properties, items, $schema, $ref }) =>
      $schema || $ref || (type === "object" && !properties) || (type === "array" && !items);
    expect([
      name,
      inputSchema.type,
      inputSchema.anyOf ?? inputSchema.oneOf,
      [...schemasIn(inputSchema)].filter(isRefused),
    ]).toEqual([name, "object", undefined, []]);
  }
  await agent.close();
});

test("enabling a toolset announces it and returns its schemas", async () => {
  const agent = await sharedUser().connect();
  const announced = new Promise((resolve) => {
    agent.client.fallbackNotificationHandler = async ({ method }) => resolve(method);
  });
  expect((await agent.call("toolsets")).hive).toContain("browser_click_coordinate");
  const { tools } = await agent.call("toolsets", { enable: ["hive"] });
  expect(JSON.parse(tools[0].input).required).toEqual(["x", "y"]);
  expect(await announced).toBe("notifications/tools/list_changed");
  expect((await agent.client.listTools()).tools.map(({ name }) => name)).toContain("browser_click_coordinate");
  await agent.close();
});

test("open reuses its tab unless told otherwise, reports failing loads, and keeps to its budget", async () => {
  const agent = await sharedUser().connect();
  const url = site.page("<p>Here</p>");
  expect((await agent.fail("open", { url, waitMs: 0 })).error).toBe("timeout");
  expect([(await agent.call("tabs")).tabs, site.received(new URL(url).pathname)]).toEqual([[], []]);
  const first = await agent.call("open", { url });
  const broken = await agent.call("open", {
    url: site.page(() => html('<p>Oops</p><script src="/missing.js"></script>', { status: 500 })),
  });
  expect(broken).toMatchObject({
    tab: first.tab,
    status: 500,
    page: "Oops\n",
    errors: [`404 (Not Found) ${site.url("/missing.js")}`],
  });
  expect((await agent.call("open", { url: site.page(() => new Response(null, { status: 403 })) })).status).toBe(403);
  const silent = await agent.fail("open", { url: site.page(() => new Promise(() => {})), waitMs: 2000 });
  expect(silent).toMatchObject({ error: "timeout", message: expect.stringContaining("to answer") });
  expect(await agent.fail("open", { url: "nowhere.invalid" })).toMatchObject({
    error: "navigation_failed",
    message: expect.stringContaining("https://nowhere.invalid/"),
  });
  const linking = await agent.call("open", { url: site.page(`<a href="${url}">There</a>`) });
  const second = await agent.call("open", { ref: linking.page.match(/e\d+/)[0], newTab: true });
  expect([second.page, second.tab === first.tab]).toEqual(["Here\n", false]);
  await agent.close();
});

test("bad input gets an error that names the cause and the next step, and the page stays", async () => {
  const agent = await sharedUser().connect();
  const url = site.page("<p>Kept</p>");
  await agent.call("open", { url });
  for (const [tool, args, error, words] of [
    ["open", { url: "file:///etc/hostname" }, "policy_denied", "file:"],
    ["open", { url: "javascript:alert(1)" }, "policy_denied", "javascript:"],
    ["open", { url: " chrome://settings" }, "policy_denied", "chrome:"],
    ["open", { url: "not an address" }, "invalid_argument", "not a web address"],
    ["open", { url, profile: "../x" }, "invalid_argument", "../x"],
    ["open", { url, profile: join(sharedUser().home, ".config/chromium") }, "policy_denied", "everyday"],
    ["open", { ur1: url }, "invalid_argument", "ur1"],
    ["click", { ref: "button" }, "invalid_argument", "such as e4"],
    ["click", { x: 400, y: 300 }, "invalid_argument", "fraction"],
    ["press_key", {}, "invalid_argument", "key is required"],
    ["type", { text: "x".repeat(1_000_001) }, "limit_exceeded", "text"],
    ["snapshot", { tab: "t99999" }, "no_tab", "t99999"],
    ["snapshot", { cursor: "c99" }, "stale_ref", "c99"],
    ["fly", {}, "unknown_tool", "browser_fly"],
  ]) {
    expect(await agent.fail(tool, args)).toEqual({
      error,
      message: expect.stringContaining(words),
      next: expect.any(String),
    });
  }
  expect((await agent.call("snapshot", { tabId: null, maxTextChars: 500 })).page).toBe("Kept\n");
  await agent.close();
});

test("a missing browser, a broken config.yaml and the everyday folder are explained, and need no reconnect", async () => {
  const user = newUser({ LATTICES_CHROME: "" });
  const config = join(user.home, ".lattices/config.yaml");
  mkdirSync(join(user.home, ".lattices/profiles"), { recursive: true });
  writeFileSync(config, "# mine\nchrome: /no/such/chrome\neval_mode: sometimes\n");
  const agent = await user.connect();
  const open = (args = {}) => agent.fail("open", { url: "about:blank", ...args });
  expect((await agent.client.listTools()).tools).toHaveLength(26);
  expect(await open()).toMatchObject({
    error: "invalid_config",
    message: expect.stringContaining("line 3: eval_mode must be one of"),
  });
  writeFileSync(config, "chrome: /no/such/chrome\n");
  expect(await open()).toMatchObject({ error: "chrome_not_found", next: expect.stringContaining("LATTICES_CHROME") });
  writeFileSync(
    config,
    `chrome: ${writeScript(join(user.home, "broken"), "echo 'libnss3.so: cannot open' >&2; exit 127")}\n`,
  );
  expect(await open()).toMatchObject({ error: "chrome_failed", message: expect.stringContaining("libnss3.so") });
  const everyday = join(user.home, ".config/google-chrome");
  mkdirSync(everyday, { recursive: true });
  symlinkSync(everyday, join(user.home, ".lattices/profiles/linked"));
  expect((await open({ profile: "linked" })).error).toBe("policy_denied");
  writeFileSync(config, "profile_dir: ~/.config/google-chrome/Default\n");
  expect((await open()).error).toBe("policy_denied");
  expect([...new Bun.Glob("**").scanSync({ cwd: everyday, onlyFiles: false })]).toEqual([]);
  await user.stop();
});

test("regular mode only hands the address to the user's browser", async () => {
  const record = join(scratchFolder(), "arguments");
  const agent = await sharedUser().connect({
    env: { LATTICES_CHROME: writeScript(`${record}.sh`, `printf '%s\\n' "$@" > "${record}"`) },
  });
  const reply = await agent.call("open", { url: "shop.test/a b?x=$(id)", mode: "regular" });
  expect(reply).toMatchObject({ controlAvailable: false, next: expect.stringContaining("profile login") });
  expect(readFileSync(record, "utf8")).toBe("http://shop.test/a%20b?x=$(id)\n");
  expect((await agent.fail("open", { url: "shop.test", mode: "regular", profile: "work" })).error).toBe(
    "invalid_argument",
  );
  expect((await agent.call("tabs")).tabs).toEqual([]);
  await agent.close();
});

test("without a Chrome that takes it, regular mode asks the system's opener, and says when that fails too", async () => {
  const bin = scratchFolder();
  const opener = writeScript(
    join(bin, process.platform === "darwin" ? "open" : "xdg-open"),
    `echo "$@" > "${bin}/opened"`,
  );
  const agent = await sharedUser().connect({
    env: { PATH: bin, LATTICES_CHROME: writeScript(join(bin, "chrome"), "exit 1") },
  });
  await agent.call("open", { url: "shop.test", mode: "regular" });
  expect(readFileSync(join(bin, "opened"), "utf8")).toBe("http://shop.test/\n");
  writeScript(opener, "exit 3");
  expect((await agent.fail("open", { url: "shop.test", mode: "regular" })).error).toBe("chrome_failed");
  await agent.close();
});

test("terminal commands keep their state, one session for each repository", async () => {
  const { cli } = sharedUser();
  const [repository, elsewhere] = [scratchFolder(), scratchFolder()];
  for (const folder of [".git", "src"]) mkdirSync(join(repository, folder));
  const browser = (args, cwd = repository) => cli(["browser", ...args], { cwd });
  const url = site.page(
    '<input aria-label=Amount><button onclick="out.textContent = document.querySelector(`input`).value">Send it</button><p id=out></p>',
  );
  expect((await browser(["open", url])).data.page).toBe("[Amount](textbox e1) [Send it](button e2)\n");
  await browser(["fill", "e1", "-5"], join(repository, "src"));
  expect(JSON.parse((await browser(["click", "Send it", "--json"])).stdout).changed).toBe("+ -5\n");
  expect((await browser(["resize", "400", "300", "--match-media", "(width: 400px)"])).data.viewport.matchMedia).toEqual(
    { "(width: 400px)": true },
  );
  expect((await browser(["screenshot", "shot.png"])).data.outputPath).toBe(join(repository, "shot.png"));
  for (const other of [await browser(["snapshot"], elsewhere), await browser(["snapshot", "--session", "mine"])]) {
    expect([other.code, other.stdout, parse(other.stderr).error]).toEqual([1, "", "no_tab"]);
  }
  expect((await browser(["close", "--scope", "browser"])).data.liveOwners).toBeArray();
  expect((await browser(["snapshot"])).code).toBe(1);
});

test("every command has help with an example, and wrong usage exits with 2", async () => {
  const { cli } = sharedUser();
  const visit = async (path) => {
    const { stdout, code } = await cli([...path, "--help"]);
    expect([path, code, /EXAMPLE\n\n {2}.*lattices/.test(stdout)]).toEqual([path, 0, true]);
    for (const [, name] of stdout
      .split("COMMANDS")[1]
      ?.split("EXAMPLE")[0]
      .matchAll(/^ +([\w-]+) {2,}/gm) ?? [])
      await visit([...path, name]);
  };
  await visit([]);
  for (const args of [
    ["fly"],
    ["stop", "--forse"],
    ["browser", "click", "e1", "e2"],
    ["browser", "open", "--url"],
    ["browser", "resize", "wide", "1"],
    ["mcp", "--toolsets", "nope"],
  ]) {
    const { stdout, stderr, code } = await cli(args);
    expect([args, code, stdout, stderr.includes("next:")]).toEqual([args, 2, "", true]);
  }
  expect((await cli(["--version"])).stdout).toBe(`${manifest.version}\n`);
});

test("a terminal session that has ended does not resume its identity", async () => {
  const user = newUser();
  const run = async (...args) => (await user.cli(["browser", ...args])).data;
  await run("open", "about:blank", "--profile", "signed-in");
  await run("close", "--scope", "browser");
  expect(readdirSync(join(user.home, ".lattices/run/sessions"))).toEqual([]);
  expect((await run("open", "about:blank")).profile).toBe("agent-browser");
  await user.stop();
});
