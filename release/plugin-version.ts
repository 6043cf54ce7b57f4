import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { consola } from "consola";
import { applyEdits, findNodeAtLocation, type JSONPath, modify, parseTree } from "jsonc-parser";

/** Checks that the package and every manifest of the plugin have the same version or, given a version, sets them all. */

const ROOT = join(import.meta.dir, "..");
const SEMVER = /^(?:0|[1-9]\d*)(?:\.(?:0|[1-9]\d*)){2}(?:-[\da-z-]+(?:\.[\da-z-]+)*)?$/i;

/**
 * Where each file keeps the version. Codex's marketplace has none, and Kimi's top-level `version` is its file format's.
 */
const VERSION_PATHS: Record<string, JSONPath> = {
  "package.json": ["version"],
  "release/plugin/.claude-plugin/plugin.json": ["version"],
  "release/plugin/.codex-plugin/plugin.json": ["version"],
  "release/plugin/.kimi-plugin/plugin.json": ["version"],
  ".kimi-plugin/plugin.json": ["version"],
  ".claude-plugin/marketplace.json": ["plugins", 0, "version"],
  "release/kimi-marketplace.json": ["plugins", 0, "version"],
};

function refuse(message: string, exitCode: number): never {
  consola.error(message);
  process.exit(exitCode);
}

const given = process.argv.slice(2).filter((word) => word !== "--");
const wanted = given[0]?.replace(/^v/, "");
if (given.length > 1 || (wanted !== undefined && !SEMVER.test(wanted)))
  refuse(`"${given.join(" ")}" is not a version. Give one such as 1.2.3, or none to check.`, 2);

// All are read before any is written, so that a broken one leaves the rest as they were.
const manifests = Object.entries(VERSION_PATHS).map(([file, path]) => {
  try {
    const text = new TextDecoder().decode(readFileSync(join(ROOT, file)));
    JSON.parse(text);
    const tree = parseTree(text);
    return { file, path, text, version: String(tree && findNodeAtLocation(tree, path)?.value) };
  } catch (error) {
    return refuse(`${file} cannot be read: ${(error as Error).message}`, 1);
  }
});

const version = wanted ?? manifests[0]?.version ?? "";
if (wanted) {
  for (const { file, path, text } of manifests)
    writeFileSync(join(ROOT, file), applyEdits(text, modify(text, path, wanted, {})));
} else if (!SEMVER.test(version) || manifests.some((manifest) => manifest.version !== version)) {
  const found = manifests.map((manifest) => `  ${manifest.version}  ${manifest.file}\n`).join("");
  refuse(`The manifests do not agree on a version:\n${found}Run \`bun run plugin:version VERSION\`.`, 1);
}
process.stdout.write(`${manifests.length} manifests are at ${version}\n`);
