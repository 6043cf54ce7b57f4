import { expect, test } from "bun:test";
import { refOf } from "../support/lattices.ts";
import { DOOMED, gate, plain, usePages } from "../support/pages.ts";
import { html, until } from "../support/site.ts";

const { open, call, attempt, fail, click, fill, hits, page, site } = usePages();
const slowly = (answer) => () =>
  Bun.sleep(150).then(() => (typeof answer === "function" ? answer() : new Response(answer)));
site.route("/data", slowly("fetched"));
site.route(
  "/module.js",
  slowly(() => new Response("export default 'imported'", { headers: { "content-type": "text/javascript" } })),
);

test.each([
  ["a short timer", "setTimeout(show, 400, 'timed')", "timed"],
  ["a fetch", "fetch('/data').then((r) => r.text()).then(show)", "fetched"],
  [
    "a timer, a request and a timer",
    "setTimeout(() => { const x = new XMLHttpRequest(); x.onload = () => setTimeout(show, 80, x.response); x.open('GET', '/data'); x.send(); }, 80)",
    "fetched",
  ],
  [
    "awaited sleeps",
    "(async () => { for (const ms of [50, 50]) await new Promise((r) => setTimeout(r, ms)); show('slept'); })()",
    "slept",
  ],
  [
    "five steps",
    "(async () => { for (let n = 1; n < 6; n++) { await new Promise((r) => setTimeout(r, 10)); show('step ' + n); } })()",
    "step 5",
  ],
  ["two animation frames", "requestAnimationFrame(() => requestAnimationFrame(() => show('framed')))", "framed"],
  ["a dynamic import", "import('/module.js').then((m) => show(m.default))", "imported"],
  ["a transition's end", "box.ontransitionend = () => show('faded'); box.style.opacity = 0.5", "faded"],
  ["an interval's first tick", "const id = setInterval(() => { clearInterval(id); show('ticked'); }, 200)", "ticked"],
])("a result that arrives by %s is in the reply, on a page that never goes idle", async (_way, script, result) => {
  site.route("/poll", () => new Response("ok"));
  site.route("/hang", () => new Promise(() => {}));
  const reply =
    await open(`<button onclick="${script}">Go</button><p id=box style="transition:opacity .2s">Box</p><p id=out></p>
    <script>const show = (text) => { out.textContent = text; };
    setInterval(() => fetch("/poll?t=" + Date.now()).then((r) => r.text()), 60); (function loop() { setTimeout(loop, 50); })(); (function draw() { requestAnimationFrame(draw); })();
    (async () => { for (;;) await new Promise((r) => setTimeout(r, 70)); })(); setTimeout(() => {}, 400);</script>`);
  expect(reply.pending).toBeUndefined();
  const clicked = await click(reply, "Go");
  expect([clicked.changed, clicked.pending]).toEqual([`+ ${result}\n`, undefined]);
});

test("an action's request counts though a poller uses the same address, and an unread answer is no reason to wait", async () => {
  site.route(
    "/graphql",
    async (request) =>
      new Response((await request.text()) === "save" ? await Bun.sleep(150).then(() => "saved") : "idle"),
  );
  site.route("/unread", () => new Response("x".repeat(100), { headers: { "cache-control": "no-store" } }));
  const reply =
    await open(`<button onclick="fetch('/unread'); ask('save').then((text) => { out.textContent = text; })">Save</button><p id=out></p>
    <script>const ask = (body) => fetch("/graphql", { method: "POST", body }).then((r) => r.text()); setInterval(() => ask("poll"), 40);</script>`);
  const clicked = await click(reply, "Save");
  expect([clicked.changed, clicked.pending]).toEqual(["+ saved\n", undefined]);
});

test("a poll or an endless animation that the action starts does not hold the reply", async () => {
  const reply = await open(
    `<button onclick="setInterval(() => fetch('/data').then((r) => r.text()), 100); (function spin(n) { box.style.left = n + 'px'; requestAnimationFrame(() => spin(n + 1)); })(0)">Start</button><p id=box></p>`,
  );
  expect((await click(reply, "Start")).pending).toBeUndefined();
});

test("a debounced search is in the fill's reply, and a page that renders late is in open's", async () => {
  const reply =
    await open(`<script>let timer; setTimeout(() => fetch("/data").then((r) => r.text()).then(() => { document.body.innerHTML = '<input aria-label=Search><p id=out></p>';
    document.body.firstChild.oninput = (e) => { clearTimeout(timer); timer = setTimeout(() => { out.textContent = "Results for " + e.target.value; }, 300); }; }), 100)</script><body>Loading`);
  expect((await fill(reply, "Search", "lamp")).changed).toBe("+ Results for lamp\n");
  expect((await call("type", { text: "shade" })).changed).toBe("- Results for lamp\n+ Results for lampshade\n");
});

