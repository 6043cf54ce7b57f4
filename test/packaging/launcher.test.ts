import { expect, test } from "bun:test";
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "../support/lattices.ts";
import { scratchFolder, writeScript } from "../support/scratch.ts";

const SYSTEM_PLACES = ["/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew"].map((at) => `${at}/bin/bun`);

/** The launcher as npm lays it out, for a user whose PATH has neither Node nor Bun. */
function installed() {
  const home = scratchFolder("a user");
  const folder = join(home, "lib/node_modules/lattices");
  for (const path of [join(folder, "release"), join(home, "bin")]) mkdirSync(path, { recursive: true });
  // The system's folders move into the home, so that a Bun which this machine has there plays no part.
  const launcher = SYSTEM_PLACES.reduce(
    (text, place) => text.replace(place, `"$HOME"/system${place}`),
    readFileSync(join(ROOT, "release/launcher.sh"), "utf8"),
  );
  writeFileSync(join(folder, "release/launcher.sh"), launcher, { mode: 0o755 });
  symlinkSync("../lib/node_modules/lattices/release/launcher.sh", join(home, "bin/lattices"));
  return {
    home,
    folder,
    /** A stand-in that prints its own path and its arguments. */
    addBun(path, revision = "1.5.0+abc") {
      mkdirSync(dirname(path), { recursive: true });
      return writeScript(path, `[ "$1" = --revision ] && echo ${revision} && exit\nprintf '%s\\n' "$0" "$@"\nexit 7`);
    },
    run(env = {}, args = []) {
      const { stdout, stderr, exitCode } = Bun.spawnSync([join(home, "bin/lattices"), ...args], {
        env: { HOME: home, PATH: join(home, "on-path"), ...env },
      });
      const [bun, ...given] = stdout.toString().split("\n").slice(0, -1);
      return { bun, given, stderr: stderr.toString(), exitCode };
    },
  };
}

test("Bun is found by the override, as a dependency, on PATH, then in the usual places", () => {
  const { home, folder, addBun, run } = installed();
  const places = [
    `${folder}/node_modules/@oven/bun-linux-x64/bin/bun`,
    `${folder}/../@oven/bun-darwin-aarch64/bin/bun`,
    `${home}/on-path/bun`,
    `${home}/.bun/bin/bun`,
    `${home}/.local/bin/bun`,
    ...SYSTEM_PLACES.map((place) => `${home}/system${place}`),
  ].map((path) => addBun(path));
  const override = addBun(`${home}/my bun`);
  expect(run({ LATTICES_BUN_BIN: override }).bun).toBe(override);
  expect(run({ LATTICES_BUN_BIN: "~/my bun" }).bun).toBe(override);
  for (const path of places) {
    expect(run().bun).toBe(path);
    rmSync(path);
  }
});

test("a Bun that is too old is passed over", () => {
  const { home, addBun, run } = installed();
  addBun(`${home}/on-path/bun`, "1.2.19+abc");
  const recent = addBun(`${home}/.bun/bin/bun`, "1.12.0+abc");
  expect(run().bun).toBe(recent);
});

test("arguments and the exit code pass through unchanged", () => {
  const { home, folder, addBun, run } = installed();
  addBun(`${home}/on-path/bun`);
  const args = ["browser", "two words", "", "--", "*", "$HOME"];
  const { given, exitCode } = run({}, args);
  expect(given.slice(-args.length - 1)).toEqual([join(folder, "cmd/main.ts"), ...args]);
  expect(exitCode).toBe(7);
});

test("an invalid override is an error, even where another Bun would do", () => {
  const { home, addBun, run } = installed();
  addBun(`${home}/on-path/bun`);
  for (const value of [`${home}/missing`, home, "/bin/sh", "no-such-command", addBun(`${home}/old`, "1.1.0+abc")]) {
    const { bun, stderr, exitCode } = run({ LATTICES_BUN_BIN: value });
    expect({ bun, exitCode }).toEqual({ bun: undefined, exitCode: 1 });
    expect(stderr).toContain(`LATTICES_BUN_BIN is "${value}", which is not Bun`);
  }
});

test("without any Bun, the error says what to do", () => {
  expect(installed().run()).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("set LATTICES_BUN_BIN") });
});
