import { beforeAll, describe, expect, test } from "bun:test";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { matchesPattern } from "../../mcp/features/network/matchers.ts";
import { newUser, sharedUser } from "../support/lattices.ts";
import { html, startSite, until } from "../support/site.ts";

const site = startSite();
const TOKEN = "a8F3kQ9zL2mX7vB4nR6tY1wE";
let agent;
let mocker;
beforeAll(async () => {
  agent = await sharedUser().connect({ args: ["--toolsets", "all"] });
  const env = { CCS_BROWSER_INTERCEPT_FULFILL_MODE: "enabled" };
  mocker = await sharedUser().connect({ args: ["--toolsets", "all"], env });
});

site.route("/api", () => new Response("real"));
/** A page whose button makes each request, and shows the answers. */
const asking = (...requests) => `<button onclick="ask()">Ask</button><p id=out></p><script>async function ask() {
  const one = (args) => fetch(...[args].flat()).then((answer) => answer.text(), () => "failed");
  out.textContent = ""; out.textContent = (await Promise.all(${JSON.stringify(requests)}.map(one))).join() + ";" }</script>`;
const open = (who, body, host) => who.call("open", { url: site.page(body, host), newTab: true });
async function ask(who, where = {}) {
  await who.call("click", { name: "Ask", ...where });
  await who.call("wait_for", { selector: "#out", text: ";", ...where });
  return (await who.call("query", { selector: "#out", fields: ["innerText"], ...where })).innerText;
}

