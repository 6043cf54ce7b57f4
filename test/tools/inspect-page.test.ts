import { beforeAll, expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { pngSize, refOf, sharedUser } from "../support/lattices.ts";
import { html, startSite, until } from "../support/site.ts";

const site = startSite();
const page = (body) =>
  `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>Shop</title><main>${body}</main>`;
const CLEAN = site.page(
  page(`<h1>Shop</h1><p>All is well.</p><div style="width:100vw;height:2000px;margin-left:-8px"></div><div style="overflow:auto" tabindex="0"><p style="width:900px">Scrolls by itself</p></div>
  <nav style="position:fixed;left:100%;width:200px">Drawer</nav>`),
);
let agent;
const read = async (expression, tab) => (await agent.call("eval", { expression, mode: "readwrite", tab })).value;
beforeAll(async () => {
  agent = await sharedUser().connect({ env: { LATTICES_EVAL_MODE: "readwrite" } });
});

test("an audit names violations by refs that work, in frames and under a strict CSP", async () => {
  const frame = site.page("<input id=bare>", "other.test");
  const body = page(
    `<button id=icon style="padding:20px"></button><p style="color:#ccc">Faint</p><iframe title=Form src="${frame}"></iframe>`,
  );
  await agent.call("open", {
    url: site.page(() => html(body, { headers: { "content-security-policy": "script-src 'none'" } })),
  });
  const { violations } = await until(async () => {
    const reply = await agent.call("audit");
    return !reply.unchecked && reply;
  });
  expect(violations.map(({ rule }) => rule)).toEqual(["button-name", "label", "color-contrast"]);
  expect(violations[2].elements[0]).toMatch(/^\[Faint\].*contrast of 1\.6/);
  const ref = refOf(violations[1].elements[0], "");
  expect((await agent.call("query", { ref, attributes: ["id"] })).value).toBe("bare");
  expect((await agent.call("audit", { selector: "p" })).violations).toHaveLength(1);
  await agent.call("open", { url: CLEAN });
  expect(await agent.call("audit")).toEqual({ violations: [] });
  expect(await read("typeof axe")).toBe("undefined");
});

test("breakpoints name what overflows, and restore the viewport and the scroll position", async () => {
  const body = `<h1>Prices</h1><table class=prices style="width:600px;background:gold"><tr><td>Lamp<td>24</table><p id=word>${"long".repeat(16)}</p><div style="height:3000px"></div>`;
  await agent.call("open", { url: site.page(page(body)) });
  await agent.call("resize", { width: 900, height: 500 });
  await read("scrollTo(0, 20)");
  const reply = await agent.call("breakpoints", { widths: [320, 1000] });
  expect(reply.widths[0].overflow).toEqual([
    expect.stringMatching(/table e\d+\) \.prices by \d+ px/),
    expect.stringContaining("#word"),
  ]);
  expect(reply.widths[1].overflow).toBe("none");
  expect(reply.images.map((png) => pngSize(png).width)).toEqual([320, 1000]);
  expect(await read("[innerWidth, innerHeight, scrollY]")).toEqual([900, 500, 20]);
  await agent.call("open", { url: CLEAN });
  expect((await agent.call("breakpoints", { widths: [320] })).widths).toEqual([
    { width: 320, overflow: "none", path: expect.any(String) },
  ]);
});

