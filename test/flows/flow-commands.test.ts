import { describe, expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { NO_DESKTOP, startDisplay } from "../support/desktop.ts";
import { BINARY, newUser, sharedUser } from "../support/lattices.ts";
import { atEnd, scratchFolder } from "../support/scratch.ts";
import { html, startSite, until } from "../support/site.ts";

const site = startSite();
const PASSWORD = 'pa ss&"w0rd';
const LATTICES_SECRET_PASSWORD = PASSWORD;

/** Starts `lattices browser record`, and resolves once it records. */
async function startRecording(user, cwd, args) {
  const child = Bun.spawn([BINARY, "browser", "record", ...args], { env: user.env, cwd, stderr: "pipe" });
  atEnd(() => child.kill());
  let shown = "";
  const reading = (async () => {
    for await (const chunk of child.stderr) shown += Buffer.from(chunk);
  })();
  const shows = (text) =>
    until(() => shown.includes(text) || child.exitCode !== null).finally(() => expect(shown).toContain(text));
  await shows("Recording.");
  const ended = async () => {
    await reading;
    return { code: await child.exited, stdout: await child.stdout.text(), stderr: shown };
  };
  return { shows, ended, interrupt: () => child.kill("SIGINT") };
}

/** With this, a page tells the server where on the screen its marked elements are. */
const measuring = `<script>setInterval(() => fetch("/places", {method: "POST", body: JSON.stringify(Object.fromEntries(
    [...document.querySelectorAll("[data-spot]")].map((element) => {
      const {x, y, width, height} = element.getBoundingClientRect();
      const top = screenY + outerHeight - innerHeight;
      return [element.dataset.spot, [screenX + x + width / 2, top + y + height / 2].map(Math.round)];
    })))}), 100)</script>`;
let places = {};
site.route("/places", async (request) => {
  places = await request.json();
  return "";
});
const place = (spot) => until(() => places[spot]);

/** A user with a display, and their hands. */
async function newPerson() {
  const person = newUser({ DISPLAY: await startDisplay() });
  const xdotool = async (...args) => {
    const child = Bun.spawn(["xdotool", ...args.map(String)], { env: person.env, stderr: "ignore" });
    return (await child.stdout.text()).trim();
  };
  return { person, xdotool };
}

function startShop() {
  const shop = { rows: ["Lamp", "Chair", "Desk"], heard: [] };
  site.route("/session", async (request) => {
    const form = await request.formData();
    shop.heard.push(`sign in ${form.get("user")} ${form.get("password")}`);
    const headers = { location: "/shop", "set-cookie": `in=${form.get("password") === PASSWORD}` };
    return new Response(null, { status: 303, headers });
  });
  site.route("/order", async (request) => {
    const form = await request.formData();
    const file = form.get("file");
    shop.heard.push(
      file ? `${form.get("item")} gets ${file.name}: ${await file.text()}` : `${form.get("item")} to ${form.get("to")}`,
    );
    return "";
  });
  const row = (
    item,
    index,
  ) => `<tr id=row-${index} data-item=${item} draggable=true ondragstart="event.dataTransfer.setData('text', '${item}')">
    <td data-spot=grip-${item}>⠿<td>${item}<td><button data-spot=attach-${item} onclick="nextElementSibling.click()">Attach</button>
    <input type=file hidden onchange="send({item: '${item}', file: files[0]})">`;
  const zone = (name) =>
    `<div data-spot=${name} ondragover="this.dataset.spot = 'over-${name}'; return false" ondrop="send({item: event.dataTransfer.getData('text'), to: '${name}'}); return false">${name}</div>`;
  site.route("/shop", (request) =>
    request.headers.get("cookie") !== "in=true"
      ? html("Wrong password", { status: 403 })
      : `<style>td, div {padding: 16px}</style><table>${shop.rows.map(row).join("")}</table>${zone("Basket")}${zone("Bin")}
        <script>function send(fields) { const body = new FormData(); for (const name in fields) body.set(name, fields[name]);
          fetch("/order", {method: "POST", body}) }</script>${measuring}`,
  );
  shop.url = site.route(
    "/sign-in",
    `<form method=post action=/session><p><label>Email <input data-spot=email name=user></label>
    <p><label>Password <input type=password name=password></label><p><button>Sign in</button></form>${measuring}`,
  );
  return shop;
}

test.skipIf(NO_DESKTOP)(
  "a person's sign-in, drag and upload replay after a restart, with the rows in another order",
  async () => {
    const shop = startShop();
    const cwd = scratchFolder("project");
    writeFileSync(join(cwd, "plan.txt"), "the plan");
    const { person, xdotool } = await newPerson();
    const recorder = await startRecording(person, cwd, ["flow.yaml", shop.url]);

    await xdotool("mousemove", ...(await place("email")), "click", 1);
    await recorder.shows('click "Email"');
    await xdotool("type", "adx");
    await xdotool("key", "BackSpace");
    await xdotool("type", `a@example.com\t${PASSWORD}\n`);
    const [[x, y], [toX, toY]] = [await place("grip-Chair"), await place("Basket")];
    await xdotool("mousemove", x, y, "mousedown", 1);
    for (let part = 1; part <= 10; part++)
      await xdotool("mousemove", Math.round(x + ((toX - x) * part) / 10), Math.round(y + ((toY - y) * part) / 10));
    await until(async () => (await xdotool("mousemove_relative", 1, 0)) || places["over-Basket"]);
    await xdotool("mouseup", 1);
    await recorder.shows("drag_element");
    await xdotool("mousemove", ...(await place("attach-Desk")), "click", 1);
    const chooser = await until(() => xdotool("search", "--onlyvisible", "--name", "^Open File"));
    await xdotool("windowfocus", "--sync", chooser);
    await xdotool("type", join(cwd, "plan.txt"));
    // Chrome makes Cancel the default button.
    await xdotool("key", "alt+o");
    await until(() => shop.heard.length === 3);
    recorder.interrupt();
    const recorded = await recorder.ended();
    await person.stop();

    const happened = [`sign in ada@example.com ${PASSWORD}`, "Chair to Basket", "Desk gets plan.txt: the plan"];
    expect(shop.heard).toEqual(happened);
    expect(recorded).toMatchObject({
      code: 0,
      stdout: "Saved 7 steps to flow.yaml. A replay needs LATTICES_SECRET_PASSWORD, plan.txt.\n",
    });
    expect(readFileSync(join(cwd, "flow.yaml"), "utf8")).toBe(`# Run this with \`lattices browser replay\`.

version: 1
url: ${shop.url}
steps:
  - {type: click, role: textbox, name: Email}
  - {type: type, role: textbox, name: Email, args: {text: ada@example.com}}
  - {type: press_key, role: textbox, name: Email, args: {key: Tab}}
  - {type: type, role: textbox, name: Password, args: {secret: PASSWORD}}
  - {type: press_key, role: textbox, name: Password, args: {key: Enter}}
  - {type: drag_element, name: ⠿, row: Chair, args: {targetName: Basket}}
  - {type: set_file_input, role: button, name: Attach, row: Desk, args: {files: [plan.txt]}}
`);

    Object.assign(shop, { rows: ["Desk", "Sofa", "Lamp", "Chair"], heard: [] });
    const later = newUser();
    const replayed = await later.cli(["browser", "replay", "flow.yaml"], { cwd, env: { LATTICES_SECRET_PASSWORD } });
    await later.stop();
    expect(replayed).toMatchObject({ code: 0, stdout: "Replayed 7 steps.\n" });
    expect(replayed.stderr).toContain('6/7 drag_element "⠿" of "Chair" to "Basket"\n');
    expect(shop.heard).toEqual(happened);
    const written = [
      ...new Bun.Glob("**/*.{log,json,yaml}").scanSync({ cwd: join(later.home, ".lattices"), absolute: true }),
    ];
    expect(written.some((path) => path.endsWith("daemon.log"))).toBe(true);
    for (const text of [recorded.stderr, replayed.stderr, ...written.map((path) => readFileSync(path, "utf8"))])
      expect(text).not.toContain("w0rd");
  },
  120_000,
);

test.skipIf(NO_DESKTOP)(
  "a person's wheel and reload are recorded without Chrome's shortcut, and closing the window saves",
  async () => {
    const cwd = scratchFolder("project");
    const { person, xdotool } = await newPerson();
    const url = site.route(
      "/long",
      `<button data-spot=fixed style="position: fixed">Go</button><p style="height: 9000px">${measuring}`,
    );
    const recorder = await startRecording(person, cwd, ["flow.yaml", url, "--json"]);
    await xdotool("mousemove", ...(await place("fixed")), "click", 1);
    await recorder.shows("click");
    await xdotool("click", 5);
    await recorder.shows("scroll");
    await xdotool("key", "ctrl+r");
    await recorder.shows("navigate reload");
    await xdotool("key", "ctrl+w");
    const { code, stdout } = await recorder.ended();
    await person.stop();
    expect([code, JSON.parse(stdout)]).toEqual([
      0,
      { saved: "flow.yaml", stepCount: 3, secrets: [], files: [], warnings: [] },
    ]);
    expect(readFileSync(join(cwd, "flow.yaml"), "utf8")).toMatch(/type: scroll, args: \{deltaX: 0, deltaY: [1-9]/);
  },
);

describe("a flow file", () => {
  const user = sharedUser();
  const cwd = scratchFolder("flows");
  const url = site.route(
    "/form",
    `<form action=/done><input name=code aria-label=Code><input name=q type=password aria-label=Password
      oninput="for (const echo of document.querySelectorAll('a')) echo.textContent = value"><button>Send</button></form>
      <a href=#>a</a> <a href=#>b</a>`,
  );
  site.route("/done", "Done");
  const replay = (content, env = {}, flags = []) => {
    writeFileSync(join(cwd, "flow.yaml"), content);
    return user.cli(["browser", "replay", "flow.yaml", "--json", ...flags], { cwd, env });
  };
  const flow = (...steps) => `version: 1\nurl: ${url}\nsteps:\n${steps.map((step) => `  - ${step}\n`).join("")}`;
  const typeSecret = (name) => `{type: type, name: ${name}, args: {secret: PASSWORD}}`;

  test("may be edited and saved on Windows, and what looks like a number stays as it is written", async () => {
    const text = flow(
      "type: type # edited\n    name: Code\n    args:\n      text: 007.50",
      "{type: click, name: Send}",
    );
    const { data } = await replay(Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le"));
    expect(data).toEqual({ status: "completed", stepCount: 2 });
    expect(site.received("/done").at(-1).search).toBe("?code=007.50&q=");
  });

  test.each([
    [flow("{type: click, name: Send}", "{type: clik, name: Send}"), /line 5: type: /],
    [flow("{type: click, name: Send}", "type: click\n    nmae: Send"), /line 6: unknown argument .*nmae/],
    [flow("{type: click, name: Send}", "{type: click, args: {buton: left}}"), /line 5: .*buton/],
    [flow("{type: type, name: Code, args: {text: Hello, world}}"), /line 4: world has no value/],
    [flow("type: click\n    selector: #send"), /line 5: selector has no value/],
    [flow("{type: type, name: Code, args: {text: *x}}"), /line 4: .*needs quotes/],
    [flow("{type: click, name: Send}", typeSecret("Password")), /line 5: the flow needs LATTICES_SECRET_PASSWORD/],
    [flow("{type: click, name: Send}", "{type: set_file_input, args: {files: [a.txt]}}"), /line 5: .*no file a.txt/],
    [flow("{type: type, args: {text: lost}}"), /line 4: .*names no field/],
    [Buffer.from(flow("{type: type, name: Code, args: {text: Zoë}}"), "latin1"), /line 4: this is not UTF-8/],
    ["version: 2\nsteps: []", /line 1: version 2 needs a newer lattices/],
    ["", /line 1: a flow begins with `version: 1`/],
  ])("that is wrong names its line, and nothing is opened (%#)", async (text, message) => {
    const before = site.received("/form").length;
    const { code, data } = await replay(text);
    expect([code, data.message]).toEqual([1, expect.stringMatching(message)]);
    expect(site.received("/form")).toHaveLength(before);
  });

  test.each([
    ["280,000 steps", flow() + "  - {type: click, name: a}\n".repeat(280_000), "line 1005: a flow has 1,000 steps"],
    ["as many in JSON", JSON.stringify({ version: 1, steps: Array(280_000).fill({ type: "click" }) }), "1,000 steps"],
    ["60,000 keys", Array.from({ length: 60_000 }, (_, index) => `k${index}: 1\n`).join(""), "1,000 steps"],
    ["lists in lists", `steps: ${"[".repeat(7_000_000)}`, "nested"],
    ["long lists as steps", flow() + `  - [${"1,".repeat(900)}]\n`.repeat(990), "more YAML"],
  ])("with %s is refused before it fills the memory", async (_name, text, message) => {
    writeFileSync(join(cwd, "huge.yaml"), text);
    // On Linux a process starts with its parent's peak memory, so a small process starts this one.
    const measure = `const { stdout, resourceUsage } = Bun.spawnSync([process.argv[1], "browser", "replay", "huge.yaml", "--json"]);
      console.log(JSON.stringify([JSON.parse(stdout), resourceUsage.maxRSS]));`;
    const [reply, peak] = await Bun.spawn([process.execPath, "-e", measure, BINARY], {
      env: user.env,
      cwd,
    }).stdout.json();
    expect(reply).toMatchObject({ error: "limit_exceeded", message: expect.stringContaining(message) });
    expect(peak).toBeWithin(10 * 2 ** 20, 300 * 2 ** 20);
  });

  test("may have 1,000 of the longest steps, and no more", async () => {
    const gesture = `{type: pointer_action, args: {actions: [${Array(25).fill("{type: move, x: 1, y: 1}").join(", ")}]}}`;
    const ending = (count) => `${flow(...Array(count - 1).fill(gesture), typeSecret("Password"))}  # The end\n`;
    expect((await replay(ending(1000))).data.message).toContain("line 1003: the flow needs");
    expect((await replay(ending(1001))).data.error).toBe("limit_exceeded");
  });

  test("that fails exits 1 with its line, and no secret is in the error, even one that the page shows", async () => {
    const env = { LATTICES_SECRET_PASSWORD };
    const failed = await replay(flow(typeSecret("Password"), "{type: click, selector: a}"), env);
    expect(failed.code).toBe(1);
    expect(failed.data).toMatchObject({ error: "ambiguous", failedStepIndex: 1, completedSteps: 1 });
    expect(failed.data.message).toStartWith("flow.yaml, line 5: Step 2 of 2 failed");
    expect(failed.stdout + failed.stderr).not.toContain("w0rd");
    const long = { LATTICES_SECRET_PASSWORD: `w0rd${"-long".repeat(30)}` };
    const cut = await replay(flow(typeSecret("Password"), "{type: click, selector: a}"), long);
    expect([cut.data.error, cut.stdout.includes("w0rd")]).toEqual(["ambiguous", false]);
    expect((await replay(flow(typeSecret("Code")), env)).data.error).toBe("policy_denied");
  });

  test("stops at Ctrl+C, with no further step", async () => {
    writeFileSync(
      join(cwd, "slow.yaml"),
      flow("{type: hover, name: Send}", "{type: wait_for, args: {text: never}}", "{type: click, name: Send}"),
    );
    const before = site.received("/done").length;
    const child = Bun.spawn([BINARY, "browser", "replay", "slow.yaml", "--json"], {
      env: user.env,
      cwd,
      stderr: "pipe",
    });
    await child.stderr.getReader().read();
    child.kill("SIGINT");
    expect([await child.exited, (await child.stdout.json()).error]).toEqual([1, "cancelled"]);
    expect(site.received("/done")).toHaveLength(before);
  });

  test("is recorded from a terminal session too, and replaces no file unasked", async () => {
    const browser = (...args) => user.cli(["browser", ...args, "--session", "recorded"], { cwd });
    writeFileSync(join(cwd, "kept.yaml"), "mine");
    expect((await browser("record", "kept.yaml")).stderr).toContain("kept.yaml already exists");
    const idle = await startRecording(user, cwd, ["kept.yaml", url, "--force", "--session", "recorded"]);
    idle.interrupt();
    expect((await idle.ended()).code).toBe(1);
    expect(readFileSync(join(cwd, "kept.yaml"), "utf8")).toBe("mine");

    const recorder = await startRecording(user, cwd, ["new.yaml", "--session", "recorded"]);
    await browser("fill", "Code", "no, #1: {a}");
    await browser("click", "Send");
    await browser("close");
    expect((await recorder.ended()).code).toBe(0);
    await browser("close", "--scope", "browser");
    expect((await user.cli(["browser", "replay", "new.yaml"], { cwd })).code).toBe(0);
    const [recorded, replayed] = site.received("/done").slice(-2);
    expect([recorded.search, replayed.search]).toEqual(Array(2).fill("?code=no%2C+%231%3A+%7Ba%7D&q="));
  });
});
