import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { TOTP } from "otpauth";
import { NO_DESKTOP } from "../support/desktop.ts";
import { NO_GITEA, startGitea } from "../support/gitea.ts";
import { newUser, refOf } from "../support/lattices.ts";
import { gate } from "../support/pages.ts";
import { scratchFolder, TEST_CHROME, writeScript } from "../support/scratch.ts";
import { startSite, until } from "../support/site.ts";
import { userWithKeyring } from "../support/vault.ts";
import { leaksIn } from "./search.ts";
import { useSessions } from "./sessions.ts";
import { PASSWORD } from "./values.ts";
import { watchedSession, writtenFiles } from "./watch.ts";

const SEED = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP";
const PATIENT = { waitMs: 30_000 };
const [site, otherPort] = [startSite(), startSite()];
const folder = scratchFolder("gate");
const [started, released] = [join(folder, "started"), join(folder, "released")];
// The last of a repeated flag counts. The usual rules leave names under localhost unresolved.
const rules = "MAP *.test 127.0.0.1, MAP *localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
const chrome = writeScript(join(folder, "chrome"), `exec "${TEST_CHROME}" "$@" --host-resolver-rules="${rules}"`);
const user = newUser({ LATTICES_CHROME: chrome });
const connect = useSessions(user);
const newSession = () => connect({ SHOP_PASSWORD: PASSWORD, SHOP_SEED: SEED });

async function addSecret(owner, name, host, flags, options = {}) {
  const { code, stderr } = await owner.cli(["secret", "add", name, "--site", host, ...flags], options);
  expect(code, stderr).toBe(0);
}

beforeAll(async () => {
  const host = `localhost:${site.port}`;
  const slow = `touch ${started}; until [ -e ${released} ]; do sleep 0.05; done; echo slow-Zq7-value`;
  await addSecret(user, "shop", host, ["--env", "SHOP_PASSWORD"]);
  await addSecret(user, "shop-code", `code.localhost:${site.port}`, ["--totp", "--env", "SHOP_SEED"]);
  await addSecret(user, "slow", `slow.localhost:${site.port}`, ["--command", slow]);
  await addSecret(user, "plain", "plain.test", ["--env", "SHOP_PASSWORD"]);
  await (await user.connect()).call("open", { url: "about:blank" });
});
afterAll(user.stop);

/** The request blocks the page, so the server has heard of any input by the time that the page answers again. */
const REPORT = `<script>function report(what) { const r = new XMLHttpRequest(); r.open("POST", "/typed", false); r.send(what) }
  for (const type of ["keydown", "paste", "input"]) addEventListener(type, ({ target }) => report(target.value), true)</script>`;
const QUIET_FORM = `<form method=post action=/session><input name=user aria-label=User>
  <input type=password name=p aria-label=Password><button>Go</button></form>`;
const FORM = REPORT + QUIET_FORM;
const CODE_FORM = `${REPORT}<input autocomplete=one-time-code aria-label=Code>`;
for (const one of [site, otherPort]) one.route("/typed", "");
site.route("/session", "Welcome");
const at = (host, body = FORM) => site.page(body, host);

/** Returns a function that gives what pages have reported since this call. */
function watchTyping(server = site) {
  const bodies = () => server.received("/typed").map(({ body }) => body);
  const before = bodies().length;
  return () => bodies().slice(before);
}