test("a slow request is pending, not a failure, and a wait gets its result", async () => {
  const answer = gate(site, "/order", new Response("Order placed"));
  const reply = await open(
    `<button onclick="fetch('/order?token=abc', { method: 'POST' }).then((r) => r.text()).then((text) => document.body.append(text))">Order</button>`,
  );
  expect((await click(reply, "Order")).pending).toEqual([`POST ${site.url("/order?token=***")}`]);
  const waiting = call("wait_for", { text: "order placed" });
  answer();
  expect((await waiting).raw).toContain("Order placed");
  expect(site.received("/order")).toHaveLength(1);
});

test("a slow form submit is pending, and is sent once", async () => {
  const answer = gate(site, "/pay", "<h1>Paid</h1>");
  const reply = await open('<form method=post action="/pay"><button>Pay</button></form>');
  const clicked = await call("click", { ref: refOf(reply, "Pay"), waitMs: 2000 });
  expect(clicked.pending).toEqual([`navigation to ${site.url("/pay")}`]);
  expect((await fail("click", { ref: refOf(reply, "Pay"), ...DOOMED })).error).toBe("page_busy");
  answer();
  expect(await call("wait_for", { text: "Paid" })).toMatchObject({ url: site.url("/pay"), page: "# Paid\n" });
  expect(site.received("/pay")).toHaveLength(1);
});

test("a navigation gives the new page: by link, redirect, script and history, and one that leads nowhere gives none", async () => {
  const end = page("<title>End</title><h1>End</h1>", "other.test");
  const hop = site.page(() => Response.redirect(site.page(`<script>location.replace("${end}")</script>`)));
  const nothing = site.page(() => new Response(null, { status: 204 }));
  const reply = await open(
    `<a href="${hop}">Leave</a><a href="${nothing}">Nothing</a><a href="mailto:a@site.test">Mail</a><button onclick="history.pushState(0, '', '/next'); document.body.append('Routed')">Route</button>`,
  );
  expect(Object.keys(await click(reply, "Nothing"))).toEqual(["clicked", "focused_element"]);
  expect((await click(reply, "Mail")).pending).toBeUndefined();
  const routed = await click(reply, "Route");
  expect([routed.url, routed.page.includes("Routed")]).toEqual([site.url("/next"), true]);
  expect((await call("open", { go: "back" })).url).toBe(reply.url);
  expect(await click(reply, "Leave")).toMatchObject({ url: end, title: "End", page: "# End\n" });
  expect((await call("open", { go: "back" })).page).toContain("Leave");
  expect((await call("open", { go: "forward" })).page).toBe("# End\n");
  expect((await fail("open", { go: "forward" })).error).toBe("wrong_state");
});

test("an error that the action causes is in its reply, once", async () => {
  const reply = await open('<button onclick="null.x">Break</button><button>Calm</button>');
  expect((await click(reply, "Break")).errors[0]).toContain("TypeError");
  expect((await click(reply, "Calm")).errors).toBeUndefined();
});

test("dialogs are reported at once, block other calls with a reason, and can be answered", async () => {
  const reply = await open(
    `<button onclick="document.body.append(confirm('Sure?') + ':' + prompt('Name?', 'Ada'))">Ask</button><button onclick="setTimeout(alert, 100, 'Late')">Later</button>`,
  );
  expect((await click(reply, "Ask")).dialog).toEqual({ type: "confirm", message: "Sure?" });
  expect(await fail("snapshot")).toMatchObject({ error: "dialog_open", dialog: { message: "Sure?" } });
  expect((await call("dialog", { action: "dismiss" })).dialog).toEqual({
    type: "prompt",
    message: "Name?",
    defaultText: "Ada",
  });
  expect((await call("dialog", { action: "accept", text: "Bob" })).raw).toContain("false:Bob");
  expect((await click(reply, "Later")).dialog.message).toBe("Late");
  expect((await open("<script>alert('Loading')</script><p>After</p>")).dialog.message).toBe("Loading");
  expect((await call("dialog", { action: "accept" })).page).toBe("After\n");
  expect((await fail("dialog", { action: "accept" })).error).toBe("wrong_state");
});

test("beforeunload is reported, and the answer decides whether the page is left", async () => {
  const url = page("<p>Elsewhere</p>");
  const reply = await open(
    `<a href="${url}">Away</a><input aria-label=Draft><script>onbeforeunload = (e) => e.preventDefault()</script>`,
  );
  expect((await click(reply, "Away")).dialog.type).toBe("beforeunload");
  expect(await call("dialog", { action: "dismiss" })).toEqual({ dismissed: "beforeunload" });
  expect((await call("open", { url })).dialog.type).toBe("beforeunload");
  expect(await call("dialog", { action: "accept" })).toMatchObject({ url, page: "Elsewhere\n" });
});

