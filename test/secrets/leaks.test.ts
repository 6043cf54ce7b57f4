import { expect, test } from "bun:test";
import { DOOMED, gate } from "../support/pages.ts";
import { html, startSite, until } from "../support/site.ts";
import { leaksIn } from "./search.ts";
import { useSessions } from "./sessions.ts";
import { CARD, CVC, jwt, ONE_TIME_CODE, PASSWORD, random } from "./values.ts";
import { fileOutputs } from "./watch.ts";

const site = startSite();
const newSession = useSessions();
const withCookie = (body, cookie, host) => site.page(() => html(body, { headers: { "set-cookie": cookie } }), host);
const PASSWORD_FIELD = "<input type=password name=p id=p aria-label=Password>";

test("a password stays masked when a Show button swaps in a new text field", async () => {
  const { call, read, outputs } = await newSession();
  const show = `p.replaceWith(Object.assign(document.createElement('input'), { value: p.value, ariaLabel: 'Shown' }))`;
  await call("open", { url: site.page(`${PASSWORD_FIELD}<button onclick="${show}">Show</button>`) });
  await call("fill", { name: "Password", value: PASSWORD });
  expect((await call("click", { name: "Show" })).raw).toContain("[Shown]");
  await call("snapshot");
  await call("query", { name: "Shown", fields: ["value"] });
  await read("document.querySelector('input').value");
  expect(leaksIn(outputs, { PASSWORD })).toEqual([]);
});

test("a password stays masked when the next page repeats it", async () => {
  const { call, read, outputs } = await newSession();
  site.route("/confirm", async (request) => {
    const typed = Bun.escapeHTML((await request.formData()).get("p"));
    return `<title>For ${typed}</title><p>You chose ${typed}</p><input aria-label=Again value="${typed}">`;
  });
  const form = `<form method=post action=/confirm>${PASSWORD_FIELD}<button>Go</button></form>`;
  await call("open", { url: site.page(form) });
  await call("fill", { name: "Password", value: PASSWORD });
  expect((await call("click", { name: "Go" })).page).toContain("You chose");
  await call("get_dom_snapshot");
  await read("[document.title, document.body.innerText, document.body.innerHTML]");
  expect(leaksIn(outputs, { PASSWORD })).toEqual([]);
});

test("a long stored token is masked in a logged object, whose preview Chrome cuts", async () => {
  const { call, outputs } = await newSession();
  const token = random("long", 107);
  const script = `localStorage.auth_token = "${token}"; console.log({ user: "Ada", v: localStorage.auth_token })`;
  await call("open", { url: site.page(`<script>${script}</script>`, "long.test") });
  expect((await call("console")).raw).toContain("Ada");
  // The cut is in the middle, so both ends are shown.
  expect(leaksIn(outputs, { token, end: token.slice(-20) })).toEqual([]);
});

test("a cookie that the page decodes, and a form token that it encodes, are masked", async () => {
  const { call, read, outputs } = await newSession();
  const [cookie, formToken] = [`s:${random("a", 6)}/${random("b")}+=`, `${random("c", 6)}+/${random("d")}==`];
  const body = `<script type=application/json>{"user":"Ada","v":"${cookie}"}</script>
    <input type=hidden name=csrf_token value="${formToken}"><a href="/leave?t=${encodeURIComponent(formToken)}">Leave</a>`;
  await call("open", { url: withCookie(body, `visit=${encodeURIComponent(cookie)}; HttpOnly`, "decoded.test") });
  expect((await call("get_dom_snapshot")).raw).toContain("Ada");
  expect((await call("snapshot", { links: true })).page).toContain("/leave?t=");
  await call("query", { selector: "script", fields: ["textContent"] });
  await call("query", { selector: "a", attributes: ["href"] });
  await read("[document.scripts[0].textContent, document.links[0].href, document.links[0].getAttribute('href')]");
  expect(leaksIn(outputs, { cookie, formToken })).toEqual([]);
});

test("a stored JWT is masked in a script's error, an alert and a PDF's links", async () => {
  const { call, fail, outputs } = await newSession({ LATTICES_EVAL_MODE: "readwrite" });
  const token = jwt("stored");
  const body = `<a href="/export?v=${token}">Export</a><button onclick="alert('Expired ' + localStorage.jwt)">Tell</button>
    <script>localStorage.jwt = "${token}"</script>`;
  await call("open", { url: site.page(body, "jwt.test") });
  for (const mode of ["readonly", "readwrite"]) {
    const expression = "throw new Error('Bad ' + document.links[0].href)";
    expect((await fail("eval", { expression, mode })).message).toContain("/export?v=");
  }
  const pdf = fileOutputs((await call("pdf")).path);
  expect(pdf.find(({ place }) => place.endsWith("text")).text).toContain("Export");
  expect((await call("click", { name: "Tell" })).raw).toContain("Expired");
  await call("dialog", { action: "accept" });
  expect(leaksIn([...outputs, ...pdf], { token, signature: token.split(".")[2] })).toEqual([]);
});

