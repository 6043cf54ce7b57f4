import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { BINARY } from "../support/lattices.ts";
import { closedPort, startOwnChrome } from "../support/own-chrome.ts";
import { startSite } from "../support/site.ts";
import { homeFile, userWithClients } from "../support/stand-ins.ts";
import { DENO_COMMAND } from "../support/ways-in.ts";

const site = startSite();
const CODEX = `[ "$1" != --help ] || echo '  -c, --config <key=value>'`;

async function claudeUser() {
  const user = userWithClients({ claude: "" });
  await user.cli(["config", "set", "browser.claude.devtools_port", String(await closedPort())]);
  return user;
}

async function lastCall(user, args, options = undefined) {
  await user.cli(args, options);
  return user.takeCalls().at(-1);
}

function codexConfig(call) {
  return Bun.TOML.parse(call.filter((_word, index) => call[index - 1] === "--config").join("\n")).mcp_servers;
}

test("only an enabled lane with the auto policy adds the browser, and the one-run flags save nothing", async () => {
  const user = await claudeUser();
  const injects = async (...flags) => (await lastCall(user, ["run", "claude", ...flags])).includes("--mcp-config");
  const saved = homeFile(user, ".lattices/config.yaml");
  const before = saved.read();
  expect([await injects(), await injects("--browser")]).toEqual([false, true]);
  expect(saved.read()).toBe(before);
  await user.cli(["browser", "policy", "--all", "auto"]);
  expect(await injects()).toBe(false);
  await user.cli(["browser", "enable", "claude"]);
  expect([await injects(), await injects("--no-browser")]).toEqual([true, false]);
  await user.cli(["browser", "policy", "--claude", "manual"]);
  expect(await injects()).toBe(false);
  await user.cli(["browser", "disable", "all"]);
  expect((await user.cli(["browser", "policy", "--json"])).data).toEqual({
    claude: { policy: "manual", enabled: false },
    codex: { policy: "auto", enabled: false },
  });
  expect((await user.cli(["browser", "enable", "cursor"])).code).toBe(2);
  expect((await user.cli(["browser", "policy", "--all", "always"])).code).toBe(2);
});

test("the Claude lane goes from disabled to ready, and its server attaches with its own eval mode", async () => {
  const user = await claudeUser();
  const env = { http_proxy: `http://127.0.0.1:${site.port}` };
  const status = async () => (await user.cli(["status", "--json"], { env })).data.lanes.claude;
  expect((await status()).state).toBe("disabled");
  await user.cli(["browser", "enable", "claude"]);
  expect((await status()).state).toBe("path_missing");
  const setUp = await user.cli(["browser", "setup"]);
  expect([setUp.code, setUp.stdout]).toEqual([
    1,
    expect.stringMatching(/browser_not_running.+--remote-debugging-port=/s),
  ]);

  const chrome = await startOwnChrome({ folder: join(user.home, ".lattices/browser/chrome-user-data") });
  expect((await status()).state).toBe("endpoint_unreachable");
  expect((await user.cli(["browser", "setup", "--port", chrome.port])).code).toBe(0);
  expect(await status()).toMatchObject({ state: "ready", next: "lattices run claude --browser" });
  expect(site.received("/json/version")).toEqual([]);

  await user.cli(["config", "set", "browser.claude.eval_mode", "readwrite"]);
  const [, flag, config, ...rest] = await lastCall(user, ["run", "claude", "--browser", "--", "-p", "a b"]);
  expect([flag, rest]).toEqual(["--mcp-config", ["-p", "a b"]]);
  const { command, args } = JSON.parse(config).mcpServers.lattices;
  expect([command, args[0]]).toEqual([BINARY, "mcp"]);
  const agent = await user.connect({ args: args.slice(1) });
  const url = site.page("<script>var mine = 7</script>");
  await agent.call("open", { url });
  expect(await chrome.urls()).toContain(url);
  expect((await agent.call("eval", { expression: "mine", mode: "readwrite" })).value).toBe(7);
  expect((await (await user.connect()).call("profiles")).current).toBe("agent-browser");

  await chrome.stop();
  const doctor = await user.cli(["doctor", "--json"], { env: { LATTICES_CHROME: "/none" } });
  expect(doctor.data.result).toBe("action required");
  expect(doctor.data.checks.find(({ name }) => name === "claude lane")).toMatchObject({
    status: "fail",
    detail: expect.stringContaining("endpoint_unreachable"),
    fix: expect.stringContaining(`--remote-debugging-port=${chrome.port}`),
  });
});

