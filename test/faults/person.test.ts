import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { NO_DESKTOP, startDisplay, startPerson } from "../support/desktop.ts";
import { newUser } from "../support/lattices.ts";
import { allEnded, browsersOf, familyOf, stateFolder, TRANSPORTS } from "../support/processes.ts";
import { until } from "../support/site.ts";
import { startShop } from "./shop.ts";

const shop = startShop();

/** A page that tells the server what its field holds. */
function notepad(title) {
  const path = `/typed${crypto.randomUUID()}`;
  shop.route(path, "");
  const url = shop.page(`<title>${title}</title><input aria-label=Note autofocus style="width:90vw;height:60vh"
    onclick="fetch('${path}', {method: 'POST', body: 'click'})"
    oninput="fetch('${path}', {method: 'POST', body: this.value})"><a href="${shop.plain}" target=_blank>Popup</a>
    <button onclick="window.open('${shop.plain}', '', 'width=400,height=300')">Window</button>
    <button onclick="alert('Hi')">Alert</button>`);
  const reported = (text) => shop.received(path).some(({ body }) => body === text);
  return {
    url,
    holds: (text) => until(() => reported(text)),
    /** A window that is still appearing drops input, so the person clicks until the field has it. */
    async enter(person) {
      const window = await person.windowTitled(title);
      await until(async () => {
        await person.xdotool("windowactivate", window, "mousemove", "--window", window, 300, 300, "click", 1);
        return reported("click");
      });
      return window;
    },
  };
}

describe.skipIf(NO_DESKTOP).each(TRANSPORTS)("a person shares an identity, over the %s", (_name, transportEnv) => {
  const draft = notepad("Draft");
  let user;
  let person;
  let window;
  let agent;

  beforeAll(async () => {
    user = newUser({ DISPLAY: await startDisplay(), ...(await transportEnv()) });
    person = await startPerson(user.env.DISPLAY, user.home);
    const launched = await user.cli(["browser", "profile", "launch", "agent-browser", draft.url]);
    expect(launched.code, launched.stderr).toBe(0);
    window = await draft.enter(person);
    await person.xdotool("type", "Dear");
    await draft.holds("Dear");
    agent = await user.connect();
  }, 60_000);
  afterAll(() => user.stop());

  test("an agent's own windows, popups and dialogs leave the person's focus and size alone", async () => {
    const geometry = await person.xdotool("getwindowgeometry", window);
    const own = notepad("Own");
    const steps = [
      ["open", { url: own.url }],
      ["type", { name: "Note", text: "mine" }],
      ["screenshot", { fullPage: true }],
      ["resize", { width: 700, height: 500, target: "window" }],
      ["click", { name: "Alert" }],
      ["dialog", { action: "accept" }],
      ["click", { name: "Window" }],
      ["click", { name: "Popup" }],
      ["close", { scope: "browser" }],
    ];
    for (const [tool, args] of steps) {
      await agent.call(tool, args);
      await until(async () => (await person.activeWindow()) === window);
    }
    await person.xdotool("type", " Ada");
    await draft.holds("Dear Ada");
    expect(await person.xdotool("getwindowgeometry", window)).toBe(geometry);
  });

  test("an agent carries on from the person's tab, but cannot reuse, resize or close it", async () => {
    const [{ tab, ...listed }] = (await agent.call("tabs")).tabs;
    expect(listed).toMatchObject({ title: "Draft", owner: "user" });
    await agent.call("select_page", { tab });
    const { value } = await agent.call("query", { name: "Note", fields: ["value"] });
    expect(value).toStartWith("Dear");
    await agent.call("type", { name: "Note", text: "!" });
    await draft.holds(`${value}!`);
    expect((await agent.fail("close")).error).toBe("policy_denied");
    expect((await agent.fail("resize", { width: 500, height: 400, target: "window" })).error).toBe("policy_denied");
    expect((await agent.call("open", { url: shop.plain })).tab).not.toBe(tab);
    await agent.call("close", { scope: "browser" });
    expect((await agent.call("tabs")).tabs).toMatchObject([{ title: "Draft", owner: "user" }]);
    expect((await user.cli(["stop"])).stderr).toContain("--force");
  });

  test("the person's download goes to their own folder, and the agent's to its session", async () => {
    const file = (name) =>
      shop.route(
        `/${name}`,
        () => new Response(name, { headers: { "content-disposition": "attachment" } }),
        "localhost",
      );
    await agent.call("open", { url: shop.page(`<a href="${file("agent.txt")}">Save</a>`, "localhost") });
    await agent.call("click", { name: "Save" });
    await person.xdotool("windowactivate", "--sync", window, "key", "ctrl+l", "type", `${file("person.txt")}\n`);
    const saved = (folder) =>
      existsSync(folder)
        ? readdirSync(folder, { recursive: true }).flatMap((path) => /\w+\.txt$/.exec(path) ?? [])
        : [];
    const folders = [join(user.home, "Downloads"), join(stateFolder(user), "sessions")];
    await until(() => folders.every((folder) => saved(folder).length > 0) && folders.flatMap(saved).length === 2);
    expect(folders.map(saved)).toEqual([["person.txt"], ["agent.txt"]]);
    await agent.call("close", { scope: "browser" });
  });

  test("one key of a person's, straight after the agent's, makes the tab theirs; the agent's own never do", async () => {
    const shared = notepad("Shared");
    const typist = await user.connect();
    const { tab } = await typist.call("open", { url: shared.url, background: false });
    const owner = async () => (await typist.call("tabs")).tabs.find((listed) => listed.tab === tab).owner;
    await shared.enter(person);
    await person.xdotool("key", "shift");
    await typist.call("press_key", { key: "Control+a" });
    await typist.call("type", { name: "Note", text: "Agent" });
    expect(await owner()).toBeUndefined();
    await person.xdotool("type", "s");
    await shared.holds("Agents");
    expect(await owner()).toBe("user");
    await typist.call("close", { scope: "browser" });
    await typist.close();
    expect((await agent.call("tabs")).tabs.map(({ title }) => title)).toEqual(["Draft", "Shared"]);
    await person.xdotool("key", "ctrl+w");
    await until(async () => (await agent.call("tabs")).tabs.length === 1);
  });

  test.each([
    ["tab", "ctrl+w"],
    ["window", "alt+F4"],
  ])("closing the agent's %s by hand ends its wait, and the next call works", async (what, keys) => {
    await agent.call("open", { url: notepad(`Doomed ${what}`).url });
    const waiting = agent.fail("wait_for", { text: "Never", waitMs: 50_000 });
    await person.xdotool("windowactivate", "--sync", await person.windowTitled(`Doomed ${what}`), "key", keys);
    expect((await waiting).error).toBe("tab_gone");
    expect((await agent.call("open", { url: shop.plain })).title).toBe("Plain");
  });

  test("Chrome outlasts the agent, and closes with the person's window", async () => {
    const family = familyOf(user);
    await agent.call("close", { scope: "browser" });
    await agent.close();
    expect(browsersOf(user)).toHaveLength(1);
    await person.xdotool("windowactivate", "--sync", window, "key", "alt+F4");
    await allEnded(family);
  });
});