test("a card's number and code are masked in the request that posts them, and in a HAR", async () => {
  const { call, outputs } = await newSession();
  site.route("/pay", "Paid");
  const form = `<form method=post action=/pay><input name=item value=lamp><input name=a autocomplete=cc-number>
    <input name=b autocomplete=cc-csc><button>Pay</button></form>`;
  await call("open", { url: site.page(form) });
  await call("fill", { selector: "[name=a]", value: CARD });
  await call("fill", { selector: "[name=b]", value: CVC });
  await call("click", { name: "Pay" });
  expect(site.received("/pay")[0].body).toBe(`item=lamp&a=${CARD}&b=${CVC}`);
  const [{ requestId: id }] = (await call("list_requests", { urlIncludes: "/pay" })).requests;
  const { request_body } = await call("request", { id });
  expect(leaksIn([...outputs, ...fileOutputs((await call("har")).path)], { CARD, CVC })).toEqual([]);
  expect(request_body).toBe("item=lamp&a=***&b=***");
});

test("what is typed in fields that only their labels mark as secret stays out of a recording", async () => {
  const { call, outputs } = await newSession();
  const typed = { "Card number": CARD, "One-time code": ONE_TIME_CODE, "Access token": random("label") };
  const labels = [...Object.keys(typed), "City"];
  await call("open", { url: site.page(labels.map((label) => `<label>${label} <input></label>`).join("")) });
  await call("start_recording");
  for (const [name, text] of Object.entries({ ...typed, City: "London" })) await call("type", { name, text });
  await call("stop_recording");
  const { steps } = await call("get_recording");
  expect(leaksIn(outputs, typed)).toEqual([]);
  expect(steps.map(({ args }) => args)).toEqual([...Array(3).fill({ secret: expect.any(String) }), { text: "London" }]);
});

test("the password of an address is masked in the links that inherit it", async () => {
  const { call, read, outputs } = await newSession();
  const password = random("address", 16);
  await call("open", { url: site.page("<a href=/next>Next</a>").replace("//", `//ada:${password}@`) });
  expect(await read("[...document.links].map((a) => a.href)")).toEqual([expect.stringContaining("/next")]);
  await read("[document.links[0].password, document.URL, document.baseURI]");
  await call("query", { selector: "a" });
  await call("snapshot", { links: true });
  expect(leaksIn(outputs, { password })).toEqual([]);
});

test("the credentials in a page's address are masked in its parts, and in a script's error", async () => {
  const { call, fail, read, outputs } = await newSession();
  const [code, token] = [random("code"), random("token")];
  await call("open", { url: `${site.page("Back")}?code=${code}&state=s1#access_token=${token}` });
  const parts = await read("[location.search, location.hash]");
  await read("[location.search.split(/[=&]/)[1], location.hash.split('=')[1]]");
  expect((await fail("eval", { expression: "throw new Error(location.href)" })).error).toBe("script_error");
  expect(leaksIn(outputs, { code, token })).toEqual([]);
  expect(parts).toEqual(["?code=***&state=s1", "#access_token=***"]);
});

const logStored = (token) => `localStorage.auth_token = "${token}"; console.log("Using", localStorage.auth_token);`;

test("a stored token is masked in the console while a dialog is open", async () => {
  const { call, outputs } = await newSession();
  const token = random("dialog");
  const body = `<button onclick='${logStored(token)} alert("Wait")'>Go</button>`;
  await call("open", { url: site.page(body, "dialog.test") });
  expect((await call("click", { name: "Go" })).raw).toContain("Wait");
  expect((await call("console")).raw).toContain("Using");
  expect(leaksIn(outputs, { token })).toEqual([]);
});

test("a stored token is not shown in the console while the page is busy", async () => {
  const { call, attempt, outputs } = await newSession();
  const token = random("busy");
  const release = gate(site, "/hold", "Done");
  const block = `const request = new XMLHttpRequest(); request.open("GET", "/hold", false); request.send()`;
  await call("open", { url: site.page(`<button onclick='${logStored(token)} ${block}'>Go</button>`, "busy.test") });
  await attempt("click", { name: "Go", ...DOOMED });
  await until(() => site.received("/hold")[0]);
  // It may refuse, or withhold the entry.
  await attempt("console", DOOMED);
  release();
  await until(async () => (await attempt("console")).raw.includes("Using"));
  expect(leaksIn(outputs, { token })).toEqual([]);
});

