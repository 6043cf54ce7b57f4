import { beforeAll, expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { NO_DESKTOP, startDisplay } from "../support/desktop.ts";
import { newUser, pngSize } from "../support/lattices.ts";
import { startOwnChrome } from "../support/own-chrome.ts";
import { scratchEnv, scratchFolder } from "../support/scratch.ts";
import { startSite, until } from "../support/site.ts";

const site = startSite();
const user = newUser();
let chrome;
let agent;

/** An extension that does what Chrome's memory saver does, to the tabs whose titles start with "Idle". */
function memorySaver() {
  const folder = scratchFolder("extension");
  const manifest = {
    manifest_version: 3,
    name: "saver",
    version: "1",
    permissions: ["tabs"],
    background: { service_worker: "saver.js" },
  };
  writeFileSync(join(folder, "manifest.json"), JSON.stringify(manifest));
  writeFileSync(
    join(folder, "saver.js"),
    `setInterval(async () => {
      for (const { id, title } of await chrome.tabs.query({ title: "Idle*", active: false, discarded: false, status: "complete" }))
        if (!self[title] && (self[title] = await chrome.tabs.discard(id))) fetch("${site.url("/discarded")}", { mode: "no-cors" });
    }, 100)`,
  );
  return folder;
}

async function openTheirs(url, title) {
  const { session } = await chrome.open(url, title);
  await chrome.root.send("Target.detachFromTarget", { sessionId: session.id });
}

async function select(title) {
  const { tabs } = await agent.call("tabs");
  await agent.call("select_page", { tab: tabs.find((tab) => tab.title === title).tab });
}

beforeAll(async () => {
  if (NO_DESKTOP) return;
  const env = scratchEnv({ DISPLAY: await startDisplay() });
  chrome = await startOwnChrome({ env, args: [`--load-extension=${memorySaver()}`] });
  site.route("/order", "<title>Idle order</title>Ordered");
  await openTheirs(
    site.page("<form method=post action=/order></form><body onload=document.forms[0].submit()>", "order.test"),
    "Idle order",
  );
  await openTheirs(site.route("/idle", "<title>Idle page</title>Here again", "idle.test"), "Idle page");
  await openTheirs(site.page("<title>Behind</title>Behind", "behind.test"), "Behind");
  await openTheirs(site.page("<title>Front</title>"), "Front");
  await until(() => site.received("/discarded").length >= 2);
  agent = await user.connect({ args: ["--cdp", chrome.port] });
});

test.skipIf(NO_DESKTOP)("a discarded tab sleeps until it is selected, and then sends no form again", async () => {
  await agent.call("tabs");
  expect(site.received("/idle")).toHaveLength(1);
  await select("Idle page");
  await agent.call("wait_for", { text: "Here again" });
  await select("Idle order");
  await agent.attempt("snapshot");
  expect(site.received("/order")).toHaveLength(1);
});

test.skipIf(NO_DESKTOP)("a tab that is not in front can be photographed", async () => {
  await select("Behind");
  for (let shot = 0; shot < 3; shot++)
    expect(pngSize((await agent.call("screenshot")).images[0]).width).toBeGreaterThan(500);
});

test.skipIf(NO_DESKTOP)("Chrome keeps running when an agent's tab is its last", async () => {
  const ours = site.page("<title>Ours</title>");
  await agent.call("open", { url: ours });
  for (const { targetId, url } of await chrome.pages())
    if (url !== ours) await chrome.root.send("Target.closeTarget", { targetId });
  await until(async () => (await agent.call("tabs")).tabs.length === 1);
  await agent.call("close", { scope: "browser" });
  expect(await chrome.urls()).toEqual(["about:blank"]);
  await chrome.stop();
});
