import { expect, test } from "bun:test";
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { BINARY, newUser } from "../support/lattices.ts";

const user = newUser();

/** What bash offers at the end of a line. */
function offered(line) {
  const script = `eval "$(lattices completions bash)"
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    $(complete -p lattices | grep -o '_lattices') && printf '%s\\n' "\${COMPREPLY[@]}"`;
  const { stdout, stderr } = Bun.spawnSync(["bash", "-c", script, "bash", ...line.split(" ")], {
    env: { ...user.env, PATH: `${dirname(BINARY)}:${user.env.PATH}` },
  });
  expect(stderr.toString()).toBe("");
  return stdout.toString().split("\n").filter(Boolean);
}

test("commands are completed at each level, without the hidden ones", () => {
  expect(offered("lattices ")).toEqual(expect.arrayContaining(["mcp", "browser", "stop", "completions"]));
  expect(offered("lattices dae")).toEqual([]);
  expect(offered("lattices browser press-k")).toEqual(["press-key"]);
});

test("flags, their choices and identities are completed", () => {
  expect(offered("lattices stop --")).toEqual(["--force", "--json", "--help"]);
  expect(offered("lattices browser open example.com --new")).toEqual(["--new-tab"]);
  expect(offered("lattices browser dialog --action ")).toEqual(["accept", "dismiss"]);
  expect(offered("lattices browser dialog --tab t1 --json d")).toEqual(["dismiss"]);
  expect(offered("lattices browser dialog accept ")).toEqual([]);
  expect(offered("lattices completions ")).toEqual(["bash", "zsh", "fish"]);
  mkdirSync(join(user.home, ".lattices/profiles/work"), { recursive: true });
  expect(offered("lattices mcp --profile w")).toEqual(["work"]);
});

test("another shell is wrong usage", async () => {
  const { code, stdout, stderr } = await user.cli(["completions", "csh"]);
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr).toContain("bash, zsh or fish");
});