describe("interception", () => {
  test("each matcher picks its own requests, and a removed rule none", async () => {
    const headers = { "X-Env": "staging-2" };
    await open(agent, asking("/api?a.b", ["/api?axb", { method: "POST" }], ["/api", { headers }]));
    for (const [matchers, expected] of [
      [{ urlIncludes: "a.b" }, "failed,real,real;"],
      [{ urlPattern: "*/api?a*b" }, "failed,failed,real;"],
      [{ urlPattern: "*/ap" }, "real,real,real;"],
      [{ urlRegex: "\\/api(?:\\?a\\.b)?$" }, "failed,real,failed;"],
      [{ method: "post" }, "real,failed,real;"],
      [{ method: "GET", urlIncludes: "?" }, "failed,real,real;"],
      [{ resourceType: "Fetch" }, "failed,failed,failed;"],
      [{ resourceType: "image" }, "real,real,real;"],
      [{ headerMatchers: [{ name: "x-env", valueIncludes: "staging", valueRegex: "\\d$" }] }, "real,real,failed;"],
    ]) {
      const { ruleId } = await agent.call("add_intercept_rule", { action: "fail", ...matchers });
      expect([matchers, await ask(agent)]).toEqual([matchers, expected]);
      await agent.call("remove_intercept_rule", { ruleId });
    }
    expect(await ask(agent)).toBe("real,real,real;");
    expect((await agent.fail("remove_intercept_rule", { ruleId: "rule-1" })).error).toBe("not_found");
  });

  test("the highest priority wins, then the oldest, and the requests name their rule", async () => {
    const { tab } = await open(agent, asking("/api?1", "/api?2"));
    const add = async (rule) => (await agent.call("add_intercept_rule", rule)).ruleId;
    const oldest = await add({ action: "fail", urlIncludes: "/api" });
    await add({ action: "continue", urlIncludes: "/api" });
    const highest = await add({ action: "continue", urlIncludes: "?2", priority: 5 });
    expect(await ask(agent)).toBe("failed,real;");
    expect((await agent.call("list_requests", { tab, urlIncludes: "/api" })).requests).toMatchObject([
      { matchedRuleId: highest, action: "continue", status: 200 },
      { matchedRuleId: oldest, action: "fail" },
    ]);
    expect((await agent.call("list_intercept_rules")).rules.map(({ hits }) => hits)).toEqual([1, 0, 1]);
    await agent.call("close");
    expect((await agent.call("list_intercept_rules")).rules).toEqual([]);
  });

  test("a rule covers its tab's frames, old and new, and no other tab or session", async () => {
    const frame = site.page(asking("/api"), "other.test");
    const { tab } = await open(agent, `<iframe src="${frame}"></iframe>`);
    const { ruleId } = await agent.call("add_intercept_rule", { action: "fail", urlIncludes: "/api" });
    expect(await ask(agent)).toBe("failed;");
    await agent.call("open", { url: site.page(`<iframe src="${frame}"></iframe>`, "third.test") });
    expect(await ask(agent)).toBe("failed;");
    for (const who of [agent, mocker]) {
      await open(who, asking("/api"));
      expect(await ask(who)).toBe("real;");
    }
    expect((await mocker.fail("remove_intercept_rule", { ruleId })).error).toBe("not_found");
    await agent.call("close", { tab });
  });

  test("neither a worker, a service worker nor the cache gets round a rule", async () => {
    const script = (text, headers = {}) =>
      new Response(text, { headers: { "content-type": "text/javascript", ...headers } });
    site.route("/sw.js", () =>
      script(`onactivate = () => clients.claim(); onfetch = (e) => e.respondWith(fetch(e.request))`),
    );
    site.route("/worker.js", () => script(`fetch("/api").then(() => "real", () => "failed").then(postMessage)`));
    site.route("/cached.js", () => script(`document.write("cached ran")`, { "cache-control": "max-age=600" }));
    const page = `${asking("/api")}<script src=/cached.js></script><script>navigator.serviceWorker.register("/sw.js");
      navigator.serviceWorker.oncontrollerchange = () => document.body.append("controlled");
      new Worker("/worker.js").onmessage = ({ data }) => document.body.append("worker " + data)</script>`;
    const { url } = await open(agent, page, "localhost");
    await agent.call("wait_for", { text: "controlled" });
    await agent.call("add_intercept_rule", { action: "fail", urlRegex: "/api|/cached" });
    expect(await ask(agent)).toBe("failed;");
    expect((await agent.call("open", { url: `${url}?again` })).page).not.toContain("cached ran");
    await agent.call("wait_for", { text: "worker failed" });
    await agent.call("close");
  });

  test("a tab whose last rule is removed has its cache back, and a failed page names the rule", async () => {
    site.route("/kept", () => new Response("kept", { headers: { "cache-control": "max-age=600" } }));
    const { url } = await open(agent, asking("/kept"));
    const { ruleId } = await agent.call("add_intercept_rule", { action: "fail", resourceType: "document" });
    expect((await agent.fail("open", { url })).next).toContain("browser_list_intercept_rules");
    await agent.call("remove_intercept_rule", { ruleId });
    await agent.call("open", { url });
    expect([await ask(agent), await ask(agent), site.received("/kept").length]).toEqual(["kept;", "kept;", 1]);
  });

  test("an expression that would backtrack for ever is answered", async () => {
    await open(agent, asking(`/api?${"a".repeat(4000)}!`));
    await agent.call("add_intercept_rule", { action: "fail", urlRegex: "(a+)+$" });
    await agent.call("add_intercept_rule", { action: "fail", urlRegex: "a.*a.*a.*a.*a.*a.*a.*z" });
    await agent.call("add_intercept_rule", { action: "fail", urlPattern: `${"*a".repeat(40)}*z` });
    expect(await ask(agent)).toBe("real;");
    await agent.call("close");
  });

  test("a pattern means what its regular expression would", async () => {
    const text = (...letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 });
    const agrees = (pattern, url) =>
      matchesPattern(pattern, url) === new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(url);
    await fc.assert(fc.property(text("a", "b", "*"), text("a", "b"), agrees), { seed: 6, numRuns: 3000 });
  });

  test("bad rules, and any that would probe a credential, are refused in a batch too", async () => {
    await open(agent, "<p>Page");
    const headers = [
      "Authorization",
      "proxy-authorization",
      " COOKIE ",
      "cookie2",
      "x-api-key",
      "X-Api-Token",
      "x-auth-token",
    ];
    for (const [rule, error] of [
      ...headers.map((name) => [{ headerMatchers: [{ name, valueIncludes: "a" }] }, "policy_denied"]),
      [{}, "invalid_argument"],
      [{ urlRegex: "(" }, "invalid_argument"],
      [{ urlRegex: "^(?!a)" }, "invalid_argument"],
      [{ urlRegex: "[a-z]{900}" }, "limit_exceeded"],
      [{ urlRegex: "a", urlPattern: "a" }, "invalid_argument"],
      [{ urlPattern: "/api/*" }, "invalid_argument"],
      [{ resourceType: "picture" }, "invalid_argument"],
      [{ headerMatchers: [{ name: "x-env" }] }, "invalid_argument"],
      [{ urlIncludes: "a", body: "mock" }, "invalid_argument"],
    ]) {
      const args = { action: "fail", ...rule };
      expect([rule, (await agent.fail("add_intercept_rule", args)).error]).toEqual([rule, error]);
      expect((await agent.fail("batch", { steps: [{ tool: "add_intercept_rule", args }] })).error).toBe(error);
    }
    expect((await agent.call("list_intercept_rules")).rules).toEqual([]);
  });
});

