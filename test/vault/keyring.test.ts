import { describe, expect, test } from "bun:test";
import { cpSync, existsSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { keyringName } from "../../profiles/vault/keyring.ts";
import { NO_DESKTOP, startBus } from "../support/desktop.ts";
import { BINARY, newUser } from "../support/lattices.ts";
import { stateFolder } from "../support/processes.ts";
import { scratchFolder } from "../support/scratch.ts";
import { until } from "../support/site.ts";
import { addSecret, secretOf, userWithKeyring } from "../support/vault.ts";
import { DENO_COMMAND } from "../support/ways-in.ts";

const VALUE = "c0rrect-h0rse-Zq7";
const piped = { stdin: VALUE };

function itemsInKeyring({ env }) {
  const search = [
    "--dest=org.freedesktop.secrets",
    "/org/freedesktop/secrets",
    "org.freedesktop.Secret.Service.SearchItems",
  ];
  const { stdout } = Bun.spawnSync(
    ["dbus-send", "--session", "--print-reply", ...search, "dict:string:string:service,lattices"],
    { env },
  );
  return String(stdout).split("object path").length - 1;
}

async function vaultCheck(user) {
  const { data } = await user.cli(["doctor", "--json"], { env: { LATTICES_CHROME: "/no/browser" } });
  return data.checks.find(({ name }) => name === "vault");
}

function expectRefusal({ code, data }, state) {
  expect(code).toBe(1);
  expect(data).toMatchObject({ error: "keyring_unavailable", message: expect.stringContaining(state) });
  expect(data.next).toMatch(/--command.*--env/);
}

test("each platform has its keyring", () => {
  expect(["linux", "darwin", "win32"].map(keyringName)).toEqual([
    "the Secret Service",
    "the Keychain",
    "Credential Manager",
  ]);
});

test("without a session bus, nothing is stored and the other ways are named", async () => {
  const user = newUser();
  expectRefusal(await addSecret(user, "shop", [], piped), "no session bus");
  expect(existsSync(stateFolder(user))).toBe(false);
});

describe.skipIf(NO_DESKTOP)("with gnome-keyring", () => {
  test("a secret is added, listed, read and removed, and its value is in no output or file", async () => {
    const user = await userWithKeyring();
    const env = { LATTICES_DEBUG: "1" };
    const outputs = [await addSecret(user, "shop", [], { ...piped, env }), await user.cli(["secret", "list"])];
    expect(outputs[0].data).toEqual({
      added: true,
      name: "shop",
      site: "shop.test",
      kind: "password",
      source: "keyring",
    });
    expect(outputs[1].stdout).toMatch(/^shop +shop\.test +password +keyring$/m);
    expect(await secretOf(user, "shop")).toBe(VALUE);
    expect(await vaultCheck(user)).toMatchObject({ status: "ok" });
    expect(statSync(join(stateFolder(user), "vault.json")).mode & 0o777).toBe(0o600);

    const files = [...new Bun.Glob("**").scanSync({ cwd: user.home, dot: true, absolute: true })];
    expect(files).toContain(join(stateFolder(user), "vault.json"));
    const texts = [
      ...files.map((file) => readFileSync(file, "latin1")),
      ...outputs.map((one) => one.stdout + one.stderr),
    ];
    for (const encoding of ["utf8", "base64", "hex"])
      expect(texts.join()).not.toContain(Buffer.from(VALUE).toString(encoding));

    expect(itemsInKeyring(user)).toBe(1);
    expect((await user.cli(["secret", "remove", "shop"])).code).toBe(0);
    expect(itemsInKeyring(user)).toBe(0);
    expect((await user.cli(["secret", "list", "--json"])).data).toEqual({ secrets: [] });
  });

  test("stdin is taken as people pipe it", async () => {
    const user = await userWithKeyring();
    const cases = [
      ["echoed\n", "echoed"],
      ["windows\r\n", "windows"],
      ["\ufeffmarked\r\n", "marked"],
      [Buffer.from("\ufeffwide é\r\n", "utf16le"), "wide é"],
      ["  two spaces \n", "  two spaces "],
      ['пароль 🔑 "$(id)" \\n', 'пароль 🔑 "$(id)" \\n'],
    ];
    for (const [index, [stdin, value]] of cases.entries()) {
      expect((await addSecret(user, `s${index}`, [], { stdin })).code).toBe(0);
      expect(await secretOf(user, `s${index}`)).toBe(value);
    }
    for (const stdin of [
      undefined,
      "\n",
      `${VALUE}\nuser: ada\n`,
      `${VALUE}\0`,
      Buffer.from([0xe9]),
      VALUE.repeat(2000),
    ]) {
      const { data, stdout } = await addSecret(user, "bad", [], { stdin });
      expect(data.message).toStartWith("The value on stdin");
      expect(stdout).not.toContain(VALUE);
    }
    expect(itemsInKeyring(user)).toBe(cases.length);
  });

  test("a terminal asks for the value, and does not show it", async () => {
    const user = await userWithKeyring();
    let screen = "";
    await using child = Bun.spawn([BINARY, "secret", "add", "shop", "--site", "shop.test"], {
      env: { ...user.env, TERM: "xterm" },
      terminal: { data: (_terminal, bytes) => (screen += Buffer.from(bytes)) },
    });
    await until(() => screen.includes("Password for shop.test"));
    child.terminal.write(` ${VALUE} \r`);
    expect(await child.exited).toBe(0);
    expect(screen).not.toContain(VALUE);
    expect(await secretOf(user, "shop")).toBe(` ${VALUE} `);
  });

  test("a name is taken once, and --replace leaves no old value", async () => {
    const user = await userWithKeyring();
    const rivals = await Promise.all(["0", "1", "2"].map((stdin) => addSecret(user, "shop", [], { stdin })));
    expect(rivals.map(({ code }) => code).sort()).toEqual([0, 1, 1]);
    expect(await secretOf(user, "shop")).toBe(String(rivals.findIndex(({ code }) => code === 0)));
    expect((await addSecret(user, "shop", [], piped)).data.next).toContain("--replace");
    expect((await addSecret(user, "shop", ["--replace"], piped)).data.replaced).toBe(true);
    expect(await secretOf(user, "shop")).toBe(VALUE);
    expect(itemsInKeyring(user)).toBe(1);
    await addSecret(user, "shop", ["--replace", "--env", "SHOP"]);
    expect(itemsInKeyring(user)).toBe(0);
  });

  test("two homes share no value, even if one is a copy", async () => {
    const user = await userWithKeyring();
    await addSecret(user, "shop", [], piped);
    const env = { LATTICES_HOME: join(user.home, "copy") };
    cpSync(stateFolder(user), env.LATTICES_HOME, { recursive: true });
    await expect(secretOf(user, "shop", { env })).rejects.toThrow("has no value");
    await addSecret(user, "shop", ["--replace"], { stdin: "other", env });
    expect([await secretOf(user, "shop"), await secretOf(user, "shop", { env })]).toEqual([VALUE, "other"]);
  });

  test("a client that strips the bus address still reaches the keyring", async () => {
    const user = await userWithKeyring();
    await addSecret(user, "shop", [], piped);
    expect(await secretOf(user, "shop", { env: { DBUS_SESSION_BUS_ADDRESS: undefined } })).toBe(VALUE);
  });

  test("a seed is checked when it is added", async () => {
    const user = await userWithKeyring();
    for (const stdin of [
      VALUE,
      "234567",
      "otpauth://hotp/a?secret=GEZDGNBVGY3TQOJQ&counter=1",
      "otpauth://totp/a?x=1",
    ]) {
      const { data, stdout } = await addSecret(user, "code", ["--totp"], { stdin });
      expect(data.message).toContain("not a TOTP seed");
      expect(stdout).not.toContain(stdin);
    }
    expect((await addSecret(user, "code", ["--totp"], { stdin: "gezd gnbv gy3t qojq\n" })).data.kind).toBe("totp");
    expect(await secretOf(user, "code")).toMatch(/^\d{6}$/);
  });

  test("a locked keyring is reported, and loses nothing", async () => {
    const user = await userWithKeyring();
    await addSecret(user, "shop", [], piped);
    user.keyring.lock();
    expectRefusal(await addSecret(user, "other", [], piped), "is locked");
    await expect(secretOf(user, "shop")).rejects.toThrow("is locked");
    expect(await vaultCheck(user)).toMatchObject({ status: "fail", detail: expect.stringContaining("is locked") });
    expect((await user.cli(["secret", "remove", "shop", "--json"])).data.next).toContain("--force");
    const forced = await user.cli(["secret", "remove", "shop", "--force", "--json"]);
    expect(forced.data).toMatchObject({ removed: true, warning: expect.stringContaining("still in it") });
  });

  test("a keyring that hangs or has gone is reported", async () => {
    const user = await userWithKeyring();
    await addSecret(user, "shop", [], piped);
    process.kill(user.keyring.pid, "SIGSTOP");
    const hung = await addSecret(user, "other", [], piped).finally(() => process.kill(user.keyring.pid, "SIGCONT"));
    expectRefusal(hung, "does not answer");
    await user.keyring.stop();
    expect(await vaultCheck(user)).toMatchObject({ status: "fail", fix: expect.stringContaining("--command") });
  });

  test("a bus with no keyring on it is reported before the value is read", async () => {
    const user = newUser();
    user.env.DBUS_SESSION_BUS_ADDRESS = await startBus(user.env);
    expectRefusal(await addSecret(user, "shop"), "is not running");
  });

  test("Deno reaches the keyring through the bun on PATH, and says so if there is none", async () => {
    const user = await userWithKeyring(DENO_COMMAND);
    const options = { ...piped, env: { PATH: scratchFolder(), DENO_NO_UPDATE_CHECK: "1" } };
    expectRefusal(await addSecret(user, "shop", [], options), "needs `bun` on PATH");
    symlinkSync(process.execPath, join(options.env.PATH, "bun"));
    expect((await addSecret(user, "shop", [], options)).code).toBe(0);
    expect(await secretOf(user, "shop")).toBe(VALUE);
  });
});
