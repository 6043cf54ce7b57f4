import { afterEach, expect, setSystemTime, test } from "bun:test";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { secretNamed, vaultVariables } from "../../profiles/vault/vault.ts";
import { newUser } from "../support/lattices.ts";
import { allEnded, stateFolder } from "../support/processes.ts";
import { writeScript } from "../support/scratch.ts";
import { until } from "../support/site.ts";
import { addSecret, secretOf } from "../support/vault.ts";

const VALUE = "c0rrectH0rseZq7";

afterEach(() => setSystemTime());

test("a variable is read each time, and only named variables are sent until a command needs the rest", async () => {
  const user = newUser();
  const env = { SHOP: VALUE, OP_SESSION_me: "session" };
  expect(vaultVariables(stateFolder(user), env)).toEqual({});
  await addSecret(user, "shop", ["--env", "SHOP"]);
  expect(vaultVariables(stateFolder(user), env)).toEqual({ SHOP: VALUE });
  expect(await secretOf(user, "shop", { env })).toBe(VALUE);
  await expect(secretOf(user, "shop")).rejects.toThrow("SHOP, which is not set");
  await expect(secretOf(user, "shop", { env: { SHOP: "" } })).rejects.toThrow("is empty");
  await addSecret(user, "manager", ["--command", "op read x"]);
  expect(vaultVariables(stateFolder(user), env)).toEqual(env);
  expect((await user.cli(["secret", "list"])).stdout).toMatch(/command: op read x\n.*env: SHOP\n$/);
  expect((await user.cli(["complete", "--", "secret", "remove", "m"])).stdout).toContain("manager");
});

test("a command runs each time in the user's shell, with their variables and no stdin", async () => {
  const user = newUser();
  await addSecret(user, "shop", ["--command", 'cat; printf x >> runs; echo "$SESSION $(cat runs) $IN"']);
  expect(await secretOf(user, "shop", { env: { SESSION: "a" } })).toBe("a x ");
  const SHELL = writeScript(join(user.home, "shell"), 'IN=mine exec /bin/sh "$@"');
  expect(await secretOf(user, "shop", { env: { SESSION: "b", SHELL } })).toBe("b xx mine");
  await expect(secretOf(user, "shop", { env: { SHELL: "/no/shell" } })).rejects.toThrow("started with /no/shell");
});

test.each([
  ['echo "$V"; echo "$V" >&2; exit 3', "exited with status 3"],
  ['echo "$V"; kill -9 $$', "ended by SIGKILL"],
  ['echo "$V"; echo notes', "several lines"],
  ['yes "$V"', "longer than 16384 bytes"],
  ["true", "is empty"],
])("the command `%s` fails without its output", async (command, reason) => {
  const user = newUser();
  await addSecret(user, "shop", ["--command", command]);
  const failure = await secretOf(user, "shop", { env: { V: VALUE } }).catch((error) => error);
  expect(failure.message).toContain(reason);
  expect(JSON.stringify([failure.toData(), String(failure.cause)])).not.toContain(VALUE);
});

test("a command is ended with its children when the call ends", async () => {
  const user = newUser();
  await addSecret(user, "shop", ["--command", "trap '' TERM; sleep 600 & echo $$ $! > draft; mv draft pids; wait"]);
  const controller = new AbortController();
  const reading = secretOf(user, "shop", { signal: controller.signal }).catch((error) => error);
  await until(() => existsSync(join(user.home, "pids")));
  controller.abort();
  expect((await reading).code).toBe("cancelled");
  await allEnded(
    readFileSync(join(user.home, "pids"), "utf8")
      .split(" ")
      .map((pid) => ({ pid: Number(pid) })),
  );
  await expect(secretOf(user, "shop", { ms: 200 })).rejects.toThrow('waiting for the command of the secret "shop"');
});

const DIGITS = "GEZDGNBVGY3TQOJQ";
const SEEDS = { SHA1: DIGITS.repeat(2), SHA256: `${DIGITS.repeat(3)}GEZA`, SHA512: `${DIGITS.repeat(6)}GEZDGNA` };

