import { afterAll, beforeAll, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { BINARY, newUser } from "../support/lattices.ts";
import { makeSourceProfile, startShop } from "../support/source-profile.ts";

const user = newUser();
const shop = startShop();
const domains = ["shop.test"];
const exists = (name) => existsSync(join(user.home, ".lattices/profiles", name));
let source = "";

beforeAll(async () => {
  source = await makeSourceProfile(user.env, shop);
});
afterAll(user.stop);

test("the blank identity is seeded only when it is named", async () => {
  const agent = await user.connect();
  expect(await agent.call("import_cookies", { domains: "https://Shop.test/x" })).toMatchObject({
    from: 'chromium "Profile 1" (Work)',
    count: 2,
  });
  expect((await agent.fail("import_cookies", { domains, confirm: true })).message).toContain("stays blank");
  expect(exists("agent-browser")).toBe(false);
  expect(await agent.call("use_profile", { profile: "chosen" })).toMatchObject({ switched: true });
  expect(await agent.call("import_cookies", { domains, confirm: true })).toMatchObject({ into: "chosen", count: 2 });
  expect(await agent.call("profiles")).toMatchObject({
    current: "chosen",
    profiles: [{ name: "chosen", state: "stopped", seeded: domains }],
  });
});

test("an agent can name no file, no folder and no path for an identity", async () => {
  const agent = await user.connect();
  for (const args of [{ file: "cookies.txt" }, { userDataDir: source }, { into: "../x" }]) {
    expect((await agent.fail("import_cookies", { domains, ...args })).error).toBe("invalid_argument");
  }
  expect((await agent.fail("import_cookies", { domains, source: join(source, "Profile 1") })).error).toBe("not_found");
  expect((await agent.fail("use_profile", { profile: source })).error).toBe("policy_denied");
});

test("a confirmed import is marked destructive, and is refused in a batch", async () => {
  const agent = await user.connect();
  const { tools } = await agent.client.listTools();
  expect(tools.find(({ name }) => name === "browser_import_cookies").annotations).toEqual({ destructiveHint: true });
  const steps = [{ tool: "browser_import_cookies", args: { into: "hidden", domains, confirm: true } }];
  expect((await agent.fail("batch", { steps })).error).toBe("policy_denied");
  expect(exists("hidden")).toBe(false);
});

/** An agent whose client answers the question of consent with `answer`. */
async function agentAnswering(answer) {
  const agent = await user.connect({ capabilities: { elicitation: { form: {} } } });
  agent.client.setRequestHandler(ElicitRequestSchema, ({ params }) => answer(params));
  return agent;
}

test.each([
  ["decline", () => ({ action: "decline" }), "The user declined"],
  ["no", () => ({ action: "accept", content: { allow: false } }), "The user declined"],
  ["an empty form", () => ({ action: "accept", content: {} }), "Nobody answered"],
  ["no form", () => ({ action: "accept" }), "Nobody answered"],
  ["a text", () => ({ action: "accept", content: { allow: "false" } }), "Nobody answered"],
  ["cancel", () => ({ action: "cancel" }), "Nobody answered"],
  ["an error", () => Promise.reject(new Error("No terminal")), "Nobody answered"],
])("%s is no consent to an import", async (_name, answer, message) => {
  const agent = await agentAnswering(answer);
  expect((await agent.fail("import_cookies", { domains, into: "unasked", confirm: true })).message).toStartWith(
    message,
  );
  expect(exists("unasked")).toBe(false);
});

test("the question has a required field, and an unanswered one gives the command for the same import", async () => {
  let schema = null;
  const agent = await agentAnswering(({ requestedSchema }) => {
    schema = requestedSchema;
    return { action: "cancel" };
  });
  const { next } = await agent.fail("import_cookies", { domains, only: ["sid"], into: "typed", confirm: true });
  expect(schema).toMatchObject({ required: ["allow"], properties: { allow: { type: "boolean" } } });
  const line = /`lattices (.*)`/.exec(next)[1];
  const shell = Bun.spawn(["sh", "-c", `"$0" ${line} --json`, BINARY], { env: user.env });
  expect(await shell.stdout.json()).toMatchObject({ from: 'chromium "Profile 1" (Work)', into: "typed", count: 1 });
});

test("the time that the user takes to answer is not the call's", async () => {
  const waitMs = 1500;
  const agent = await agentAnswering(async () => {
    // Another call's deadline is the clock: it began later, so the import's would have run out by now.
    await agent.fail("wait_for", { text: "never", waitMs });
    return { action: "decline" };
  });
  await agent.call("open", { url: shop.account, profile: "slow" });
  expect((await agent.fail("import_cookies", { domains, confirm: true, waitMs })).message).toContain("declined");
  await agent.call("close", { scope: "browser" });
});

test("a client that can ask the user does, and a running identity takes the cookies at once", async () => {
  const agent = await user.connect({ capabilities: { elicitation: { form: {} } } });
  const questions = [];
  const answers = ["decline", "accept"];
  agent.client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
    questions.push(params.message);
    return { action: answers.shift(), content: { allow: true } };
  });
  expect((await agent.call("open", { url: shop.account, profile: "asked" })).page).toContain("Signed out");
  expect((await agent.fail("import_cookies", { domains, confirm: true })).error).toBe("cancelled");
  expect((await agent.call("open", { go: "reload" })).page).toContain("Signed out");
  await agent.call("import_cookies", { domains, confirm: true });
  expect((await agent.call("open", { go: "reload" })).page).toContain("Signed in as Ada");
  expect(questions).toEqual(Array(2).fill(expect.stringMatching(/2 cookies of shop\.test .*Work.*"asked"/)));

  // The cookies have not reached the disk yet.
  process.kill((await user.cli(["status", "--json"])).data.daemon.pid, "SIGKILL");
  const next = await user.connect();
  expect((await next.call("open", { url: shop.account, profile: "asked" })).page).toContain("Signed in as Ada");
});
