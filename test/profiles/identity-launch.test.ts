import { expect, test } from "bun:test";
import { existsSync, lstatSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { Deadline } from "../../lib/base/deadline.ts";
import { currentDesktop, hasDisplay } from "../../lib/base/desktop.ts";
import { ensureIdentity, identityNamed } from "../../profiles/identity/identity.ts";
import { removeIdentity } from "../../profiles/identity/remove.ts";
import { prepareLaunch } from "../../profiles/launch/launch.ts";
import { NO_DESKTOP, startBus, startKeyring } from "../support/desktop.ts";
import { failureOf, startIdentity, surroundings } from "../support/identities.ts";
import { scratchEnv, scratchFolder, TEST_CHROME, writeScript } from "../support/scratch.ts";

const SESSION_COOKIE = { name: "sid", value: "1", domain: "shop.test" };

async function signedIn(env) {
  const chrome = await startIdentity(env, "work");
  await chrome.connection.root.send("Storage.setCookies", { cookies: [SESSION_COOKIE] });
  return chrome;
}

async function cookiesAfterStart(env) {
  const chrome = await startIdentity(env, "work");
  return chrome.cookies().finally(chrome.close);
}

function prepare(env, name) {
  const { settings, desktop, deadline } = surroundings(env);
  return prepareLaunch(identityNamed(name, settings, desktop), { settings, desktop, deadline });
}

test("a session cookie survives a close, a lost owner and stale locks", async () => {
  const env = scratchEnv();
  const first = await signedIn(env);
  // Chrome is still on its way out when the next launch begins.
  first.connection.close();
  expect(await cookiesAfterStart(env)).toMatchObject([SESSION_COOKIE]);
  for (const holder of ["another-host-1", `${hostname()}-${process.pid}`]) {
    symlinkSync(holder, join(first.identity.folder, "SingletonLock"));
    expect(await cookiesAfterStart(env)).toMatchObject([SESSION_COOKIE]);
  }
});

test("an identity that another Chrome has open is busy, and is not removed", async () => {
  const env = scratchEnv();
  const other = await signedIn(env);
  const { settings, desktop } = surroundings(env);
  using deadline = new Deadline(1500);
  expect(await failureOf(() => prepareLaunch(other.identity, { settings, desktop, deadline }))).toMatchObject({
    error: "identity_busy",
    message: expect.stringContaining(`process ${other.process.child.pid}`),
  });
  expect((await failureOf(() => removeIdentity(other.identity))).error).toBe("identity_busy");
  expect(await other.cookies()).toHaveLength(1);
  await other.close();
  await removeIdentity(other.identity);
  expect(existsSync(other.identity.folder)).toBe(false);
});

test("a folder that lattices did not make is not removed", async () => {
  const identity = { name: "mine", folder: scratchFolder() };
  ensureIdentity(identity);
  expect((await failureOf(() => removeIdentity(identity))).error).toBe("policy_denied");
  expect(existsSync(identity.folder)).toBe(true);
});

test.skipIf(NO_DESKTOP)(
  "keyring cookies survive a stripped environment, and every launch that would erase them is refused",
  async () => {
    const stripped = scratchEnv();
    const env = { ...stripped, XDG_CURRENT_DESKTOP: "GNOME", DBUS_SESSION_BUS_ADDRESS: await startBus(stripped) };
    let keyring = await startKeyring(env);
    const first = await signedIn(env);
    await first.close();
    expect(readFileSync(join(first.identity.folder, "Default", "Cookies"), "latin1")).toContain("v11");
    expect(await cookiesAfterStart(stripped)).toMatchObject([SESSION_COOKIE]);

    const refusal = async (variables) => (await failureOf(() => prepare(variables, "work"))).error;
    const basic = writeScript(join(scratchFolder(), "chrome"), `exec ${TEST_CHROME} --password-store=basic "$@"`);
    expect(await refusal({ ...stripped, LATTICES_CHROME: basic })).toBe("cookies_unreadable");
    expect(await refusal({ ...stripped, XDG_RUNTIME_DIR: scratchFolder() })).toBe("cookies_unreadable");
    keyring.lock();
    expect(await refusal(stripped)).toBe("cookies_unreadable");
    await keyring.stop();
    expect(await refusal(stripped)).toBe("cookies_unreadable");

    keyring = await startKeyring(env);
    expect(await cookiesAfterStart(stripped)).toMatchObject([SESSION_COOKIE]);
    await keyring.stop();
  },
);

test("a stripped environment gets the session's live display back, and a whole one is left as it is", () => {
  const bin = scratchFolder();
  const published = "DISPLAY=:59999\\nWAYLAND_DISPLAY=wayland-1\\nXDG_CURRENT_DESKTOP=KDE\\nAPI_TOKEN=1\\n";
  writeScript(join(bin, "systemctl"), `printf '${published}'`);
  const env = scratchEnv({ PATH: bin });
  expect(hasDisplay(currentDesktop(env))).toBe(false);
  for (const socket of ["bus", "wayland-1"]) writeFileSync(join(env.XDG_RUNTIME_DIR, socket), "");
  const recovered = currentDesktop(env).env;
  expect(recovered).not.toContainAnyKeys(["DISPLAY", "API_TOKEN"]);
  expect(recovered).toMatchObject({
    DBUS_SESSION_BUS_ADDRESS: `unix:path=${env.XDG_RUNTIME_DIR}/bus`,
    WAYLAND_DISPLAY: "wayland-1",
    XDG_CURRENT_DESKTOP: "KDE",
  });
  expect(hasDisplay(currentDesktop({ ...env, DBUS_SESSION_BUS_ADDRESS: "unix:path=given" }))).toBe(false);
});

test.each([
  ['exec /snap/bin/chromium "$@"', "snap/chromium/common"],
  ['exec /usr/bin/flatpak run --branch=stable com.google.Chrome "$@"', ".var/app/com.google.Chrome/data"],
])("the identity of a browser started by %p lives where that can reach it", async (launcher, reachable) => {
  const env = scratchEnv({ LATTICES_CHROME: writeScript(join(scratchFolder(), "chromium-browser"), launcher) });
  const identity = { name: "work", folder: join(env.HOME, ".lattices/profiles/work") };
  const { userDataDir } = await prepare(env, "work");
  expect(userDataDir).toStartWith(join(env.HOME, reachable, "lattices"));
  expect((await prepare(env, "work")).userDataDir).toBe(userDataDir);
  expect(realpathSync(identity.folder)).toBe(userDataDir);
  await removeIdentity(identity);
  expect([userDataDir, identity.folder].map((path) => lstatSync(path, { throwIfNoEntry: false }))).toEqual([
    undefined,
    undefined,
  ]);
});
