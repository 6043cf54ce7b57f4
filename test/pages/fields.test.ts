import { beforeAll, expect, test } from "bun:test";
import { join } from "node:path";
import { editingCommands, parseChord } from "../../lib/tab/keys.ts";
import { refOf } from "../support/lattices.ts";
import { plain, usePages } from "../support/pages.ts";
import { scratchFolder } from "../support/scratch.ts";

const { open, call, fail, click, fill, hits, site } = usePages();
const UNICODE = 'Zoë 日本語 👩‍👩‍👧 عربى <b>&amp; "q" \\n';

beforeAll(async () => {
  const outdir = scratchFolder();
  const entrypoints = ["editors.ts", "form.ts"].map((name) => join(import.meta.dir, "widgets", name));
  await Bun.build({
    entrypoints,
    outdir,
    format: "iife",
    conditions: ["production"],
    define: { "process.env.NODE_ENV": '"production"' },
  });
  site.folder("/widgets/", outdir);
});

test("React's state takes every kind of field, and the reply says what it kept instead", async () => {
  const reply = await open('<div id=root></div><script src="/widgets/form.js"></script>');
  const values = {
    name: UNICODE,
    code: "abcdef",
    bio: "one\n\ntwo",
    size: "Large",
    day: "2027-03-04",
    level: 7,
    news: true,
    password: "hunter2-secret",
  };
  const filled = await call("fill", {
    fields: Object.entries(values).map(([name, value]) => ({ ref: refOf(reply, name), value })),
  });
  expect([plain(filled.kept), filled.changed]).toEqual(['[code](textbox e) holds "ABCD"', undefined]);
  await click(reply, "Report");
  expect(JSON.parse(hits()[0])).toEqual({ ...values, code: "ABCD", size: "l", level: "7" });
  // React copies a field's value into its markup.
  const looks = [
    await call("snapshot"),
    await call("query", { selector: "#root", fields: ["outerHTML"] }),
    await call("query", { name: "password", fields: ["value"], attributes: ["value"] }),
  ];
  expect(plain(looks[0].page)).toContain("[password](textbox e filled)");
  expect(looks.map(({ raw }) => raw).join()).not.toContain("hunter2");
  await fill(reply, "name", "");
  await click(reply, "Report");
  expect(JSON.parse(hits()[0]).name).toBe("");
  await click(reply, "Press");
  expect(hits()).toEqual(["pressed"]);
});

test("selects take a label or a value, or several, and name their options when none fits", async () => {
  const reply = await open(`<form onchange="hit([...event.target.selectedOptions].map((o) => o.value))">
    <select aria-label=Country><option value=fr>France<optgroup label=North><option value=se>  Sweden <option disabled>Norway</optgroup></select>
    <select aria-label=Tags multiple><option selected>a<option>b<option>c</select></form>`);
  for (const value of ["sweden", "fr"]) await fill(reply, "Country", value);
  for (const value of [["b", "c"], "a, c", []]) await fill(reply, "Tags", value);
  expect(hits()).toEqual(["se", "fr", "b,c", "a,c", ""]);
  expect(await fail("fill", { name: "Country", value: "Spain" })).toMatchObject({
    error: "not_found",
    next: "Choose from: France|Sweden",
  });
  expect((await fail("fill", { name: "Country", value: "Norway" })).error).toBe("not_actionable");
});

test("dates, times, colours and ranges are set, and a value they would drop is refused with nothing lost", async () => {
  const values = {
    date: "2027-01-31",
    time: "14:30",
    "datetime-local": "2027-01-31T14:30",
    month: "2027-02",
    week: "2027-W05",
    color: "#ff8800",
    range: "30",
    number: "-1.5",
  };
  const reply = await open(
    `<form oninput="hit(event.target.value)">${Object.keys(values)
      .map((type) => `<input type=${type} aria-label=${type}>`)
      .join("")}</form>`,
  );
  for (const [type, value] of Object.entries(values)) expect((await fill(reply, type, value)).kept).toBeUndefined();
  expect(hits()).toEqual(Object.values(values));
  expect(await fail("fill", { name: "date", value: "31/01/2027" })).toMatchObject({
    error: "invalid_argument",
    next: "Write it like 2027-01-31.",
  });
  expect((await fail("fill", { name: "number", value: "many" })).error).toBe("invalid_argument");
  expect(hits()).toEqual([]);
  expect((await fill(reply, "range", 500)).kept).toEndWith('holds "100"');
});

