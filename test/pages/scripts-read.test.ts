import { expect, test } from "bun:test";
import { usePages } from "../support/pages.ts";

const { open, call, attempt, fail, page, hits } = usePages({ env: { LATTICES_EVAL_MODE: "readwrite" } });

const shop = () => `<title>Shop</title><meta name=description content="Lamps and desks">
  <meta name=csrf-token content=Zq81Kd02Lm93Xv74Ab65Qw12><style>:root { --brand: teal } h1::before { content: "*" }</style>
  <h1 id=title class="big top" data-item-id=7 style="color: red">Shop</h1><nav><a href="/a?x=1&y=2#z">A</a> <a href=/b>B</a></nav>
  <form id=order><label>Name <input id=who name=who value=Ada></label><input id=mail name=mail type=email required>
  <select id=size name=size><option value=s>Small<option value=l>Large</select><textarea name=note>Hi</textarea>
  <input type=radio name=pay value=card checked><input type=radio name=pay value=cash><input type=checkbox name=gift>
  <input name=off disabled value=1><input type=hidden name=id value=12><button name=go>Go</button></form>
  <table id=prices><tr><th>Item<th>Price<tr><td>Lamp<td>10.5<tr><td>constructor<td>20</table><p hidden id=gone>Gone</p>
  <svg width=20 height=20><rect id=box width=10 height=5 /></svg><div id=host></div><canvas width=1 height=1></canvas>
  <template><b>Later</b><input value=plain></template><video></video><iframe srcdoc="<p>In<input value=inner>"></iframe>
  <script type=application/ld+json>{"price": 3}</script>
  <script>host.attachShadow({ mode: "open" }).innerHTML = "<i>Shade</i><input value=deep><slot></slot>"; size.value = "l";
  history.replaceState({ step: [1] }, ""); getSelection().selectAllChildren(title);
  for (const type of ["invalid", "formdata"]) addEventListener(type, () => window.heard = type, true)</script>`;

