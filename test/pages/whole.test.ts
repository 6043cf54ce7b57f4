import { expect, test } from "bun:test";
import { refOf } from "../support/lattices.ts";
import { DOOMED, gate, usePages } from "../support/pages.ts";
import { until } from "../support/site.ts";

const { site, call, fail, open, hits } = usePages();
const PATIENT = { waitMs: 50_000 };

test("text past the cut of a long document is found, and is not gone", async () => {
  const log = `${"INFO all is well, and the line goes on for a while\n".repeat(120_000)}FATAL out of disk\n`;
  const url = site.page(() => new Response(log, { headers: { "content-type": "text/plain" } }));
  expect(await call("open", { url, find: "fatal", ...PATIENT })).toMatchObject({
    matches: 1,
    page: "FATAL out of disk\n",
  });
  expect((await call("snapshot", { find: "while FATAL", ...PATIENT })).matches).toBe(2);
  expect((await call("wait_for", { text: "FATAL", ...PATIENT })).satisfied).toBe(true);
  expect((await fail("wait_for", { text: "FATAL", gone: true, waitMs: 4000 })).error).toBe("timeout");
});

test("find looks at all the options of a select", async () => {
  await open(
    `<select aria-label=Size>${Array.from({ length: 40 }, (_, index) => `<option>Size ${index}`).join("")}</select>`,
  );
  expect((await call("snapshot", { find: "Size 39" })).matches).toBe(1);
});

test("matches past the first thousand can be picked and waited for", async () => {
  const rows = Array.from(
    { length: 1500 },
    (_, index) => `<tr><td>Row ${index}<td><button onclick=hit(${index})>Pick</button>`,
  );
  await open(`${"<p hidden>Old</p>".repeat(1200)}<p onclick="hit('last')">New</p><table>${rows.join("")}</table>`);
  expect(await call("query", { selector: "tr", nth: 1400, fields: ["exists", "innerText"] })).toMatchObject({
    exists: true,
    innerText: "Row 1400\tPick",
  });
  await call("click", { name: "Pick", nth: 1400 });
  await call("click", { selector: "p" });
  expect(hits()).toEqual(["1400", "last"]);
  await call("wait_for", { selector: "td", text: "Row 200", ...PATIENT });
  expect((await fail("wait_for", { selector: "p", gone: true, waitMs: 1000 })).error).toBe("timeout");
});

test("an address is not gone while a navigation that returns to it is under way", async () => {
  const answer = gate(site, "/session", Response.redirect(site.url("/login?failed"), 303));
  await call("open", {
    url: site.route("/login", "<form method=post action=/session><button>Sign in</button></form>"),
  });
  expect((await call("click", { name: "Sign in", ...DOOMED })).pending).toEqual([
    `navigation to ${site.url("/session")}`,
  ]);
  const gone = { url: "/login", gone: true };
  expect((await fail("wait_for", { ...gone, waitMs: 500 })).error).toBe("timeout");
  answer();
  await call("wait_for", { url: "/login?failed" });
  expect((await fail("wait_for", { ...gone, waitMs: 500 })).error).toBe("timeout");

  const welcome = gate(site, "/session", Response.redirect(site.route("/home", "Home"), 303));
  await call("click", { name: "Sign in", ...DOOMED });
  const waiting = call("wait_for", gone);
  welcome();
  expect(await waiting).toMatchObject({ satisfied: true, url: site.url("/home") });
});

test("what a page that is still arriving lacks is neither gone nor known to be absent", async () => {
  let stream;
  const body = new ReadableStream({
    start(controller) {
      stream = controller;
      controller.enqueue(`<!doctype html><p>Start</p>${" ".repeat(2000)}`);
    },
  });
  const url = site.page(() => new Response(body, { headers: { "content-type": "text/html" } }));
  await call("open", { url, ...DOOMED });
  expect(await call("snapshot", { find: "Error" })).toMatchObject({
    matches: 0,
    unsearched: expect.stringContaining("loading"),
  });
  expect((await call("query", { selector: "#error" })).unsearched).toContain("loading");
  for (const goal of [{ text: "Error" }, { selector: "#error" }])
    expect((await fail("wait_for", { ...goal, gone: true, waitMs: 400 })).error).toBe("timeout");
  stream.enqueue("<p id=error>Error</p>");
  stream.close();
  await call("wait_for", { text: "Error" });
  await call("wait_for", { text: "Never there", gone: true });
});

test("an element that the page keeps replacing is not gone", async () => {
  await open(`<div id=box></div><script>let n = 0; const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => { box.innerHTML = "<p class=busy>Working " + n++; port2.postMessage(0); }; port2.postMessage(0);</script>`);
  await call("wait_for", { text: "Working" });
  expect((await fail("wait_for", { selector: ".busy", gone: true, waitMs: 1000 })).error).toBe("timeout");
  await call("open", { url: "about:blank" });
});

test("elements nested deeper than the stack are read and clicked", async () => {
  const nest = (id, inner) =>
    `<script>{ let at = ${id}; for (let i = 0; i < 1500; i++) at = at.appendChild(document.createElement("div")); at.innerHTML = "${inner}"; }</script>`;
  const reply = await open(`<p>Before</p><div id=a></div><button id=b onclick="hit('named')"></button><p>After</p>
    ${nest("a", "Deep <button onclick=hit(1)>Go</button> <i onclick=hit(2)>words</i>")}${nest("b", "Far down")}`);
  expect(reply.page).toMatch(/^Before\nDeep \[Go\].*\n(?:.*\n)*After\n$/);
  await call("click", { ref: refOf(reply, "Go") });
  await call("click", { name: "Far down" });
  await call("click", { name: "words" });
  await call("click", { text: "Before" });
  expect(hits()).toEqual(["1", "named", "2"]);
});

test("on a page that ticks, an alert comes first, what the click changed follows, and the ticking is one line", async () => {
  const rows = Array.from({ length: 800 }, (_, index) => `<tr><td>Stock ${index}<td class=price>1.00`).join("");
  await open(`<table>${rows}</table><p id=owned>Owned: 1</p><div role=alert id=note></div>
    <button onclick="owned.textContent = 'Owned: 2'; note.textContent = 'Order refused'">Buy</button>
    <script>let tick = 0; setInterval(() => { for (const cell of document.querySelectorAll(".price")) cell.textContent = (Math.random() * 900).toFixed(2);
      if (++tick === 8) hit("ticking"); }, 200)</script>`);
  await until(() => hits().length);
  const lines = (await call("click", { name: "Buy" })).changed.trimEnd().split("\n");
  expect(lines).toEqual([
    "+ Order refused",
    "- Owned: 1",
    "+ Owned: 2",
    expect.stringMatching(/^~ (?:800|79\d) lines/),
  ]);
  await call("open", { url: "about:blank" });
});

test("numbers that the action itself changes are shown, however many", async () => {
  await open(
    `${"<p>Price 1</p>".repeat(6)}<button onclick="document.querySelectorAll('p').forEach((p, i) => { p.textContent = 'Price ' + (i + 2) })">Raise</button>`,
  );
  expect((await call("click", { name: "Raise" })).raw).toContain("Price 7");
});
