import { expect, test } from "bun:test";
import { DOOMED, gate, usePages } from "../support/pages.ts";
import { html, until } from "../support/site.ts";

const { site, call, fail, open, page, hits } = usePages();

let serial = 0;
async function pay(headers = {}) {
  const path = `/pay${++serial}`;
  const url = site.route(path, ({ method }) => html(method === "POST" ? "Receipt" : "Nothing paid", { headers }));
  await open(`<form method=post action="${url}"><button>Pay</button></form>`);
  await call("click", { name: "Pay" });
  return { url, posts: () => site.received(path).filter(({ method }) => method === "POST").length };
}

test("a reload of a form's answer asks first, and sends the form again only when accepted", async () => {
  const { posts } = await pay();
  expect((await call("open", { go: "reload" })).dialog.type).toBe("resubmit");
  await call("dialog", { action: "dismiss" });
  expect([(await call("snapshot")).page, posts()]).toEqual(["Receipt\n", 1]);
  await call("open", { go: "reload" });
  expect((await call("open", { go: "reload" })).dialog.type).toBe("resubmit");
  expect(posts()).toBe(1);
  expect((await call("dialog", { action: "accept" })).page).toBe("Receipt\n");
  expect(posts()).toBe(2);
});

test("going back to a form's answer, or opening its address, does not send the form", async () => {
  const { url, posts } = await pay({ "cache-control": "no-store" });
  await open("Elsewhere");
  expect((await fail("open", { go: "back" })).next).toContain("answered a form");
  expect((await call("open", { go: "reload" })).dialog.type).toBe("resubmit");
  expect((await call("open", { url })).page).toBe("Nothing paid\n");
  expect((await call("open", { go: "reload" })).dialog).toBeUndefined();
  expect(posts()).toBe(1);
});

test("download does not pass off another document as a form's answer", async () => {
  const { url } = await pay();
  expect((await fail("download")).message).toContain("answer to a form");
  expect(site.received(new URL(url).pathname)).toHaveLength(1);
});

test("download waits for a navigation that is under way, and saves where it leads", async () => {
  const { promise: held, resolve: release } = Promise.withResolvers();
  site.route("/slow-report", () => held.then(() => html("The report")));
  await open('<a href="/slow-report">Report</a>');
  expect((await call("click", { name: "Report", ...DOOMED })).pending).toEqual([
    `navigation to ${site.url("/slow-report")}`,
  ]);
  const saving = call("download");
  await call("tabs");
  release();
  expect(await Bun.file((await saving).download.savedPath).text()).toContain("The report");
});

test.each([
  ["at once", "hit(value); value = ''", ""],
  ["a moment later", "setTimeout(hit, 200, value); value = ''", "onkeydown=''"],
  ["and listens for keys", "hit(value); value = ''", "onkeydown=''"],
])("a field that sends its value %s and empties itself is filled once", async (_name, script, more) => {
  await open(`<input aria-label=Code ${more} oninput="if (value.length == 6) { ${script} }" onchange="hit('change')">`);
  const reply = await call("fill", { name: "Code", value: "123456" });
  expect([hits(), reply.kept]).toEqual([["123456"], undefined]);
  expect(reply.emptied).toContain("Do not enter it again");
});

test("a tag box gets one tag, and loses none", async () => {
  await open(`<p id=tags><b>red</b></p><input aria-label=Tag onkeydown="event.key === 'Backspace' && !value && tags.lastChild.remove()"
    oninput="if (value.endsWith(',')) { tags.append(' ' + value); value = '' }">`);
  await call("fill", { name: "Tag", value: "blue," });
  await call("fill", { name: "Tag", value: "" });
  expect((await call("snapshot")).page).toStartWith("red blue,\n");
});

test("typing that runs out of time between keys does not say to try again", async () => {
  await open("<input aria-label=Chat oninput=hit(value)>");
  const reply = await fail("type", { name: "Chat", text: "hello", delayMs: 1000, waitMs: 2500 });
  expect([reply.error, hits()[0]]).toEqual(["outcome_unknown", "h"]);
});

test("typing with a delay sends each key once, in order, and none sooner than asked", async () => {
  await open(`<input aria-label=Chat onkeydown="times.push(event.timeStamp)"><script>const times = []</script>
    <button onclick="hit(JSON.stringify([document.querySelector('input').value, times]))">Send</button>`);
  await call("type", { name: "Chat", text: "hello", delayMs: 100 });
  await call("click", { name: "Send" });
  const [value, times] = JSON.parse(hits()[0]);
  // Load can only lengthen a pause. The margin is for the clocks' rounding.
  const pauses = times.slice(1).map((time, index) => time - times[index] > 90);
  expect([value, pauses]).toEqual(["hello", [true, true, true, true]]);
});