test("codes are those of RFC 6238's appendix", async () => {
  const user = newUser();
  await addSecret(user, "code", ["--totp", "--env", "SEED"]);
  for (const [seconds, ...codes] of [
    [59, "94287082", "46119246", "90693936"],
    [1111111109, "07081804", "68084774", "25091201"],
    [1234567890, "89005924", "91819424", "93441116"],
    [20000000000, "65353130", "77737706", "47863826"],
  ]) {
    // The start of that period.
    setSystemTime((seconds - (seconds % 30)) * 1000);
    for (const [index, [algorithm, seed]] of Object.entries(SEEDS).entries()) {
      const SEED = `otpauth://totp/Shop:ada?secret=${seed}&algorithm=${algorithm}&digits=8`;
      expect(await secretOf(user, "code", { env: { SEED } })).toBe(codes[index]);
    }
    const SEED = SEEDS.SHA1.toLowerCase().replace(/.{4}/g, "$& ");
    expect(await secretOf(user, "code", { env: { SEED } })).toBe(codes[0].slice(2));
  }
});

test("a code that is about to expire is passed over, if there is time to wait", async () => {
  const user = newUser();
  await addSecret(user, "code", ["--totp", "--command", 'echo "$SEED"']);
  const env = { SEED: SEEDS.SHA1 };
  setSystemTime(1111111109_900);
  expect(await secretOf(user, "code", { env })).toBe("050471");
  setSystemTime(1111111107_100);
  expect(await secretOf(user, "code", { env, ms: 3800 })).toBe("081804");
  await expect(secretOf(user, "code", { env: { SEED: "234567" } })).rejects.toThrow("not a TOTP seed");
});

test("--site takes what people type", async () => {
  const user = newUser();
  const siteFrom = async (typed) => {
    const { data } = await user.cli(["secret", "add", "a", "--replace", "--env", "A", "--json", "--site", typed]);
    return data.site ?? data.error;
  };
  for (const [typed, site] of [
    [" HTTPS://WWW.Example.COM./login?next=*:1#a ", "www.example.com"],
    ["https://ada:pw@example.com:443/", "example.com:443"],
    ["localhost:3000", "localhost:3000"],
    ["[::1]:80", "[::1]:80"],
    ["bücher.de", "xn--bcher-kva.de"],
    ...["*.example.com", "co.uk", "github.io", "COM."].map((refused) => [refused, "policy_denied"]),
    ...["", ".example.com", "a.com,b.com", "file:///etc", "a.com:99999"].map((bad) => [bad, "invalid_argument"]),
  ])
    expect([typed, await siteFrom(typed)]).toEqual([typed, site]);
});

test("wrong usage stores nothing, and repeats no value", async () => {
  const user = newUser({ SHOP: VALUE });
  for (const flags of [
    [VALUE],
    [`-${VALUE}`],
    [`--value=${VALUE}`],
    ["--totp", VALUE],
    ["--env", VALUE],
    ["--env", "SHOP", "--totp"],
    ["--env", "SHOP", "--command", "true"],
    ["--env", "SHOP", "--site", "other.test"],
  ]) {
    const { code, stdout, stderr } = await addSecret(user, "shop", flags);
    expect([flags, code]).toEqual([flags, 2]);
    expect(stdout + stderr).not.toContain(VALUE);
  }
  expect((await addSecret(user, "../a", ["--env", "SHOP"])).code).toBe(2);
  expect((await user.cli(["secret", "add", "shop"])).stderr).toContain("--site");
  expect(existsSync(stateFolder(user))).toBe(false);
});

test("secrets that are added at once are all kept, and an unknown name lists them", async () => {
  const user = newUser();
  await Promise.all([..."abcdef"].map((name) => addSecret(user, name, ["--env", "SHOP"])));
  expect(() => secretNamed(stateFolder(user), "g")).toThrow("holds: a, b, c, d, e, f.");
  const { data } = await user.cli(["secret", "remove", "g", "--json"]);
  expect(data).toMatchObject({ error: "not_found", next: expect.stringMatching(/Only a person.*secret add/) });
});

test("a damaged or newer list is reported and left alone", async () => {
  const user = newUser();
  await addSecret(user, "shop", ["--env", "SHOP"]);
  const path = join(stateFolder(user), "vault.json");
  for (const [text, reason] of [
    ["{", "damaged"],
    ['{"version":1,"secrets":[null]}', "damaged"],
    ['{"version":2}', "newer"],
  ]) {
    writeFileSync(path, text);
    expect((await addSecret(user, "other", ["--env", "SHOP"])).data.message).toContain(reason);
    expect(readFileSync(path, "utf8")).toBe(text);
    expect(vaultVariables(stateFolder(user), { SHOP: VALUE })).toEqual({});
  }
});
