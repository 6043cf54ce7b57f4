import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { refOf, sharedUser } from "../support/lattices.ts";
import { scratchFolder } from "../support/scratch.ts";
import { startSite, until } from "../support/site.ts";

const site = startSite();
const uploads = scratchFolder("uploads");
writeFileSync(join(uploads, "note.txt"), "a note");
let agent;

beforeAll(async () => {
  agent = await sharedUser().connect({ env: { LATTICES_UPLOAD_ROOTS: uploads } });
});
afterAll(() => agent.close());

let heard = [];
site.route("/tell", async (request) => {
  heard.push(await request.text());
  return "";
});
/** A page that reports to the server in order, and before the action is over. */
const telling = (body) => `<script>function tell(what) {
  const request = new XMLHttpRequest(); request.open("POST", "/tell", false); request.send(what) }</script>${body}`;

/** Records `perform`, replays the steps as they were returned in a fresh load, and expects the same to happen. */
async function roundTrip(url, perform, { before = () => {}, secrets = undefined } = {}) {
  const page = await agent.call("open", { url });
  heard = [];
  await agent.call("start_recording");
  await perform(page).finally(() => agent.call("stop_recording"));
  const recording = await agent.call("get_recording");
  const recorded = heard;
  heard = [];
  before();
  const replay = await agent.call("start_replay", { url: recording.url, steps: recording.steps, secrets, wait: true });
  expect(replay, recording.raw + replay.raw).toMatchObject({
    status: "completed",
    completedSteps: recording.stepCount,
  });
  expect(heard, recording.raw).toEqual(recorded);
  return { steps: recording.steps, warnings: recording.warnings, raw: recording.raw, told: heard };
}

const act = async (...calls) => {
  for (const [tool, args] of calls) await agent.call(tool, args);
};