describe("a secret of the vault reaches its site, and no reply or file", () => {
  const from = "shop";
  const step = { type: "type", role: "textbox", name: "Password", args: { from } };
  const WAYS = {
    "by ref": (page) => ["fill", { ref: refOf(page, "Password"), from }],
    "by name": () => ["fill", { name: "Password", from }],
    "by selector": () => ["fill", { selector: "[name=p]", from }],
    "in fields": () => [
      "fill",
      {
        fields: [
          { name: "User", value: "ada" },
          { name: "Password", from },
        ],
      },
    ],
    "in a batch": () => ["batch", { steps: [{ tool: "browser_fill", args: { name: "Password", from } }] }],
    "in a flow": () => ["start_replay", { steps: [step], wait: true }],
  };

  test.each(Object.keys(WAYS))("%s", async (way) => {
    const { call, read, outputs } = await newSession();
    const before = site.received("/session").length;
    await call(...WAYS[way](await call("open", { url: at("localhost", QUIET_FORM) })));
    await call("snapshot");
    await read("document.forms[0].p.value");
    await call("click", { name: "Go" });
    const posted = site.received("/session").slice(before);
    expect(posted.map(({ body }) => new URLSearchParams(body).get("p"))).toEqual([PASSWORD]);
    await call("har");
    expect(leaksIn([...outputs, ...writtenFiles(user)], { PASSWORD })).toEqual([]);
  });

  test("a recording holds its name", async () => {
    const { call, outputs } = await newSession();
    await call("open", { url: at("localhost") });
    await call("start_recording");
    await call("fill", { name: "Password", from });
    await call("stop_recording");
    const { steps } = await call("get_recording");
    expect(steps).toMatchObject([{ type: "type", name: "Password" }]);
    expect(steps[0].args).toEqual({ from });
    expect(leaksIn(outputs, { PASSWORD })).toEqual([]);
  });

  test("in a frame of its site, inside a page of another", async () => {
    const { call } = await newSession();
    const typed = watchTyping();
    const page = await call("open", { url: at("127.0.0.1", `<iframe src="${at("localhost")}"></iframe>`) });
    await call("fill", { ref: refOf(page, "Password"), from });
    expect(typed().at(-1)).toBe(PASSWORD);
  });

  test("in a prompt, whose answer the page then shows", async () => {
    const { call, outputs } = await newSession();
    const typed = watchTyping();
    const body = `${REPORT}<button onclick="const v = prompt('Password'); report(v); this.after('Got ' + v)">Ask</button>`;
    await call("open", { url: at("localhost", body) });
    await call("click", { name: "Ask" });
    await call("dialog", { action: "accept", from });
    expect((await call("snapshot")).page).toContain("Got");
    expect(typed()).toEqual([PASSWORD]);
    expect(leaksIn(outputs, { PASSWORD })).toEqual([]);
  });

  test("as the current code of a seed", async () => {
    const { call, outputs } = await newSession();
    const typed = watchTyping();
    await call("open", { url: at("code.localhost", CODE_FORM) });
    await call("fill", { name: "Code", from: "shop-code", ...PATIENT });
    await call("snapshot");
    const code = typed().at(-1);
    expect(new TOTP({ secret: SEED }).validate({ token: code })).toBeNumber();
    expect(leaksIn(outputs, { SEED, code })).toEqual([]);
  });
});

describe("nothing is typed", () => {
  /** Fills the field of this name on a page, and returns the error's code and what the page heard. */
  async function refusal(url, { name = "Password", server = site, ...args } = {}) {
    const { call, fail, outputs } = await newSession();
    const typed = watchTyping(server);
    const ref = refOf(await call("open", { url }), name);
    const { error, message } = await fail("fill", { ref, from: "shop", ...args });
    await call("snapshot");
    expect(leaksIn(outputs, { PASSWORD })).toEqual([]);
    return { error, message, typed: typed() };
  }
  const denied = { error: "policy_denied", typed: [] };

  test("when both a value and a secret are given", async () => {
    const message = expect.stringMatching(/value.*from|from.*value/s);
    const reply = await refusal(at("localhost"), { value: "other" });
    expect(reply).toEqual({ error: "invalid_argument", message, typed: [] });
  });

  test("for a name that the vault lacks", async () => {
    const reply = await refusal(at("localhost"), { from: "missing" });
    expect(reply).toEqual({ error: "not_found", message: expect.stringContaining("missing"), typed: [] });
  });

  test.each(["127.0.0.1", "x.localhost", "localhost.shop.test"])("on the look-alike host %s", async (host) => {
    expect(await refusal(at(host))).toMatchObject(denied);
  });

  test("on another port of its host", async () => {
    expect(await refusal(otherPort.page(FORM, "localhost"), { server: otherPort })).toMatchObject(denied);
  });

  test("on its own host, over plain HTTP and by a name that is not loopback's", async () => {
    expect(await refusal(at("plain.test"), { from: "plain" })).toMatchObject(denied);
  });

  test("in a foreign frame of its site's page", async () => {
    expect(await refusal(at("localhost", `<iframe src="${at("127.0.0.1")}"></iframe>`))).toMatchObject(denied);
  });

  test("in a plain text field", async () => {
    expect(await refusal(at("localhost"), { name: "User" })).toMatchObject(denied);
  });

  test("in the prompt of another site", async () => {
    const { call, fail } = await newSession();
    const typed = watchTyping();
    await call("open", { url: at("127.0.0.1", `${REPORT}<button onclick="report(prompt('Password'))">Ask</button>`) });
    await call("click", { name: "Ask" });
    expect((await fail("dialog", { action: "accept", from: "shop" })).error).toBe("policy_denied");
    await call("dialog", { action: "accept", text: "mine" });
    await call("snapshot");
    expect(typed()).toEqual(["mine"]);
  });

  test("when the page leaves as the field gets the focus", async () => {
    const { call, fail } = await newSession();
    const typed = watchTyping();
    const elsewhere = at("127.0.0.1", `<h1>Elsewhere</h1>${FORM}<script>document.forms[0].p.focus()</script>`);
    // A request from a page that is leaving can be lost, and a cookie cannot.
    const field = `<input type=password aria-label=Password oninput="document.cookie = 'heard=input'"
      onfocus="document.cookie = 'heard=focus'; location = '${elsewhere}'">`;
    await call("open", { url: at("localhost", field) });
    await fail("fill", { name: "Password", from: "shop" });
    await call("wait_for", { text: "Elsewhere" });
    await call("open", { url: site.route("/heard", "Back", "localhost") });
    expect([site.received("/heard")[0].headers.get("cookie"), typed()]).toEqual(["heard=focus", []]);
  });

  test("when the page leaves while the secret's command runs", async () => {
    const { call, attempt } = await newSession();
    const typed = watchTyping();
    const leave = gate(site, "/leave", "Now");
    const arrival = at("127.0.0.1", `${FORM}<script>document.forms[0].p.focus(); fetch("/arrived")</script>`);
    const script = `<script>new EventSource("/leave").onerror = () => (location = "${arrival}")</script>`;
    await call("open", { url: at("slow.localhost", FORM + script) });
    let reply;
    const filling = attempt("fill", { name: "Password", from: "slow", ...PATIENT }).then((one) => (reply = one));
    await until(() => reply ?? existsSync(started));
    expect(reply?.raw).toBeUndefined();
    leave();
    await until(() => site.received("/arrived")[0]);
    writeFileSync(released, "");
    await filling;
    await call("snapshot");
    expect([reply.isError, typed()]).toEqual([true, []]);
  });
});