test("masked fields get their digits, by input or by key", async () => {
  const reply =
    await open(`<input id=a aria-label=IMask><input id=b aria-label=Inputmask><input id=c aria-label=Keyed><input aria-label=Short maxlength=3>
    <script src="/npm/imask/dist/imask.min.js"></script><script src="/npm/inputmask/dist/inputmask.min.js"></script>
    <script>IMask(a, { mask: "(000) 000-0000" }); Inputmask("99/99/9999").mask(b);
    let digits = ""; c.onkeydown = (e) => { if (/^\\d$/.test(e.key)) digits += e.key; e.preventDefault(); c.value = digits; }; c.oninput = () => { c.value = digits; };</script>`);
  const kept = async (name, value) => (await fill(reply, name, value)).kept?.split("holds ")[1];
  expect(await kept("IMask", "5551234567")).toBe('"(555) 123-4567"');
  expect(await kept("IMask", "(555) 765-4321")).toBeUndefined();
  expect(await kept("Inputmask", "01022027")).toBe('"01/02/2027"');
  expect(await kept("Inputmask", "03/04/2028")).toBeUndefined();
  expect(await kept("Keyed", "2468")).toBeUndefined();
  expect(await kept("Short", "abcdef")).toBe('"abc"');
  expect((await call("query", { selector: "#c", fields: ["value"] })).value).toBe("2468");
});

test("a web component, a label, a drawn select and a drawn slider are filled through what they wrap", async () => {
  await open(`<x-field></x-field><label id=l for=plain>Plain</label><input id=plain oninput="hit(value)">
    <div role=combobox aria-label=Fruit aria-expanded=false tabindex=0 id=picker onclick="options.hidden = false">Choose</div>
    <ul role=listbox id=options hidden onclick="picker.textContent = event.target.textContent; hidden = true; hit(picker.textContent)"><li role=option>Apple<li role=option>Pear</ul>
    <div role=slider aria-label=Volume aria-valuenow=2 tabindex=0 onkeydown="ariaValueNow = +ariaValueNow + (event.key === 'ArrowRight' ? 1 : -1)">Knob</div>
    <script>const host = document.querySelector("x-field"); host.attachShadow({ mode: "open" }).innerHTML = "<input>"; host.oninput = () => hit(host.shadowRoot.firstChild.value);</script>`);
  const filled = await call("fill", {
    fields: [
      { selector: "x-field", value: "inner" },
      { selector: "#l", value: "labelled" },
      { name: "Fruit", value: "pear" },
      { name: "Volume", value: 5 },
    ],
  });
  expect([filled.kept, hits().sort()]).toEqual([undefined, ["Pear", "inner", "labelled"]]);
  expect((await call("snapshot", { find: "Volume" })).page).toContain('value="5"');
});

test("text never goes to another field, or to what is not one", async () => {
  const reply = await open(
    `<form oninput="hit(event.target.id)"><input id=a aria-label=Slippery onfocus="b.focus()"><input id=b aria-label=Trap><input aria-label=Fixed readonly><button type=button onclick="hit('pressed')">Press</button></form>`,
  );
  expect((await fail("fill", { ref: refOf(reply, "Slippery"), value: "x", waitMs: 1500 })).message).toContain(
    "does not take the focus",
  );
  expect((await fail("fill", { ref: refOf(reply, "Fixed"), value: "x", waitMs: 1500 })).message).toEndWith(
    "is read-only.",
  );
  expect((await fail("fill", { ref: refOf(reply, "Press"), value: "x" })).message).toEndWith("is not a field.");
  await click(reply, "Press");
  expect((await fail("type", { text: "a b" })).error).toBe("not_actionable");
  expect(hits()).toEqual(["pressed"]);
});

const asset = (path) =>
  path.endsWith(".css") ? `<link rel=stylesheet href="/npm/${path}">` : `<script src="/npm/${path}"></script>`;
