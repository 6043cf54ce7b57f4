import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pngSize, refOf, sharedUser } from "../support/lattices.ts";
import { usePages } from "../support/pages.ts";
import { html } from "../support/site.ts";

const { open, call, attempt, fail, click, page, site, hits } = usePages({ env: { LATTICES_EVAL_MODE: "readwrite" } });
const RESPONSIVE =
  '<meta name=viewport content="width=device-width"><style>body { margin: 0 } @media (max-width: 767px) { #wide { display: none } }</style><p id=wide>Wide</p>';
const sizeOf = async (args = {}) => pngSize((await call("screenshot", args)).images[0]);

/** The colour in the middle of a PNG, as the page itself decodes it. */
async function middleOf(png) {
  const expression = `const image = await createImageBitmap(await (await fetch("data:image/png;base64,${png.toString("base64")}")).blob());
    const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d"); canvas.drawImage(image, 0, 0);
    return [...canvas.getImageData(image.width / 2, image.height / 2, 1, 1).data].slice(0, 3).join()`;
  return (await call("eval", { expression, mode: "readwrite" })).value;
}

test("a tab's viewport is exact, survives navigation, leaves other tabs alone, and can be reset", async () => {
  const first = await open(RESPONSIVE, { newTab: true });
  const natural = await sizeOf();
  const resized = await call("resize", {
    width: 390,
    height: 844,
    mobile: true,
    matchMedia: ["(max-width: 767px)", "(min-width: 768px)"],
  });
  expect(resized).toMatchObject({
    viewport: { width: 390, height: 844, matchMedia: { "(max-width: 767px)": true, "(min-width: 768px)": false } },
    exact: true,
    emulated: true,
    changed: "- Wide\n",
  });
  await call("open", { url: page(RESPONSIVE, "other.test") });
  expect(await sizeOf()).toEqual({ width: 390, height: 844 });
  await open(RESPONSIVE, { newTab: true });
  expect(await sizeOf()).toEqual(natural);
  await call("close");
  await call("resize", { tab: first.tab, width: 400, height: 300, deviceScaleFactor: 2 });
  expect(await sizeOf({ tab: first.tab })).toEqual({ width: 800, height: 600 });
  expect(await call("resize", { reset: true })).toMatchObject({ viewport: natural, emulated: false });
  await call("close");
});

test("the window can be resized, a page that will not fit is not exact, and clashing arguments are refused", async () => {
  await open(RESPONSIVE, { newTab: true });
  await call("resize", { width: 300, height: 300 });
  expect(await call("resize", { target: "window", width: 900, height: 600 })).toEqual({
    viewport: { width: 900, height: 600 },
    exact: true,
    emulated: false,
    changed: "+ Wide\n",
  });
  await open(`${RESPONSIVE}<body style="min-width:900px">`);
  for (const mobile of [true, false])
    expect((await call("resize", { width: 390, height: 844, mobile })).exact).toBe(false);
  for (const args of [
    { reset: true, width: 400 },
    { width: 400 },
    { target: "window", width: 400, height: 400, mobile: true },
    { width: 50, height: 400 },
  ]) {
    expect((await fail("resize", args)).error).toBe("invalid_argument");
  }
  await call("close");
});

test("screenshots show an element, a clip, a frame's element and a tab that is not in front", async () => {
  const framed = page('<div id=blue style="margin:30px;width:50px;height:40px;background:#00f"></div>', "other.test");
  const { tab } = await open(
    `<body style="margin:0"><div style="height:2500px"></div><div id=red style="width:120px;height:80px;background:#f00"></div><div style="height:2500px"></div><iframe src="${framed}"></iframe>`,
  );
  await open("<p>In front</p>", { newTab: true, background: false });
  for (const [args, size, colour] of [
    [{ clip: { x: 10, y: 2510, width: 60, height: 50 } }, { width: 60, height: 50 }, "255,0,0"],
    [{ selector: "#red" }, { width: 120, height: 80 }, "255,0,0"],
    [{ selector: "#blue", padding: 5 }, { width: 60, height: 50 }, "0,0,255"],
  ]) {
    const [png] = (await call("screenshot", { tab, ...args })).images;
    expect([pngSize(png), await middleOf(png)]).toEqual([size, colour]);
  }
  await call("close");
});

