import { afterAll, afterEach, beforeAll, expect, test } from "bun:test";
import { chmodSync, cpSync, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { currentDesktop } from "../../lib/base/desktop.ts";
import { everydayFolders, PRODUCTS } from "../../lib/products/products.ts";
import { loadCatalog } from "../../mcp/dispatch/load-catalog.ts";
import { accessDenied } from "../../profiles/cookies/sources/access.ts";
import { startIdentity } from "../support/identities.ts";
import { BINARY, newUser } from "../support/lattices.ts";
import { until } from "../support/site.ts";
import { makeSourceProfile, startShop } from "../support/source-profile.ts";

/** Without these two capabilities, root is refused a file as any user is. */
const DROPPED = "-dac_override,-dac_read_search";
const COMMAND =
  process.getuid?.() === 0 ? ["setpriv", `--bounding-set=${DROPPED}`, `--inh-caps=${DROPPED}`, BINARY] : [BINARY];
const PERMISSION = process.platform === "darwin" ? "Full Disk Access" : "permission to read";
const ADVICE = new RegExp(`${PERMISSION}.*terminal.*daemon.*lattices stop.*profile login.*--file`, "s");

const user = newUser({}, COMMAND);
const domains = ["shop.test"];
const brave = PRODUCTS.find(({ id }) => id === "brave");
const [readable] = everydayFolders(brave, currentDesktop(user.env));
const modes = new Map();
let chromium = "";

function deny(path) {
  modes.set(path, statSync(path).mode);
  chmodSync(path, 0);
}

async function json(line) {
  return JSON.parse((await user.cli([...line.split(" "), "--json"])).stdout);
}

beforeAll(async () => {
  chromium = await makeSourceProfile(user.env, startShop());
  for (const file of ["Local State", "Profile 1"])
    cpSync(join(chromium, file), join(readable, file), { recursive: true });
});
afterEach(() => {
  for (const [path, mode] of modes) chmodSync(path, mode);
  modes.clear();
});
afterAll(user.stop);

test.each([".", "Local State", "Profile 1", "Profile 1/Cookies"])(
  "with %p closed, the import names the permission, and takes no other browser unasked",
  async (part) => {
    deny(join(chromium, part));
    for (const flags of ["", " --source Work", " --browser chromium"]) {
      expect(await json(`import-cookies --domains shop.test --into work --confirm${flags}`)).toMatchObject({
        error: "cookies_unreadable",
        message: expect.stringContaining(join(chromium, part)),
        next: expect.stringMatching(ADVICE),
      });
    }
    expect(existsSync(join(user.home, ".lattices/profiles/work"))).toBe(false);
    expect(await json("import-cookies --domains shop.test --browser brave")).toMatchObject({ count: 2 });
  },
);

test("a closed folder that is no profile hides nothing", async () => {
  cpSync(join(chromium, "Profile 1"), join(chromium, "Cache"), { recursive: true });
  deny(join(chromium, "Cache"));
  expect(await json("import-cookies --domains shop.test --browser chromium")).toMatchObject({ count: 2 });
});

test("the lists of profiles, an agent's import and doctor name it too", async () => {
  deny(chromium);
  const agent = await user.connect();
  const listing = {
    sourceProfiles: [{ browser: "brave", dir: "Profile 1", name: "Work" }],
    unreadable: expect.stringMatching(ADVICE),
  };
  expect(await json("import-cookies --list-profiles")).toEqual(listing);
  expect(await agent.call("import_cookies", { listSourceProfiles: true })).toEqual(listing);
  expect(await agent.fail("import_cookies", { domains })).toMatchObject({
    error: "cookies_unreadable",
    readable: ['brave "Profile 1" (Work)'],
    next: expect.stringMatching(ADVICE),
  });
  expect((await json("doctor")).checks).toContainEqual({
    name: "cookie sources",
    status: "note",
    detail: expect.stringContaining(chromium),
    fix: expect.stringMatching(ADVICE),
  });
  deny(readable);
  const { stdout } = await user.cli(["import-cookies", "--list-profiles"]);
  expect(stdout).toMatch(ADVICE);
  expect(stdout).not.toContain("No browser profile");
});

test("the guide names it, and asks before it takes the one browser that is left", async () => {
  deny(chromium);
  const output = [];
  const terminal = { cols: 1000, rows: 40, data: (_terminal, bytes) => output.push(Buffer.from(bytes)) };
  const child = Bun.spawn([...COMMAND, "import-cookies"], { env: { ...user.env, TERM: "xterm" }, terminal });
  const shown = () => Bun.stripANSI(String(Buffer.concat(output)));
  await until(() => /which (profile|sites)/i.test(shown()));
  child.terminal.write("\x03");
  await child.exited.finally(() => child.terminal.close());
  expect(shown()).toMatch(ADVICE);
  expect(shown()).toContain("from which profile?");
});

test("the settings page names it", async () => {
  deny(chromium);
  const server = Bun.spawn([...COMMAND, "config", "--no-open"], { env: user.env, stderr: "ignore" });
  const viewer = newUser();
  try {
    const printed = new TextDecoder().decode((await server.stdout.getReader().read()).value);
    const chrome = await startIdentity(viewer.env, "viewer");
    const { root } = chrome.connection;
    const { targetId } = await root.send("Target.createTarget", { url: /http:\S+/.exec(printed)[0] });
    const { sessionId } = await root.send("Target.attachToTarget", { targetId, flatten: true });
    const read = () =>
      chrome.connection.session(sessionId).send("Runtime.evaluate", { expression: "document.body?.textContent" });
    const text = await until(async () => /^.*Work \(brave\).*$/s.exec((await read()).result.value)?.[0]);
    await chrome.close();
    expect(text).toMatch(ADVICE);
  } finally {
    server.kill();
  }
});

test("on macOS the permission is Full Disk Access, and elsewhere the file's own", () => {
  const { message, next } = accessDenied(["/Users/a/Chrome"], "darwin");
  expect(message).toContain("/Users/a/Chrome");
  expect(next).toMatch(/Privacy & Security > Full Disk Access.*terminal.*daemon.*lattices stop.*profile login.*--file/);
  for (const platform of ["linux", "win32"]) expect(accessDenied(["/a"], platform).next).not.toContain("Full Disk");
});

test("an agent's import has time for two browser starts and a Keychain prompt", async () => {
  expect((await loadCatalog()).find(({ name }) => name === "browser_import_cookies").waitMs).toBe(60_000);
});