const READINGS = String.raw`
getComputedStyle(title).getPropertyValue("color")
window.getComputedStyle(document.documentElement).getPropertyValue("--brand")
getComputedStyle(title, "::before").content
[...getComputedStyle(title)].length
title.computedStyleMap().get("display").toString()
[title.style.color, title.style.cssText, { ...title.dataset }, [...title.classList], title.classList.contains("big")]
[...document.styleSheets].flatMap((sheet) => [...sheet.cssRules].map((rule) => rule.cssText))
[CSS.supports("display", "grid"), CSS.escape("a b")]
new URL(document.links[0].href).searchParams.get("x")
const url = new URL("/p", location); url.searchParams.set("page", 2); url.hash = "top"; url
[URL.canParse("x"), URL.parse("https://a.test/b").pathname]
Object.fromEntries(new URLSearchParams("a=1&b=2"))
[new URLSearchParams({ a: 1 }).toString(), String(new URLSearchParams(new Map([["b", 2]])))]
const seen = []; new URLSearchParams("a=1").forEach((value, key) => seen.push(key, value)); seen
new URLPattern({ pathname: "/a/:id" }).exec("https://a.test/a/7").pathname.groups
[location.href, String(location), document.URL, document.title, document.readyState, history.state, history.length]
JSON.stringify(location.ancestorOrigins.length)
matchMedia("(min-width: 1px)").matches
[innerWidth, scrollY, devicePixelRatio, visualViewport.scale, navigator.userAgent, navigator.languages, screen]
const { x, y } = title.getBoundingClientRect(); document.elementFromPoint(x + 1, y + 1)
document.elementsFromPoint(20, 30)
[title.checkVisibility(), gone.checkVisibility({ checkOpacity: true }), gone.offsetParent]
[who.validity, mail.validationMessage, mail.labels.length]
performance.getEntriesByType("navigation").map(({ type, name }) => [type, name])
Object.keys(performance.getEntriesByType("navigation")[0].toJSON())
[typeof performance.now(), performance.timing.toJSON().navigationStart]
JSON.stringify(title.getBoundingClientRect())
[title.getBoundingClientRect().toJSON(), title.getClientRects()]
[document.getElementById("who").closest("form").getAttribute("id"), title.matches("h1.big"), order.contains(who)]
[document.getElementsByTagName("td").length, document.getElementsByClassName("big")[0], document.getElementsByName("pay")]
Array.from(document.querySelectorAll("a"), (a) => ({ text: a.textContent, href: a.href }))
const texts = []; document.querySelectorAll("td").forEach((td) => texts.push(td.innerText)); texts
[].slice.call(document.links).map(String)
[...document.querySelectorAll("td").entries()].map(([index, td]) => index + td.innerHTML)
[...prices.rows].slice(1).reduce((sum, row) => sum + Number(row.cells[1].textContent), 0)
const counts = {}; for (const td of document.querySelectorAll("td")) counts[td.innerText] = 1; counts
Object.groupBy(document.querySelectorAll("input"), (input) => input.type)
total = 0; for (cell of document.querySelectorAll("td")) total++; total
[new Set([title, document.querySelector("h1")]).size, title === document.body.querySelector("h1")]
[title instanceof HTMLElement, title instanceof Object, title.constructor.name, title.nodeType === Node.ELEMENT_NODE]
[[...title.attributes].map(({ name, value }) => name + value), title.getAttributeNames(), title.hasAttribute("id")]
[title.compareDocumentPosition(order), title.getRootNode() === document, "value" in who, title.hasOwnProperty("x")]
[size.selectedOptions[0].text, size.options.item(0).value, order.elements.pay.value, order.elements.namedItem("who").value]
[order.outerHTML, document.querySelector("template").innerHTML, prices.getHTML()]
document.querySelector("meta[name=description]").content
[document.querySelector("input[value=cash]").checked, document.querySelectorAll("[value^=ca]:checked").length]
[document.querySelector("option[value=l]:checked").text, who.matches("[value=Ada]"), who.closest("[value]") === who]
document.querySelector("tr:has(td)").innerText
JSON.parse(document.querySelector("script[type*=json]").text).price
[host.shadowRoot.innerHTML, host.shadowRoot.querySelector("input").value, host.shadowRoot.querySelector("slot").assignedNodes()]
[frames[0].document.body.innerText, document.querySelector("iframe").contentDocument.querySelector("input").value]
const found = []; frames[0].document.querySelectorAll("p").forEach((p) => found.push(p)); found
frames[0].getComputedStyle.call(frames[0], frames[0].document.body).margin
const walker = document.createTreeWalker(prices, NodeFilter.SHOW_TEXT); const all = []; while (walker.nextNode()) all.push(walker.currentNode.data); all
document.createTreeWalker(document.body, 1, { acceptNode: (node) => node.localName === "td" ? 1 : 3 }).nextNode().innerText
document.createNodeIterator(document.body, 1, (node) => node.matches("a")).nextNode().text
const range = document.createRange(); range.selectNodeContents(title); [range.getBoundingClientRect(), range.toString()]
const range = new Range(); range.setStart(title.firstChild, 1); range.setEnd(title.firstChild, 3); range.getClientRects().length
[getSelection().toString(), getSelection().getRangeAt(0).startOffset, document.activeElement, document.hasFocus()]
document.evaluate("//td[text()='Lamp']", document, null, XPathResult.FIRST_ORDERED_NODE_TYPE, null).singleNodeValue.nextSibling.innerText
document.evaluate("//input[@value='Ada']", document, null, 7).snapshotItem(0) === who
[document.evaluate("count(//a[@href])", document).numberValue, document.evaluate("//@value", order).iterateNext().ownerElement === who]
new DOMParser().parseFromString("<p>One<p>Two", "text/html").querySelectorAll("p")[1].textContent
new DOMParser().parseFromString("<a><b c='1'/></a>", "text/xml").querySelector("b").getAttribute("c")
new XMLSerializer().serializeToString(box)
const copy = prices.cloneNode(true); copy.querySelectorAll("th").forEach((th) => th.remove()); copy.textContent
const div = document.createElement("div"); div.innerHTML = "a &amp; <b>b</b>"; div.append("!"); div.textContent
const a = document.createElement("a"); a.href = "/x?y"; a.href
[box.getBBox().width, box.getCTM().a, box.width.baseVal.value, new DOMMatrix(getComputedStyle(title).transform).m41]
[document.querySelector("canvas").toDataURL(), document.querySelector("video").paused, document.getAnimations()]
[new Intl.NumberFormat("de").format(1234.5), (1234.5).toLocaleString("en"), ["b", "a"].sort(new Intl.Collator().compare)]
[new Date(0), new Date(0).toLocaleDateString("en", { timeZone: "UTC" }), Date.now() > 0, Intl.DateTimeFormat().resolvedOptions()]
[[..."a1b2".matchAll(/\d/g)].map(String), "ab".replace(/(?<x>a)/, "$<x>$<x>"), encodeURIComponent("a b"), atob(btoa("x"))]
new TextDecoder().decode(new TextEncoder().encode("é"))
[new Blob(["é"]).size, structuredClone(new Map([[1, new Date(0)]]))]
new Uint8Array(await crypto.subtle.digest("SHA-1", new TextEncoder().encode("a")))[0]
[typeof jQuery, window.React, this === window, globalThis === self, document.all.length]
await document.fonts.ready; document.fonts.status
(await navigator.permissions.query({ name: "geolocation" })).state
await new Promise((resolve) => setTimeout(resolve, 20)); title.id
new Promise((resolve) => requestAnimationFrame(() => resolve(title.id)))
new Promise((resolve) => { let n = 0; const id = setInterval(() => ++n === 3 && (clearInterval(id), resolve(n)), 1) })
Promise.all([1, Promise.resolve(2)])
(() => { try { document.querySelector("<") } catch (error) { return error.name } })()
(function () { return title.id })()
function () { return title.id }
async () => title.id
function twice(n) { return n * 2 } twice(2)
class Row { static kind = "row"; #n = 1; get n() { return this.#n } }; [Row.kind, new Row().n]
function* ids() { yield title.id }; ids().map((id) => id.length).toArray()
class Mine extends Error { constructor() { super("m"); this.name = "Mine" } }; String(new Mine())
String(Object.assign(new TypeError(), { name: "Mine", message: "m" }))
console.log("seen", title); 1
{ title: document.title, none: undefined }
if (title) { "yes" } else { "no" }
0 / 0
[...new FormData(order)]
Object.fromEntries(new FormData(order, order.go))
new URLSearchParams(new FormData(order)).toString()
[order.checkValidity(), who.checkValidity(), mail.checkValidity()]
`
  .trim()
  .split("\n");