test("a screenshot stays within a model's limits, and says when it was scaled or cut", async () => {
  await open('<body style="margin:0"><div style="height:30000px"></div>', { newTab: true });
  const full = await call("screenshot", { fullPage: true });
  expect([pngSize(full.images[0]).height, full.scaled, full.cssHeight]).toEqual([2000, 0.4, 5000]);
  expect(full.cut).toContain("y: 5000");
  await call("resize", { width: 3000, height: 1500 });
  expect(await call("screenshot")).toMatchObject({ cssWidth: 3000, cssHeight: 1500, scaled: 0.52 });
  expect(await sizeOf()).toEqual({ width: 1568, height: 784 });
  await call("close");
});

test("labels draw the refs and leave nothing behind; the file is saved, and never over another", async () => {
  const reply = await open("<button>One</button>");
  const [bare, labelled, after] = [
    await call("screenshot"),
    await call("screenshot", { labels: true }),
    await call("screenshot"),
  ];
  expect([labelled.images[0].equals(bare.images[0]), after.images[0].equals(bare.images[0])]).toEqual([false, true]);
  expect(refOf(await call("snapshot"), "One")).toBe(refOf(reply, "One"));
  expect(readFileSync(bare.outputPath).equals(bare.images[0])).toBe(true);
  const taken = join(dirname(bare.outputPath), "notes.png");
  writeFileSync(taken, "mine");
  for (const outputPath of [taken, join(sharedUser().home, "shot.png")])
    expect((await fail("screenshot", { outputPath })).error).toBe("policy_denied");
  expect(readFileSync(taken, "utf8")).toBe("mine");
});

test("query counts, measures and reads", async () => {
  await open(
    '<body style="margin:0"><a href="/a?page=2&access_token=abc" style="display:block;width:50px;height:20px" data-x="1">First</a><a hidden>Second</a>',
  );
  expect(await call("query", { selector: "a" })).toMatchObject({
    count: 2,
    innerText: "First",
    href: "/a?page=2&access_token=***",
    boundingClientRect: { x: 0, y: 0, width: 50, height: 20 },
  });
  expect(await call("query", { selector: "a", nth: 1, fields: ["display", "textContent"] })).toMatchObject({
    display: "none",
    textContent: "Second",
  });
  expect(await call("query", { selector: "b", fields: ["exists", "count"] })).toEqual({ exists: false, count: 0 });
  expect((await fail("query", { selector: "b", fields: ["innerText"] })).error).toBe("not_found");
  expect((await call("get_attribute", { selector: "a", attribute: "data-x" })).value).toBe("1");
});

test("a session's token in the page's text or address is masked in what is read", async () => {
  const token = "Zq81Kd02Lm93Xv74Ab65";
  const headers = { "set-cookie": `sid=${token}` };
  const url = site.page(() => html(`<p>Hello</p><script>const boot = "${token}"</script>`, { headers }), "boot.test");
  await call("open", { url: `${url}?access_token=short` });
  const read = await call("eval", { expression: "[document.scripts[0].textContent, location.href]" });
  expect(read.value).toEqual(['const boot = "***"', `${url}?access_token=***`]);
  expect((await call("query", { selector: "body", fields: ["textContent"] })).textContent).toContain('"***"');
  expect((await fail("eval", { expression: "['x'.repeat(3e7)]" })).error).toBe("limit_exceeded");
});

