import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { launchChrome } from "../../lib/chromium/launch/launch.ts";
import { NO_DESKTOP, startDisplay } from "../support/desktop.ts";
import { surroundings } from "../support/identities.ts";
import { BINARY, newUser } from "../support/lattices.ts";
import { allEnded, daemonPid, familyOf, signal } from "../support/processes.ts";
import { scratchFolder, TEST_CHROME } from "../support/scratch.ts";
import { html, startSite, until } from "../support/site.ts";
import { fingerprint } from "../support/source-profile.ts";

const site = startSite();
const user = newUser();
afterAll(user.stop);

/** A page that no cache holds, so that the server sees each time a tab loads it. */
function counted() {
  const path = `/${crypto.randomUUID()}`;
  const headers = { "cache-control": "no-store", "set-cookie": `session${path.slice(1, 9)}=1` };
  site.route(`${path}/shown`, "");
  const url = site.route(path, () =>
    html(`<script>onload = () => fetch("${path}/shown", { method: "POST" })</script>`, { headers }),
  );
  return {
    url,
    cookie: headers["set-cookie"],
    requests: () => site.received(path),
    shown: (times) => until(() => site.received(`${path}/shown`).length >= times),
  };
}

/** One launch, in which an agent opens a page. */
async function agentVisits(env, profile = undefined) {
  const page = counted();
  const agent = await user.connect({ env });
  await agent.call("open", { url: page.url, profile });
  expect((await agent.call("tabs")).tabs).toHaveLength(1);
  await agent.call("close", { scope: "browser" });
  await agent.close();
  return page;
}

/** Whether any file below a folder holds this address. */
function records(folder, url) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.some(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1").includes(url));
}

async function killDaemon() {
  const family = familyOf(user);
  signal(daemonPid(user), "SIGKILL");
  await allEnded(family);
}

describe("in a folder that lattices did not make", () => {
  /** The user runs Chrome there by themselves, and quits with a tab open. */
  async function ownRun(userDataDir) {
    const page = counted();
    const { desktop, deadline } = surroundings(user.env);
    const chrome = await launchChrome({ executable: TEST_CHROME, desktop, headless: true, userDataDir }, deadline);
    await chrome.connection.root.send("Target.createTarget", { url: page.url });
    await page.shown(1);
    await chrome.close();
    expect(records(join(userDataDir, "Default/Sessions"), page.url)).toBe(true);
    return page;
  }

  async function crashWithAgent(env) {
    const page = counted();
    const agent = await user.connect({ env });
    await agent.call("open", { url: page.url });
    await killDaemon();
    await agent.close();
    return page;
  }

  test("the user's tabs are as they left them after each launch, and after a crash and the next launch", async () => {
    const folder = scratchFolder();
    const env = { ACTION_BROWSER_PROFILE_DIR: folder };
    const own = await ownRun(folder);
    const sessions = () =>
      Object.entries(fingerprint(join(folder, "Default")))
        .filter(([path]) => /^Sessions.*\//.test(path))
        .sort();
    const before = sessions();
    const pages = [own];
    for (const crashes of [false, false, true]) {
      if (crashes) pages.push(await crashWithAgent(env));
      pages.push(await agentVisits(env));
      expect(sessions()).toEqual(before);
    }
    expect(pages.map((page) => page.requests().length)).toEqual([1, 1, 1, 1, 1]);
  });

  test("tabs that the user opened there after a crash are not taken for the agent's", async () => {
    const folder = scratchFolder();
    const env = { ACTION_BROWSER_PROFILE_DIR: folder };
    const first = await ownRun(folder);
    await crashWithAgent(env);
    // The crash was an hour ago.
    const mark = join(folder, "lattices-tabs/driven");
    if (existsSync(mark)) utimesSync(mark, Date.now() / 1000 - 3600, Date.now() / 1000 - 3600);
    const second = await ownRun(folder);
    await agentVisits(env);
    expect(records(join(folder, "Default/Sessions"), second.url)).toBe(true);
    expect(records(join(folder, "lattices-tabs"), first.url)).toBe(true);
  });
});

test("with no saved tabs, restore-tabs says so", async () => {
  await agentVisits({}, "unused");
  expect((await user.cli("browser profile restore-tabs unused --json".split(" "))).data.error).toBe("not_found");
});

describe.skipIf(NO_DESKTOP)("in an identity", () => {
  const desktop = {};
  beforeAll(async () => {
    desktop.DISPLAY = await startDisplay();
  });

  /** Runs a `profile` command that opens a window, and presses Enter once `ready` resolves. */
  async function inWindow(words, ready) {
    const options = { env: { ...user.env, ...desktop }, stdin: "pipe", stderr: "ignore" };
    const child = Bun.spawn([BINARY, "browser", "profile", ...words], options);
    await Promise.race([ready, child.exited]);
    child.stdin.write("\n");
    expect(await child.exited).toBe(0);
  }

  const savedTabs = async (name) => (await user.cli(["browser", "profile", "check", name, "--json"])).data.savedTabs;

  test("a login's tabs outlast later launches, which load no old tab and keep the session cookies", async () => {
    const [own, later] = [counted(), counted()];
    await inWindow(["login", "manual", own.url], own.shown(1));
    const visits = [];
    for (const env of [{}, desktop, {}]) visits.push(await agentVisits(env, "manual"));
    expect(visits[2].requests()[0].headers.get("cookie")).toContain(own.cookie);
    await inWindow(["login", "manual", later.url], later.shown(1));
    expect(own.requests()).toHaveLength(1);

    const saved = await savedTabs("manual");
    expect(saved).toHaveLength(2);
    expect((await user.cli("browser profile restore-tabs manual ../x --json".split(" "))).data.choices).toEqual(saved);
    await inWindow(["restore-tabs", "manual", saved[1]], own.shown(2));
    expect([own, later, ...visits].map((page) => page.requests().length)).toEqual([2, 1, 1, 1, 1]);
  });

  test.each([
    ["crash", killDaemon],
    ["stop", () => user.cli(["stop", "--force"])],
  ])("of a shared window, the person's tabs come back after a %s, and not the agent's", async (name, end) => {
    const [own, agents] = [counted(), counted()];
    expect((await user.cli(["browser", "profile", "launch", name, own.url], { env: desktop })).code).toBe(0);
    const agent = await user.connect({ env: desktop });
    await agent.call("open", { url: agents.url, profile: name });
    await own.shown(1);
    if (name === "crash") await until(() => savedTabs(name));
    await end();
    await agent.close();
    await agentVisits(desktop, name);
    await inWindow(["restore-tabs", name], own.shown(2));
    expect([own, agents].map((page) => page.requests().length)).toEqual([2, 1]);
  });
});