test("a read-only script reads what a script of the page would, and the page hears nothing of it", async () => {
  // Some of these exist only in a secure context.
  await call("open", { url: page(shop(), "localhost") });
  const readOnly = [];
  for (const expression of READINGS) readOnly.push([expression, await attempt("eval", { expression })]);
  expect((await call("eval", { expression: "window.heard", mode: "readwrite" })).value).toBeNull();
  const inPage = [];
  for (const expression of READINGS) {
    const { value } = await call("eval", { expression, mode: "readwrite" });
    inPage.push([expression, { value }]);
  }
  expect(readOnly).toEqual(inPage);
  expect((await call("eval", { expression: "window.heard", mode: "readwrite" })).value).toBe("invalid");
});

test("ordinary hidden fields are data, and a secret field hides nothing but its own value", async () => {
  await open(`<input type=password value=DE><input type=hidden name=country value=DE><input type=hidden name=count value=1>
    <table><tr><td>DE<td>1<tr><td>FR<td>2<tr><td>DE<td>1</table>`);
  const expression = `const rows = [...document.querySelectorAll("tr")];
    [rows.filter((row) => row.cells[0].textContent === "DE").length, rows.reduce((sum, row) => sum + +row.cells[1].innerHTML, 0),
    [...document.querySelectorAll("input")].map((input) => input.value), document.querySelectorAll("[value=DE]").length]`;
  expect((await call("eval", { expression })).value).toEqual([2, 4, ["***", "DE", "1"], 1]);
});

test("a long table with a form token in each row is read whole, without the tokens", async () => {
  const row = (index) =>
    `<tr><td>${index}<td><form><input type=hidden name=csrf_token value=${crypto.randomUUID()}></form>`;
  await open(`<table>${Array.from({ length: 5000 }, (_, index) => row(index)).join("")}</table>`, { waitMs: 30_000 });
  const expression = `const rows = [...document.querySelectorAll("tr")];
    [rows.reduce((sum, row) => sum + Number(row.cells[0].textContent), 0), [...new Set(rows.map((row) => row.cells[1].innerHTML))],
    rows.filter((row) => row.querySelector("[value*='-']")).length]`;
  expect((await call("eval", { expression, waitMs: 30_000 })).value).toEqual([
    12_497_500,
    ['<form><input type="hidden" name="csrf_token" value="***"></form>'],
    0,
  ]);
});

