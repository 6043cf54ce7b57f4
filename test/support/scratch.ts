import { chmodSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { currentDesktop } from "../../lib/base/desktop.ts";
import { findChrome } from "../../lib/products/find.ts";

const root = realpathSync(mkdtempSync(join(tmpdir(), "lattices-test-")));
const cleanUps = [];

/** Runs `task` when the whole test run ends. */
export function atEnd(task) {
  cleanUps.push(task);
}

export async function cleanUp() {
  for (const task of cleanUps.splice(0).reverse()) await task();
  // Windows holds a file until the process that had it open has quite gone.
  rmSync(root, { recursive: true, force: true, maxRetries: IS_WINDOWS ? 10 : 0 });
}

export function scratchFolder(name = "dir") {
  return mkdtempSync(join(root, `${name}-`));
}

export function writeScript(path, body) {
  writeFileSync(path, `#!/bin/sh\n${body}\n`);
  chmodSync(path, 0o755);
  return path;
}

export const REAL_CHROME = findChrome(process.env.LATTICES_CHROME, currentDesktop());

export const IS_WINDOWS = process.platform === "win32";

/** A scratch home folder has no Keychain. */
const KEYCHAIN = process.platform === "darwin" ? "--use-mock-keychain" : "";

/** The real browser, with `*.test` on loopback and no other traffic. Windows runs no script, and needs a hosts file. */
export const TEST_CHROME = IS_WINDOWS
  ? REAL_CHROME
  : writeScript(
      join(root, "chrome-on-loopback"),
      `exec "${REAL_CHROME}" --disable-background-networking --disable-component-update --disable-sync --disable-quic \\
  --no-first-run --no-proxy-server ${KEYCHAIN} \\
  --host-resolver-rules="MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1" "$@"`,
    );

/** The whole environment of a user with an empty home folder. */
export function scratchEnv(extra = {}) {
  const home = scratchFolder("home");
  const runtime = join(home, "runtime");
  mkdirSync(runtime, { mode: 0o700 });
  const system = IS_WINDOWS ? windowsEnv(home) : { XDG_RUNTIME_DIR: runtime };
  return { PATH: process.env.PATH, HOME: home, ...system, LATTICES_CHROME: TEST_CHROME, ...extra };
}

function windowsEnv(home) {
  const [LOCALAPPDATA, APPDATA] = ["Local", "Roaming"].map((name) => join(home, "AppData", name));
  for (const folder of [LOCALAPPDATA, APPDATA]) mkdirSync(folder, { recursive: true });
  return { ...currentDesktop().env, USERPROFILE: home, LOCALAPPDATA, APPDATA };
}