test("a token that was replaced after it was logged is masked in the console", async () => {
  const { call, outputs } = await newSession();
  const [first, second] = [random("first"), random("second")];
  await call("open", { url: site.page(`<script>${logStored(first)}${logStored(second)}</script>`, "rotated.test") });
  expect((await call("console")).raw).toContain("Using");
  expect(leaksIn(outputs, { first, second })).toEqual([]);
});

test("what one tab has learned is masked in another, also after the first has closed", async () => {
  const { call, read, outputs } = await newSession();
  const cookie = random("other tab");
  const { tab } = await call("open", { url: withCookie(PASSWORD_FIELD, `visit=${cookie}; HttpOnly`, "first.test") });
  await call("fill", { name: "Password", value: PASSWORD });
  const body = `<p>Found ${Bun.escapeHTML(PASSWORD)}</p><a href="/as?v=${cookie}">Enter</a>`;
  const look = async () => {
    expect((await call("snapshot", { links: true })).page).toMatch(/Found.*\/as\?v=/s);
    await read("document.body.innerHTML");
  };
  await call("open", { url: site.page(body, "second.test"), newTab: true });
  await look();
  await call("close", { tab });
  await call("open", { go: "reload" });
  await look();
  expect(leaksIn(outputs, { PASSWORD, cookie })).toEqual([]);
});

/** No run of five of its characters, so that neither side of a cut can show. */
function piecesIn(outputs, secret) {
  const pieces = Array.from({ length: secret.length - 4 }, (_, index) => secret.slice(index, index + 5));
  const shows = ({ text }) => pieces.some((piece) => text.includes(piece));
  return [...new Set(outputs.filter(shows).map(({ place }) => place))];
}

/** A session that has typed `secret`, on a page that then shows this body. */
async function sessionKnowing(secret, body) {
  const session = await newSession();
  const show = "<button onclick='this.replaceWith(document.importNode(later.content, true))'>Show</button>";
  await session.call("open", { url: site.page(`${PASSWORD_FIELD}${show}<template id=later>${body}</template>`) });
  await session.call("fill", { name: "Password", value: secret });
  await session.call("click", { name: "Show" });
  return session;
}

test.each([
  ["snapshot", {}],
  ["get_visible_text", {}],
  ["get_dom_snapshot", {}],
  ["query", { selector: "p", fields: ["outerHTML"] }],
  ["eval", { expression: "document.body.innerText" }],
])("a secret that falls across the end of a part of %s is masked on both sides", async (tool, args) => {
  const secret = random("paged", 60);
  // One line with no space, nearly all of it secret, so that a cut of the unmasked text lands inside one.
  const { call, outputs } = await sessionKnowing(secret, `<p>${`${secret}-`.repeat(400)}End</p>`);
  for (const maxChars of [500, 530]) {
    let reply = await call(tool, { ...args, maxChars });
    expect(reply.cursor).toBeDefined();
    while (reply.cursor) reply = await call("snapshot", { cursor: reply.cursor, maxChars });
    expect(reply.raw).toContain("End");
  }
  expect(piecesIn(outputs, secret)).toEqual([]);
});

test("a secret is masked before a long title, name, value, address, message or body is shortened", async () => {
  const secret = random("shortened", 61);
  const long = `${secret}-`.repeat(100);
  site.route("/long", () => new Response(long));
  const body = `<title>${long}</title><h1>Long</h1><a href="/to?v=${long}">${long}</a><a href=/other>${long}</a>
    <input aria-label=Note value="${long}"><select aria-label=Plan><option>${long}</select><img width=4 height=4 data-v="${long}">
    <button onclick="alert(document.title)">Tell</button><script>console.log(document.title); console.log({ v: document.title });
    fetch("/long?v=" + document.title, { method: "POST", body: document.title }).then((answer) => answer.text())</script>`;
  const { call, fail, outputs } = await sessionKnowing(secret, body);
  await call("snapshot", { links: true });
  await call("snapshot", { find: "-" });
  await call("query", { selector: "a" });
  await call("query", { selector: "a", fields: ["textContent"], maxChars: 530 });
  for (const tool of ["tabs", "console", "audit"]) await call(tool);
  expect((await fail("click", { selector: "a" })).error).toBe("ambiguous");
  await fail("fill", { name: "Plan", value: "None", ...DOOMED });
  await fail("eval", { expression: "throw new Error(document.title)" });
  const [{ requestId: id }] = (await call("list_requests", { urlIncludes: "/long" })).requests;
  await call("request", { id, maxChars: 530 });
  await call("click", { name: "Tell" });
  await call("dialog", { action: "accept" });
  expect(piecesIn(outputs, secret)).toEqual([]);
});
