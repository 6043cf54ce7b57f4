import { expect, test } from "bun:test";
import { html, startSite, until } from "../support/site.ts";
import { useSessions } from "./sessions.ts";
import { COMMIT, DOCUMENT_ID, random, UUID } from "./values.ts";

const site = startSite();
const newSession = useSessions();
const withCookie = (body, cookie, host) => site.page(() => html(body, { headers: { "set-cookie": cookie } }), host);

test("a script counts and sums cells that equal the values of hidden fields", async () => {
  const { call, read } = await newSession();
  const body = `<form><input type=hidden name=country_code value=DE><input type=hidden name=session_count value=1></form>
    <table><tr><td>DE<td>1<tr><td>FR<td>10<tr><td>DE<td>21</table>`;
  await call("open", { url: site.page(body) });
  const column = (index) => `[...document.querySelectorAll("tr")].map((row) => row.cells[${index}].textContent)`;
  expect([
    await read(`${column(0)}.filter((text) => text === "DE").length`),
    await read(`${column(1)}.reduce((sum, text) => sum + Number(text), 0)`),
    await read("[...document.forms[0].elements].map((field) => field.value)"),
  ]).toEqual([2, 32, ["DE", "1"]]);
});

test.each([
  `/compare/${COMMIT}...main`,
  `/order?id=${UUID}`,
  `/app#/orders/${UUID}`,
  "/editor#flow/347e9338e20c62e3",
  `/document/d/${DOCUMENT_ID}/edit`,
  "/search?zip_code=10115&key=PROJ-123",
  "/country?code=DE",
])("the address %s is whole in a reply, a link and a script", async (path) => {
  const { call, read } = await newSession();
  const url = site.url(path);
  site.route(new URL(url).pathname, `<a href="${url}">Here</a>`);
  expect([
    (await call("open", { url })).url,
    (await call("tabs")).tabs[0].url,
    (await call("query", { selector: "a" })).href,
    ...(await read("[location.href, document.links[0].href]")),
  ]).toEqual(Array(5).fill(url));
  expect((await call("snapshot", { links: true })).page).toContain(path.replace(/^.*#/, "#"));
});

test("requests that differ only in their query are told apart", async () => {
  const { call } = await newSession();
  site.route("/items", () => Response.json([]));
  const script = `fetch("/items?page=1").then(() => fetch("/items?page=2")).then(() => document.write("Loaded"))`;
  await call("open", { url: site.page(`<script>${script}</script>`) });
  await call("wait_for", { text: "Loaded" });
  const { requests } = await call("list_requests", { urlIncludes: "/items" });
  expect(requests.map(({ url }) => url)).toEqual([site.url("/items?page=2"), site.url("/items?page=1")]);
});

test("a word that is also a cookie's value stays in text and markup", async () => {
  const { call, read } = await newSession();
  const markup = '<p class="accepted">Order accepted</p>';
  expect((await call("open", { url: withCookie(markup, "consent=accepted", "consent.test") })).page).toBe(
    "Order accepted\n",
  );
  expect((await call("query", { selector: "p", fields: ["outerHTML"] })).outerHTML).toBe(markup);
  expect(await read("document.querySelector('p').outerHTML")).toBe(markup);
});

test("the ordinary fields of a JSON answer and of a logged object are whole", async () => {
  const { call } = await newSession();
  const answer = { total_tokens: 1234, zip_code: "10115", key: "PROJ-123", code: "DE", sha: COMMIT, id: DOCUMENT_ID };
  site.route("/usage", () => Response.json(answer));
  const script = `console.log({ code: 404, key: "row-1" }); console.log("total_tokens=1234 sha: ${COMMIT}");
    fetch("/usage").then((answer) => answer.text()).then(() => document.write("Loaded"))`;
  await call("open", { url: site.page(`<script>${script}</script>`) });
  await call("wait_for", { text: "Loaded" });
  const [{ requestId: id }] = (await call("list_requests", { urlIncludes: "/usage" })).requests;
  expect({
    body: JSON.parse((await call("request", { id })).response_body),
    logged: (await call("console")).entries.map(({ text }) => text),
  }).toEqual({
    body: answer,
    logged: [expect.stringMatching(/code: 404, key: \W?row-1/), `total_tokens=1234 sha: ${COMMIT}`],
  });
});

test("plain cookies blot out neither a class nor a word of an error", async () => {
  const { call } = await newSession();
  const body = `<p class=dark-mode>Hello</p><script>document.cookie = "last=undefined"; window.cart.total</script>`;
  await call("open", { url: withCookie(body, "theme=dark-mode", "theme.test") });
  const { text } = await until(async () => (await call("console")).entries[0]);
  expect([(await call("get_attribute", { selector: "p", attribute: "class" })).value, text]).toEqual([
    "dark-mode",
    expect.stringContaining("Cannot read properties of undefined"),
  ]);
});

test.each(["test", "password"])("the password %p stays in prose, and not in its field or an address", async (word) => {
  const { call, read } = await newSession();
  const [sentence, done] = [`Your ${word} is ready`, site.page("Welcome")];
  const body = `<p class=${word}>${sentence}</p><form action="${done}"><input type=password name=p><button>Go</button></form>
    <script>console.log("${sentence}")</script>`;
  await call("open", { url: site.page(body) });
  await call("fill", { selector: "input", value: word });
  expect([
    (await call("query", { selector: "p", fields: ["outerHTML"] })).outerHTML,
    (await call("console")).entries[0].text,
    await read("document.querySelector('p').textContent"),
  ]).toEqual([`<p class="${word}">${sentence}</p>`, sentence, sentence]);
  expect(await read("document.querySelector('input').value")).toBe("***");
  expect((await call("click", { name: "Go" })).url).toBe(`${done}?p=***`);
});

test.each([
  ["a UUID", UUID],
  ["random letters", random("order", 24)],
])("an order id of %s that the page displays is whole, though a cookie named for a session holds it", async (_, id) => {
  const { call, read } = await newSession();
  const body = `<p>Order ${id}</p><a href="${site.url(`/orders/${id}`, "order.test")}">Details</a><script>console.log("Placed ${id}")</script>`;
  const url = `${withCookie(body, `session_order=${id}`, "order.test")}?order=${id}`;
  const opened = await call("open", { url });
  expect([
    opened.url,
    opened.page.split("\n")[0],
    (await call("query", { selector: "a" })).href,
    (await call("console")).entries[0].text,
    await read("document.querySelector('p').textContent"),
  ]).toEqual([url, `Order ${id}`, site.url(`/orders/${id}`, "order.test"), `Placed ${id}`, `Order ${id}`]);
});

test("a message that came in an HttpOnly cookie is whole, as are words in prose that look like parameters", async () => {
  const { call } = await newSession();
  const message = "Your password has been updated. Sign in using your new password from now on.";
  const prose = "The password=reset flow fails at /in?token=undefined";
  const cookie = `flash=${encodeURIComponent(String(new URLSearchParams({ success: message })))}; HttpOnly`;
  const url = withCookie(`<p>${message}</p><p>${prose}</p>`, cookie, "flash.test");
  expect((await call("open", { url })).page).toBe(`${message}\n${prose}\n`);
});