describe("what an agent does is replayed", () => {
  test("every kind of field, and a password as a placeholder", async () => {
    site.route("/sent", async (request) => {
      heard.push(await request.text());
      return "<h1>Sent</h1>";
    });
    const url = site.page(`<form method=post action=/sent onsubmit="this.story.value = editor.innerText">
      <label>Name <input name=n value=old></label> <label>Your password <input name=p type=password></label>
      <label>Card <input name=card autocomplete=cc-number></label>
      <label>Size <select name=s><option>S<option>M</select></label> <label>Day <input name=d type=date></label>
      <label><input name=c type=checkbox> Gift</label> <label>Notes <textarea name=t></textarea></label>
      <div id=editor contenteditable role=textbox aria-label=Story></div><input type=hidden name=story><button>Send</button></form>`);
    const { steps, raw, told } = await roundTrip(
      url,
      () =>
        act(
          ["type", { name: "Name", text: "Ada", clearFirst: true }],
          ["type", { name: "Your password", text: "hunter-22" }],
          ["fill", { name: "Card", value: "4111111111111111" }],
          ["fill", { name: "Size", value: "M" }],
          ["fill", { name: "Day", value: "2027-01-31" }],
          ["fill", { name: "Gift", value: true }],
          ["type", { name: "Notes", text: "one" }],
          ["press_key", { key: "Enter" }],
          ["type", { text: "two" }],
          ["fill", { name: "Story", value: "Once" }],
          ["press_key", { name: "Name", key: "Enter" }],
        ),
      { secrets: { YOUR_PASSWORD: "hunter-22", CARD: "4111111111111111" } },
    );
    expect(told).toEqual(["n=Ada&p=hunter-22&card=4111111111111111&s=M&d=2027-01-31&c=on&t=one%0D%0Atwo&story=Once"]);
    expect(raw).not.toMatch(/hunter|4111/);
    expect(steps).toEqual([
      { type: "type", role: "textbox", name: "Name", args: { text: "Ada" } },
      { type: "type", role: "textbox", name: "Your password", args: { secret: "YOUR_PASSWORD" } },
      { type: "type", role: "textbox", name: "Card", args: { secret: "CARD" } },
      { type: "fill", role: "combobox", name: "Size", args: { value: "M" } },
      { type: "fill", role: "date", name: "Day", args: { value: "2027-01-31" } },
      { type: "click", role: "checkbox", name: "Gift" },
      { type: "type", role: "textbox", name: "Notes", args: { text: "one\ntwo" } },
      { type: "fill", role: "textbox", name: "Story", args: { value: "Once" } },
      { type: "press_key", role: "textbox", name: "Name", args: { key: "Enter" } },
    ]);
  });

  test("fields that take the keys themselves: a mask, a list of tags and an editor", async () => {
    const url = site.page(
      telling(`<input id=day aria-label=Day><div id=box></div>
      <input aria-label=Tags onkeydown="if (event.key === ',') { tell(value); value = ''; return false }
        if (event.key === 'Backspace' && !value) tell('removed a tag')">
      <script src="/npm/inputmask/dist/inputmask.js"></script><script src="/npm/codemirror5/lib/codemirror.js"></script>
      <link rel=stylesheet href="/npm/codemirror5/lib/codemirror.css">
      <script>Inputmask("99/99/9999").mask(day); const code = CodeMirror(box)</script>
      <button onclick="tell(day.value + ' ' + code.getValue())">Read</button>`),
    );
    const { told } = await roundTrip(url, () =>
      act(
        ["type", { name: "Day", text: "01022027" }],
        ["type", { name: "Tags", text: "red,blue," }],
        ["type", { selector: ".CodeMirror", text: "f(xy" }],
        ["press_key", { key: "Backspace" }],
        ["click", { name: "Read" }],
      ),
    );
    expect(told).toEqual(["red", "blue", "01/02/2027 f(x"]);
  });

  test("rows in another order, with controls that have no name", async () => {
    let items = ["Lamp shade", "Lamp", "Chair"];
    const url = site.page(() =>
      telling(
        `<table>${items.map((item, index) => `<tr><td>${index + 1}<td><input type=checkbox id=pick-${index} onclick="tell('pick ${item}')"><td>${item}<td>In stock<td><button onclick="tell('delete ${item}'); this.closest('tr').remove()">Delete</button>`).join("")}</table>`,
      ),
    );
    const { steps, told, warnings } = await roundTrip(
      url,
      (page) => act(["click", { selector: "#pick-2" }], ["click", { ref: refOf(page, "Delete", 1) }]),
      { before: () => (items = ["Lamp", "Chair", "Desk", "Lamp shade"]) },
    );
    expect(told).toEqual(["pick Chair", "delete Lamp"]);
    expect(steps[1]).toEqual({ type: "click", role: "button", name: "Delete", row: "Lamp" });
    expect(warnings).toEqual([]);
  });

  test("navigations, the history, frames and closed shadow roots", async () => {
    const save = (where) => `<button onclick="tell('${where}')">Save</button>`;
    const frame = site.page(telling(`${save("frame")}<input aria-label=Coupon onchange="tell(value)">`), "other.test");
    const second = site.page(
      telling(`${save("top")}<iframe title=Pay src="${frame}"></iframe><p id=host></p><script>
      host.attachShadow({mode: "closed"}).innerHTML = '<input type=password aria-label=PIN onchange="tell(value)"><button onclick="tell(1)">Inner</button>'</script>`),
      "second.test",
    );
    const first = site.page(telling(`<a href="${second}">Next</a>${save("first")}`));
    const { steps, told, raw } = await roundTrip(
      first,
      () =>
        act(
          ["click", { name: "Next" }],
          ["click", { name: "Save", nth: 0 }],
          ["type", { name: "Coupon", text: "TEN" }],
          ["click", { name: "Save", nth: 1 }],
          ["type", { name: "PIN", text: "9876" }],
          ["click", { name: "Inner" }],
          ["open", { go: "back" }],
          ["click", { name: "Save" }],
          ["open", { go: "reload" }],
        ),
      { secrets: { PIN: "9876" } },
    );
    expect(told).toEqual(["top", "TEN", "frame", "9876", "1", "first"]);
    expect(steps.map(({ type }) => type).join(" ")).toBe("click click type click type click navigate click navigate");
    expect(steps[3].frameSelector).toBe('iframe[title="Pay"]');
    expect(raw).not.toContain("9876");
  });

  test("dialogs, popups, and double, right and shift clicks", async () => {
    const popup = site.page(telling(`<button onclick="tell('allowed'); window.close()">Allow</button>`));
    const url = site.page(
      telling(`<button onclick="tell(prompt('Title?'))">Rename</button><button onclick="tell(confirm('Sure?'))">Drop</button>
      <button onclick="window.open('${popup}')">Connect</button>
      <span ondblclick="tell('double')" oncontextmenu="tell('menu'); return false" onclick="event.shiftKey && tell('shift')">Item</span>`),
    );
    const { steps, told } = await roundTrip(url, async ({ tab }) => {
      await act(
        ["click", { name: "Rename" }],
        ["dialog", { action: "accept", text: "New" }],
        ["click", { name: "Drop" }],
        ["dialog", { action: "dismiss" }],
      );
      const { new_tab } = await agent.call("click", { name: "Connect" });
      await act(
        ["click", { name: "Allow", tab: new_tab.tab }],
        ["click", { name: "Item", clickCount: 2, tab }],
        ["click", { name: "Item", button: "right" }],
        ["click", { name: "Item", modifiers: ["Shift"] }],
      );
    });
    expect(told).toEqual(["New", "false", "allowed", "double", "menu", "shift"]);
    expect(steps.at(-3)).toEqual({ type: "click", name: "Item", args: { clickCount: 2 } });
  });

  test("scrolls that were asked for, and hovers that revealed what was pressed", async () => {
    const url = site.page(
      telling(`<style>html {overflow-anchor: none} li ul {display: none} li:hover ul {display: block}</style>
      <ul><li>Products<ul><li><button onclick="tell('lamps')">Lamps</button></ul></ul>
      <div onmouseenter="more.hidden = false"><button>Account</button><p id=more hidden><button onclick="tell('out')">Leave</button></div>
      <div id=log style="height: 100px; overflow: auto"><p style="height: 900px">Lines</div>
      <button style="position: fixed; right: 0; top: 0" onclick="tell(scrollY + ' ' + log.scrollTop)">Where</button>
      <p style="height: 4000px"></p><button onclick="tell('end')">End</button>`),
    );
    const { steps, told } = await roundTrip(url, () =>
      act(
        ["scroll", { selector: "#log", deltaY: 150 }],
        ["scroll", { deltaY: 200 }],
        ["scroll", { deltaY: 100 }],
        ["click", { name: "Where" }],
        ["hover", { name: "Account" }],
        ["click", { name: "Leave" }],
        ["hover", { name: "Products" }],
        ["click", { name: "Lamps" }],
        ["click", { name: "End" }],
      ),
    );
    expect(told).toEqual(["300 150", "out", "lamps", "end"]);
    expect(steps.map(({ type }) => type).join(" ")).toBe("scroll scroll click hover click hover click click");
  });

  test.each([false, true])("a drag in SortableJS (forceFallback: %p)", async (forceFallback) => {
    let items = ["Ant", "Bee", "Cat", "Dog"];
    const url = site.page(() =>
      telling(`<ul id=list>${items.map((item) => `<li style="padding: 12px">${item}`).join("")}</ul>
      <script src="/npm/sortablejs/Sortable.min.js"></script><script>new Sortable(list, {forceFallback: ${forceFallback},
        onEnd: ({item}) => tell(item.textContent + " after " + item.previousElementSibling?.textContent)})</script>`),
    );
    const { steps, told } = await roundTrip(url, () => act(["drag_element", { name: "Ant", targetName: "Cat" }]), {
      before: () => (items = ["Dog", "Ant", "Cat", "Bee"]),
    });
    expect(told).toEqual(["Ant after Cat"]);
    expect(steps).toEqual([{ type: "drag_element", name: "Ant", args: { targetName: "Cat" } }]);
  });

  test("a stroke on a canvas in a frame, and each way to give a file", async () => {
    const canvas = site.page(
      telling(
        `<canvas width=250 height=100 onpointerdown="tell(event.offsetX)" onpointerup="tell(event.offsetX)"></canvas>`,
      ),
    );
    const url = site.page(
      telling(`<iframe src="${canvas}" style="position: fixed; left: 400px; top: 0; border: 0"></iframe>
      <label>Photo <input type=file onchange="tell('photo ' + files[0].name)"></label>
      <p><button onclick="const input = Object.assign(document.createElement('input'), {type: 'file'});
        input.onchange = () => tell('attached ' + input.files[0].name); input.click()">Attach</button>
      <p ondragover="return false" ondrop="tell('dropped ' + event.dataTransfer.files[0].name); return false">Drop here`),
    );
    const files = [join(uploads, "note.txt")];
    const actions = [
      { type: "move", x: 428, y: 40 },
      { type: "down" },
      { type: "move", x: 508, y: 60 },
      { type: "up" },
    ];
    const { steps, told } = await roundTrip(url, () =>
      act(
        ["pointer_action", { actions }],
        ["set_file_input", { name: "Photo", files }],
        ["set_file_input", { name: "Attach", files }],
        ["drag_files", { name: "Drop here", files }],
      ),
    );
    expect(told).toEqual(["20", "100", "photo note.txt", "attached note.txt", "dropped note.txt"]);
    expect(steps[2]).toEqual({ type: "set_file_input", role: "button", name: "Attach", args: { files: ["note.txt"] } });
  });
});

