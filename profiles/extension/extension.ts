import { createHash } from "node:crypto";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readTextIfPresent, writeAtomically } from "../../lib/base/files.ts";
import { VERSION } from "../../lib/base/version.ts";
import content from "../../lib/generated/content.bundle.txt" with { type: "text" };
import timers from "../../lib/generated/timer-shim.bundle.txt" with { type: "text" };
import worker from "../../lib/generated/worker.bundle.txt" with { type: "text" };
import world from "../../lib/generated/world.bundle.txt" with { type: "text" };

/** A public key, which signs nothing: it gives the extension the same ID in every folder. */
const KEY =
  "MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEAwNDFuGMGG57CqojSkcAQoanOPifgL9kM0Nsy5S3hictr3zVVkD/64IdsfEWL0DvOsdK9CU0QfiSmUeyOHfIpnh5cF0PZxRxacGP+goiluH1bzFC0mWoicSA4XWS8HDdzAi/UWQ7Vqb4p40F4bMJIk//a823Bnx93C8rXN5429v2UX8mYe//I/iuLJFvPfiNMTq6iuGFaCRZaieU26fLyIjIkWPH4+6Cd5qiNsUgNFZTGhV8vw5VpUs1JLxQ2vkwEi9Yf9ciiQCSFr05y9GDqIwwZuW+Ca30nlCdg6ywV+pNu5nipYMOcUOojKHAy5ULkxKM2PzB+kZ4KC8htNWKNaQIDAQAB";
const SCRIPTS = { "world.js": world, "content.js": content, "timers.js": timers };

function digest(data: string | Buffer): Buffer {
  return createHash("sha256").update(data).digest();
}

/** Chrome's ID is the first half of the key's hash, with a to p as the hex digits. */
export function extensionId(): string {
  const hex = digest(Buffer.from(KEY, "base64")).toString("hex", 0, 16);
  return hex.replace(/./g, (digit) => String.fromCharCode(97 + Number.parseInt(digit, 16)));
}

function codeHash(): number {
  return digest([worker, ...Object.values(SCRIPTS)].join()).readUInt16BE();
}

export function extensionVersion(): string {
  return `${VERSION.replace(/[-+].*/, "")}.${codeHash()}`;
}

/** Chrome keeps running a worker's old code until both the version and the file's name change. */
export function workerFile(): string {
  return `worker-${extensionVersion()}.js`;
}

/** Windows has one list of hosts for the whole account, so each LATTICES_HOME needs a name of its own. */
export function hostName(home: string): string {
  return `lattices.companion.${digest(home).toString("hex", 0, 6)}`;
}

export function extensionFolder(home: string): string {
  return join(home, "companion", "extension");
}

function files(home: string): [path: string, text: string][] {
  const manifest = {
    manifest_version: 3,
    name: "lattices companion",
    description: "Lets your coding agent read and use pages in a window opened with `profile login --companion`.",
    version: extensionVersion(),
    key: KEY,
    minimum_chrome_version: "126",
    background: { service_worker: workerFile() },
    permissions: ["nativeMessaging", "scripting", "webNavigation", "webRequest", "declarativeNetRequest"],
    host_permissions: ["http://*/*", "https://*/*"],
  };
  const all = {
    ...SCRIPTS,
    [workerFile()]: worker,
    "host.txt": hostName(home),
    "manifest.json": `${JSON.stringify(manifest, null, 2)}\n`,
  };
  return Object.entries(all).map(([name, text]) => [join(extensionFolder(home), name), text]);
}

export function isBuilt(home: string): boolean {
  return files(home).every(([path, text]) => readTextIfPresent(path) === text);
}

export function buildExtension(home: string): string {
  const folder = extensionFolder(home);
  for (const [path, text] of files(home)) writeIfChanged(path, text);
  for (const name of readdirSync(folder))
    if (name.startsWith("worker-") && name !== workerFile()) rmSync(join(folder, name), { force: true });
  return folder;
}

export function writeIfChanged(path: string, text: string): void {
  if (readTextIfPresent(path) !== text) writeAtomically(path, text);
}
