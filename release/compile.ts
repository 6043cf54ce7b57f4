import { join } from "node:path";
import { describeTools } from "../mcp/dispatch/describe-tools.ts";

export const ROOT = join(import.meta.dir, "..");

/**
 * Compiles the one binary: for this machine or, given another platform's Bun to build on, for that platform.
 * Returns the files that went into it.
 */
export async function compile(
  outfile: string,
  platform: Pick<Bun.CompileBuildOptions, "target" | "executablePath"> = {},
): Promise<string[]> {
  const options = {
    outfile,
    ...platform,
    // Otherwise a .env or a bunfig.toml in the agent's working directory would be loaded into lattices.
    autoloadDotenv: false,
    autoloadBunfig: false,
    // Leaves out Bun's own command line, some 70 MB. Without it, the signature for macOS on x64 is not valid.
    trim: true,
  };
  const { metafile } = await Bun.build({
    entrypoints: [join(ROOT, "cmd/main.ts"), join(ROOT, "lib/analysis/worker.ts")],
    format: "esm",
    minify: true,
    bytecode: true,
    splitting: true,
    define: {
      BUILT_CATALOG: JSON.stringify(JSON.stringify(describeTools())),
      BUILT_WORKER: JSON.stringify("./lib/analysis/worker.ts"),
    },
    compile: options,
    metafile: true,
  });
  return Object.keys(metafile?.inputs ?? {});
}