describe("a recording", () => {
  const recorded = async (url, ...calls) => {
    await act(["open", { url }], ["start_recording"], ...calls, ["stop_recording"]);
    return agent.call("get_recording");
  };

  test("holds no secret from a shown password, an address or a prompt, and keeps two sites' passwords apart", async () => {
    const login = `<input id=p type=password aria-label=Password><button onclick="p.type = 'text'">Show</button>
      <button onclick="prompt('Your password?')">Ask</button>`;
    const { raw, steps, warnings } = await recorded(
      `${site.page(login)}?token=s3cret-in-address`,
      ["click", { name: "Show" }],
      ["type", { name: "Password", text: "s3cret-one" }],
      ["open", { url: site.page(login, "other.test") }],
      ["type", { name: "Password", text: "s3cret-two" }],
      ["click", { name: "Ask" }],
      ["dialog", { action: "accept", text: "s3cret-three" }],
    );
    expect(raw).not.toContain("s3cret");
    expect(steps.flatMap(({ args }) => args?.secret ?? [])).toEqual(["PASSWORD", "PASSWORD_2"]);
    expect(warnings).toHaveLength(2);
  });

  test("leaves out what the page does by itself, and says when only a position names an element", async () => {
    const next = site.page("<button>Same</button><button>Same</button>");
    const url = site.page(`<input id=i><button id=other>Other</button><button onclick="other.click(); i.value = 'x';
      i.dispatchEvent(new Event('input', {bubbles: true})); scrollTo(0, 99); location = '${next}'">Go</button><p style="height: 3000px">`);
    const { steps, warnings } = await recorded(url, ["click", { name: "Go" }], ["click", { name: "Same", nth: 1 }]);
    expect(steps).toEqual([
      { type: "click", role: "button", name: "Go" },
      { type: "click", selector: "body > button:nth-of-type(2)", name: "Same" },
    ]);
    expect(warnings).toEqual(["An element is known only by its position in step 2."]);
  });

  test("names the row of a control that has more than a thousand like it", async () => {
    const rows = Array.from({ length: 1100 }, (_, index) => `<li>Order A${index} <button>Ship</button>`);
    const click = ["click", { selector: "li:last-child button", waitMs: 30_000 }];
    const { steps } = await recorded(site.page(`<ul>${rows.join("")}</ul>`), click);
    expect(steps).toEqual([{ type: "click", role: "button", name: "Ship", row: "Order A1099" }]);
  });

  test("holds no navigation that the page makes", async () => {
    const end = site.page("<h1>The end</h1>");
    const refreshing = site.page(`<meta http-equiv=refresh content="0; url=${end}">`);
    const moved = site.page(() => Response.redirect(refreshing));
    const url = site.page(`<a href=#part>Anchor</a><button onclick="history.pushState(0, '', '?2')">Push</button>
      <button onclick="location.hash = 'other'">Hash</button><button onclick="location.reload()">Reload</button>
      <button onclick="history.back()">Back</button><form action="${moved}"><input name=q value="a b"><button>Send</button></form>`);
    const names = ["Anchor", "Push", "Hash", "Back", "Reload", "Send"];
    const { steps } = await recorded(url, ...names.map((name) => ["click", { name }]), [
      "wait_for",
      { text: "The end" },
    ]);
    expect(steps.map(({ name, type }) => name ?? type)).toEqual(names);
  });

  test("is one at a time, hears nothing once stopped, and outlasts its tab", async () => {
    const url = site.page("<button>Go</button>");
    await recorded(url, ["click", { name: "Go" }]);
    await act(["click", { name: "Go" }], ["open", { go: "reload" }], ["click", { name: "Go" }]);
    expect((await agent.call("get_recording")).stepCount).toBe(1);
    expect((await agent.fail("stop_recording")).error).toBe("wrong_state");
    expect((await agent.call("clear_recording")).status).toBe("cleared");
    expect((await agent.fail("clear_recording")).error).toBe("wrong_state");
    expect((await agent.fail("get_recording")).error).toBe("wrong_state");

    await act(["open", { url, newTab: true }], ["start_recording"], ["click", { name: "Go" }]);
    expect((await agent.fail("start_recording")).error).toBe("wrong_state");
    await agent.call("close");
    await until(async () => (await agent.call("get_recording")).status === "stopped");
    expect(await agent.call("get_recording")).toMatchObject({
      stepCount: 1,
      warnings: [expect.stringMatching(/closed/)],
    });
  });
});

