import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { faultPlan, relayThrough } from "../support/faulty-transport.ts";
import { newUser } from "../support/lattices.ts";
import { startOwnChrome } from "../support/own-chrome.ts";
import { allEnded, browsersOf, daemonPid, renderersOf, signal } from "../support/processes.ts";
import { scratchFolder } from "../support/scratch.ts";
import { html, startSite, until } from "../support/site.ts";

const site = startSite();
const folder = scratchFolder("files");
const file = join(folder, "note.txt");
writeFileSync(file, "note");
const ENV = { LATTICES_EVAL_MODE: "readwrite", LATTICES_UPLOAD_ROOTS: folder };

/** Each acting tool: a page on which its one effect calls `send`, and the call. `url` is where the effect goes. */
const click = { tool: "click", args: { name: "Go" } };
const BUTTON = "<button onclick=send()>Go</button>";
const ACTIONS = {
  click: [BUTTON, () => ({ name: "Go" })],
  hover: ["<p style=margin:200px><button onmouseenter=send()>Go</button>", () => ({ name: "Go" })],
  fill: [
    `<input aria-label=Code oninput="if (value.length == 6) { send(); value = '' }">`,
    () => ({ name: "Code", value: "123456" }),
  ],
  type: [
    '<form onsubmit="send(); return false"><input aria-label=Chat></form>',
    () => ({ name: "Chat", text: "a\nb" }),
  ],
  press_key: [BUTTON, () => ({ name: "Go", key: "Enter" })],
  scroll: ["<body onscroll=send() style=height:5000px>", () => ({ amount: 300 })],
  dialog: ["<button onclick=\"confirm('Sure?') && send()\">Go</button>", () => ({ action: "accept" }), click],
  eval: ["", () => ({ expression: "send()", mode: "readwrite" })],
  set_file_input: ["<input type=file onchange=send()>", () => ({ selector: "input", files: [file] })],
  drag_files: [
    '<p ondragover="return false" ondrop="send(); return false">Zone',
    () => ({ selector: "p", files: [file] }),
  ],
  drag_element: ["<p id=a>From<p id=b onmouseup=send()>To", () => ({ selector: "#a", targetSelector: "#b" })],
  pointer_action: [BUTTON, () => ({ actions: [{ type: "move", name: "Go" }, { type: "down" }, { type: "up" }] })],
  open: ["", (url) => ({ url })],
  download: ["", (url) => ({ url })],
  batch: [BUTTON, () => ({ steps: [click, { tool: "snapshot" }] })],
  start_replay: [BUTTON, () => ({ steps: [{ type: "click", name: "Go" }], wait: true })],
};

let serial = 0;

/** Opens a tool's page. The server counts the effect and, with `hold`, never answers it. */
async function prepare(agent, tool, hold = false) {
  const [body, argsFor, first] = ACTIONS[tool];
  const path = `/effect${++serial}`;
  // A site of its own has a renderer of its own, which a held request blocks.
  const host = `${tool.replaceAll("_", "-")}.test`;
  const url = site.route(path, () => (hold ? new Promise(() => {}) : html("Done")), host);
  const send = `function send() { const r = new XMLHttpRequest(); r.open("POST", "${path}", false); r.send(); }`;
  await agent.call("open", { url: site.page(`<script>${send}</script>${body}`, host) });
  if (first) await agent.call(first.tool, first.args);
  return { args: argsFor(url), count: () => site.received(path).length };
}

/** Whether a reply tells an agent that the effect may have happened. */
function admitsEffect({ error, next = "", status, done }) {
  return (
    (!error && status !== "failed") || error === "outcome_unknown" || Array.isArray(done) || /may have had/.test(next)
  );
}

test("every tool that can act is counted here", async () => {
  const agent = await newUser().connect({ args: ["--toolsets", "core,files,pointer"] });
  const { tools } = await agent.client.listTools();
  const sendsNoInput =
    /^(?:screenshot|resize|select_page|close|console|use_profile|import_cookies|toolsets|cancel_download|set_download_behavior)$/;
  const acting = tools
    .filter(({ annotations }) => !annotations?.readOnlyHint)
    .map(({ name }) => name.slice("browser_".length));
  expect(acting.filter((name) => !(name in ACTIONS) && !sendsNoInput.test(name))).toEqual([]);
});

describe("whichever command to Chrome fails", () => {
  const faults = faultPlan();
  const user = newUser(ENV);
  let chrome;
  let agent;
  beforeAll(async () => {
    chrome = await startOwnChrome();
    agent = await user.connect({ args: ["--cdp", relayThrough(faults, chrome.socketUrl)] });
    await agent.call("set_download_behavior", { behavior: "accept" });
  });
  afterAll(async () => {
    await user.stop();
    await chrome.stop();
  });

  test.each(Object.keys(ACTIONS))("%s acts once at most, and its reply does not deny it", async (tool) => {
    for (let nth = 1; ; nth++) {
      const { args, count } = await prepare(agent, tool);
      const failed = faults.fail(nth);
      const reply = await agent.attempt(tool, { ...args, waitMs: 3000 });
      const wasWhole = faults.cancel();
      // The page's script has ended once the page answers again.
      await agent.attempt("get_url_and_title");
      const context = `command ${nth}, ${wasWhole || (await failed)}:\n${reply.raw}`;
      expect(admitsEffect(reply) ? [0, 1] : [0], context).toContain(count());
      if (wasWhole) return expect([reply.error, count(), nth > 1], context).toEqual([undefined, 1, true]);
    }
  });
});

