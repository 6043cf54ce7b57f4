import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { NO_DESKTOP, startBus, startDisplay, startKeyring } from "../support/desktop.ts";
import { BINARY, newUser } from "../support/lattices.ts";
import { scratchFolder } from "../support/scratch.ts";
import { until } from "../support/site.ts";
import { makeSourceProfile, openEverydayChrome, SECRET, startShop } from "../support/source-profile.ts";

const shop = startShop();

/** Runs a command line whose words hold no spaces. */
function run(user, line, options = {}) {
  return user.cli(line.split(" "), options);
}

async function json(user, line, options = {}) {
  return JSON.parse((await run(user, `${line} --json`, options)).stdout);
}

async function accountPage(user, profile, env = {}) {
  const agent = await user.connect({ env });
  const { page } = await agent.call("open", { url: shop.account, profile });
  await agent.call("close", { scope: "browser" });
  return page;
}

describe("with a signed-in browser", () => {
  const user = newUser();
  const folder = (name) => join(user.home, ".lattices/profiles", name);
  beforeAll(() => makeSourceProfile(user.env, shop));
  afterAll(user.stop);

  test("import-cookies lists profiles, and is a dry run until confirmed", async () => {
    expect((await run(user, "import-cookies --list-profiles")).stdout).toStartWith(
      "BROWSER   SOURCE     NAME\nchromium  Profile 1  Work  last used\n",
    );
    for (const line of ["import-cookies import", "browser profile import-cookies list --confirm"]) {
      const { stdout, code } = await run(user, `${line} --to work --source work --domains shop.test --names sid`);
      expect([code, stdout]).toEqual([
        0,
        expect.stringContaining("  HOST       NAME  EXPIRES\n  shop.test  sid   session\n"),
      ]);
      expect(stdout).not.toContain(SECRET);
    }
    const listed = await json(user, "import-cookies --domains shpo.test, shop.test , absent.test");
    expect(listed).toMatchObject({ count: 2, nothingFor: ["shpo.test", "absent.test"] });
    expect(existsSync(folder("work"))).toBe(false);
  });

  test.each([
    ["--into work", 2, "Name the sites (--domains"],
    ["--domains shop.test --confirm", 2, "stays blank"],
    ["copy --domains shop.test", 2, "list or import"],
    ["--domains com", 1, "public suffix"],
    ["import --domains absent.test", 1, "30 s"],
    ["--domains shop.test --file absent.txt", 1, "absent.txt does not exist"],
    ["--domains shop.test --into work --confirm --launch", 1, "no display"],
  ])("import-cookies %s exits %d", async (flags, code, cause) => {
    expect(await run(user, `import-cookies ${flags}`)).toMatchObject({
      code,
      stdout: "",
      stderr: expect.stringContaining(cause),
    });
  });

  test("a file signs an identity in, and check says from where", async () => {
    const line = (name, value) => `#HttpOnly_shop.test\tFALSE\t/\tFALSE\t0\t${name}\t${SECRET}-${value}\r\n`;
    writeFileSync(join(user.home, "c.txt"), `${line("sid", "session")}${line("remember", "ada")}${line("bad;", "")}`);
    const { stdout } = await run(
      user,
      "browser import-cookies --file c.txt --domains shop.test --into filed --confirm",
    );
    expect(stdout).toMatch(/^Imported 2 of 3 cookies .*\nLeft out: Chrome refused .*\n {2}shop\.test:bad;\n$/);
    expect(await accountPage(user, "filed")).toContain("Signed in as Ada");
    expect(await json(user, "browser profile check filed")).toMatchObject({
      state: "stopped",
      seeds: [{ domain: "shop.test", from: join(user.home, "c.txt"), cookies: 2 }],
    });
  });

  test("a storage state brings its localStorage into a headless identity", async () => {
    const page = shop.page("<script>document.write(localStorage.token)</script>", "app.test");
    const origins = [{ origin: new URL(page).origin, localStorage: [{ name: "token", value: "kept" }] }];
    writeFileSync(join(user.home, "state.json"), JSON.stringify({ cookies: [], origins }));
    await json(user, "import-cookies --file state.json --domains app.test --into stored --confirm");
    expect((await json(user, `browser open ${page} --profile stored`)).page).toBe("kept\n");
    await json(user, "browser close --scope browser");
  });

  test("at a terminal it guides the user, and remove asks first", async () => {
    async function converse(line, steps) {
      const output = [];
      const terminal = { cols: 120, rows: 40, data: (_terminal, bytes) => output.push(Buffer.from(bytes)) };
      const child = Bun.spawn([BINARY, ...line.split(" ")], { env: { ...user.env, TERM: "xterm" }, terminal });
      for (const [prompt, keys] of steps) {
        await until(() => Bun.stripANSI(String(Buffer.concat(output))).includes(prompt));
        child.terminal.write(keys);
      }
      return child.exited.finally(() => child.terminal.close());
    }
    const steps = [
      ["Which sites", "\t\r"],
      ["Into which identity", "guided\r"],
      ["Copy them?", "y"],
    ];
    expect(await converse("import-cookies", steps)).toBe(0);
    expect(await accountPage(user, "guided")).toContain("Signed in as Ada");
    expect(await converse("browser profile remove guided", [["Delete", "\r"]])).toBe(1);
    expect((await run(user, "browser profile remove guided")).code).toBe(2);
    expect(existsSync(folder("guided"))).toBe(true);
    expect(await converse("browser profile remove guided", [["Delete", "y"]])).toBe(0);
    expect(existsSync(folder("guided"))).toBe(false);
  });

  test("setup creates and changes an identity", async () => {
    expect((await run(user, "browser profile check mira")).code).toBe(1);
    expect(await json(user, "browser profile setup mira --allow https://A.com/x, .b.com")).toMatchObject({
      created: true,
      allow: ["a.com", "b.com"],
      suggestedDomains: ["midjourney.com"],
    });
    expect((await json(user, "browser profile setup Mira")).next).toStartWith('Use "mira"');
    for (const flag of ["--allow=co.uk", "--allow=,"])
      expect((await run(user, `browser profile setup mira ${flag}`)).code).not.toBe(0);
    expect(await json(user, "browser profile setup --name mira")).toMatchObject({
      created: false,
      allow: ["a.com", "b.com"],
    });
    expect(await json(user, "browser profile setup mira --allow-any")).not.toHaveProperty("allow");
    expect((await run(user, "browser profile path mira")).stdout).toBe(`${folder("mira")}\n`);
    writeFileSync(join(folder("mira"), "lattices.json"), "{");
    expect((await json(user, "browser profile list")).profiles).toContainEqual({
      name: "mira",
      state: "stopped",
      problem: expect.stringContaining("lattices.json"),
    });
  });
});

