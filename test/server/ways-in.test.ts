import { describe, expect, test } from "bun:test";
import { existsSync, mkdirSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join, relative } from "node:path";
import { lastingPath } from "../../lib/base/self.ts";
import manifest from "../../package.json" with { type: "json" };
import { BINARY, newUser, ROOT, refOf } from "../support/lattices.ts";
import { runMainJob } from "../support/main-job.ts";
import { scratchFolder, writeScript } from "../support/scratch.ts";
import { startSite } from "../support/site.ts";
import { brewInstall, DENO_COMMAND, expectIndifferenceToProject, projectWithRuntimeFiles } from "../support/ways-in.ts";

describe("Homebrew's layout", () => {
  test("the main job runs through the link", async () => {
    await runMainJob({ command: [brewInstall(scratchFolder("brew"), "1.0.0")] });
  });

  test("an upgrade removes the old version under a running daemon and server, and both go on", async () => {
    const prefix = scratchFolder("brew");
    const user = newUser({}, [brewInstall(prefix, "1.0.0")]);
    const site = startSite();
    const url = site.page(`<button onclick="fetch('/pressed')">Press</button>`);
    const daemonBuilds = () =>
      readFileSync(join(user.home, ".lattices/run/daemon.log"), "utf8").match(/(?<=daemon )\S+(?= started)/g);
    const agent = await user.connect();
    const page = await agent.call("open", { url });

    brewInstall(prefix, "1.0.1");
    expect(existsSync(join(prefix, "Cellar/lattices/1.0.0"))).toBe(false);
    await agent.call("click", { ref: refOf(page, "Press") });
    expect(site.received("/pressed")).toHaveLength(1);
    expect((await user.cli(["browser", "open", url])).data.page).toContain("Press");
    expect(daemonBuilds()).toHaveLength(1);

    // The server's own binary is gone, so it has to start the new one, and put up with it.
    await user.cli(["stop"]);
    expect((await agent.call("open", { url })).page).toContain("Press");
    const [before, ...after] = daemonBuilds();
    expect(after).toHaveLength(1);
    expect(after[0]).not.toBe(before);
    await user.stop();
  });

  test("a client is given the link, even by a lattices that was started from its version's folder", async () => {
    const prefix = scratchFolder("brew");
    const link = brewInstall(prefix, "1.0.0");
    const user = newUser({}, [realpathSync(link)]);
    expect((await user.cli(["install", "cursor"])).code).toBe(0);
    const { mcpServers } = await Bun.file(join(user.home, ".cursor/mcp.json")).json();
    expect(mcpServers.lattices).toMatchObject({ command: link, args: ["mcp"] });
  });

  test("a lasting path is a link that leads to this very executable", () => {
    const prefix = scratchFolder("brew");
    const link = brewInstall(prefix, "1.0.0", "/bin/sh");
    const real = join(prefix, "Cellar/lattices/1.0.0/bin/lattices");
    expect(lastingPath(real, real)).toBe(link);

    const unlinked = join(prefix, "Cellar/other/2.0/bin");
    for (const folder of [unlinked, join(prefix, "opt")]) mkdirSync(folder, { recursive: true });
    symlinkSync("../Cellar/other/2.0", join(prefix, "opt/other"));
    expect(lastingPath(writeScript(join(unlinked, "lattices"), ""), "x")).toBe(join(prefix, "opt/other/bin/lattices"));

    const [versioned, bin] = [writeScript(join(scratchFolder("v1"), "lattices"), ""), scratchFolder("bin")];
    symlinkSync(versioned, join(bin, "lattices"));
    expect(lastingPath(versioned, "lattices", `${prefix}/bin:${bin}`)).toBe(join(bin, "lattices"));
    expect(lastingPath(versioned, "lattices", `${prefix}/bin`)).toBe(versioned);
  });
});

test("the npm package has every file and dependency that the program imports", async () => {
  const { metafile } = await Bun.build({
    entrypoints: [join(ROOT, "cmd/main.ts"), join(ROOT, "lib/analysis/worker.ts")],
    target: "bun",
    packages: "external",
    metafile: true,
  });
  const inputs = Object.entries(metafile.inputs);
  const folders = inputs.map(([path]) => relative(ROOT, path).split("/")[0]);
  expect([...manifest.files, "package.json"]).toEqual(expect.arrayContaining([...new Set(folders)]));
  const packages = inputs
    .flatMap(([, { imports }]) => imports)
    .filter(({ external, path }) => external && !isBuiltin(path))
    .map(({ path }) => /^(?:@[^/]+\/)?[^/]+/.exec(path)[0]);
  expect(packages).toContain("zod");
  expect(packages.filter((name) => !(name in manifest.dependencies) && !(name in manifest.imports))).toEqual([]);
});

describe("Deno", () => {
  test("runs the main job over the pipe", async () => {
    expect(await runMainJob({ command: DENO_COMMAND })).not.toHaveProperty("debugPort");
  });

  test("runs the main job over a debugging port, from a cookie file", async () => {
    const info = await runMainJob({ command: DENO_COMMAND, args: ["--debug-port"], seedFrom: "file" });
    expect(info.debugPort).toBeGreaterThan(0);
  });
});

test.each([
  ["the binary", [BINARY]],
  ["the launcher", [join(ROOT, "release/launcher.sh")]],
  ["Deno", DENO_COMMAND],
])("%s finds its worker, for a comparison and a trace", async (_name, command) => {
  const user = newUser({}, command);
  const agent = await user.connect();
  const site = startSite();
  await agent.call("open", { url: site.page("<body bgcolor=red>") });
  const { outputPath: baseline } = await agent.call("screenshot");
  await agent.call("trace", { action: "start" });
  await agent.call("open", { url: site.page("<body bgcolor=blue><script>performance.mark('here')</script>") });
  expect((await agent.call("screenshot_diff", { baseline })).changed).toBe("100%");
  // A stop that runs out of time loses nothing.
  const first = await agent.attempt("trace", { action: "stop", waitMs: 20 });
  const { path } = first.isError ? await agent.call("trace", { action: "stop" }) : first;
  expect((await Bun.file(path).json()).traceEvents.map(({ name }) => name)).toContain("here");
  await user.stop();
});

describe("a project's .env, bunfig.toml and the like", () => {
  test("do take effect under plain Bun", async () => {
    const { folder } = projectWithRuntimeFiles();
    const script = join(scratchFolder(), "show.js");
    await Bun.write(script, "console.log(process.env.LATTICES_PROFILE)");
    expect((await newUser({}, [process.execPath, script]).cli([], { cwd: folder })).stdout).toBe("from-dotenv\n");
    expect(existsSync(join(folder, "ran"))).toBe(true);
  });

  test.each([
    ["the binary", [BINARY]],
    ["the launcher", [join(ROOT, "release/launcher.sh")]],
    ["Deno", DENO_COMMAND],
  ])("have no effect on %s", (_name, command) => expectIndifferenceToProject(command));
});
