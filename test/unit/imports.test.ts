import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "../support/lattices.ts";

const LAYERS = ["lib", "profiles", "mcp", "cmd"];
const SOURCES = new Map(
  [...new Bun.Glob(`{${LAYERS}}/**/*.ts`).scanSync(ROOT)].map((file) => [file, readFileSync(join(ROOT, file), "utf8")]),
);
// A pattern, as a transpiler would drop the imports of types.
const IMPORT = /(?:^import|^export .*from|^import .*from|^\} from|\bimport\()\s*"([^"]+)"/gm;
const IMPORTS = [...SOURCES].flatMap(([file, source]) =>
  [...source.matchAll(IMPORT)].map(([, specifier]) => {
    const isOwn = specifier.startsWith(".");
    return { file, isOwn, target: isOwn ? join(dirname(file), specifier) : specifier };
  }),
);

const offences = (isWrong) => IMPORTS.filter(isWrong).map(({ file, target }) => `${file} imports ${target}`);

function linesMatching(pattern, isCovered) {
  return [...SOURCES]
    .filter(([file]) => isCovered(file))
    .flatMap(([file, source]) =>
      source.split("\n").flatMap((line) => (pattern.test(line) ? `${file}: ${line.trim()}` : [])),
    );
}

test("imports run from cmd to mcp to profiles to lib, and never back", () => {
  expect(IMPORTS.length).toBeGreaterThan(300);
  const layerOf = (path) => LAYERS.indexOf(path.split("/")[0]);
  const isUpward = ({ file, target }) => layerOf(target) === -1 || layerOf(target) > layerOf(file);
  expect(offences((one) => one.isOwn && one.target !== "package.json" && isUpward(one))).toEqual([]);
});

test("the files and folders inside each folder import each other one way, types included", () => {
  const edges = new Map();
  for (const { file, target } of IMPORTS.filter(({ isOwn }) => isOwn)) {
    const [from, to] = [file.split("/"), target.split("/")];
    const depth = from.findIndex((name, index) => name !== to[index]) + 1;
    const [source, sink] = [from, to].map((names) => names.slice(0, depth).join("/"));
    edges.set(source, (edges.get(source) ?? new Map()).set(sink, `${file} imports ${target}`));
  }
  const circles = [];
  const finished = new Set();
  const visit = (path) => {
    for (const next of edges.get(path.at(-1))?.keys() ?? []) {
      const circle = path.includes(next) && [...path.slice(path.indexOf(next)), next];
      if (circle) circles.push(circle.slice(1).map((node, index) => edges.get(circle[index]).get(node)));
      else if (!finished.has(next)) visit([...path, next]);
    }
    finished.add(path.at(-1));
  };
  for (const node of edges.keys()) if (!finished.has(node)) visit([node]);
  expect(circles).toEqual([]);
});

test("only lib/chromium speaks CDP", () => {
  const isOutside = (file) => !file.startsWith("lib/chromium/");
  const isCdp = (target) => /^devtools-protocol|^lib\/chromium\/cdp\//.test(target);
  expect(offences(({ file, target }) => isOutside(file) && isCdp(target))).toEqual([]);
  expect(linesMatching(/\.cdp\.|\.(?:send|sendUnbounded|on)\(\s*"[A-Z]\w+\.\w+"/, isOutside)).toEqual([]);
});

test("code that runs in a page is reached only through its bundle", () => {
  const isInPage = (path) => /^lib\/injected\/|^cmd\/settings-page\/page\/.*\.ts$/.test(path);
  expect(offences(({ file, target }) => isInPage(target) && !isInPage(file))).toEqual([]);
});

test("lib and profiles name no tool", () => {
  expect(linesMatching(/\bbrowser_(?!gone|not_running)[a-z]/, (file) => /^(?:lib|profiles)\//.test(file))).toEqual([]);
});

test("the product uses no browser driver, and nothing of Bun's but its SQLite", () => {
  const isDriver = (target) => /puppeteer|playwright/.test(target.split("/")[0]);
  const isBuns = ({ file, target }) => /^bun\b/.test(target) && file !== "lib/base/sqlite/bun.ts";
  expect(offences((one) => isDriver(one.target) || isBuns(one))).toEqual([]);
});