test("a prompt is not swallowed by --mcp-config", async () => {
  const call = await lastCall(await claudeUser(), ["run", "claude", "--browser", "--", "fix it", "--help"]);
  expect(call).toEqual(["claude", expect.stringMatching(/^--mcp-config=\{/), "fix it", "--help"]);
});

test("Codex gets TOML overrides, beside the user's own, for lattices or for Playwright", async () => {
  const user = userWithClients({ codex: CODEX });
  const env = { LATTICES_HOME: join(user.home, 'a "b"'), LATTICES_TOOLSETS: "all" };
  const call = await lastCall(user, ["run", "codex", "--browser", "--", "exec", "-c", "model=x", "go"], { env });
  expect([call.slice(0, 3), call.slice(-3)]).toEqual([
    ["codex", "exec", "--config"],
    ["-c", "model=x", "go"],
  ]);
  expect(codexConfig(call).lattices).toEqual({
    command: BINARY,
    args: ["mcp", "--lane", "codex"],
    enabled: true,
    env: { LATTICES_HOME: env.LATTICES_HOME },
    env_vars: expect.arrayContaining(["LATTICES_TOOLSETS", "XDG_RUNTIME_DIR"]),
  });
  await user.cli(["config", "set", "browser.codex.server", "playwright"]);
  expect(codexConfig(await lastCall(user, ["run", "codex", "--browser"])).playwright.args).toContain(
    "@playwright/mcp@latest",
  );
  expect((await user.cli(["browser", "enable", "codex", "--json"])).data.codex.state).toBe("enabled");
});

test("a Codex without --config is unsupported_build, and a missing client is named", async () => {
  const user = userWithClients({ codex: "" });
  expect((await user.cli(["browser", "enable", "codex", "--json"])).data.codex.state).toBe("unsupported_build");
  expect(await user.cli(["run", "codex", "--browser"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("unsupported_build"),
  });
  await user.cli(["browser", "policy", "--codex", "auto"]);
  expect(await lastCall(user, ["run", "codex", "--", "go"])).toEqual(["codex", "go"]);
  expect((await user.cli(["run", "claude"])).stderr).toContain("no `claude` on PATH");
});

test("a general ban on eval holds in a lane that sets no mode of its own", async () => {
  const user = userWithClients({});
  homeFile(user, ".lattices/config.yaml", "eval_mode: disabled\nbrowser: {claude: {eval_mode: readonly}}\n");
  const listsEval = async (lane) => {
    const { tools } = await (await user.connect({ args: ["--lane", lane] })).client.listTools();
    return tools.some(({ name }) => name === "browser_eval");
  };
  expect([await listsEval("codex"), await listsEval("claude")]).toEqual([false, true]);
});

test.each([
  ["the binary", [BINARY]],
  ["Deno", DENO_COMMAND],
])("under %s, input, signals and the exit code pass through", async (_name, command) => {
  const claude = `trap 'exit 42' TERM; read line; echo "got $line"; while :; do /bin/sleep 0.05; done`;
  const user = userWithClients({ claude }, { DENO_NO_UPDATE_CHECK: "1" });
  const child = Bun.spawn([...command, "run", "claude", "--no-browser"], {
    env: user.env,
    stdin: Buffer.from("hello\n"),
  });
  expect(new TextDecoder().decode((await child.stdout.getReader().read()).value)).toBe("got hello\n");
  child.kill("SIGTERM");
  expect(await child.exited).toBe(42);
  expect(existsSync(join(user.home, ".lattices"))).toBe(false);
});