test("`row` names a whole text in the element's own row, and never falls to another row", async () => {
  const card = (item) =>
    `<div class=card><h3>${item}</h3><div><i>In stock</i><button onclick="tell('${item}')">Buy</button></div></div>`;
  await agent.call("open", {
    url: site.page(
      telling(`<p><b>Desk</b> is sold out</p><div>${card("Lamp shade")}</div>
      <table><tr><td>Invoice<td>1<td>Paid<tr><td>Invoice<td>2<td><button onclick="tell('pay 2')">Pay</button></table>
      <button>Pay</button>`),
    ),
  });
  heard = [];
  await act(["click", { name: "Buy", row: "lamp SHADE" }], ["click", { name: "Pay", row: "Invoice 2" }]);
  expect(heard).toEqual(["Lamp shade", "pay 2"]);
  for (const target of [
    { name: "Buy", row: "Lamp" },
    { name: "Buy", row: "Desk" },
    { name: "Pay", row: "Paid" },
    { name: "Pay", row: ["Invoice", "1"] },
  ])
    expect((await agent.call("query", target)).count).toBe(0);
});

test("an address that holds a typed password is recorded masked, with a warning", async () => {
  const home = site.page("<h1>Home</h1>");
  const form = `<form action="${home}"><input name=p type=password aria-label=Word><button>Go</button></form>`;
  await agent.call("open", { url: site.page(form), newTab: true });
  await agent.call("start_recording");
  await agent.call("fill", { name: "Word", value: "hush-hush-7" });
  await agent.call("click", { name: "Go" });
  for (const go of ["back", "forward"]) await agent.call("open", { go });
  await agent.call("stop_recording");
  await agent.call("close");
  const { steps, warnings } = await agent.call("get_recording");
  expect(steps.at(-1).args.url).toBe(`${home}?p=***`);
  expect(warnings.join()).toContain("Fill in the masked part");
});
