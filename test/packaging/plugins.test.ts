import { expect, test } from "bun:test";
import { cpSync, existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { parseArguments } from "../../mcp/definition/arguments.ts";
import { toolNamed } from "../../mcp/tools/index.ts";
import { newUser, ROOT } from "../support/lattices.ts";
import { scratchFolder } from "../support/scratch.ts";

const json = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));
const SKILL = readFileSync(join(ROOT, "release/plugin/skills/lattices/SKILL.md"), "utf8");

test("each marketplace leads to a manifest of the same name, and that to the skill", () => {
  const [claude] = json(ROOT, ".claude-plugin/marketplace.json").plugins;
  const [codex] = json(ROOT, ".agents/plugins/marketplace.json").plugins;
  const [kimi] = json(ROOT, "release/kimi-marketplace.json").plugins;
  const entries = [
    [claude.name, join(ROOT, claude.source), ".claude-plugin"],
    [codex.name, join(ROOT, codex.source.path), ".codex-plugin"],
    [kimi.id, join(ROOT, "release", kimi.source), ".kimi-plugin"],
    [kimi.id, ROOT, ".kimi-plugin"],
  ];
  for (const [name, root, folder] of entries) {
    const { skills = "./skills/", ...manifest } = json(root, folder, "plugin.json");
    expect(manifest.name).toBe(name);
    expect(skills).toStartWith("./");
    expect(existsSync(join(root, skills, "lattices/SKILL.md"))).toBe(true);
  }
  const { name, description } = parse(SKILL.split("---")[1]);
  expect(name).toBe("lattices");
  expect(description.length).toBeLessThan(1024);
});

test("every call in the skill is one that the tool takes", () => {
  const calls = [...SKILL.matchAll(/`(browser_\w+) (\{[^`]*\})`/g)];
  expect(calls.length).toBeGreaterThan(15);
  for (const [, name, args] of calls) expect(() => parseArguments(toolNamed(name), parse(args))).not.toThrow();
});

test("every command in the skill exists, with its flags", async () => {
  const user = newUser();
  const commands = [...SKILL.matchAll(/`lattices ([^`]+)`/g)].map(([, words]) => words.split(" "));
  expect(commands.length).toBeGreaterThan(8);
  for (const words of commands) {
    const { stdout } = await user.cli([...words, "--help"]);
    const named = words.slice(0, words[1] === "profile" ? 3 : 2).filter((word) => !word.startsWith("-"));
    expect(stdout).toContain(`USAGE lattices ${named.join(" ")}`);
    for (const flag of words.filter((word) => /^--(?!help)/.test(word))) expect(stdout).toContain(flag);
  }
});

test("plugin:version checks, sets, and changes nothing when it refuses", () => {
  const copy = scratchFolder("repository");
  for (const path of ["release", ".claude-plugin", ".kimi-plugin", "package.json"])
    cpSync(join(ROOT, path), join(copy, path), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
  const run = (...args) => {
    const { exitCode, stdout, stderr } = Bun.spawnSync([process.execPath, "release/plugin-version.ts", ...args], {
      cwd: copy,
    });
    return { exitCode, output: `${stdout}${stderr}` };
  };
  const codex = join(copy, "release/plugin/.codex-plugin/plugin.json");
  const before = readFileSync(codex, "utf8");
  expect(run().exitCode).toBe(0);

  expect(run("--", "v7.1.0").exitCode).toBe(0);
  expect(readFileSync(codex, "utf8")).toBe(before.replace(/"version": ".*"/, '"version": "7.1.0"'));
  expect(json(copy, "release/kimi-marketplace.json")).toMatchObject({ version: "2", plugins: [{ version: "7.1.0" }] });
  expect(json(copy, "package.json").version).toBe("7.1.0");
  expect(run().output).toContain("are at 7.1.0");

  writeFileSync(codex, before);
  expect(run()).toEqual({ exitCode: 1, output: expect.stringContaining(".codex-plugin/plugin.json") });
  expect(run("7.2").exitCode).toBe(2);
  writeFileSync(codex, "{");
  expect(run("8.0.0")).toEqual({ exitCode: 1, output: expect.stringContaining("cannot be read") });
  expect(json(copy, "release/plugin/.claude-plugin/plugin.json").version).toBe("7.1.0");
});