describe("a page names the secrets that fit it", () => {
  const framed = (outer, inner) => at(outer, `<iframe src="${at(inner)}"></iframe>`);

  test.each([
    ["a password field", () => at("localhost"), ["shop"]],
    ["a field for a code", () => at("code.localhost", CODE_FORM), ["shop-code"]],
    ["a frame of the site in another's page", () => framed("127.0.0.1", "localhost"), ["shop"]],
    ["no field for a secret", () => at("localhost", "<input aria-label=Search>"), undefined],
    ["a look-alike host", () => at("x.localhost"), undefined],
    ["plain HTTP", () => at("plain.test"), undefined],
    ["a foreign frame in the site's page", () => framed("localhost", "127.0.0.1"), undefined],
  ])("%s", async (_, url, names) => {
    const { call } = await newSession();
    const replies = [await call("open", { url: url() }), await call("snapshot")];
    for (const { page } of replies) expect(page).toContain("textbox");
    expect(replies.map(({ secrets }) => secrets)).toEqual([names, names]);
  });

  test("when a click leads to it", async () => {
    const { call } = await newSession();
    await call("open", { url: at("127.0.0.1", `<a href="${at("localhost")}">Sign in</a>`) });
    expect((await call("click", { name: "Sign in" })).secrets).toEqual(["shop"]);
  });
});

test.skipIf(NO_GITEA || NO_DESKTOP)(
  "an agent signs in to a real Gitea with a password and a code, and neither is in any reply, log or file",
  async () => {
    const [gitea, owner] = await Promise.all([startGitea(), userWithKeyring()]);
    await gitea.addUser("ada", PASSWORD);
    const seed = await gitea.enrolTotp("ada", PASSWORD);
    await addSecret(owner, "gitea", `127.0.0.1:${gitea.port}`, [], { stdin: PASSWORD });
    await addSecret(owner, "gitea-code", `127.0.0.1:${gitea.port}`, ["--totp"], { stdin: seed });
    const { call, outputs } = await watchedSession(owner);
    const start = Date.now();

    const form = await call("open", { url: gitea.url("/user/login"), ...PATIENT });
    await call("start_recording");
    await call("fill", { selector: "#user_name", value: "ada" });
    await call("fill", { selector: "#password", from: "gitea", ...PATIENT });
    const asked = await call("press_key", { selector: "#password", key: "Enter", ...PATIENT });
    await call("fill", { selector: "#passcode", from: "gitea-code", ...PATIENT });
    await call("snapshot");
    await call("press_key", { selector: "#passcode", key: "Enter", ...PATIENT });
    await call("stop_recording");
    expect([form.secrets, asked.secrets]).toEqual(
      ["gitea", "gitea-code"].map((name) => expect.arrayContaining([name])),
    );

    const { steps } = await call("get_recording");
    expect(steps.flatMap(({ args }) => args?.from ?? [])).toEqual(["gitea", "gitea-code"]);
    const { requests } = await call("list_requests", { urlIncludes: "/user/", limit: 100 });
    for (const { requestId: id } of requests) await call("request", { id, maxChars: 100_000 });
    await call("har", { path: "sign-in.har" });
    await call("console");
    await call("open", { url: gitea.url("/user/settings"), ...PATIENT });
    expect((await call("query", { selector: "input[name=name]", fields: ["value"] })).value).toBe("ada");

    const secrets = { PASSWORD, seed };
    const totp = new TOTP({ secret: seed });
    for (let timestamp = start; timestamp < Date.now() + 30_000; timestamp += 30_000)
      secrets[`code at ${timestamp}`] = totp.generate({ timestamp });
    const files = writtenFiles(owner);
    const textOf = (name) => files.find(({ place }) => place === name).text;
    expect(textOf("sign-in.har")).toContain("passcode=");
    expect(textOf("daemon.log")).toContain("browser_fill");
    await owner.stop();
    expect(leaksIn([...outputs, ...files, ...writtenFiles(owner)], secrets)).toEqual([]);
  },
  180_000,
);
