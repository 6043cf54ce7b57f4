import { expect, test } from "bun:test";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { decodeMessages, encodeMessage } from "../../profiles/extension/native-messages.ts";
import { obstacleFor, registrationOf } from "../../profiles/extension/registration.ts";
import { newUser } from "../support/lattices.ts";
import { scratchFolder, writeScript } from "../support/scratch.ts";

const HOST = { name: "lattices.companion.0a", extensionId: "abc" };

test.each(["linux", "darwin"])("on %s the manifest lies in the identity, and the launcher quotes all", (platform) => {
  const home = `/users/it's "$(x)" \\`;
  const command = ["/bin/sh", "-c", 'printf "%s|" "$LATTICES_HOME" "$@"', "sh", "a b"];
  const { launcher, manifest, registry } = registrationOf({
    ...HOST,
    platform,
    home,
    userDataDir: "/data/work",
    command,
  });
  expect(manifest.path).toBe("/data/work/NativeMessagingHosts/lattices.companion.0a.json");
  expect(JSON.parse(manifest.text)).toEqual({
    name: HOST.name,
    description: "lattices",
    path: launcher.path,
    type: "stdio",
    allowed_origins: ["chrome-extension://abc/"],
  });
  expect(registry).toBeUndefined();
  expect(String(Bun.spawnSync(["sh", "-c", launcher.text]).stdout)).toBe(`${home}|a b|companion|host|`);
});

test("on Windows the registry names the manifest, and the launcher is a batch file", () => {
  const home = "C:\\Users\\R&D 100%\\.lattices";
  const host = { ...HOST, platform: "win32", home, userDataDir: "D:\\work", command: ["C:\\My Apps\\lattices.exe"] };
  const { launcher, manifest, registry } = registrationOf(host);
  const key = "HKCU\\Software\\Google\\Chrome\\NativeMessagingHosts\\lattices.companion.0a";
  expect(manifest.path).toBe(`${home}\\companion\\lattices.companion.0a.json`);
  expect(registry.add).toEqual(["add", key, "/ve", "/t", "REG_SZ", "/d", manifest.path, "/f"]);
  expect(JSON.parse(manifest.text).path).toBe(`${home}\\companion\\host.cmd`);
  expect(launcher.text.split("\r\n").slice(2, 4)).toEqual([
    'set "LATTICES_HOME=C:\\Users\\R&D 100%%\\.lattices"',
    '"C:\\My Apps\\lattices.exe" "companion" "host"',
  ]);
});

test("a browser that cannot reach the host is named", () => {
  expect(obstacleFor("linux", "chromium", true)).toContain("Snap");
  expect(obstacleFor("darwin", "brave", false)).toContain("Brave");
  expect(obstacleFor("linux", "brave", false)).toBeUndefined();
});

test("Google Chrome's user is shown the step by hand until it is done", async () => {
  const chrome = writeScript(join(scratchFolder(), "chrome"), "echo Google Chrome 156.0.1.2");
  const user = newUser({ LATTICES_CHROME: chrome });
  const { folder, extensionId } = (await user.cli(["companion", "build"])).data;
  const setup = async () => (await user.cli(["browser", "profile", "setup", "work"])).stdout;
  const record = (flags) => {
    const profile = join(user.home, ".lattices/profiles/work/Default");
    const settings = { [extensionId]: { location: 4, creation_flags: flags } };
    mkdirSync(profile, { recursive: true });
    writeFileSync(join(profile, "Preferences"), JSON.stringify({ extensions: { settings } }));
  };
  expect(await setup()).toContain(`"Load unpacked" and pick ${folder}`);
  record(38 | (1 << 15));
  expect(await setup()).toContain("Load unpacked");
  record(38);
  expect(await setup()).not.toContain("Load unpacked");
});

test("the host refuses a browser that lattices did not start", async () => {
  expect(await newUser().cli(["companion", "host"])).toMatchObject({ code: 1, stdout: "" });
});

test("messages arrive whole however the stream is cut, and an oversized one is refused", async () => {
  const property = fc.property(
    fc.array(fc.string({ unit: "grapheme" })),
    fc.integer({ min: 1, max: 30 }),
    (sent, step) => {
      const stream = Buffer.concat(sent.map(encodeMessage));
      const received = [];
      const receive = decodeMessages((message) => received.push(message));
      for (let at = 0; at < stream.length; at += step) receive(stream.subarray(at, at + step));
      expect(received).toEqual(sent);
    },
  );
  await fc.assert(property, { seed: 7 });
  expect(() => decodeMessages(() => {})(Buffer.from([0, 0, 0, 127]))).toThrow(RangeError);
});