test("a diff finds the region that changed, and nothing on a page that is as it was", async () => {
  const box = `<h1>Sale</h1><div id=badge style="position:absolute;left:100px;top:200px;width:90px;height:50px;background:#36c"></div><div style="height:2600px"></div>`;
  await agent.call("open", { url: site.page(page(box)) });
  await agent.call("resize", { width: 900, height: 500 });
  const { outputPath: baseline } = await agent.call("screenshot");
  const scaled = await agent.call("screenshot", { fullPage: true });
  const whole = await agent.call("screenshot", { fullPage: true, includeImage: false });
  expect(await agent.call("screenshot_diff", { baseline })).toEqual({ changed: "0%" });
  expect(await agent.call("screenshot_diff", { baseline: scaled.outputPath, fullPage: true })).toEqual({
    changed: "0%",
  });
  await read("badge.style.background = '#47d'");
  const region = { x: 100, y: 200, width: 90, height: 50, in: expect.stringContaining("#badge") };
  expect(await agent.call("screenshot_diff", { baseline })).toMatchObject({ changed: "1%", regions: [region] });
  const long = await agent.call("screenshot_diff", { baseline: whole.outputPath, fullPage: true });
  expect(long.regions).toEqual([region]);
  expect(pngSize(long.images[0]).height).toBeLessThan(1568);
  await agent.call("resize", { width: 700, height: 500 });
  expect((await agent.fail("screenshot_diff", { baseline })).message).toContain("900 by 500");
  writeFileSync(baseline, readFileSync(baseline).subarray(0, 10));
  expect((await agent.fail("screenshot_diff", { baseline })).message).toContain("not a whole PNG");
});

test("vitals name the largest paint, what moved, the slow handler and the slow request", async () => {
  site.route("/slow", () => Bun.sleep(300).then(() => "ok"));
  const body = `<div id=ad style="height:1px"></div><h1 style="font-size:90px">Big news</h1><button onclick="for (const end = Date.now() + 250; Date.now() < end; );">Buy</button>
    <script>new PerformanceObserver(() => fetch("/slow").then((r) => r.text()).then(() => ad.style.height = "200px")).observe({ type: "largest-contentful-paint" })</script>`;
  await agent.call("open", { url: site.page(page(body)), newTab: true });
  const vitalsWhen = (test) =>
    until(async () => {
      const reply = await agent.call("vitals");
      return test(reply) && reply;
    });
  const loaded = await vitalsWhen(({ cls }) => cls.score > 0);
  expect(loaded.lcp.element).toStartWith("[Big news](h1 e");
  expect(loaded.cls.moved.join()).toMatch(/Big news.* down/);
  expect(loaded.slowest.join()).toMatch(/r\d+ \d+ ms \d+ kB \/slow/);
  await agent.call("click", { name: "Buy" });
  const { inp } = await vitalsWhen((reply) => reply.inp.event === "click");
  expect(inp.element).toStartWith("[Buy](button e");
  expect(inp.rating).not.toBe("good");
  await agent.call("open", { url: CLEAN });
  const clean = await agent.call("vitals");
  expect([clean.cls, clean.inp]).toEqual([{ score: 0, rating: "good" }, "no interaction yet"]);
});

test("vitals agree with the web-vitals library", async () => {
  // Two bursts of shifts, more than a second apart, so that CLS is neither their sum nor the last shift.
  const body = `<div id=ad></div><h1 style="font-size:90px">Big news</h1>
    <div style="position:fixed;top:0;right:0"><button onclick="block(120)">Slow</button><button onclick="block(300)">Slower</button></div>
    <script src="/npm/web-vitals/dist/web-vitals.iife.js"></script>
    <script>const metrics = {}; let shifts = 0;
    for (const name of ["LCP", "CLS", "INP", "TTFB"]) webVitals["on" + name](({ value }) => { metrics[name] = value; }, { reportAllChanges: true });
    const block = (ms) => { for (const end = Date.now() + ms; Date.now() < end; ); };
    const moves = [[0, 150], [0, 350], [1100, 320]];
    const move = () => { const [ms, px] = moves[shifts] ?? []; if (px) setTimeout(() => { ad.style.height = px + "px"; }, ms); };
    new PerformanceObserver(() => { shifts++; move(); }).observe({ type: "layout-shift" });
    new PerformanceObserver((_list, self) => { self.disconnect(); move(); }).observe({ type: "largest-contentful-paint" });</script>`;
  await agent.call("open", { url: site.page(page(body)), newTab: true });
  await until(() => read("shifts === 3"));
  for (const name of ["Slow", "Slower", "Slow"]) await agent.call("click", { name });
  // Chrome reports an interaction some time after it, so ours are read between two equal readings of theirs.
  const [theirs, ours] = await until(async () => {
    const readings = [await read("metrics"), await agent.call("vitals"), await read("metrics")];
    return (
      readings[0].INP >= 296 &&
      readings[1].inp.ms <= readings[2].INP &&
      Bun.deepEquals(readings[0], readings[2]) &&
      readings
    );
  });
  expect(theirs.CLS).toBeGreaterThan(0);
  expect([ours.lcp.ms, ours.inp.ms, ours.ttfb.ms, ours.cls.score]).toEqual([
    ...[theirs.LCP, theirs.INP, theirs.TTFB].map(Math.round),
    Number(theirs.CLS.toFixed(3)),
  ]);
});