test("popups are reported, belong to the session, and may close themselves", async () => {
  const popup = page(
    `<title>Sign in</title><button onclick="opener?.postMessage('Signed in', '*'); window.close()">Allow</button>`,
    "other.test",
  );
  const reply = await open(
    `<button onclick="window.open('${popup}', 'p', 'width=400')">Pop</button><a target=_blank href="${popup}">Blank</a><a href="${popup}">Plain</a><script>onmessage = (e) => document.body.append(e.data)</script>`,
  );
  const { new_tab: opened } = await click(reply, "Pop");
  expect(opened.url).toBe(popup);
  expect((await click(await call("snapshot", { tab: opened.tab }), "Allow")).closed).toBe(opened.tab);
  await call("wait_for", { text: "Signed in" });
  const others = [
    (await click(reply, "Blank")).new_tab,
    (await call("click", { name: "Plain", button: "middle" })).new_tab,
  ];
  expect((await call("tabs")).tabs.map(({ tab, current }) => [tab, current])).toEqual([
    [reply.tab, true],
    ...others.map(({ tab }) => [tab, undefined]),
  ]);
  expect(await call("select_page", { pageIndex: 2 })).toEqual({ tab: others[1].tab, url: popup, title: "Sign in" });
  expect(await call("close")).toEqual({ closed: others[1].tab, current: others[0].tab });
  await call("close");
  expect((await fail("snapshot", { tab: opened.tab })).error).toBe("tab_gone");
});

test.each([
  ["a loop", "for (;;);"],
  ["a loop that starts again", "setInterval(() => { for (;;); }); for (;;);"],
])("a page stuck in %s can be left or closed", async (_kind, script) => {
  const body = `<button onclick="${script}">Spin</button>`;
  const spin = async (reply) =>
    expect((await fail("click", { ref: refOf(reply, "Spin"), waitMs: 1500 })).error).toBe("outcome_unknown");
  await spin(await open(body));
  expect((await open("<script>document.write('Free')</script>")).page).toBe("Free\n");
  const second = await open(body, { newTab: true });
  await spin(second);
  expect((await call("open", { go: "reload" })).page).toContain("Spin");
  await spin(await call("snapshot"));
  expect((await call("close")).closed).toBe(second.tab);
});

test("a prompt's long default is submitted whole", async () => {
  await click(
    await open(`<button onclick="document.body.append(prompt('', 'x'.repeat(500)).length)">Ask</button>`),
    "Ask",
  );
  expect((await call("dialog", { action: "accept" })).raw).toContain("500");
});

test("keys that a dialog kept from the page are reported", async () => {
  await open(`<input aria-label=Code onkeyup="if (value.length % 2 === 0) alert('Two')">`);
  expect((await call("type", { name: "Code", text: "abcde" })).skipped).toBe("the last 3 characters");
  await call("dialog", { action: "accept" });
  expect(await call("press_key", { name: "Code", key: "x", repeat: 5 })).toMatchObject({
    pressed: "x 2 times",
    skipped: "the last 3 presses",
  });
  await call("dialog", { action: "accept" });
});

/** A page whose spinner gives way to its result when the test calls `finish`. */
async function openLoading() {
  const path = `/loaded${crypto.randomUUID()}`;
  const finish = gate(site, path, new Response());
  // An EventSource is never waited for as the effect of a call.
  await open(`<p id=spinner>Loading</p><p id=late hidden>Ready</p><button>Go</button>
    <script>new EventSource("${path}").onerror = () => { spinner.remove(); late.hidden = false; }</script>`);
  return finish;
}

test("a hidden element exists but is not visible, and a wait that times out says what it waited for", async () => {
  await openLoading();
  await call("wait_for", { selector: "#late", condition: { kind: "existence" } });
  expect(await fail("wait_for", { selector: "#late", timeoutMs: 400 })).toMatchObject({
    error: "timeout",
    message: expect.stringContaining('selector "#late"'),
  });
});

test.each([
  ["text to go", "wait_for", { text: "Loading", gone: true }],
  ["an element to go", "wait_for", { selector: "#spinner", gone: true }],
  ["an element's text", "wait_for", { selector: "p", condition: { kind: "text", includes: "Ready" } }],
  ["an element to go after a click", "click", { name: "Go", waitForSelector: "#spinner", waitForSelectorGone: true }],
])("a wait for %s ends only when that has happened", async (_what, tool, args) => {
  const finish = await openLoading();
  const early = await attempt(tool, { ...args, ...DOOMED });
  expect(early.error ?? early.pending).toEqual(tool === "click" ? ['selector "#spinner" to go'] : "timeout");
  const waiting = call(tool, args);
  finish();
  const { changed, pending } = await waiting;
  expect([changed, pending]).toEqual(["- Loading\n+ Ready\n", undefined]);
});

