import { beforeAll, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import Ajv from "ajv";
import draft6 from "ajv/dist/refs/json-schema-draft-06.json";
import harSchemas from "har-schema";
import { SecretStore } from "../../lib/secrets/store.ts";
import { sharedUser } from "../support/lattices.ts";
import { html, startSite, until } from "../support/site.ts";

const site = startSite();
const script = (path, source) =>
  site.route(path, () => new Response(source, { headers: { "content-type": "text/javascript" } }));
let agent;
beforeAll(async () => {
  agent = await sharedUser().connect();
});

test("the console gives errors with their places, from frames too, and folds repeats", async () => {
  script(
    "/app.js",
    "function inner() {\n  null.total;\n}\nsetTimeout(function outer() { inner(); });\nPromise.reject(new Error('no stock'));",
  );
  script("/broken.js", "\n\nlet = = 1;");
  const frame = site.page("<script>throw new Error('in the frame')</script>", "other.test");
  const body = `<script>for (let i = 0; i < 3; i++) console.warn("again"); fetch("/gone?token=hush")</script>
    <script src="/app.js?v=1"></script><script src="/broken.js"></script><img src="/blocked.png"><iframe src="${frame}"></iframe>`;
  await agent.call("open", {
    url: site.page(() => html(body, { headers: { "content-security-policy": "img-src 'none'" } })),
  });
  const wanted = ["total", "no stock", "SyntaxError", "in the frame", "404", "img-src", "again"];
  const reply = await until(async () => {
    const seen = await agent.call("console");
    return wanted.every((text) => seen.raw.includes(text)) && seen;
  });
  const entry = (text) => reply.entries.find((one) => one.text.includes(text));
  expect(entry("total").stack).toEqual(["inner (/app.js:2:8)", "outer (/app.js:4:31)"]);
  expect(entry("no stock").at).toStartWith("/app.js:5:");
  expect(entry("SyntaxError").at).toStartWith("/broken.js:3:");
  expect(entry("in the frame").at).toStartWith(frame);
  expect(entry("again").count).toBe(3);
  expect(reply.raw).not.toMatch(/lattices:|hush/);
  const { request: id } = entry("404");
  expect(await agent.call("request", { id })).toMatchObject({ status: 404, url: site.url("/gone?token=***") });
  expect((await agent.call("list_requests")).raw).toContain(id);
  const stranger = await sharedUser().connect();
  expect((await stranger.fail("request", { id })).error).toBe("not_found");
});

test("the console of a clean page is empty", async () => {
  await agent.call("open", { url: site.page("<script>setTimeout(() => {})</script>Fine") });
  expect(await agent.call("console")).toEqual({ entries: [], errors: 0, warnings: 0, clean: true });
});

test("a request and a HAR show what was sent, without its credentials", async () => {
  site.route(
    "/login",
    () => new Response(null, { status: 303, headers: { location: "/home", "set-cookie": "sid=hushcookie; HttpOnly" } }),
  );
  site.route("/api", () =>
    Response.json({ code: "OUT_OF_STOCK", access_token: "hushreply", echo: "hushbearer" }, { status: 409 }),
  );
  site.route(
    "/home",
    `<script>fetch("/api?page[n]=2&api_key=hushquery", { method: "POST", headers: { authorization: "Bearer " + "hush" + "bearer" },
    body: JSON.stringify({ item: "lamp", user: { password: "hushjson" } }) }).then((r) => r.text()).then(() => document.write("Loaded"))</script>`,
  );
  await agent.call("open", {
    url: site.page(
      `<form method=post action=/login><input name=u value=ada><input name=p type=password><button>Go</button></form>`,
    ),
  });
  await agent.call("fill", { selector: "[name=p]", value: "hush typed!" });
  await agent.call("click", { name: "Go" });
  await agent.call("wait_for", { text: "Loaded" });
  expect(site.received("/login")[0].body).toBe("u=ada&p=hush+typed%21");

  const id = (await agent.call("console")).entries.find(({ text }) => text.includes("409")).request;
  const reply = await agent.call("request", { id });
  expect(reply.request_headers).toMatchObject({
    authorization: "Bearer ***",
    cookie: expect.stringContaining("sid=***"),
  });
  expect(JSON.parse(reply.request_body)).toEqual({ item: "lamp", user: { password: "***" } });
  expect(JSON.parse(reply.response_body)).toEqual({ code: "OUT_OF_STOCK", access_token: "***", echo: "***" });
  expect(reply.raw).not.toContain("hush");

  const { path } = await agent.call("har", { path: "login.har" });
  const text = readFileSync(path, "utf8");
  const ajv = new Ajv({ strict: false, validateFormats: false })
    .addMetaSchema(draft6)
    .addSchema(Object.values(harSchemas));
  ajv.validate("har.json#", JSON.parse(text));
  expect(ajv.errors).toBeNull();
  const login = JSON.parse(text).log.entries.find(({ request }) => request.url.endsWith("/login"));
  expect(login.request.postData.text).toBe("u=ada&p=***");
  expect(login.response).toMatchObject({ status: 303, redirectURL: "/home" });
  expect(login.response.headers).toContainEqual({ name: "set-cookie", value: "sid=***; HttpOnly" });
  expect(text).not.toMatch(/hush(?:\w|\+typed)/);
  expect((await agent.fail("har", { path: "login.har" })).error).toBe("policy_denied");
});

test.each([
  [
    '{"n": 12345678901234567890, "otpCode": 123456, "ok": true}',
    '{"n": 12345678901234567890, "otpCode": "***", "ok": true}',
  ],
  ['{"tokens":["a"],"n":1}\n{"secret":"cut sho', '{"tokens":["a"],"n":1}\n{"secret":"***'],
  ['[{"name":"password","value":"x"}]', '[{"name":"password","value":"***"}]'],
  ["password=two words&u=a", "password=***&u=a"],
  ["Hello x-eyJhbGciOi.eyJzdWIiOi.abc", "Hello x-***"],
  ["user%5Bpass%5D=x&q=a+b", "user%5Bpass%5D=***&q=a+b"],
  [
    '<input type="hidden" name="csrf" value="x"><Password>y</Password>',
    '<input type="hidden" name="csrf" value="***"><Password>***</Password>',
  ],
  [
    '--b\r\nContent-Disposition: form-data; name="pin"\r\n\r\n12\r\n--b--',
    '--b\r\nContent-Disposition: form-data; name="pin"\r\n\r\n***\r\n--b--',
  ],
])("masks the body %j", (body, masked) => {
  expect(new SecretStore().mask(body)).toBe(masked);
});

test("storage is listed without values, and changes only in readwrite mode", async () => {
  const headers = { "set-cookie": "sid=hushcookie; HttpOnly; Path=/api" };
  const url = site.page(() => html(`<script>localStorage.cart = "hush"</script>`, { headers }), "storage.test");
  await agent.call("open", { url });
  expect(await agent.call("storage")).toMatchObject({
    cookies: ["sid (10 chars; Path=/api; session; HttpOnly)"],
    localStorage: ["cart (4 chars)"],
    sessionStorage: [],
  });
  expect((await agent.fail("storage", { action: "clear", area: "cookies" })).error).toBe("policy_denied");
  const writer = await sharedUser().connect({ env: { LATTICES_EVAL_MODE: "readwrite" } });
  await writer.call("open", { url });
  await writer.call("storage", { action: "set", area: "cookies", name: "sid", value: "new" });
  await writer.call("storage", { action: "set", area: "cookies", name: "theme", value: "dark" });
  await writer.call("storage", { action: "set", area: "sessionStorage", name: "step", value: "2" });
  const read = `fetch("/api/who").then(() => [document.cookie, sessionStorage.step])`;
  expect((await writer.call("eval", { expression: read, mode: "readwrite" })).value).toEqual(["theme=dark", "2"]);
  expect(site.received("/api/who")[0].headers.get("cookie")).toBe("sid=new; theme=dark");
  expect(await writer.call("storage", { action: "clear", area: "cookies" })).toEqual({ cleared: 2 });
  expect(await writer.call("storage", { action: "clear", area: "localStorage" })).toEqual({ cleared: 1 });
  expect(await agent.call("storage", { area: "cookies" })).toMatchObject({ cookies: [] });
});

test("a trace names the long task, and holds no credential and nothing of another session", async () => {
  script(
    "/slow.js",
    `document.querySelector("button").onclick = function crunch() { for (const end = Date.now() + 300; Date.now() < end; ); };`,
  );
  const url = site.page(() =>
    html(`<button>Run</button><script src="/slow.js?token=hushquery"></script>`, {
      headers: { "x-key": "hushheader" },
    }),
  );
  const stranger = await sharedUser().connect();
  await stranger.call("open", { url: "about:blank" });
  await agent.call("open", { url: site.page("Before") });
  expect((await agent.fail("trace", { action: "stop" })).error).toBe("wrong_state");
  await agent.call("trace", { action: "start" });
  expect((await stranger.fail("trace", { action: "start" })).error).toBe("wrong_state");
  await stranger.call("open", {
    url: site.route("/private", "<title>private</title><script>performance.mark('private')</script>"),
  });
  await agent.call("open", { url });
  await agent.call("click", { name: "Run" });
  const reply = await agent.call("trace", { action: "stop" });
  expect(reply.longest.map(({ cause }) => cause)).toContain("crunch (/slow.js:1)");
  const text = readFileSync(reply.path, "utf8");
  expect(text.match(/.{60}(?:hush|private).{20}/g)).toBeNull();
  const names = JSON.parse(text).traceEvents.map(({ name }) => name);
  for (const name of ["TracingStartedInBrowser", "ProfileChunk", "ResourceSendRequest"])
    expect(names.includes(name)).toBe(true);
});

test.each(["hush typed!", "hushword"])(
  "the password %p is masked where a form puts it in an address",
  async (value) => {
    const done = site.page("<h1>Welcome</h1>");
    const form = `<form action="${done}"><input name=u value=ada><input name=p type=password><button>Go</button></form>`;
    await agent.call("open", { url: site.page(form), newTab: true });
    await agent.call("fill", { selector: "[name=p]", value });
    expect((await agent.call("click", { name: "Go" })).url).toBe(`${done}?u=ada&p=***`);
    for (const tool of ["tabs", "snapshot", "get_url_and_title"])
      expect((await agent.call(tool)).raw).not.toContain("hush");
  },
);

test("a password in a request's path is masked in lists, events, errors and a HAR", async () => {
  const page = `<input type=password id=p><button onclick="fetch('/as/' + encodeURIComponent(p.value))">Go</button>`;
  await agent.call("open", { url: site.page(page), newTab: true });
  await agent.call("fill", { selector: "#p", value: "hush path!" });
  const replies = [
    await agent.call("click", { name: "Go" }),
    await agent.call("wait_for_event", { event: { kind: "request", urlIncludes: "/as/" } }),
    await agent.call("list_requests", { urlIncludes: "/as/" }),
  ];
  for (const { raw } of replies) expect(raw).toContain("/as/***");
  expect(readFileSync((await agent.call("har")).path, "utf8")).not.toContain("hush");
});

test("a password stays masked after the tab that it was typed in has closed", async () => {
  const popup = site.page("<h1>Popup</h1>");
  const form = `<form action="${popup}" target=_blank><input name=p type=password><button>Go</button></form>`;
  const { tab } = await agent.call("open", { url: site.page(form), newTab: true });
  await agent.call("fill", { selector: "[name=p]", value: "hush-closed" });
  await agent.call("click", { name: "Go" });
  await agent.call("close", { tab });
  await until(async () => (await agent.call("tabs")).raw.includes(`${popup}?p=`));
  expect((await agent.call("tabs")).raw).not.toContain("hush");
});

test("an empty answer is no failure, and an origin is shown as it was sent", async () => {
  site.route("/saved", () => new Response(null, { status: 204 }));
  await agent.call("open", { url: site.page(`<script>fetch("/saved", { method: "POST" })</script>`), newTab: true });
  const { requestId: id } = await until(async () =>
    (await agent.call("list_requests", { urlIncludes: "/saved" })).requests.find(({ ms }) => ms !== undefined),
  );
  const reply = await agent.call("request", { id });
  expect([reply.status, reply.failed, reply.request_headers.origin]).toEqual([204, undefined, site.url("")]);
  expect((await agent.call("har")).failed).toBeUndefined();
});

test("a HAR and a list of failures say how many of the tab's requests are no longer kept", async () => {
  site.route("/tick", "");
  const script = `fetch("/lost").then(async () => {
    for (let n = 0; n < 520; n++) await fetch("/tick").then((answer) => answer.text());
    document.write("Done") })`;
  const { tab } = await agent.call("open", {
    url: site.page(`<link rel=icon href=data:,><script>${script}</script>`),
    newTab: true,
  });
  await agent.call("wait_for", { text: "Done", waitMs: 50_000 });
  expect(await agent.call("har")).toMatchObject({ requests: 500, dropped: 22 });
  expect(await agent.call("list_requests", { tab, failed: true })).toEqual({ requests: [], dropped: 22 });
  await agent.call("close");
});
