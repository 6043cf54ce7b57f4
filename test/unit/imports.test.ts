import { expect, test } from "bun:test";
import { dirname, join, relative } from "node:path";
import { ROOT } from "../support/lattices.ts";

const LAYERS = ["lib", "profiles", "mcp", "cmd"];

async function importsOfProduct() {
  const found = [];
  for (const file of new Bun.Glob(`{${LAYERS}}/**/*.ts`).scanSync(ROOT)) {
    const source = await Bun.file(join(ROOT, file)).text();
    // A pattern, as a transpiler would drop the imports of types.
    for (const [, specifier] of source.matchAll(
      /(?:^import|^export .*from|^import .*from|^\} from|\bimport\()\s*"([^"]+)"/gm,
    )) {
      found.push({ file, specifier });
    }
  }
  expect(found.length).toBeGreaterThan(300);
  return found;
}

test("imports run from cmd to mcp to profiles to lib, and never back", async () => {
  const offences = (await importsOfProduct()).filter(({ file, specifier }) => {
    if (!specifier.startsWith(".")) return false;
    const target = relative(ROOT, join(ROOT, dirname(file), specifier));
    const layer = LAYERS.indexOf(target.split("/")[0]);
    return target !== "package.json" && (layer === -1 || layer > LAYERS.indexOf(file.split("/")[0]));
  });
  expect(offences).toEqual([]);
});

test("the product uses no browser driver, and nothing of Bun's but its SQLite", async () => {
  const offences = (await importsOfProduct()).filter(
    ({ file, specifier }) =>
      /puppeteer|playwright/.test(specifier.split("/")[0]) ||
      (/^bun\b/.test(specifier) && file !== "lib/base/sqlite/bun.ts"),
  );
  expect(offences).toEqual([]);
});
