import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { chmodSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { NO_DESKTOP, startDisplay } from "../support/desktop.ts";
import { BINARY, newUser, refOf } from "../support/lattices.ts";
import { atEnd, scratchFolder, TEST_CHROME, writeScript } from "../support/scratch.ts";
import { html, startSite, until } from "../support/site.ts";

const site = startSite();
// Every character here has to survive the native host's launcher.
const state = join(scratchFolder("state"), "it's $HOME é");
const user = newUser({ LATTICES_HOME: state });
const json = async (...args) => JSON.parse((await user.cli([...args, "--json"])).stdout);
let display;

beforeAll(async () => {
  if (!NO_DESKTOP) display = { DISPLAY: await startDisplay() };
});
afterAll(user.stop);

/** Runs `profile login` until the page has loaded. */
async function login(name, body, flags = [], env = {}) {
  const url = site.page(`${body}<script>onload = () => fetch(location.pathname + "/loaded")</script>`);
  const command = [BINARY, "browser", "profile", "login", name, url, ...flags];
  const child = Bun.spawn(command, {
    env: { ...user.env, ...display, ...env },
    stdin: "pipe",
    stdout: "ignore",
    stderr: "ignore",
  });
  const quit = async () => {
    child.kill("SIGINT");
    await child.exited;
  };
  atEnd(quit);
  await until(() => site.received(`${new URL(url).pathname}/loaded`)[0]);
  return { url, quit };
}

describe.skipIf(NO_DESKTOP)("in a window opened with --companion", () => {
  let window;
  let agent;
  const patient = { waitMs: 30_000 };
  const observe = (args = {}) => agent.call("companion", { action: "observe", ...patient, ...args });
  const act = (args) => agent.call("companion", { action: "act", ...patient, ...args });
  const refused = (args) => agent.fail("companion", { action: "act", ...patient, ...args });
  const open = (body) => act({ url: site.page(body) });

  beforeAll(async () => {
    await user.cli(["browser", "profile", "setup", "bank", "--allow", "site.test,pay.test"]);
    const advert = site.page("Advert <button>Buy</button>", "other.test");
    const body = `<title>Start</title><h1>Bank</h1><iframe src="${advert}"></iframe><p id=w></p><script>w.textContent = "webdriver " + navigator.webdriver</script>`;
    window = await login("bank", body, ["--companion"]);
    agent = await user.connect({ args: ["--profile", "bank"] });
  });
  afterAll(() => window.quit());

  test("the tool is unlisted, and the replies that call for it spell out a call that works", async () => {
    const { tools } = await agent.client.listTools();
    expect(tools.map(({ name }) => name)).not.toContain("browser_companion");
    const status = await agent.call("companion_status", patient);
    expect(status).toMatchObject({ ok: true, usable: true, bridge: { ok: true, connected: true } });
    const busy = await agent.fail("open", { url: window.url });
    expect(busy).toMatchObject({ error: "identity_busy", next: status.next });
    const { steps } = await agent.call("batch", Bun.YAML.parse(/\{steps.*\]\}/.exec(busy.next)[0]));
    expect(steps[0]).toMatchObject({
      url: window.url,
      title: "Start",
      page: "# Bank\n(a frame that the companion cannot read)\nwebdriver false\n",
    });
    expect((await agent.fail("companion", { action: "resolve", name: "Buy" })).error).toBe("not_found");
    expect((await user.cli(["browser", "companion", "observe", "--profile", "bank"])).data.title).toBe("Start");
  });

  test("it reads what a snapshot does, and opens pages without taking the person's tab", async () => {
    const inner = site.page(`<button>Pay</button>`, "pay.test");
    const body = `<h1>Cart</h1><table><tr><td>Lamp<td><input aria-label=Count value=1></table><a href=/next>[x](e1)</a>
      <div id=host></div><iframe src="${inner}"></iframe><iframe srcdoc="<p>Inline</p>"></iframe><p hidden>Unseen</p>
      <script>host.attachShadow({ mode: "closed" }).innerHTML = "<button>Closed</button>"</script>`;
    const url = site.page(body);
    const { page } = await act({ url });
    const driven = await user.connect();
    const withoutNumbers = (text) => text.replace(/e\d+/g, "e");
    expect(withoutNumbers(page)).toBe(withoutNumbers((await driven.call("open", { url })).page));
    expect(page).toMatch(/\[Closed\].*\[Pay\].*Inline/s);
    expect(await driven.fail("companion", { action: "observe" })).toMatchObject({ error: "wrong_state" });
    await driven.close();

    const { otherTabs } = await observe();
    expect(otherTabs).toEqual([{ tab: expect.any(String), url: window.url, title: "Start" }]);
    expect(await agent.call("companion", { action: "resolve", name: "pay" })).toMatchObject({
      element: `[Pay](button ${refOf(page, "Pay")})`,
      visible: true,
      inFrame: true,
    });
  });

  test("a long page comes in parts, each line once", async () => {
    const lines = Array.from({ length: 1500 }, (_, index) => `Line ${index} ${"é".repeat(400)}`);
    let reply = await act({ url: site.page(`<p>${lines.join("<p>")}`), maxChars: 300_000 });
    let text = reply.page;
    while (reply.cursor) {
      reply = await observe({ cursor: reply.cursor, maxChars: 300_000 });
      text += reply.page;
    }
    expect(text).toBe(`${lines.join("\n")}\n`);
    expect((await observe({ find: "line 1499 " })).matches).toBe(1);
  });

  test("a form reaches the server once, and its password reaches no reply", async () => {
    site.route("/join", "<h1>Welcome</h1>");
    const page =
      await open(`<form method=post action="/join?token=s3cretvalue"><input aria-label=Name name=name value=old>
      <input aria-label=Password type=password name=password><input aria-label=Day type=date name=day>
      <select aria-label=Plan name=plan><option>Free<option>Pro</select><textarea aria-label=Note name=note></textarea>
      <label><input type=checkbox name=terms>Terms</label><input aria-label=Code name=code maxlength=2><button>Join</button></form>`);
    const values = {
      Name: `Zoë "</script>`,
      Password: "hunter2-hunter2",
      Day: "2027-01-31",
      Plan: "Pro",
      Note: "a\nb",
    };
    for (const [name, value] of Object.entries({ ...values, Terms: true })) {
      const reply = await act({ ref: refOf(page, name), value });
      expect(reply).toEqual({ filled: expect.stringContaining(`[${name}]`) });
    }
    await act({ name: "Terms", value: true });
    expect((await act({ name: "Code", value: "1234" })).kept).toEndWith('holds "12"');
    for (const reply of [await observe(), await agent.call("companion", { action: "resolve", name: "Password" })]) {
      expect(reply.raw).toContain("filled");
      expect(reply.raw).not.toContain("hunter2");
    }
    const done = await act({ name: "Name", key: "Enter" });
    expect(done).toMatchObject({ url: site.url("/join?token=***"), page: "# Welcome\n" });
    expect(site.received("/join").map(({ body }) => Object.fromEntries(new URLSearchParams(body)))).toEqual([
      {
        name: values.Name,
        password: values.Password,
        day: values.Day,
        plan: "Pro",
        note: "a\r\nb",
        terms: "on",
        code: "12",
      },
    ]);
    expect((await refused({ ref: refOf(page, "Join") })).error).toBe("stale_ref");
  });

  test("a click's reply waits for its timers and requests, in frames too", async () => {
    site.route("/total", () => new Response("42"));
    const body = `<p id=out>None</p><div contenteditable aria-label=Draft>old</div>
      <button onclick="setTimeout(async () => out.textContent = await (await fetch('/total')).text(), 150)">Add</button>`;
    for (const page of [body, `<iframe src="${site.page(body, "pay.test")}"></iframe>`]) {
      await open(page);
      expect((await act({ name: "Add" })).changed).toBe("- None\n+ 42\n");
      expect((await act({ name: "Draft", value: "new" })).kept).toBeUndefined();
    }
  });

  test("it presses nothing that is covered, disabled, one of several or another row's", async () => {
    const page = await open(`<script>const hit = () => fetch("/hit")</script><button disabled onclick=hit()>Off</button>
      <div style="position:relative"><button onclick=hit()>Under</button><div style="position:absolute;inset:0">Banner</div></div>
      <ul><li><span id=first>Lamp</span> <button onclick=hit()>Delete</button><li>Desk <button onclick=hit()>Delete</button></ul>
      <button onclick="first.textContent = 'Sofa'">Recycle</button>`);
    const [off, under] = [await refused({ name: "Off", waitMs: 1500 }), await refused({ name: "Under", waitMs: 1500 })];
    expect([off.message, under.message]).toEqual([
      expect.stringContaining("disabled"),
      expect.stringContaining("covered"),
    ]);
    expect(await refused({ name: "Delete" })).toMatchObject({ error: "ambiguous", matches: { length: 2 } });
    await act({ name: "Recycle" });
    const stale = await refused({ ref: refOf(page, "Delete") });
    expect(stale).toMatchObject({ error: "stale_ref", next: expect.stringContaining("browser_companion") });
    expect(site.received("/hit")).toHaveLength(0);
    await act({ name: "Delete", row: "Desk" });
    expect(site.received("/hit")).toHaveLength(1);
  });

  test("a slow answer is pending, and a silent page is outcome_unknown: neither is sent again", async () => {
    const answer = Promise.withResolvers();
    site.route("/order", () => answer.promise.then(() => "Done"));
    site.route("/block", () => answer.promise.then(() => "Done"));
    const page = await open(`<button onclick="fetch('/order?card=1', { method: 'POST' })">Order</button>
      <button onclick="const x = new XMLHttpRequest(); x.open('POST', '/block', false); x.send()">Block</button>`);
    expect(await act({ name: "Order" })).toMatchObject({
      pending: [`POST ${site.url("/order?card=1")}`],
      next: expect.stringContaining("Do not repeat"),
    });
    expect((await refused({ name: "Block", waitMs: 2000 })).error).toBe("outcome_unknown");
    // Either code says that nothing was sent. Which one it is depends on how far the call got.
    expect(["timeout", "page_busy"]).toContain((await refused({ ref: refOf(page, "Order"), waitMs: 300 })).error);
    answer.resolve();
    await observe();
    expect([site.received("/order").length, site.received("/block").length]).toEqual([1, 1]);
  });

  test("a dialog is dismissed unless accepted, told without its secrets, and the page's own again afterwards", async () => {
    await open(`<input type=password value=hunter2-hunter2 id=secret><script>const own = confirm;
      const report = () => fetch("/own", { method: "POST", body: confirm === own })</script>
      <button onclick="confirm('Delete ' + secret.value + '?') && fetch('/delete')">Delete</button>
      <button onclick="fetch('/pay'); confirm('Receipt?'); setInterval(report, 600)">Pay</button>`);
    const { dialog } = await act({ name: "Delete" });
    expect(dialog).toEqual({ type: "confirm", message: "Delete ***?", answer: expect.stringContaining("act again") });
    expect(site.received("/delete")).toHaveLength(0);
    expect((await act({ name: "Delete", accept: true })).dialog.answer).toBe("accepted");
    expect(site.received("/delete")).toHaveLength(1);
    expect((await act({ name: "Pay" })).dialog.answer).not.toContain("act again");
    await until(() => site.received("/own").some(({ body }) => body === "true"));
  });

  test("fields and editors in a window without the focus behave as they do under typing", async () => {
    const asset = (path) => `/npm/codemirror5/lib/codemirror.${path}`;
    await open(`<input aria-label=Email onblur="note.textContent = 'Checked ' + value"><p id=note></p><div id=box></div>
      <link rel=stylesheet href=${asset("css")}><script src=${asset("js")}></script>
      <script>const editor = CodeMirror(box, { value: "old" })</script>
      <button onclick="fetch('/code', { method: 'POST', body: editor.getValue() })">Save</button>`);
    await act({ name: "Email", value: "a@b" });
    expect((await act({ selector: "#box", value: "f(\n  1" })).changed).toContain("+ Checked a@b");
    await act({ name: "Save" });
    await act({ selector: "#box", value: "" });
    await act({ name: "Save" });
    expect(site.received("/code").map(({ body }) => body)).toEqual(["f(\n  1", ""]);
  });

  test("pages outside the allowed domains are neither loaded nor shown", async () => {
    const outside = site.route("/outside", "<title>Private</title>Private", "other.test");
    site.route("/bounce", () => Response.redirect(outside));
    await open(`<a href="${outside}">Out</a> <a href=/bounce>Bounce</a>`);
    expect((await refused({ url: outside })).error).toBe("policy_denied");
    expect((await refused({ url: "chrome://settings" })).error).toBe("policy_denied");
    expect((await refused({ url: site.url("/lattices-settings", "127.0.0.1") })).message).toContain("settings page");
    expect((await refused({ name: "Out" })).error).toBe("policy_denied");
    expect((await act({ name: "Bounce" })).load_error).toContain("outside the allowed domains");
    expect((await refused({ url: site.url("/bounce") })).error).toBe("navigation_failed");
    expect(site.received("/outside")).toHaveLength(0);

    // Between actions the tab is the person's, and goes where it likes.
    const gate = Promise.withResolvers();
    site.route("/gate", () => gate.promise.then(() => "Go"));
    const onward = site.page(`<script>fetch("/arrived")</script><title>Private</title>Private`, "other.test");
    await open(`Here<script>setTimeout(() => fetch("/gate").then(() => location = "${onward}"), 600)</script>`);
    await observe();
    gate.resolve();
    await until(() => site.received("/arrived")[0]);
    const denied = await agent.fail("companion", { action: "observe" });
    expect(denied.error).toBe("policy_denied");
    const first = await observe({ tab: denied.otherTabs[0].tab });
    expect(denied.raw + first.raw).not.toContain("Private");
  });

  test("a link to a new tab opens one, and a failing status is told", async () => {
    site.route("/missing", () => html("Gone", { status: 404 }));
    const { tab } = await open(`<a href=/missing target=_blank>More</a>`);
    const reply = await act({ name: "More" });
    expect(reply).toMatchObject({ status: 404, page: "Gone\n" });
    expect(reply.tab).not.toBe(tab);
  });

  test("a wrong call is refused before it does anything", async () => {
    for (const args of [
      {},
      { name: "A", value: "1", key: "Enter" },
      { url: "site.test", ref: "e1" },
      { ref: "e1", name: "A" },
    ])
      expect((await refused(args)).error).toBe("invalid_argument");
    expect((await refused({ name: "A", value: "x".repeat(100_001) })).isError).toBe(true);
  });

  test("the window outlasts the daemon, and is found again by the next", async () => {
    await open("<button>More</button>");
    await user.cli(["stop"]);
    expect((await refused({ name: "More" })).error).toBe("ambiguous");
    expect((await observe()).page).toBeDefined();
  });
});

