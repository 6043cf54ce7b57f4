import { copyFileSync, existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { $ } from "bun";
import { consola } from "consola";
import { splitList } from "../lib/base/text.ts";
import manifest from "../package.json" with { type: "json" };
import { compile, ROOT } from "./compile.ts";
import { formula } from "./formula.ts";
import { notices } from "./notices.ts";
import { archiveName, bunPath, executableName, PLATFORMS, type Platform, platformName } from "./platforms.ts";

/** Writes an archive for each platform, their checksums, and a Homebrew tap. docs/install.md has the flags. */

const { values: flags } = parseArgs({
  options: {
    out: { type: "string", default: join(ROOT, "dist/release") },
    platforms: { type: "string", default: PLATFORMS.map(platformName).join() },
    url: { type: "string" },
    homepage: { type: "string" },
  },
});

function refuse(message: string): never {
  consola.error(message);
  process.exit(2);
}

const out = resolve(flags.out);
const url = flags.url ?? pathToFileURL(out).href;
const platforms = [...new Set(splitList(flags.platforms))].map(
  (name) =>
    PLATFORMS.find((platform) => platformName(platform) === name) ??
    refuse(`"${name}" is not one of ${PLATFORMS.map(platformName).join(", ")}.`),
);
if (!/^(?:https?|file):\/\//.test(url)) refuse("--url is the whole address of the folder that will hold the archives.");
// Bytecode runs only on the version of Bun that wrote it.
const pinned = manifest.optionalDependencies["@oven/bun-linux-x64"];
if (Bun.version !== pinned) refuse(`This is Bun ${Bun.version}. Run \`npx -y bun@${pinned} run release\`.`);

/** A `node_modules` with each platform's Bun, as checked against the lockfile. */
async function installRuntimes(work: string): Promise<string> {
  const own = join(ROOT, "node_modules");
  if (platforms.every((platform) => existsSync(join(own, bunPath(platform))))) return own;
  for (const file of ["package.json", "bun.lock"]) copyFileSync(join(ROOT, file), join(work, file));
  await $`${process.execPath} install --frozen-lockfile --production --os=${"*"} --cpu=${"*"}`.cwd(work).quiet();
  return join(work, "node_modules");
}

/** Returns the archive's name and its checksum. */
async function pack(platform: Platform, work: string, runtimes: string): Promise<[string, string]> {
  const folder = join(work, platformName(platform));
  const binary = executableName("lattices", platform);
  const sources = await compile(join(folder, binary), {
    target: `bun-${platformName(platform)}`,
    executablePath: join(runtimes, bunPath(platform)),
  });
  copyFileSync(join(ROOT, "LICENSE"), join(folder, "LICENSE"));
  await Bun.write(join(folder, "NOTICES"), notices(sources));

  const archive = join(out, archiveName(platform));
  const files = [binary, "LICENSE", "NOTICES"];
  rmSync(archive, { force: true });
  if (platform.os === "windows") await $`zip -qX ${archive} ${files}`.cwd(folder);
  // The variable keeps macOS's tar from adding a `._` file for each.
  else await $`COPYFILE_DISABLE=1 tar -czf ${archive} ${files}`.cwd(folder);
  const bytes = await Bun.file(archive).bytes();
  consola.success(`${archiveName(platform)}, ${Math.round(bytes.length / 1e6)} MB`);
  return [archiveName(platform), Bun.SHA256.hash(bytes, "hex")];
}

const work = mkdtempSync(join(tmpdir(), "lattices-release-"));
try {
  mkdirSync(out, { recursive: true });
  const runtimes = await installRuntimes(work);
  const checksums = new Map(await Promise.all(platforms.map((platform) => pack(platform, work, runtimes))));
  await Bun.write(join(out, "SHA256SUMS"), [...checksums].map(([name, sum]) => `${sum}  ${name}\n`).join(""));
  await Bun.write(join(out, "tap/Formula/lattices.rb"), formula({ url, homepage: flags.homepage ?? url, checksums }));
  consola.success(`SHA256SUMS and the tap, in ${out}`);
} finally {
  rmSync(work, { recursive: true, force: true });
}