test("a read-only script reads the document, changes nothing, and cannot get at a secret", async () => {
  const body = `<p id=p>Text</p><form><input type=password name=pw value="hunter2&<x>"><input type=hidden name=csrf_token value=formtoken123></form><iframe srcdoc="<p>In</p>"></iframe>
    <script>localStorage.token = "storedtoken123"; window.app = { user: "Ada" }</script>`;
  await call("open", {
    url: site.page(() => html(body, { headers: { "set-cookie": "sid=cookievalue123" } }), "secrets.test"),
  });
  const value = async (expression) => (await call("eval", { expression })).value;
  expect(await value("document.getElementById('p').closest('body').localName")).toBe("body");
  expect(
    await value(
      "const all = [...document.querySelectorAll('p')]; return all.map((p) => ({ text: p.innerText, wide: p.getBoundingClientRect().width > 0 }))",
    ),
  ).toEqual([{ text: "Text", wide: true }]);
  expect(await value("() => document.querySelectorAll('input')")).toEqual(["<input>", "<input>"]);
  expect(await value("[document.cookie, localStorage.getItem('token'), Object.keys(localStorage)]")).toEqual([
    "sid=***",
    "***",
    ["token"],
  ]);
  const input = "document.querySelector('input')";
  // The text is reversed in the page, so masking the reply afterwards cannot hide a leak.
  const read = async (way, mode) => {
    const expression = `[...String(${way}).replace(/<script[^]*/, "")].reverse().join("")`;
    const { value, error } = await attempt("eval", { expression, mode });
    return error ?? [...value].reverse().join("");
  };
  const form =
    '<form><input type="password" name="pw" value="***"><input type="hidden" name="csrf_token" value="***"></form>';
  const ways = [
    [`${input}.value`, "***"],
    [`${input}.defaultValue`, "***"],
    [`${input}.getAttribute('value')`, "***"],
    [`${input}.attributes[2].value`, "***"],
    [`${input}.attributes[2].textContent`, "***"],
    [`${input}.cloneNode().value`, "***"],
    ["document.body.innerHTML", expect.stringContaining(form)],
    ["document.forms[0].outerHTML", form],
    ["document.forms[0].elements.csrf_token.value", "***"],
    ["[...new FormData(document.forms[0])].join()", "pw,***,csrf_token,***"],
    ["frames[0].document.cookie", "sid=***"],
    ["document.querySelector('iframe').contentWindow.localStorage.token", "***"],
    [`Object.getOwnPropertyDescriptor(frames[0].HTMLInputElement.prototype, 'value').get.call(${input})`, "***"],
    ["document.querySelector('[value^=hun]') ? 'hunter2' : ''", ""],
    ["document.evaluate('string(//input/@value)', document).stringValue", "***"],
    ["new XMLSerializer().serializeToString(document.forms[0])", expect.stringContaining('name="pw" value="***"')],
  ];
  expect(await read("p.textContent", "readonly")).toBe("Text");
  for (const [way, outcome] of ways) {
    expect(await read(way, "readonly"), way).toEqual(outcome);
    expect(await read(way, "readwrite"), way).toMatch(/hunter2|token123|value123/);
  }
  expect((await fail("eval", { expression: "document.body.remove()" })).error).toBe("policy_denied");
  expect((await fail("eval", { expression: "app.user" })).next).toContain("readwrite");
  expect((await fail("eval", { expression: "for (;;);", waitMs: 500 })).error).toMatch(/script_error|timeout/);
  expect(await value("p.textContent")).toBe("Text");
});

test("readwrite runs in the page's own world, and the configured mode caps the call's", async () => {
  await open("<p id=p>Old</p><script>window.app = { user: 'Ada' }</script>");
  expect(await call("eval", { expression: "p.textContent = app.user", mode: "readwrite" })).toEqual({
    value: "Ada",
    changed: "- Old\n+ Ada\n",
  });
  expect(
    (await call("evaluate", { script: "const answer = await Promise.resolve(app);\nreturn answer" })).value,
  ).toEqual({ user: "Ada" });
  expect((await fail("eval", { expression: "throw new Error('mine')", mode: "readwrite" })).message).toBe(
    "Error: mine",
  );
  for (const [configured, mode] of [
    ["readonly", "readwrite"],
    ["disabled", "readonly"],
  ]) {
    const agent = await sharedUser().connect({ env: { CCS_BROWSER_EVAL_MODE: configured } });
    await agent.call("open", { url: page("") });
    const args = { expression: "hit('ran')", mode };
    expect((await agent.fail("eval", args)).error).toBe("policy_denied");
    expect((await agent.fail("batch", { steps: [{ tool: "browser_eval", args }] })).error).toBe("policy_denied");
    expect((await agent.client.listTools()).tools.some(({ name }) => name === "browser_eval")).toBe(
      configured !== "disabled",
    );
    await agent.close();
  }
  expect(hits()).toEqual([]);
});

test("a password stays masked when the page shows it, and a page's address loses its credentials", async () => {
  const url = page(
    `<input id=pw type=password aria-label=Password><button onclick="pw.type = 'text'; console.log('typed', pw.value)">Show</button>`,
  );
  const reply = await call("open", { url: `${url}?q=lamp&access_token=abc123#id_token=xyz` });
  expect(reply.url).toBe(`${url}?q=lamp&access_token=***#id_token=***`);
  const replies = [
    await call("type", { name: "Password", text: "hunter2" }),
    await click(reply, "Show"),
    await call("snapshot"),
    await call("console"),
    await call("tabs"),
    await call("eval", { expression: "pw.value" }),
  ];
  expect(replies.map(({ raw }) => raw).join()).not.toMatch(/hunter2|abc123/);
});
