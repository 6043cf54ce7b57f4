import { expect, test } from "bun:test";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { allKeys } from "../../lib/settings/keys.ts";
import { VARIABLES } from "../../lib/settings/variables.ts";
import { newUser, ROOT } from "../support/lattices.ts";
import { homeFile } from "../support/stand-ins.ts";

const user = newUser();
const file = homeFile(user, ".lattices/config.yaml");
const config = (...args) => user.cli(["config", ...args]);

test("set and unset keep comments, indentation and line ends", async () => {
  const lines = [
    "# My settings",
    "",
    "# Careful",
    "eval_mode: readonly # for now",
    "browser:",
    "    # The lane",
    "    claude:",
    "        enabled: false # off",
    "",
  ];
  file.write(lines.join("\r\n"));
  await config("set", "eval_mode", "disabled");
  await config("set", "browser.claude.enabled", "yes");
  await config("set", "browser.claude.devtools_port", "9300");
  const expected = lines.join("\r\n").replace("readonly", "disabled").replace("false", "true");
  expect(file.read()).toBe(`${expected}        devtools_port: 9300\r\n`);
  await config("unset", "eval_mode");
  expect(file.read()).toMatch(/# Careful\s+# for now\s+browser:/);
  expect((await config("get", "eval_mode")).stdout).toBe("readonly\n");
  expect((await config("get", "browser.claude", "--json")).data["browser.claude.devtools_port"]).toBe(9300);
  expect((await config("get", "browser.claude.user_data_dir")).stdout).toStartWith(join(user.home, ".lattices"));
  expect((await config("path")).stdout).toBe(`${file.path}\n`);
});

test.each([[""], ["# only this\n"], ["---\n"], ["browser: # later\n"], ["browser:\n  codex:\n"], ["{}\n"]])(
  "a file that holds %j takes a setting, and gives it up",
  async (before) => {
    file.write(before);
    await config("set", "browser.codex.policy", "auto");
    await config("set", "headless", "1");
    expect(parse(file.read())).toEqual({ browser: { codex: { policy: "auto" } }, headless: true });
    expect((await config("unset", "browser.codex.policy")).data).toEqual({ "browser.codex.policy": "manual" });
    expect(file.read()).toContain(/#.*/.exec(before)?.[0] ?? "");
  },
);

test("a lane that is switched on leaves the comments around an emptied key where they are", async () => {
  const [above, below] = [
    "# Lanes\nbrowser:   # none yet\n",
    "#  claude:\n#    enabled: true\n\n# Scripts\nheadless: true\n",
  ];
  file.write(above + below);
  await user.cli(["browser", "policy", "--codex", "auto"]);
  expect(file.read()).toBe(`${above}  codex:\n    policy: auto\n${below}`);
});

test("a folder with a colon is one folder", async () => {
  file.write("");
  const [folder, shorter, rest] = ["shots 10:30", "shots 10", "30"].map((name) => join(user.home, name));
  expect((await config("set", "download_roots", "~/shots 10:30")).data).toEqual({ download_roots: [folder] });
  const agent = await user.connect();
  await agent.call("open", { url: "about:blank" });
  for (const other of [shorter, rest])
    expect((await agent.fail("screenshot", { outputPath: join(other, "a.png") })).error).toBe("policy_denied");
  await agent.call("screenshot", { outputPath: join(folder, "a.png") });
  await user.stop();
  expect((await config("unset", "download_roots", folder)).data).toEqual({ download_roots: [] });
  expect((await config("set", "download_roots", "/a:/b", "--json")).data.message).toBe("/a:/b is several folders.");
  file.write("download_roots: ~/shots 10:30\n");
  expect((await config("get", "download_roots")).stdout).toBe(`${folder}\n`);
});

test("a folder is added to those that are allowed, once, from where it was typed", async () => {
  file.write("upload_roots: ~/first # mine\n");
  const [first, second] = ["first", "2 #nd"].map((name) => join(user.home, name));
  await config("set", "upload_roots", "2 #nd");
  await config("set", "upload_roots", `${first}/`);
  expect((await config("get", "upload_roots")).stdout).toBe(`${first}\n${second}\n`);
  expect(file.read()).toStartWith("upload_roots: # mine\n  - ~/first\n");
  expect((await config("unset", "upload_roots", "first")).data).toEqual({ upload_roots: [second] });
  expect((await config("unset", "upload_roots", "first")).code).toBe(1);
  expect((await config("set", "upload_roots", "first", "--replace")).data).toEqual({ upload_roots: [first] });
  const shadowed = await user.cli(["config", "set", "upload_roots", "x"], { env: { LATTICES_UPLOAD_ROOTS: "/y" } });
  expect(shadowed.stderr).toContain("LATTICES_UPLOAD_ROOTS is set");
});

test("changes at the same time all land", async () => {
  file.write("");
  const folders = ["a", "b", "c", "d", "e"].map((name) => join(user.home, name));
  await Promise.all(folders.map((folder) => config("set", "download_roots", folder)));
  expect(parse(file.read()).download_roots.sort()).toEqual(folders);
});

test("the command that a refusal names allows the folder in the running session", async () => {
  file.write("");
  const folder = join(user.home, "shots");
  mkdirSync(folder);
  const agent = await user.connect();
  await agent.call("open", { url: "about:blank" });
  const shot = { outputPath: join(folder, "page.png") };
  const [, ...command] = /lattices config set \w+/.exec((await agent.fail("screenshot", shot)).next)[0].split(" ");
  await user.cli([...command, folder]);
  await agent.call("screenshot", shot);
  expect(await Bun.file(shot.outputPath).exists()).toBe(true);
  await user.stop();
});

test("a wrong key or value changes nothing, and a wrong value in the file can be set right", async () => {
  file.write("# kept\neval_mode: sometimes\n");
  const failure = async (...args) => (await config(...args, "--json")).data;
  expect((await failure("set", "eval-mode", "readonly")).next).toContain("eval_mode");
  expect((await failure("set", "browser.claude.devtools_port", "0")).message).toBe(
    'browser.claude.devtools_port must be a port from 1 to 65535, not "0".',
  );
  expect((await failure("set", "upload_roots", "")).error).toBe("invalid_argument");
  expect((await failure("set", "upload_roots", "/a, /b")).message).toBe("/a, /b is several folders.");
  expect((await failure("set", "profile", "../x")).message).toContain("not an identity's name");
  expect((await failure("set", "__proto__.x", "1")).error).toBe("invalid_argument");
  expect((await failure("set", "headless", "1")).message).toContain("line 2");
  expect(file.read()).toBe("# kept\neval_mode: sometimes\n");
  await config("set", "eval_mode", "readonly");
  expect(file.read()).toBe("# kept\neval_mode: readonly\n");
});

test("a file that is not UTF-8 is not rewritten", async () => {
  file.write(Buffer.from("# café\n", "latin1"));
  expect((await config("set", "headless", "1")).stderr).toContain("UTF-8");
});

test.each([
  ["old Mac line ends", "# Mine\rheadless: true\r"],
  ["a byte order mark and CRLF", "\ufeff# Mine\r\nheadless: true\r\n"],
  ["a number", "headless: 1\n"],
])("a file with %s is read as a clean one", async (_name, text) => {
  file.write(text);
  expect((await config("get", "headless")).stdout).toBe("true\n");
});

test.each([
  ["profile: work\nheadless:\u00a0true\neval_mode: disabled\n", "line 2: the space after the colon"],
  ["upload_roots: [$HOME/x]", "variables are not"],
  ["upload_roots: /a, /b", "one by one"],
  ["upload_roots: /a:/b", "one by one"],
  [`profile: &a [1]\ntoolsets: [${"*a, ".repeat(200)}]`, "aliases"],
  ["profile: *work", "line 1: a value that starts with *"],
  ["browser:\n  claude: &both {enabled: true}\n  codex: *both", "YAML anchor"],
])("%j is refused with its cause", async (text, cause) => {
  file.write(text);
  expect((await config("set", "browser.codex.policy", "auto", "--json")).data.message).toContain(cause);
  expect(file.read()).toBe(text);
});

test("a file of more than 100 KB is refused unread", async () => {
  file.write(`toolsets:\n${"  - core\n".repeat(12_000)}`);
  for (const command of [["get"], ["set", "headless", "1"]])
    expect((await config(...command, "--json")).data.error).toBe("limit_exceeded");
});

test("the manual names every setting and variable", async () => {
  const manual = await Bun.file(join(ROOT, "docs/settings.md")).text();
  const names = [...allKeys(), ...Object.values(VARIABLES).flat()];
  expect(names.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});
