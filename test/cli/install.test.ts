import { expect, test } from "bun:test";
import { chmodSync, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { BINARY } from "../support/lattices.ts";
import { homeFile, userWithClients } from "../support/stand-ins.ts";

const SCOPE = ["--scope", "user"];
const ENTRY = { type: "stdio", command: BINARY, args: ["mcp"] };
const VSCODE_FILE = `${process.platform === "darwin" ? "Library/Application Support" : ".config"}/Code/User/mcp.json`;
const asJson = JSON.stringify({ mcpServers: { lattices: ENTRY } });

test.each([
  ["claude", ".claude.json", asJson, [...SCOPE, "lattices", "--", BINARY, "mcp"], [...SCOPE, "lattices"]],
  [
    "codex",
    ".codex/config.toml",
    `[mcp_servers.lattices]\ncommand = "${BINARY}"\nargs = ["mcp"]`,
    ["lattices", "--", BINARY, "mcp"],
    ["lattices"],
  ],
])("%s is changed through its own command, once", async (name, file, registered, add, remove) => {
  const user = userWithClients({ [name]: "" });
  const calls = async (...flags) => {
    expect((await user.cli(["install", name, ...flags])).code).toBe(0);
    return user.takeCalls();
  };
  expect(await calls("--dry-run")).toEqual([]);
  expect(await calls()).toEqual([[name, "mcp", "add", ...add]]);
  homeFile(user, file, registered);
  expect(await calls()).toEqual([]);
  expect(await calls("--remove")).toEqual([[name, "mcp", "remove", ...remove]]);
});

test.each(['No MCP server named "lattices" in user scope', "No user-scoped MCP server found with name: lattices"])(
  "a removal that is answered with %j is no failure",
  async (answer) => {
    const user = userWithClients({ claude: `echo '${answer}' >&2; exit 1` });
    const { code, data } = await user.cli(["install", "claude", "--remove", "--json"]);
    expect([code, data.changed]).toEqual([0, false]);
  },
);

test("an entry that Claude Code keeps in some other file is not replaced", async () => {
  const user = userWithClients({ claude: "echo 'MCP server lattices already exists in user config' >&2; exit 1" });
  expect((await user.cli(["install", "claude", "--json"])).data.next).toContain("--remove");
  expect(user.takeCalls().map((call) => call[2])).toEqual(["add"]);
});

/** Installs over an older entry, and returns the file's new text. No client's command may run, as each drops keys. */
async function reinstall(name, path, before) {
  const user = userWithClients({ claude: "", codex: "", gemini: "", code: "" }, { LATTICES_HOME: "/state" });
  const file = homeFile(user, path, before);
  const install = async () => (await user.cli(["install", name, "--toolsets", "all", "--json"])).data;
  expect([await install(), await install()]).toMatchObject([{ changed: true }, { changed: false }]);
  expect(user.takeCalls()).toEqual([]);
  const notes = (text) => text.match(/(?:#|\/\/|\/\*) note \d/g);
  expect(notes(file.read())).toEqual(notes(before));
  return file.read();
}

test.each([
  ["claude", ".claude.json", "mcpServers"],
  ["gemini", ".gemini/settings.json", "mcpServers"],
  ["cursor", ".cursor/mcp.json", "mcpServers"],
  ["vscode", VSCODE_FILE, "servers"],
])("an older entry of %s keeps its flags, variables, other keys and comments", async (name, path, key) => {
  const before = `{"${key}": {"lattices": { // note 1
    "command": "/old/lattices", /* note 2 */
    "args": ["mcp", // note 3
      "--profile", /* note 4 */ "work"],
    "env": {
      // note 5
      "TOKEN": "$TOKEN" // note 6
    },
    "trust": true, "timeout": 90000
  }}}`;
  expect(parse(await reinstall(name, path, before))[key].lattices).toEqual({
    command: BINARY,
    args: ["mcp", "--profile", "work", "--toolsets", "all"],
    env: { TOKEN: "$TOKEN", LATTICES_HOME: "/state" },
    trust: true,
    timeout: 90_000,
  });
});

test.each([
  [
    "tables",
    `# note 1\n[mcp_servers.lattices] # note 2\ncommand = '/old' # note 3\nargs = [\n  "mcp", # note 4\n]\ntool_timeout_sec = 90
[mcp_servers.lattices.env]\n# note 5\nA = "#1"\n[mcp_servers.lattices.tools.browser_open]\napproval_mode = "approve"\n`,
  ],
  ["CRLF and no args", '[mcp_servers."lattices"] # note 1\r\ncommand = "/old"\r\nenabled = false'],
  ["an empty table at the end", '[mcp_servers.lattices]\ncommand = "/old"\n[mcp_servers.lattices.env]'],
  ["dotted keys", '[mcp_servers]\nlattices.command = "/old" # note 1\nlattices.env.LATTICES_HOME = "/was"\n'],
  ["dotted keys at the top", '# note 1\nmcp_servers.lattices.command = "/old"\n[tui]\nanimations = false\n'],
  ["inline tables", 'mcp_servers = { lattices = { command = "/old", env = {}, required = true } } # note 1\n'],
])("an older entry of Codex, written with %s, keeps all that is the user's", async (_name, before) => {
  const expected = Bun.TOML.parse(before);
  const { lattices } = expected.mcp_servers;
  const env = { ...lattices.env, LATTICES_HOME: "/state" };
  Object.assign(lattices, { command: BINARY, args: ["mcp", "--toolsets", "all"], env });
  const after = await reinstall("codex", ".codex/config.toml", before);
  expect(Bun.TOML.parse(after)).toEqual(expected);
  expect(/(?<!\r)\n/.test(after)).toBe(!before.includes("\r"));
});

test("Gemini's command is never run, as it saves other servers' variables with their values filled in", async () => {
  const user = userWithClients({ gemini: "" });
  const before = '{\n  "mcpServers": {\n    "other": {"command": "x", "env": {"KEY": "$KEY"}}\n  }\n}\n';
  const file = homeFile(user, ".gemini/settings.json", before);
  await user.cli(["install", "gemini"]);
  expect(JSON.parse(file.read()).mcpServers).toEqual({ ...JSON.parse(before).mcpServers, lattices: ENTRY });
  await user.cli(["install", "gemini", "--remove"]);
  expect([user.takeCalls(), parse(file.read())]).toEqual([[], parse(before)]);
});

test("a remote server of that name is left alone", async () => {
  const user = userWithClients({ codex: "" });
  const before = '[mcp_servers.lattices]\nurl = "http://127.0.0.1:1/mcp"\n';
  const file = homeFile(user, ".codex/config.toml", before);
  expect((await user.cli(["install", "codex", "--json"])).data.next).toContain("--remove");
  expect([file.read(), user.takeCalls()]).toEqual([before, []]);
});

test.each([
  [
    "comments",
    '// top\n{\n  "mcpServers": {\n    // mine\n    "other": {"command": "x"} // beside\n  },\n  /* end */\n  "more": 1,\n}\n',
  ],
  ["tabs and CRLF", '{\r\n\t"mcpServers": {\r\n\t\t"other": {\r\n\t\t\t"command": "x"\r\n\t\t}\r\n\t}\r\n}\r\n'],
])("a file with %s is as it was after an install and a removal", async (_name, before) => {
  const user = userWithClients({});
  const file = homeFile(user, ".cursor/mcp.json", before);
  chmodSync(file.path, 0o640);
  await user.cli(["install", "cursor", "--dry-run"]);
  expect(file.read()).toBe(before);
  await user.cli(["install", "cursor"]);
  expect(parse(file.read())).toEqual({ ...parse(before), mcpServers: { other: { command: "x" }, lattices: ENTRY } });
  expect((await user.cli(["install", "cursor", "--json"])).data.changed).toBe(false);
  await user.cli(["install", "cursor", "--remove"]);
  expect([file.read(), statSync(file.path).mode & 0o777]).toEqual([before, 0o640]);
});

test.each([
  [undefined],
  [""],
  ["// nothing yet"],
  ["\ufeff{}"],
  ['{"mcpServers":{"a":{}, // kept\n"lattices":{"command":"old"}}}'],
])("a file that holds %j gets a working entry, and loses it again", async (before) => {
  const user = userWithClients({});
  const file = homeFile(user, ".cursor/mcp.json", before);
  const servers = () => {
    const errors = [];
    const { mcpServers } = parse(file.read(), errors);
    expect(errors).toEqual([]);
    return mcpServers;
  };
  await user.cli(["install", "cursor", "--profile", "work"]);
  expect(servers().lattices).toMatchObject({ command: BINARY, args: ["mcp", "--profile", "work"] });
  await user.cli(["install", "cursor", "--toolsets", "all"]);
  await user.cli(["install", "cursor", "--profile", "home"]);
  expect(servers().lattices.args).toEqual(["mcp", "--toolsets", "all", "--profile", "home"]);
  await user.cli(["install", "cursor", "--remove"]);
  expect(servers().lattices).toBeUndefined();
  expect(file.read()).toContain(/\/\/.*/.exec(before ?? "")?.[0] ?? "");
});

test("VS Code's command is used unless it would drop comments", async () => {
  const user = userWithClients({ code: "" });
  await user.cli(["install", "vscode"]);
  const [[, flag, json]] = user.takeCalls();
  expect([flag, JSON.parse(json)]).toEqual(["--add-mcp", { name: "lattices", ...ENTRY }]);
  const file = homeFile(user, VSCODE_FILE, '{\n  // mine\n  "servers": {}\n}\n');
  await user.cli(["install", "vscode"]);
  expect([user.takeCalls(), parse(file.read()).servers]).toEqual([[], { lattices: ENTRY }]);
  expect(file.read()).toContain("// mine");
});

test("a broken file, a failing or missing client and a wrong flag are named, and change nothing", async () => {
  const user = userWithClients({ claude: "echo 'disk is full' >&2; exit 3" });
  const failure = async (...args) => (await user.cli(["install", ...args, "--json"])).data.message;
  expect(await failure("cursor", "--toolsets", "nope")).toContain("--toolsets");
  expect(existsSync(join(user.home, ".cursor"))).toBe(false);
  const file = homeFile(user, ".cursor/mcp.json", '{\n"mcpServers": {oops}\n}');
  expect(await failure("cursor")).toContain("line 2");
  expect(file.read()).toBe('{\n"mcpServers": {oops}\n}');
  expect(await failure("claude")).toContain("disk is full");
  expect(await failure("codex")).toContain("no `codex` on PATH");
  homeFile(user, ".codex/config.toml", "a = 1\nb = oops\n");
  expect(await failure("codex")).toContain("line 2");
  expect((await user.cli(["install", "emacs"])).code).toBe(2);
});