test("emulation holds in one tab, across sites and in frames, until reset", async () => {
  const facts = `[screen.width, /Android/.test(navigator.userAgent), matchMedia("(prefers-color-scheme: dark)").matches,
    matchMedia("(prefers-reduced-motion)").matches, navigator.language, (1.5).toLocaleString(), new Date(0).getTimezoneOffset()]`;
  const where =
    "new Promise((done) => navigator.geolocation.getCurrentPosition(({ coords }) => done(coords.latitude)))";
  const permission = `navigator.permissions.query({ name: "geolocation" }).then(({ state }) => state)`;
  const frame = site.page(`<body><script>document.write(JSON.stringify(${facts}.slice(1)))</script>`, "other.test");
  const url = site.route("/emulated", page(`<iframe src="${frame}"></iframe>`), "localhost");
  const { tab: other } = await agent.call("open", { url, newTab: true });
  const usual = await read(facts);
  await agent.call("open", { url: CLEAN, newTab: true });
  await agent.call("emulate", {
    device: "pixel-7",
    colorScheme: "dark",
    locale: "de_DE",
    geolocation: { latitude: 1, longitude: 2 },
  });
  await agent.call("emulate", {
    reducedMotion: true,
    timezone: "Asia/Tokyo",
    cpu: 2,
    geolocation: { latitude: 35, longitude: 139 },
  });
  expect((await agent.fail("emulate", { timezone: "Mars/Base", colorScheme: "light" })).error).toBe("invalid_argument");
  await agent.call("open", { url });
  const emulated = [412, true, true, true, "de-DE", "1,5", -540];
  expect(await read(facts)).toEqual(emulated);
  await agent.call("wait_for", { text: JSON.stringify(emulated.slice(1)) });
  expect([await read(where), await read(permission)]).toEqual([35, "granted"]);
  expect(site.received("/emulated").at(-1).headers.get("accept-language")).toStartWith("de-DE");
  expect([await read(facts, other), await read(permission, other)]).toEqual([usual, "prompt"]);
  const reaches = `fetch("/emulated").then(() => true, () => false)`;
  await agent.call("emulate", { network: "offline" });
  expect([await read(reaches), await read("navigator.onLine"), await read(reaches, other)]).toEqual([
    false,
    false,
    true,
  ]);
  expect((await agent.call("emulate", { reset: true })).emulating).toBe("nothing");
  expect([await read(facts), await read(reaches), await read(permission)]).toEqual([usual, true, "prompt"]);
});

test("a PDF has the page's pages, and goes only where files may", async () => {
  await agent.call("open", { url: site.page(page(`<p style="break-after:page">One</p><p>Two</p>`)) });
  const { path, pages } = await agent.call("pdf", { paper: "a4" });
  expect(pages).toBe(2);
  expect(readFileSync(path, "latin1")).toMatch(/^%PDF-.*MediaBox \[0 0 59[56].*%%EOF\s*$/s);
  expect((await agent.fail("pdf", { path: "~/page.pdf" })).error).toBe("policy_denied");
});