test("no way of reading gives a secret field's value or a stored one", async () => {
  const secret = "Zq81Kd02Lm93Xv74Ab65Qw12";
  const field = `<input type=password value=${secret}>`;
  await open(`<meta name=csrf-token content=${secret}><form id=f><input id=shown name=word type=password></form>
    <button onclick="shown.type = 'text'; shown.select()">Show</button><template id=t>${field}</template>
    <div id=host></div><iframe src="${page(field)}"></iframe><iframe id=written></iframe>
    <script>host.attachShadow({ mode: "open", clonable: true, serializable: true }).innerHTML = "${field}";
    written.contentDocument.write("${field}<input value=plain>"); written.contentDocument.close();
    sessionStorage[0] = sessionStorage.note = "${secret}"</script>`);
  await call("fill", { selector: "#shown", value: secret });
  await call("click", { name: "Show" });
  const meta = "document.querySelector('meta[name]')";
  const ways = [
    "shown.value",
    "shown.cloneNode().value",
    "document.cloneNode(true).querySelector('#shown').value",
    "new FormData(f).get('word')",
    "getSelection()",
    "new URLSearchParams([['a', getSelection()]])",
    `${meta}.content`,
    `${meta}.getAttributeNS(null, 'content')`,
    `${meta}.getAttribute('CONTENT')`,
    `${meta}.attributes.content.cloneNode().value`,
    `document.evaluate('string(.)', ${meta}.attributes.content).stringValue`,
    "document.evaluate('string(//meta[@name]/@*[2])', document).stringValue",
    "document.evaluate('string(//meta/attribute::content)', document).stringValue",
    `document.querySelector('[\\\\63ontent^=Zq]') && '${secret}'`,
    `${meta}.matches('[ CONTENT$="12" ]') && '${secret}'`,
    "document.head.innerHTML",
    "document.head.getHTML()",
    "t.innerHTML",
    "t.content.firstChild.value",
    "t.cloneNode(true).content.firstChild.value",
    "host.shadowRoot.innerHTML",
    "host.cloneNode().shadowRoot.firstChild.value",
    `host.shadowRoot.querySelector('[value^=Z]') && '${secret}'`,
    "frames[0].document.querySelector('input').value",
    "frames[0].document.body.outerHTML",
    "written.contentDocument.querySelector('input').value",
    "JSON.stringify(sessionStorage)",
    "Object.values(sessionStorage)",
    "new URLSearchParams(sessionStorage)",
    "frames[0].NodeList.prototype.values.call(sessionStorage).next().value",
  ];
  for (const way of ways) {
    // Tested in the page, so that masking the reply cannot hide a leak.
    const expression = `String(${way}).includes("${secret}")`;
    expect(await call("eval", { expression }), way).toEqual({ value: false });
    expect((await call("eval", { expression, mode: "readwrite" })).value, way).toBe(true);
  }
  expect((await call("eval", { expression: "frames[1].document.body.lastChild.value" })).value).toBe("plain");
  expect((await fail("eval", { expression: "host.getHTML({ serializableShadowRoots: true })" })).error).toBe(
    "policy_denied",
  );
  expect(hits()).toEqual([]);
});

test("a script that cannot finish says why, and leaves the page working", async () => {
  await open("<p>Here</p>");
  expect((await fail("eval", { expression: "new Promise(() => {})" })).message).toContain("nothing will settle");
  expect((await fail("eval", { expression: "1 +" })).message).toStartWith("SyntaxError");
  expect((await fail("eval", { expression: "await 1; throw new RangeError('mine')" })).message).toBe(
    "RangeError: mine",
  );
  const endless = [
    "for (;;) await 0",
    "new Promise(() => setTimeout(() => { for (;;); }))",
    "new Promise((r) => setTimeout(r, 1e12))",
  ];
  for (const expression of endless) {
    expect((await fail("eval", { expression, waitMs: 1000 })).error, expression).toMatch(
      /script_error|timeout|page_busy/,
    );
    expect((await call("eval", { expression: "document.body.innerText" })).value).toBe("Here");
  }
});