const bundled = (name) => `<script src="/widgets/editors.js"></script><script>read = editors.${name}(box)</script>`;
const PROSE = `${UNICODE}\nsecond line`;
const CODE = `if (a) {\n  b("${UNICODE}");\n\n}\n${Array.from({ length: 80 }, (_, index) => `line(${index});`).join("\n")}`;

test.each([
  [
    "a bare contenteditable",
    PROSE,
    "<script>box.contentEditable = true; read = () => box.innerText.trimEnd()</script>",
  ],
  [
    "Quill",
    PROSE,
    `${asset("quill/dist/quill.snow.css")}${asset("quill/dist/quill.js")}<script>const quill = new Quill(box, { theme: "snow" }); read = () => quill.getText().trimEnd()</script>`,
  ],
  ["ProseMirror", PROSE, asset("prosemirror-view/style/prosemirror.css") + bundled("prosemirror")],
  ["Lexical", PROSE, bundled("lexical")],
  ["CodeMirror 6", CODE, bundled("codemirror")],
  [
    "CodeMirror 5",
    CODE,
    `${["lib/codemirror.css", "lib/codemirror.js", "addon/edit/closebrackets.js"].map((path) => asset(`codemirror5/${path}`)).join("")}<script>const cm = CodeMirror(box, { autoCloseBrackets: true, lineNumbers: true }); read = () => cm.getValue()</script>`,
  ],
  [
    "Monaco",
    CODE,
    `${asset("monaco-editor/min/vs/loader.js")}<script>require.config({ paths: { vs: "/npm/monaco-editor/min/vs" } }); require(["vs/editor/editor.main"], () => { const editor = monaco.editor.create(box, { language: "c" }); read = () => editor.getValue(); })</script>`,
  ],
])("%s holds exactly what is filled and typed", async (_editor, text, mount) => {
  await open(`<button onclick="hit(read())">Read</button><div id=box style="height:300px"></div>${mount}`);
  await call("wait_for", { role: "textbox", nth: 0, waitMs: 30_000 });
  const ref = (await call("snapshot", { selector: "#box" })).page.match(/textbox (e\d+)/)[1];
  await call("fill", { ref, value: "old text\nto replace" });
  expect((await call("fill", { ref, value: text })).kept).toBeUndefined();
  await call("click", { name: "Read" });
  await call("type", { ref, text: " end" });
  await call("click", { name: "Read" });
  await call("fill", { ref, value: "short" });
  expect((await call("snapshot", { selector: "#box" })).page).toContain('value="short"');
  expect((await call("fill", { ref, value: "" })).kept).toBeUndefined();
  await call("click", { name: "Read" });
  expect(hits()).toEqual([text, `${text} end`, ""]);
});

test("typing adds key by key, clears only when asked, and a newline submits only a one-line field", async () => {
  const reply =
    await open(`<form onsubmit="hit(q.value + '|' + note.value + '|' + keys); return false"><input id=q type=email aria-label=Email value="a" onkeydown="keys += event.key" formnovalidate>
    <textarea id=note aria-label=Note onkeydown="event.key === 'Enter' && hit('sent early')">old</textarea><button formnovalidate>Go</button></form><script>let keys = ""</script>`);
  await call("type", { ref: refOf(reply, "Note"), text: "x\ny😀", clearFirst: true });
  expect(plain((await call("type", { ref: refOf(reply, "Email"), text: "B@" })).typed)).toBe(
    '[Email](textbox e value="aB@")',
  );
  await call("type", { text: "c\n" });
  expect(hits()).toEqual(["aB@c|x\ny😀|B@cEnter"]);
});

test("keys and chords reach the page as a keyboard sends them", async () => {
  const reply = await open(
    `<input aria-label=One value="some text" onkeydown="/^(Control|Shift|Meta|Alt)$/.test(event.key) || hit([event.key, event.code, event.ctrlKey, event.shiftKey])"><input aria-label=Two>`,
  );
  await call("press_key", { key: "ctrl+A", ref: refOf(reply, "One") });
  await call("press_key", { key: "é" });
  await call("press_key", { key: "1", modifiers: ["Shift"] });
  expect((await call("press_key", { key: "+" })).changed).toContain('value="é!+"');
  expect(plain((await call("press_key", { key: "Tab" })).focused_element)).toBe("[Two](textbox e)");
  expect(hits()).toEqual([
    `a,KeyA,${process.platform !== "darwin"},false`,
    "é,,false,false",
    "!,Digit1,false,true",
    "+,Equal,false,true",
    "Tab,Tab,false,false",
  ]);
  expect((await fail("press_key", { key: "hello" })).error).toBe("invalid_argument");
});

