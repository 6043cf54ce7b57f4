import { beforeAll, expect, test } from "bun:test";
import { refOf, sharedUser } from "../support/lattices.ts";
import { DOOMED } from "../support/pages.ts";
import { startSite } from "../support/site.ts";

const site = startSite();
let agent;
beforeAll(async () => {
  agent = await sharedUser().connect();
});

const open = (body) => agent.call("open", { url: site.page(body) });
const textOf = async (selector) => (await agent.call("query", { selector, fields: ["innerText"] })).innerText;

const CARD = `<div id=card draggable=true ondragstart="event.dataTransfer.setData('text/plain', 'card 7')">Card</div>`;
const zone = (style = "") => `<div id=zone style="height:80px;${style}" ondragover="event.preventDefault()"
  ondrop="event.preventDefault(); this.textContent = 'got ' + event.dataTransfer.getData('text/plain')">Zone</div>`;

test("an HTML drag carries its data to a target that is far below, and the next click works", async () => {
  await open(`${CARD}<button onclick="this.textContent='Pressed'">Press</button>${zone("margin-top:3000px")}`);
  const reply = await agent.call("drag_element", { selector: "#card", targetSelector: "#zone" });
  expect(reply.changed).toContain("got card 7");
  expect(reply.refused).toBeUndefined();
  expect((await agent.call("click", { name: "Press" })).changed).toContain("Pressed");
});

test("an HTML drag to what takes no drop says so, and the next one does not", async () => {
  await open(`${CARD}<p>Plain</p>${zone()}`);
  expect((await agent.call("drag_element", { selector: "#card", targetSelector: "p" })).refused).toContain("no drop");
  const reply = await agent.call("drag_element", { selector: "#card", targetSelector: "#zone" });
  expect([reply.refused, await textOf("#zone")]).toEqual([undefined, "got card 7"]);
});

test("a drop zone may appear only once the drag has begun", async () => {
  await open(
    `${CARD}${zone("display:none")}<script>ondragstart = () => setTimeout(() => zone.style.display = "")</script>`,
  );
  await agent.call("drag_element", { selector: "#card", targetSelector: "#zone" });
  expect(await textOf("#zone")).toBe("got card 7");
});

test("a target that stays hidden gets no drop", async () => {
  await open(
    `${CARD}${zone("display:none")}<p id=log></p><script>ondragend = (e) => log.append("ended " + e.dataTransfer.dropEffect)</script>`,
  );
  expect((await agent.fail("drag_element", { selector: "#card", targetSelector: "#zone" })).error).toBe(
    "not_actionable",
  );
  await agent.call("wait_for", { text: "ended none" });
});

test("a drag works inside a frame of another site", async () => {
  await open(`<h1>Board</h1><iframe src="${site.page(CARD + zone(), "other.test")}"></iframe>`);
  await agent.call("drag_element", { selector: "#card", targetSelector: "#zone", frameSelector: "iframe" });
  expect(await textOf("#zone")).toBe("got card 7");
});

test("a drop that opens a dialog is reported, and the page goes on after it", async () => {
  await open(`${CARD}${zone()}<script>addEventListener("drop", () => zone.append(confirm("Move it?")))</script>`);
  const reply = await agent.call("drag_element", { selector: "#card", targetSelector: "#zone" });
  expect(reply.dialog.message).toBe("Move it?");
  await agent.call("dialog", { action: "accept" });
  expect(await textOf("#zone")).toBe("got card 7true");
});

test("a drag goes from a page into its frame", async () => {
  await open(`${CARD}<iframe src="${site.page(zone())}"></iframe>`);
  await agent.call("drag_element", { selector: "#card", targetSelector: "#zone" });
  expect(await textOf("#zone")).toBe("got card 7");
});