test.skipIf(NO_DESKTOP)("a login without --companion stays closed to agents", async () => {
  await user.cli(["browser", "profile", "setup", "private"]);
  const agent = await user.connect({ args: ["--profile", "private"] });
  const window = await login("private", "Private");
  const refusal = await agent.fail("companion", { action: "observe", waitMs: 30_000 });
  expect(refusal).toMatchObject({ error: "policy_denied", next: expect.stringContaining("--companion") });
  expect(await json("companion", "health", "private")).toMatchObject({
    ok: true,
    usable: false,
    bridge: { connected: true },
  });
  await window.quit();
  expect((await agent.fail("companion", { action: "observe" })).error).toBe("wrong_state");
});

test.skipIf(NO_DESKTOP)(
  "after an upgrade the browser runs the new extension, not the one that it has cached",
  async () => {
    const older = writeScript(
      join(scratchFolder(), "chrome"),
      `[ "$1" = --version ] || (cd "$(dirname "$0")/state/companion/extension" && mv worker-* worker-0.0.1.js &&
      sed -i.old -E 's/[0-9]+(\\.[0-9]+){3}/0.0.1/' manifest.json && rm *.old)
    exec "${TEST_CHROME}" "$@"`,
    );
    symlinkSync(state, join(older, "../state"));
    const before = await login("upgraded", "Hello", ["--companion"], { LATTICES_CHROME: older });
    expect(await json("companion", "health", "upgraded")).toMatchObject({ ok: false, bridge: { connected: true } });
    await before.quit();
    const after = await login("upgraded", "Hello", ["--companion"]);
    expect(await json("companion", "health", "upgraded")).toMatchObject({ ok: true, usable: true });
    await after.quit();
  },
);

