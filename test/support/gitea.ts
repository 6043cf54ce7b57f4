import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { TOTP } from "otpauth";
import { freePort } from "./processes.ts";
import { atEnd } from "./scratch.ts";
import { until } from "./site.ts";

const GITEA = process.env.LATTICES_TEST_GITEA ?? Bun.which("gitea");
const NOBODY = 65534;

/** Tests that sign in to a real application are skipped without it. `.ci/run` fails on a skip. */
export const NO_GITEA = !GITEA;

/** A real Gitea on loopback, with no users yet. It is stopped when the run ends. */
export async function startGitea() {
  // Gitea refuses root, and no other account can enter the usual scratch folder.
  const folder = mkdtempSync(join(tmpdir(), "lattices-gitea-"));
  const account = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const config = join(folder, "app.ini");
  writeFileSync(config, configuration(port));
  if (account.uid) for (const path of [folder, config]) chownSync(path, NOBODY, NOBODY);
  const env = { PATH: process.env.PATH, HOME: folder, USER: "gitea", GITEA_WORK_DIR: folder };
  const options = { ...account, env, cwd: folder };
  const gitea = (...args) => promisify(execFile)(GITEA, ["--config", config, ...args], options);
  atEnd(() => rmSync(folder, { recursive: true, force: true }));

  await gitea("migrate");
  const server = spawn(GITEA, ["--config", config, "web"], options);
  const exited = once(server, "exit");
  let log = "";
  for (const stream of [server.stdout, server.stderr]) stream.on("data", (text) => (log += text));
  atEnd(() => {
    server.kill("SIGKILL");
    return exited;
  });
  await until(async () => {
    if (server.exitCode !== null) throw new Error(`Gitea did not start:\n${log}`);
    return (await fetch(`${origin}/api/healthz`).catch(() => undefined))?.ok;
  });

  return {
    port,
    url: (path = "/") => origin + path,
    visitor: () => visitor(origin),
    async addUser(name, password) {
      const details = ["--username", name, `--password=${password}`, "--email", `${name}@example.test`];
      await gitea("admin", "user", "create", ...details, "--must-change-password=false");
    },
    /** Turns on one-time codes for a user, as they would in their settings, and returns the seed. */
    async enrolTotp(name, password) {
      const { get, submit } = visitor(origin);
      await submit("/user/login", { user_name: name, password });
      const path = "/user/settings/security/two_factor/enroll";
      const seed = /\b[A-Z2-7]{64}\b/.exec(await (await get(path)).text())?.[0];
      if (!seed) throw new Error(`Gitea showed ${name} no seed.`);
      const answer = await submit(path, { passcode: new TOTP({ secret: seed }).generate() });
      if (answer.headers.get("location") !== "/user/settings/security") throw new Error("Gitea refused the code.");
      return seed;
    },
  };
}

function configuration(port) {
  return `[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;
}

/** Plain fetch with a cookie jar. It follows no redirect. */
function visitor(origin) {
  const jar = new Map();
  async function send(path, init = {}) {
    const cookie = [...jar.values()].join("; ");
    const response = await fetch(origin + path, { ...init, headers: { cookie }, redirect: "manual" });
    for (const line of response.headers.getSetCookie()) jar.set(line.split("=")[0], line.split(";")[0]);
    return response;
  }
  return {
    get: (path) => send(path),
    /** Loads the form at `path`, and posts it with these fields. */
    async submit(path, fields) {
      const _csrf = /name="_csrf" value="([^"]*)"/.exec(await (await send(path)).text())?.[1] ?? "";
      return send(path, { method: "POST", body: new URLSearchParams({ _csrf, ...fields }) });
    },
  };
}