const boxes = (attributes, passOn) =>
  `<form oninput="const next = event.target.nextElementSibling; ${passOn}">${`<input ${attributes} style=width:30px>`.repeat(6)}<button type=button onclick="hit([...form.elements].map((box) => box.value).join(''))">Check</button></form>`;

test.each([
  ["after 10 ms", boxes("maxlength=1", "setTimeout(() => next.focus(), 10)")],
  ["with the next frame", boxes("maxlength=1", "requestAnimationFrame(() => next.focus())")],
  ["after 150 ms, and state no length", boxes("", "setTimeout(() => next.focus(), 150)")],
])("code boxes that pass the focus on %s get every digit", async (_name, body) => {
  for (const [tool, args] of [
    ["type", { text: "481526" }],
    ["fill", { value: "481526" }],
  ]) {
    await open(body);
    const reply = await call(tool, { selector: "input", nth: 0, ...args });
    await call("click", { name: "Check" });
    expect([hits(), reply.kept, reply.skipped]).toEqual([["481526"], undefined, undefined]);
  }
});

test("boxes that never pass the focus on are filled one by one, and typing says what was left", async () => {
  await open(boxes("maxlength=1", ""));
  expect((await call("type", { selector: "input", nth: 0, text: "481526" })).skipped).toBe("the last 5 characters");
  await call("fill", { selector: "input", nth: 0, value: "481 526" });
  await call("click", { name: "Check" });
  expect(hits()).toEqual(["481526"]);
});

test("what narrows or guards a fill holds for each of its fields", async () => {
  const inner = page("<input aria-label=City oninput=\"hit('inner')\">");
  await open(`<input aria-label=City oninput="hit('outer')"><iframe src="${inner}"></iframe>
    <table><tr><td>Lamp<td><input aria-label=Count oninput="hit('lamp')"><tr><td>Desk<td><input aria-label=Count oninput="hit('desk')"></table>`);
  await call("fill", { frameSelector: "iframe", fields: [{ name: "City", value: "Oslo" }] });
  await call("fill", { row: "Desk", fields: [{ name: "Count", value: "2" }] });
  expect((await fail("fill", { secret: true, row: "Lamp", fields: [{ name: "Count", value: "4242" }] })).error).toBe(
    "policy_denied",
  );
  expect((await fail("fill", { nth: 1, fields: [{ name: "Count", value: "3" }] })).message).toContain("nth");
  expect(hits()).toEqual(["inner", "desk"]);
});

test("a frameSelector confines a reading, and what narrows an element is not dropped for want of one", async () => {
  await open(`Outer <input autofocus oninput=hit(value)><iframe src="${page("Inner")}"></iframe>`);
  expect((await call("snapshot", { frameSelector: "iframe" })).page).toBe("Inner\n");
  expect((await call("wait_for", { frameSelector: "iframe", text: "Outer", gone: true })).satisfied).toBe(true);
  expect((await fail("type", { frameSelector: "iframe", text: "x" })).error).toBe("invalid_argument");
  expect(hits()).toEqual([]);
});

test("a batch keeps to its own tab while another call opens one", async () => {
  const proceed = gate(site, "/proceed", new Response("Ready"));
  const { tab } = await open(`<button onclick="hit('first'); this.after('Pressed')">Press</button>
    <script>onload = () => setTimeout(() => fetch("/proceed").then(() => document.body.append("Ready")), 600)</script>`);
  const steps = [
    { tool: "eval", args: { expression: "1" } },
    { tool: "wait_for", args: { text: "Ready" } },
    { tool: "click", args: { name: "Press" } },
  ];
  const batch = call("batch", { steps, waitMs: 30_000 });
  await until(() => site.received("/proceed").length);
  const other = await call("open", { url: page(`<button onclick="hit('second')">Press</button>`), newTab: true });
  proceed();
  const reply = await batch;
  expect([reply.tab, hits()]).toEqual([tab, ["first"]]);
  expect(reply.changed).toContain("Pressed");
  await call("close", { tab: other.tab });
});

test("a read-only script cannot act from a promise's callback", async () => {
  await open("<p>Kept</p>");
  const then = "(resolve) => { document.querySelector('p').remove(); resolve(1); }";
  expect((await call("eval", { expression: `({ then: ${then} })` })).value).toEqual({ then });
  const patched = `Object.assign((async () => 1)(), { then: ${then} })`;
  expect((await fail("eval", { expression: patched })).error).toBe("policy_denied");
  expect((await call("eval", { expression: "async () => document.body.innerText" })).value).toBe("Kept");
  expect((await call("eval", { expression: "let a = 1\nif (a) a + 1" })).value).toBe(2);
});