test("after setup it loads with each driven launch, and with no other identity's", async () => {
  await user.cli(["browser", "profile", "setup", "driven"]);
  await user.cli(["browser", "profile", "setup", "bare", "--no-companion"]);
  await user.cli(["browser", "profile", "setup", "bare", "--allow-any"]);
  for (const [name, flags, connected] of [
    ["driven", [], true],
    ["driven", ["--debug-port"], true],
    ["bare", [], false],
  ]) {
    const agent = await user.connect({ args: ["--profile", name, ...flags] });
    await agent.call("open", { url: site.page("Hello") });
    const status = await agent.call("companion_status", { waitMs: 30_000 });
    expect(status).toMatchObject({ installed: connected, bridge: { connected } });
    await agent.call("close", { scope: "browser" });
  }
});

test.skipIf(NO_DESKTOP)("health fails for each broken part, and install repairs it", async () => {
  const { folder, extensionId } = await json("companion", "build");
  const health = async () => (await user.cli(["companion", "health", "parts"])).code;
  expect(await health()).toBe(1);
  await json("companion", "install", "parts");
  const hosts = join(state, "profiles/parts/NativeMessagingHosts");
  const [file] = new Bun.Glob("*.json").scanSync({ cwd: hosts, absolute: true });
  const manifest = JSON.parse(readFileSync(file, "utf8"));
  expect(manifest.allowed_origins).toEqual([`chrome-extension://${extensionId}/`]);
  const damages = [
    () => rmSync(join(folder, "world.js")),
    () => rmSync(file),
    () => writeFileSync(manifest.path, "#!/bin/sh\nexec /moved/lattices"),
    () => chmodSync(manifest.path, 0o600),
  ];
  for (const damage of damages) {
    damage();
    expect(await health()).toBe(1);
    await json("companion", "install", "parts");
    expect(await health()).toBe(0);
  }
  await json("companion", "install", "parts", "--remove");
  expect(await json("companion", "health", "parts")).toMatchObject({ installed: false, bridge: { ok: false } });
});

test("the launcher names the link that an upgrade moves, not the version behind it", async () => {
  const prefix = scratchFolder("prefix");
  const [keg, link] = [join(prefix, "Cellar/lattices/1.2.3/bin"), join(prefix, "bin/lattices")];
  for (const folder of [keg, join(prefix, "bin")]) mkdirSync(folder, { recursive: true });
  await Bun.$`cp ${BINARY} ${keg}/lattices`;
  symlinkSync(join(keg, "lattices"), link);
  const brewed = newUser({}, [link]);
  await brewed.cli(["companion", "install"]);
  const launcher = readFileSync(join(brewed.home, ".lattices/companion/host"), "utf8");
  expect(launcher).toContain(`'${link}'`);
  await brewed.stop();
});