describe("a fault while the server holds the effect", () => {
  const user = newUser(ENV);
  let agent;
  beforeAll(async () => {
    agent = await user.connect();
  });
  afterAll(() => user.stop());

  const sessions = {};
  const FAULTS = {
    "time runs out": () => {},
    "the renderer dies": () => {
      for (const { pid } of renderersOf(user)) signal(pid, "SIGKILL");
    },
    "Chrome dies": () => signal(-browsersOf(user)[0].pid, "SIGKILL"),
    "the daemon dies": () => signal(daemonPid(user), "SIGKILL"),
  };

  describe.each(Object.keys(FAULTS))("%s", (fault) => {
    const isTimeout = fault === "time runs out";
    const runs = {};

    // Each tool has a session of its own, so that one fault strikes them all.
    beforeAll(async () => {
      for (const tool of Object.keys(ACTIONS)) {
        sessions[tool] ??= await user.connect();
        runs[tool] = { tool, session: sessions[tool], ...(await prepare(sessions[tool], tool, true)) };
      }
      const all = Object.values(runs);
      for (const run of all) {
        run.calling = run.session.attempt(run.tool, { ...run.args, waitMs: isTimeout ? 3000 : 50_000 });
        void run.calling.then((reply) => Object.assign(run, { reply }));
        await until(run.count);
      }
      for (const run of all) run.wasStruck = isTimeout || run.reply === undefined;
      FAULTS[fault]();
      await Promise.all(all.map(({ calling }) => calling));
      await sessions.start_replay.attempt("cancel_replay");
      await Promise.all(all.map(({ session }) => session.attempt("close", { scope: isTimeout ? "tab" : "browser" })));
      for (const { session } of all) await session.call("open", { url: site.page("Next") });
    }, 180_000);

    test.each(Object.keys(ACTIONS))("%s is not repeated, and says that it may have happened", (tool) => {
      const { wasStruck, reply, count } = runs[tool];
      expect([wasStruck, admitsEffect(reply), count()], reply.raw).toEqual([true, true, 1]);
    });
    afterAll(() => Promise.all(Object.values(sessions).map((session) => session.attempt("close"))));
  });

  test("after a crash, open requests its address once, in a tab of the same id", async () => {
    const { tab } = await agent.call("open", { url: site.page("Start") });
    for (let round = 0; round < 8; round++) {
      const renderers = renderersOf(user);
      FAULTS["the renderer dies"]();
      // Chrome's spare renderer is killed too, and a new tab must not be given it while it dies.
      await allEnded(renderers);
      await until(async () => (await agent.attempt("snapshot")).error === "tab_gone");
      const path = `/link${++serial}`;
      const reply = await agent.call("open", { url: site.route(path, "Welcome") });
      expect([reply.tab, reply.page, site.received(path).length]).toEqual([tab, "Welcome\n", 1]);
      expect((await agent.call("tabs")).tabs.filter((one) => one.tab === tab)).toHaveLength(1);
    }
  });

  test("Chrome does not request a failed address again by itself", async () => {
    const requests = { "/ours": 0, "/control": 0 };
    const server = createServer((socket) =>
      socket
        .on("error", () => {})
        .once("data", (data) => {
          requests[String(data).split(" ")[1]]++;
          socket.end();
        }),
    );
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    const origin = `http://127.0.0.1:${server.address().port}`;
    const chrome = await startOwnChrome({ args: ["--enable-auto-reload"] });
    const attached = await user.connect({ args: ["--cdp", String(chrome.port)] });
    for (const one of [agent, attached])
      expect((await one.fail("open", { url: `${origin}/ours` })).next).toContain("may have had the request");
    const atFailure = requests["/ours"];
    // A person's tab that fails later is reloaded as usual, by which time ours would have been.
    await chrome.root.send("Target.createTarget", { url: `${origin}/control`, newWindow: true });
    await until(async () =>
      (await chrome.pages()).some(({ url, title }) => url.endsWith("control") && title === "127.0.0.1"),
    );
    const control = requests["/control"];
    await until(() => requests["/control"] > control);
    expect(requests["/ours"]).toBe(atFailure);
    await attached.close();
    await chrome.stop();
    server.close();
  });

  test("an over-long result of a script fails alone, however it is given", async () => {
    const other = await user.connect();
    for (const one of [agent, other]) await one.call("open", { url: site.page("Still here") });
    const long = "'é'.repeat(1e8)";
    const scripts = [long, `const a = 1\nif (a) ${long}`, `return ${long}`, `() => ${long}`, `[${long}]`];
    for (const expression of scripts) expect((await agent.fail("eval", { expression })).error).toBe("limit_exceeded");
    for (const expression of [`await ${long}`, `Promise.resolve(${long})`, `async () => ${long}`])
      expect((await agent.fail("eval", { expression, mode: "readwrite" })).error).toBe("limit_exceeded");
    expect((await agent.fail("eval", { expression: `throw ${long}` })).error).toBe("script_error");
    for (const one of [agent, other]) expect((await one.call("snapshot")).page).toBe("Still here\n");
  });
});