test("on macOS, select-all names its edit, whichever modifier is given", () => {
  for (const key of ["Control+a", "Meta+a", "cmd+A"])
    expect(editingCommands(parseChord(key, [], "darwin"), "darwin")).toEqual(["selectAll"]);
  expect(editingCommands(parseChord("Control+a", [], "linux"), "linux")).toEqual([]);
});

test("looking for listeners leaves the page's memory sound", async () => {
  const quill = `<button onclick="1">Read</button><div id=box></div>${asset("quill/dist/quill.js")}<script>new Quill(box, { theme: "snow" })</script>`;
  for (const body of [quill, `<iframe src="${site.page(quill)}"></iframe>`]) {
    await open(body);
    for (let look = 0; look < 3; look++) await call("snapshot");
    // Enough garbage to bring on a full collection.
    const churn =
      "<script>const kept = []; for (let i = 0; i < 300; i++) kept[i % 40] = Array.from({ length: 20000 }, () => ({})); document.write('Alive')</script>";
    expect((await open(churn)).page).toBe("Alive\n");
  }
});

test("a focus trap that acts a moment later gets no text", async () => {
  await open(
    `<input type=password aria-label=Out><input id=i aria-label=In oninput="hit(value)"><script>addEventListener("focusin", (e) => e.target !== i && setTimeout(() => i.focus()))</script>`,
  );
  expect((await fail("fill", { name: "Out", value: "hunter2xyz", waitMs: 1500 })).message).toContain(
    "does not take the focus",
  );
  expect((await fail("type", { name: "Out", text: "hunter2xyz", waitMs: 1500 })).error).toBe("not_actionable");
  expect(hits()).toEqual([]);
});

test("a fill is committed once, so what the page does on change is read back", async () => {
  const reply = await open(
    `<input aria-label=Amount onchange="value = Math.min(5, value)"><input aria-label=Note onchange="hit(value)"><button>Leave</button>`,
  );
  expect((await fill(reply, "Amount", "99")).kept).toEndWith('holds "5"');
  await fill(reply, "Note", "once");
  expect(hits()).toEqual(["once"]);
  await click(reply, "Leave");
  expect(hits()).toEqual([]);
});

test("a code is typed across boxes that pass the focus on", async () => {
  await open(
    `<form oninput="event.target.nextElementSibling.focus()">${"<input maxlength=1 value=0 onfocus=select()>".repeat(4)}<button type=button onclick="hit([...form.elements].map((box) => box.value).join(''))">Check</button></form>`,
  );
  await call("type", { selector: "input", nth: 0, text: "5678", clearFirst: true });
  await call("click", { name: "Check" });
  expect(hits()).toEqual(["5678"]);
});

test("a password that the page repeats stays out of every reply", async () => {
  const reply = await open(
    `<input id=pw type=password aria-label=Password oninput="echo.textContent = document.title = 'Is ' + value"><p id=echo></p><button onclick="alert(pw.value)">Tell</button>`,
  );
  const replies = [
    await fill(reply, "Password", "hunter2xyz"),
    await call("tabs"),
    await click(reply, "Tell"),
    await call("dialog", { action: "accept" }),
  ];
  expect([replies[0].changed, replies[0].kept]).toEqual(["+ Is ***\n", undefined]);
  expect(replies.map(({ raw }) => raw).join()).not.toContain("hunter2");
});

test("a field that watches keys, or unlocks on focus, is filled, and typing keeps a nameless field's ref", async () => {
  const reply = await open(
    `<input aria-label=Keyed onkeyup="hit(value)"><input aria-label=Locked readonly onfocus="readOnly = false"><div><input value=ab><input></div>`,
  );
  for (const name of ["Keyed", "Locked"]) expect((await fill(reply, name, "x")).kept).toBeUndefined();
  expect(hits()).toEqual(["x"]);
  await call("type", { ref: refOf(reply, ""), text: "c" });
  expect((await call("type", { ref: refOf(reply, ""), text: "d" })).typed).toContain('value="abcd"');
});