describe("mock responses", () => {
  const mock = { action: "fulfill", urlIncludes: "/api", body: "mocked é" };
  const listings = async (who) => [
    JSON.stringify((await who.client.listTools()).tools),
    (await who.call("toolsets", { enable: ["network"] })).raw,
  ];

  test("are unlisted and refused unless enabled", async () => {
    for (const listing of await listings(agent))
      expect(listing).not.toMatch(/fulfill|statusCode|responseHeaders|mock/i);
    for (const listing of await listings(mocker)) expect(listing).toMatch(/fulfill.*responseHeaders/s);
    await open(agent, asking("/api"));
    expect((await agent.fail("add_intercept_rule", mock)).next).toContain("LATTICES_INTERCEPT_FULFILL_MODE");
    const steps = [{ tool: "add_intercept_rule", args: mock }];
    expect((await agent.fail("batch", { steps })).error).toBe("policy_denied");
    const replayed = [{ type: "add_intercept_rule", args: mock }];
    await agent.fail("start_replay", { steps: replayed });
    await agent.fail("start_orchestration", { blocks: [{ type: "run_replay_sequence", args: { steps: replayed } }] });
    expect(await ask(agent)).toBe("real;");
  });

  test("give their status, headers and body, and the server hears nothing", async () => {
    await open(
      mocker,
      `<button onclick="fetch('/mocked').then(async (r) => out.textContent = [r.status, r.headers.get('x-a'), r.headers.get('content-type'), await r.text()] + ';')">Ask</button><p id=out>`,
    );
    const rule = { ...mock, urlIncludes: "/mocked", statusCode: 599, contentType: "text/x-mock" };
    await mocker.fail("add_intercept_rule", { ...rule, responseHeaders: [{ name: "x-a", value: "1\r\nx-b: 2" }] });
    await mocker.call("add_intercept_rule", { ...rule, responseHeaders: [{ name: "x-a", value: "1" }] });
    expect(await ask(mocker)).toBe("599,1,text/x-mock,mocked é;");
    expect(site.received("/mocked")).toEqual([]);
  });

  test("stop when the setting is taken back", async () => {
    const user = newUser();
    const config = join(user.home, ".lattices/config.yaml");
    mkdirSync(join(config, ".."));
    writeFileSync(config, "intercept_fulfill_mode: enabled\n");
    const own = await user.connect();
    await open(own, asking("/api"));
    await own.call("add_intercept_rule", mock);
    expect(await ask(own)).toBe("mocked é;");
    writeFileSync(config, "");
    expect(await ask(own)).toBe("failed;");
    await user.stop();
  });
});

