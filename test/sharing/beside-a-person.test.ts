import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { NO_DESKTOP, startDisplay } from "../support/desktop.ts";
import { attachment } from "../support/downloads.ts";
import { newUser } from "../support/lattices.ts";
import { playUser, startOwnChrome } from "../support/own-chrome.ts";
import { scratchEnv } from "../support/scratch.ts";
import { startSite, until } from "../support/site.ts";

const site = startSite();
const file = (name) => site.page(() => attachment(name, `inside ${name}`), "localhost");
const byHand = ({ session }, expression) => session.send("Runtime.evaluate", { expression, userGesture: true });
const tabTitled = async (agent, title) => (await agent.call("tabs")).tabs.find((tab) => tab.title === title);

function downloadsOf(home) {
  const folder = join(home, "Downloads");
  mkdirSync(folder, { recursive: true });
  return { folder, arrives: (name) => until(() => existsSync(join(folder, name))) };
}

async function agentGets(agent, name) {
  await agent.call("open", { url: site.page(`<a href="${file(name)}">Get</a>`, "localhost"), newTab: true });
  expect((await agent.call("click", { name: "Get" })).download).toBeDefined();
  const { detail } = await agent.call("wait_for_event", {
    event: { kind: "download", suggestedFilenameIncludes: name },
  });
  expect(detail.savedPath).toContain("/.lattices/sessions/");
  expect(readFileSync(detail.savedPath, "utf8")).toBe(`inside ${name}`);
}

describe.skipIf(NO_DESKTOP)("in a window that a person shares", () => {
  let user;
  let agent;
  let person;
  let downloads;
  beforeAll(async () => {
    user = newUser({ DISPLAY: await startDisplay() });
    downloads = downloadsOf(user.home);
    await user.cli(["browser", "profile", "setup", "agent-browser", "--allow", "site.test,localhost"]);
    agent = await user.connect({ args: ["--debug-port"] });
    await agent.call("open", { url: "about:blank", waitMs: 50_000 });
    const { debugPort } = await agent.call("profile_info");
    person = await playUser(
      (await (await fetch(`http://127.0.0.1:${debugPort}/json/version`)).json()).webSocketDebuggerUrl,
    );
  });
  afterAll(() => user.stop());

  test("each download goes to its own folder, whatever the agent has denied", async () => {
    await agentGets(agent, "alone.txt");
    const page = await person.open(site.page("<title>Mine</title>"), "Mine");
    await agentGets(agent, "agents.txt");
    await agent.call("select_page", { tab: (await tabTitled(agent, "Mine")).tab });
    await agent.call("set_download_behavior", { behavior: "deny" });
    await byHand(page, `location = "${file("persons.txt")}"`);
    await downloads.arrives("persons.txt");
    expect(readdirSync(downloads.folder).filter((name) => name.endsWith(".txt"))).toEqual(["persons.txt"]);
    expect((await agent.call("list_downloads")).raw).not.toContain("persons");
  });

  test("a person goes outside the allowed domains, and the agent cannot follow", async () => {
    const outside = site.page(
      "<title>Private</title>Private words<script>console.log('Private note')</script>",
      "bank.test",
    );
    await person.open(outside, "Private");
    const page = await person.open(site.page(`<title>Shared</title><a href="${outside}">Leave</a>`), "Shared");
    const { tab } = await tabTitled(agent, "Shared");
    await agent.call("select_page", { tab });
    expect((await agent.call("click", { name: "Leave" })).blocked.error).toBe("policy_denied");

    await byHand(page, `location = "${outside}"`);
    await until(async () => (await person.pages()).filter(({ title }) => title === "Private").length === 2);
    expect((await agent.fail("snapshot")).error).toBe("policy_denied");
    for (const tool of ["select_page", "snapshot", "screenshot", "console", "list_requests", "get_url_and_title"]) {
      expect((await agent.fail(tool, { tab })).message).toContain("bank.test is outside");
      expect((await agent.fail("batch", { steps: [{ tool, args: { tab } }] })).error).toBe("policy_denied");
    }
    const { tabs, raw } = await agent.call("tabs");
    expect(raw + (await agent.call("list_requests")).raw).not.toMatch(/Private/);
    expect(raw).not.toContain("bank.test");
    expect((await agent.fail("select_page", { pageIndex: tabs.length })).error).toBe("no_tab");

    await byHand(page, "history.back()");
    await until(() => tabTitled(agent, "Shared"));
    expect((await agent.call("console", { tab })).raw).not.toContain("Private");
  });
});

describe("in a Chrome that the user started", () => {
  const [user, env] = [newUser(), scratchEnv()];
  const downloads = downloadsOf(env.HOME);
  let chrome;
  let agent;
  beforeAll(async () => {
    chrome = await startOwnChrome({ env });
    agent = await user.connect({ args: ["--cdp", chrome.port] });
  });
  afterAll(async () => {
    await user.stop();
    await chrome.stop();
  });

  test("downloads are left alone until the agent asks, and the person's even then", async () => {
    expect((await agent.call("open", { url: file("unasked.txt") })).download).toContain(
      "browser_set_download_behavior",
    );
    await downloads.arrives("unasked.txt");
    await agent.call("set_download_behavior", { behavior: "accept" });
    await agentGets(agent, "asked.txt");
    await byHand(await chrome.open(site.page("<title>Own</title>"), "Own"), `location = "${file("own.txt")}"`);
    await downloads.arrives("own.txt");
    expect(existsSync(join(downloads.folder, "asked.txt"))).toBe(false);
  });

  test("a file chooser that the person opens is left to Chrome", async () => {
    // Without a window, Chrome cancels a chooser that it is left to show.
    const page = await chrome.open(
      site.page(`<title>Form</title><input type=file aria-label=Papers oncancel="fetch('/left-to-chrome')">`),
      "Form",
    );
    const { tab } = await tabTitled(agent, "Form");
    expect((await agent.call("click", { tab, name: "Papers" })).file_chooser).toContain("browser_set_file_input");
    await agent.call("snapshot", { tab });
    expect(site.received("/left-to-chrome")).toEqual([]);
    await byHand(page, `document.querySelector("input").click()`);
    await until(() => site.received("/left-to-chrome").length);
    expect((await agent.call("snapshot", { tab })).file_chooser).toBeUndefined();
  });
});