test("a batch gives one combined change, stops at the first failure, and checks every step first", async () => {
  const url = page(
    `<input aria-label=Name><button onclick="hit('sent'); out.textContent = 'Thanks'">Send</button><p id=out></p>`,
  );
  const step = (tool, args) => ({ tool: `browser_${tool}`, args });
  const done = await call("batch", {
    steps: [step("open", { url }), step("fill", { name: "Name", value: "Ada" }), step("click", { name: "Send" })],
  });
  expect(plain(done.page)).toBe('[Name](textbox e value="Ada") [Send](button e)\nThanks');
  expect(done.raw.match(/Thanks/g)).toHaveLength(1);
  const stopped = await fail("batch", {
    steps: [
      step("fill", { name: "Name", value: "Bob" }),
      step("click", { name: "Nope", ...DOOMED }),
      step("click", { name: "Send" }),
    ],
  });
  expect(stopped).toMatchObject({ error: "not_found", failedStepIndex: 1, changed: expect.stringContaining("Bob") });
  expect(await fail("batch", { steps: [step("click", { name: "Send" }), step("click", { nmae: "x" })] })).toMatchObject(
    { error: "invalid_argument", failedStepIndex: 1 },
  );
  expect(hits()).toEqual(["sent"]);
});

test("a reload on loopback bypasses the cache", async () => {
  let version = 1;
  site.route(
    "/cached.js",
    () =>
      new Response(`document.write("v${version}")`, {
        headers: { "cache-control": "max-age=3600", "content-type": "text/javascript" },
      }),
  );
  const url = site.page(() => html('<script src="/cached.js"></script>'), "localhost");
  expect((await call("open", { url: url.replace("http://", "") })).page).toBe("v1\n");
  version = 2;
  expect((await call("open", { go: "reload" })).page).toBe("v2\n");
});

test("a form that refuses to be sent, and an alert that has gone again, are in the reply", async () => {
  const reply = await open(`<form><input aria-label=Zip pattern="[0-9]+" value=x><button>Send</button></form>
    <button onclick="toast.textContent = 'Save failed'; setTimeout(() => { toast.textContent = ''; }, 300)">Save</button><div id=toast role=alert></div>`);
  for (const _time of [1, 2])
    expect(plain((await click(reply, "Send")).invalid)).toStartWith("[Zip](textbox e): Please match");
  expect((await click(reply, "Save")).alert_shown_briefly).toBe("Save failed");
});

test("an answer on a WebSocket is in the reply", async () => {
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: (request, self) => void self.upgrade(request),
    websocket: { message: (socket) => void setTimeout(() => socket.send("Pong"), 50) },
  });
  await open(`<p id=out></p><script>const socket = new WebSocket("ws://127.0.0.1:${server.port}"); socket.onmessage = (e) => { out.textContent = e.data; };
    socket.onopen = () => out.insertAdjacentHTML("beforebegin", '<button onclick="socket.send(1)">Ping</button>');</script>`);
  await call("wait_for", { name: "Ping" });
  expect((await call("click", { name: "Ping" })).changed).toBe("+ Pong\n");
  server.stop(true);
});

test("a popup's dialog, which stops its opener too, is named at once and can be answered from either", async () => {
  const reply = await open(
    `<button onclick="window.open('${page("<script>opener.document.body.append('Said ' + confirm('Allow?'))</script>")}')">Pop</button>`,
  );
  const clicked = await click(reply, "Pop");
  expect([clicked.pending, clicked.new_tab.dialog.message]).toEqual([undefined, "Allow?"]);
  expect(await fail("snapshot")).toMatchObject({
    error: "dialog_open",
    next: expect.stringContaining(clicked.new_tab.tab),
  });
  expect((await call("dialog", { action: "accept" })).raw).toContain("Said true");
  await call("close", { tab: clicked.new_tab.tab });
});

test("when the selected tab has gone by itself, opening an address leaves the others alone", async () => {
  const leaving = page(`<script>fetch("/gone").then(() => close())</script>`);
  const letClose = gate(site, "/gone", new Response());
  const first = await open(`<button onclick="window.open('${leaving}')">Pop</button>`);
  const { new_tab } = await click(first, "Pop");
  await call("select_page", { tab: new_tab.tab });
  letClose();
  await until(async () => (await call("tabs")).tabs.every(({ tab }) => tab !== new_tab.tab));
  expect((await open("<p>Next</p>")).tab).not.toBe(first.tab);
});