describe.skipIf(NO_DESKTOP)("on a desktop with a keyring", () => {
  const user = newUser();
  const desktop = {};
  let keyring = null;
  beforeAll(async () => {
    Object.assign(desktop, { DISPLAY: await startDisplay(), DBUS_SESSION_BUS_ADDRESS: await startBus(user.env) });
    keyring = await startKeyring({ ...user.env, ...desktop });
  });
  afterAll(user.stop);

  /** Starts `profile login` on a page that signs in by itself, and waits until it has. */
  async function startLogin(name) {
    const form = `<form method=post action=/login></form><script>document.forms[0].submit()</script>`;
    const visits = shop.received("/account").length;
    const command = [BINARY, "browser", "profile", "login", name, shop.page(form, "shop.test")];
    const child = Bun.spawn(command, { env: { ...user.env, ...desktop }, stdin: "pipe", stderr: "ignore" });
    await until(() => shop.received("/account").length > visits);
    return child;
  }

  test("an agent is told of a login, and is signed in after it, though its client strips the environment", async () => {
    const login = await startLogin("sso");
    const agent = await user.connect();
    expect(await agent.fail("open", { url: shop.account, profile: "sso" })).toMatchObject({
      error: "identity_busy",
      message: expect.stringContaining("The user is signing in"),
    });
    expect((await agent.call("profile_info")).state).toBe("manual");
    login.stdin.write("\n");
    expect(await login.exited).toBe(0);
    expect((await agent.call("open", { url: shop.account })).page).toContain("Signed in as Ada");

    for (const command of ["login sso", "remove sso --confirm"]) {
      expect((await json(user, `browser profile ${command}`, { env: desktop })).message).toContain(
        "in use by test-client",
      );
    }
    expect(await json(user, "browser status", { env: { LATTICES_EVAL_MODE: "disabled" } })).toMatchObject({
      identities: [{ name: "sso", state: "driven" }],
      browsers: [{ identity: "sso", headless: true, heldBy: [expect.stringContaining("test-client")] }],
      sessions: [{ identity: "sso", tabs: 1 }],
      overrides: [{ setting: "chrome" }, { setting: "eval_mode", source: "LATTICES_EVAL_MODE", value: "disabled" }],
    });
    await agent.call("close", { scope: "browser" });
  });

  test("a login ends when its window is closed, and keeps its session cookies", async () => {
    const login = await startLogin("closed");
    const xdotool = (...args) =>
      String(Bun.spawnSync(["xdotool", ...args], { env: { ...user.env, ...desktop } }).stdout).trim();
    const window = await until(() => xdotool("search", "--onlyvisible", "--name", "Account"));
    xdotool("windowfocus", "--sync", window, "key", "ctrl+shift+w");
    expect(await login.exited).toBe(0);
    expect(await accountPage(user, "closed")).toContain("Signed in as Ada");
  });

  test.each(["1", "0"])(
    "closing its last tab costs no cookie, and brings no tab back (headless %s)",
    async (headless) => {
      const agent = await user.connect({ env: { ...desktop, LATTICES_HEADLESS: headless } });
      await agent.call("open", { url: shop.login, profile: `tabs${headless}` });
      await agent.call("click", { name: "Sign in", role: "button" });
      for (const scope of ["tab", "browser"]) {
        await agent.call("close", { scope });
        expect((await agent.call("open", { url: shop.account })).page).toContain("Signed in as Ada");
        expect((await agent.call("tabs")).tabs).toHaveLength(1);
      }
      expect(await agent.call("close", { scope: "browser" })).toEqual({ closed: "browser" });
    },
  );

  test("an import can end in a window, with localStorage in place", async () => {
    const page = shop.page(
      `<script>fetch("/token", { method: "POST", body: localStorage.token })</script>`,
      "app.test",
    );
    const origins = [{ origin: new URL(page).origin, localStorage: [{ name: "token", value: "kept" }] }];
    writeFileSync(join(user.home, "state.json"), JSON.stringify({ cookies: [], origins }));
    const line = `import-cookies --file state.json --domains app.test --into app --confirm --launch-url ${page}`;
    expect((await json(user, line, { env: desktop })).localStorage).toEqual([origins[0].origin]);
    expect((await until(() => shop.received("/token")[0])).body).toBe("kept");
    expect(await json(user, `browser profile launch app ${page}`, { env: desktop })).toMatchObject({ profile: "app" });
    await until(() => shop.received("/token")[1]);
    expect((await json(user, "status")).browsers).toMatchObject([{ headless: false, heldBy: ["a person's window"] }]);
    await run(user, "stop --force");
  });

  test("a running browser's keyring cookies are imported by a client that strips the environment", async () => {
    const source = await makeSourceProfile({ ...user.env, ...desktop }, shop);
    expect(readFileSync(join(source, "Profile 1", "Cookies"), "latin1")).toContain("v11");
    const everyday = await openEverydayChrome({ ...user.env, ...desktop });
    await everyday.connection.root.send("Storage.getCookies", {});
    const request = { into: "sso", domains: ["shop.test"], confirm: true };
    expect((await (await user.connect()).call("import_cookies", request)).imported).toBe("2 of 2");
    await everyday.close();
    const cutOff = await user.connect({ env: { XDG_RUNTIME_DIR: scratchFolder() } });
    expect(await cutOff.fail("import_cookies", request)).toMatchObject({
      error: "cookies_unreadable",
      leftOut: [{ reason: expect.stringContaining("keyring") }],
      next: expect.stringContaining("profile login sso"),
    });
  });

  test("doctor tries the display and the keyring", async () => {
    const login = await startLogin("checked");
    login.stdin.write("\n");
    await login.exited;
    const statuses = async (env) => {
      const ACTION_BROWSER_PROFILE_DIR = join(user.home, ".lattices/profiles/checked");
      const { checks } = await json(user, "doctor", { env: { ...env, ACTION_BROWSER_PROFILE_DIR } });
      return Object.fromEntries(checks.map(({ name, status }) => [name, status]));
    };
    expect(await statuses(desktop)).toMatchObject({ browser: "ok", display: "ok", keyring: "ok", identities: "ok" });
    await keyring.stop();
    expect(await statuses({ DISPLAY: ":59999" })).toMatchObject({
      display: "fail",
      keyring: "note",
      identities: "fail",
    });
  });
});

test("doctor and status name what is broken, and doctor how to fix it", async () => {
  const user = newUser({ LATTICES_CHROME: "/bin/false" });
  const home = join(user.home, ".lattices");
  mkdirSync(home);
  chmodSync(home, 0o755);
  const { stdout, code } = await run(user, "doctor");
  expect(code).toBe(1);
  expect(stdout).toMatch(/^fail +browser +\/bin\/false ended while starting.*\n +Fix: unset LATTICES_CHROME/m);
  expect(stdout).toContain(`Fix: chmod 700 ${home}\n`);
  writeFileSync(join(home, "config.yaml"), "headless: true\nprofile: [");
  expect(await run(user, "status")).toMatchObject({ code: 1, stdout: expect.stringContaining("config.yaml, line 2") });
  // The configured browser is not known, and trying another would say nothing of it.
  expect((await run(user, "doctor")).stdout).toMatch(/^skipped +browser .*\nskipped +display /m);
  await user.stop();
});
