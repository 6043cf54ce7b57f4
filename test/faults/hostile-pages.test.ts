import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { newUser } from "../support/lattices.ts";
import { TRANSPORTS } from "../support/processes.ts";
import { html, until } from "../support/site.ts";
import { startShop } from "./shop.ts";

const shop = startShop();
const PATIENT = { waitMs: 50_000 };

describe.each(TRANSPORTS)("over the %s", (_name, transportEnv) => {
  let user;
  let agent;
  let neighbour;
  beforeAll(async () => {
    user = newUser(await transportEnv());
    [agent, neighbour] = await Promise.all([user.connect(), user.connect()]);
    await neighbour.call("open", { url: shop.plain.replace("site.test", "neighbour.test"), ...PATIENT });
  });
  afterAll(() => user.stop());

  /** Another session is served meanwhile and sees nothing of it, and the page can be left. */
  async function expectNoHarm() {
    expect((await neighbour.call("click", { name: "Press", ...PATIENT })).changed).toContain("!");
    expect((await neighbour.call("tabs")).tabs).toHaveLength(1);
    expect((await agent.call("open", { url: shop.plain, ...PATIENT })).title).toBe("Plain");
  }

  test("a server that never answers", async () => {
    await agent.call("open", { url: shop.plain });
    const silent = shop.silent();
    expect((await agent.fail("open", { url: silent.url, waitMs: 2000 })).error).toBe("timeout");
    await silent.asked();
    await expectNoHarm();
  });

  test("a redirect loop", async () => {
    const url = shop.route("/loop", () => Response.redirect("/loop"));
    expect((await agent.fail("open", { url })).message).toContain("TOO_MANY_REDIRECTS");
    await expectNoHarm();
  });

  test("a page that floods the console without ever yielding", async () => {
    const flood = "navigator.sendBeacon('/flooding'); for (let n = 0; ; n++) console.log(n, { n })";
    const before = shop.received("/flooding").length;
    await agent.call("open", { url: shop.page(`<script>setTimeout(() => { ${flood} }, 600)</script>`), waitMs: 2000 });
    await until(() => shop.received("/flooding").length > before);
    await expectNoHarm();
  });

  test("a page that starts to spin while the next one is on its way", async () => {
    const [leaving, spinning] = [Promise.withResolvers(), Promise.withResolvers()];
    shop.route("/leaving", () => leaving.promise);
    shop.route("/spinning", () => spinning.resolve("Next") ?? "");
    const script = "fetch('/leaving').then(() => { navigator.sendBeacon('/spinning'); for (;;); })";
    await agent.call("open", { url: shop.page(`<script>onbeforeunload = () => void ${script}</script>`) });
    const next = shop.page(() => leaving.resolve("") ?? spinning.promise);
    const giveUp = new AbortController();
    const opening = agent.attempt("open", { url: next, ...PATIENT }, { signal: giveUp.signal });
    await spinning.promise;
    await neighbour.call("screenshot", PATIENT);
    giveUp.abort();
    await expect(opening).rejects.toThrow();
    await expectNoHarm();
  });

  test("a page that opens windows without end gets one for each click, and none outlasts its session", async () => {
    const url = shop.route("/windows", "<button>Go</button><script>setInterval(() => open('/windows'), 5)</script>");
    const doomed = await user.connect();
    await doomed.call("open", { url });
    await doomed.call("click", { name: "Go" });
    await until(async () => (await doomed.call("tabs")).tabs.length > 1);
    await expectNoHarm();
    expect((await doomed.call("tabs")).tabs).toHaveLength(2);
    await doomed.call("close", { scope: "browser" });
    expect((await doomed.call("tabs")).tabs).toEqual([]);
  });

  test("a 100 MB document", async () => {
    const body = `<h1>Big</h1><div hidden>${`<p>${"word ".repeat(2000)}</p>`.repeat(10_000)}</div><p>The end</p>`;
    const [opened] = await Promise.all([
      agent.call("open", { url: shop.page(() => html(body)), ...PATIENT }),
      neighbour.call("snapshot", PATIENT),
    ]);
    expect(opened.raw.length).toBeLessThan(13_000);
    await agent.call("wait_for", { text: "The end", ...PATIENT });
    await expectNoHarm();
  });
});