test.each([
  ["HTML drags", {}],
  ["HTML drags, animated", { animation: 150 }],
  ["pointer events", { forceFallback: true }],
  ["pointer events, animated and delayed", { forceFallback: true, animation: 150, delay: 100 }],
])("SortableJS on %s reorders a list and moves between lists", async (_name, options) => {
  const items = (names) => names.map((name) => `<li id=${name} style="padding:12px">${name}</li>`).join("");
  await open(`<script src=/npm/sortablejs/Sortable.min.js></script><style>ul { float: left; width: 200px }</style>
    <ul id=left>${items(["a", "b", "c", "d"])}</ul><ul id=right>${items(["z"])}</ul>
    <script>for (const list of [left, right]) Sortable.create(list, { group: "g", ...${JSON.stringify(options)} })</script>`);
  expect((await agent.call("drag_element", { selector: "#a", targetSelector: "#c" })).refused).toBeUndefined();
  expect((await textOf("#left")).split(/\s+/)).toEqual(["b", "c", "a", "d"]);
  expect((await agent.call("drag_element", { selector: "#d", targetSelector: "#b" })).refused).toBeUndefined();
  expect((await textOf("#left")).split(/\s+/)).toEqual(["d", "b", "c", "a"]);
  expect((await agent.call("drag_element", { selector: "#c", targetSelector: "#z" })).refused).toBeUndefined();
  expect((await textOf("#right")).split(/\s+/).sort()).toEqual(["c", "z"]);
});

const PAD = `<button style="width:100px;height:40px">Knob</button><p id=log></p><script>
  for (const type of ["pointerdown", "pointerup"])
    addEventListener(type, (e) => log.append([type, e.button, e.clientX, e.clientY].join(" ") + ";"));
  oncontextmenu = () => false</script>`;

test("a drag from a ref ends on the very point that was named", async () => {
  const page = await open(PAD);
  const reply = await agent.call("drag_element", { ref: refOf(page, "Knob"), targetX: 300, targetY: 200 });
  expect(reply.dragged).toContain("Knob");
  expect(await textOf("#log")).toBe("pointerdown 0 58 28;pointerup 0 300 200;");
});

test("pointer actions run in order, with any button", async () => {
  await open(PAD);
  const actions = [
    { type: "move", selector: "button" },
    { type: "down", button: "right" },
    { type: "pause", durationMs: 5 },
    { type: "move", x: 150, y: 90 },
    { type: "up", button: "right" },
  ];
  expect((await agent.call("pointer_action", { actions })).actionCount).toBe(5);
  expect(await textOf("#log")).toBe("pointerdown 2 58 28;pointerup 2 150 90;");
});

test("pointer actions make an HTML drag", async () => {
  await open(CARD + zone());
  const actions = [
    { type: "move", selector: "#card" },
    { type: "down" },
    { type: "move", selector: "#zone" },
    { type: "up" },
  ];
  await agent.call("pointer_action", { actions });
  expect(await textOf("#zone")).toBe("got card 7");
});

test("a gesture that cannot be finished sends nothing", async () => {
  await open(PAD);
  const [move, down, up] = [{ type: "move", x: 20, y: 20 }, { type: "down" }, { type: "up" }];
  for (const actions of [
    [down, up],
    [move, down],
    [move, up],
    [move, down, down, up],
    [move, down, { type: "move" }, up],
    [move, down, { type: "move", x: 5 }, up],
    [move, down, { type: "move", x: 9000, y: 5 }, up],
    [move, down, { type: "pause", durationMs: 50_000 }, up],
  ])
    expect((await agent.fail("pointer_action", { actions })).error).toBe("invalid_argument");
  expect((await agent.fail("pointer_action", { actions: Array(26).fill(move) })).error).toBe("limit_exceeded");
  expect((await agent.fail("drag_element", { selector: "button" })).error).toBe("invalid_argument");
  const lost = await agent.fail("drag_element", { selector: "button", targetSelector: "#none", ...DOOMED });
  expect(lost.error).toBe("not_found");
  expect(await textOf("#log")).toBe("");
});
