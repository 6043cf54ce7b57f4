import { afterAll, beforeAll, expect, test } from "bun:test";
import { newUser } from "../support/lattices.ts";
import { startSite } from "../support/site.ts";
import { useSessions } from "./sessions.ts";

const site = startSite();
const user = newUser();
const connect = useSessions(user);
const newSession = () => connect({ CODE: "481526" });
const at = (body) => site.page(body, "127.0.0.1");
const sent = () => site.received("/sent").at(-1).body;
site.route("/sent", "Sent");

beforeAll(async () => {
  expect((await user.cli(["secret", "add", "code", "--site", "127.0.0.1", "--env", "CODE"])).code).toBe(0);
});
afterAll(user.stop);

test.each([
  ["Card number", false],
  ["Security code", false],
  ["API key", false],
  ["Token name", true],
  ["Password hint", true],
  ["Max tokens", true],
  ["Zip code", true],
  ["Shipping address", true],
])("whether what is entered under the label %p is shown is %p", async (label, isShown) => {
  const { call } = await newSession();
  await call("open", { url: at(`<label>${label} <input></label>`) });
  await call("fill", { name: label, value: "Entry-2027" });
  expect((await call("snapshot")).page.includes("Entry-2027")).toBe(isShown);
});

test("a screenshot does not show what a Show button has revealed, and leaves the field as it was", async () => {
  const { client, call, read } = await newSession();
  const pictureAfter = async (selector, value) => {
    const body = `<input id=secret type=password><input id=plain><button onclick="secret.type = 'text'">Show</button>`;
    await call("open", { url: at(body) });
    await call("fill", { selector, value });
    await call("click", { name: "Show" });
    const { content } = await client.callTool({ name: "browser_screenshot", arguments: { selector } });
    return content.find(({ type }) => type === "image").data;
  };
  expect(await pictureAfter("#plain", "first-Word1")).not.toBe(await pictureAfter("#plain", "other-Word2"));
  expect(await pictureAfter("#secret", "first-Pass1")).toBe(await pictureAfter("#secret", "other-Pass2"));
  expect(await read("getComputedStyle(document.querySelector('#secret')).webkitTextSecurity")).toBe("none");
});

test("a code of the vault is spread over boxes, is shown in none, and is one step of a recording", async () => {
  const { call } = await newSession();
  const boxes = Array.from({ length: 6 }, (_, index) => {
    const hint = index === 0 ? "autocomplete=one-time-code" : "";
    return `<input name=d maxlength=1 size=1 aria-label="Digit ${index + 1}" ${hint} oninput="this.nextSibling.focus()">`;
  });
  await call("open", { url: at(`<form method=post action=/sent>${boxes.join("")}<button>Go</button></form>`) });
  await call("start_recording");
  expect((await call("fill", { name: "Digit 1", from: "code" })).kept).toBeUndefined();
  expect((await call("snapshot")).page).not.toContain("value=");
  expect((await call("get_recording")).steps).toMatchObject([{ name: "Digit 1", args: { from: "code" } }]);
  await call("click", { name: "Go" });
  expect(sent()).toBe("d=4&d=8&d=1&d=5&d=2&d=6");
});

test("nothing is typed when the page moves the focus to a plain field", async () => {
  const { call, fail } = await newSession();
  const body = `<form method=post action=/sent><input type=password name=p aria-label=Password
    onfocus="setTimeout(() => this.form.q.focus())"><input name=q><button>Go</button></form>`;
  await call("open", { url: at(body) });
  await fail("fill", { name: "Password", from: "code", waitMs: 2000 });
  await call("click", { name: "Go" });
  expect(sent()).toBe("p=&q=");
});

test("a frame that navigates beside the field does not stop the fill", async () => {
  const { call } = await newSession();
  const body = `<form method=post action=/sent><input type=password name=p aria-label=Password
    onfocus="frames[0].location = '${at("Advert")}'"><button>Go</button></form><iframe></iframe>`;
  await call("open", { url: at(body) });
  await call("fill", { name: "Password", from: "code" });
  await call("click", { name: "Go" });
  expect(sent()).toBe("p=481526");
});
