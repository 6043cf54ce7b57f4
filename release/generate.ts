import { basename, join } from "node:path";
import { consola } from "consola";
import { readTextIfPresent } from "../lib/base/files.ts";

/**
 * Writes the files that are derived from the source and committed, so that Deno and git installs need no build step.
 * With `--check` it changes nothing, and fails if one is stale.
 */

const ROOT = join(import.meta.dir, "..");
const checking = process.argv.includes("--check");

async function put(path: string, content: string): Promise<void> {
  if (readTextIfPresent(join(ROOT, path)) === content) return;
  if (!checking) return void (await Bun.write(join(ROOT, path), content));
  consola.error(`${path} is stale: run \`bun run generate\`.`);
  process.exitCode = 1;
}

// Each `x.entry.ts` runs in a browser, and is bundled into `lib/generated/x.bundle.txt`.
for (const entry of new Bun.Glob("{cmd,lib,mcp,profiles}/**/*.entry.ts").scanSync(ROOT)) {
  const { outputs } = await Bun.build({
    entrypoints: [join(ROOT, entry)],
    target: "browser",
    format: "iife",
    minify: true,
  });
  await put(`lib/generated/${basename(entry, ".entry.ts")}.bundle.txt`, (await outputs[0]?.text()) ?? "");
}

// Imported only now, as the tools import the bundles.
const { toolReference } = await import("./tool-reference.ts");
await put("docs/tools.md", toolReference());