test("requests are listed without any rule, newest first, masked, and can be narrowed to failures", async () => {
  await open(agent, "<p>With a second tab, each request names its own");
  site.route("/empty", () => new Response(null, { status: 204 }));
  const { tab } = await open(
    agent,
    asking(`/api?token=${TOKEN}#${TOKEN}`, `/share/${TOKEN}/x`, "http://nowhere.invalid/", "/empty"),
  );
  await ask(agent);
  const all = await agent.call("list_requests", { tab, resourceType: "fetch" });
  expect(all.raw).not.toContain(TOKEN);
  expect(all.requests.at(-1)).toMatchObject({
    method: "GET",
    url: site.url("/api?token=***"),
    status: 200,
    resourceType: "Fetch",
  });
  expect(all.requests.at(-1).bytes).toBeGreaterThan(4);
  expect(all.requests.at(-1).ms).toBeNumber();
  expect((await agent.call("list_requests", { pageId: tab, failed: true })).requests).toMatchObject([
    { error: "net::ERR_NAME_NOT_RESOLVED" },
    { url: site.url("/share/***/x"), status: 404 },
  ]);
  const { requests, older } = await agent.call("list_requests", { limit: 1 });
  expect([requests.length, requests[0].tab, older > 3]).toEqual([1, tab, true]);
});

describe("events", () => {
  const wait = (event, waitMs) => agent.attempt("wait_for_event", { event, timeoutMs: waitMs });

  test("a request of the last action is seen once, and one of an earlier action is not", async () => {
    await open(agent, asking([`/api?token=${TOKEN}`, { method: "PUT" }]));
    await ask(agent);
    expect((await wait({ kind: "request", urlIncludes: "/api", method: "GET" }, 200)).error).toBe("timeout");
    const seen = await wait({ kind: "request", urlIncludes: "token=", method: "put" });
    expect(seen.detail).toMatchObject({ url: site.url("/api"), method: "PUT" });
    expect((await wait({ kind: "request", urlIncludes: "/api" }, 200)).error).toBe("timeout");
    await ask(agent);
    await agent.call("hover", { name: "Ask" });
    expect((await wait({ kind: "request", urlIncludes: "/api" }, 200)).error).toBe("timeout");
  });

  test("a navigation that comes later is waited for, and redacted", async () => {
    const gate = Promise.withResolvers();
    site.route("/later", () => gate.promise);
    await open(
      agent,
      `<script>new EventSource("/later").onerror = () => location = "/reset/${TOKEN}?code=1#x"</script>`,
    );
    const waiting = wait({ kind: "navigation", urlIncludes: "/reset" });
    await until(() => site.received("/later").length);
    gate.resolve(html("go"));
    expect((await waiting).detail).toEqual({ url: site.url("/reset/***") });
  });

  test("a dialog is seen while it blocks the page", async () => {
    await open(agent, `<button onclick="confirm('Delete it?')">Delete</button>`);
    await agent.call("click", { name: "Delete" });
    expect((await wait({ kind: "dialog", dialogType: "alert" }, 200)).error).toBe("timeout");
    expect((await wait({ kind: "dialog", messageIncludes: "Delete" })).detail).toEqual({
      type: "confirm",
      message: "Delete it?",
    });
    await agent.call("dialog", { action: "dismiss" });
  });

  test("requests and downloads need a filter, in a batch too", async () => {
    await open(agent, "<p>Page");
    for (const event of [
      { kind: "request" },
      { kind: "request", method: "GET" },
      { kind: "request", urlIncludes: "" },
      { kind: "download" },
      { kind: "download", suggestedFilenameIncludes: "" },
      { kind: "download", messageIncludes: "a" },
    ]) {
      expect((await wait(event)).error).toBe("invalid_argument");
      expect((await agent.fail("batch", { steps: [{ tool: "wait_for_event", args: { event } }] })).error).toBe(
        "invalid_argument",
      );
    }
  });
});
