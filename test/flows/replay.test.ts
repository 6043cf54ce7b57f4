import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { sharedUser } from "../support/lattices.ts";
import { scratchFolder } from "../support/scratch.ts";
import { startSite } from "../support/site.ts";

const site = startSite();
const [first, second, outside] = ["first", "second", "outside"].map((name) => scratchFolder(name));
let agent;

beforeAll(async () => {
  const env = { LATTICES_SECRET_PASSWORD: "from-the-shell", LATTICES_UPLOAD_ROOTS: [first, second].join(delimiter) };
  agent = await sharedUser().connect({ env });
});
afterAll(() => agent.close());

const PAGE = site.page(`<p id=log></p><button id=add onclick="log.append('+')">Add</button>
  <input id=a class=field value=old aria-label=First onkeydown="event.key === 'Enter' && log.append('!')">
  <input id=b class=field aria-label=Second><input id=p type=password aria-label=Password><input id=f type=file>
  <div id=from draggable=true>From</div><div id=to ondragover="return false" ondrop="log.append('d')">To</div>
  <b id=total>12</b><p style="height: 3000px">`);
const add = { type: "click", selector: "#add" };
const open = () => agent.call("open", { url: PAGE });
const read = async (expression, tab = undefined) => (await agent.call("eval", { expression, tab })).value;
const log = (tab = undefined) => read("document.querySelector('#log').textContent", tab);
const replay = (steps, more = {}) => agent.call("start_replay", { steps, wait: true, ...more });

describe("a replay", () => {
  test("runs each step type in the spelling of other tools, on the tab that it names", async () => {
    const { tab } = await open();
    await agent.call("open", { url: PAGE, newTab: true });
    const common = { pageId: tab, timestamp: 1700000000000, nth: 0, pierceShadow: false };
    const actions = [{ type: "move", selector: "#add" }, { type: "down" }, { type: "up" }];
    const reply = await replay(
      [
        { ...common, ...add, args: { button: "left", clickCount: 1, offsetX: 3, offsetY: 3 } },
        { ...common, type: "type", selector: ".field", nth: 1, args: { text: "two" } },
        { ...common, type: "type", selector: "#a", args: { text: "one" } },
        { ...common, type: "press_key", args: { key: "Enter", modifiers: ["Shift"] } },
        { ...common, type: "drag_element", selector: "#from", args: { targetSelector: "#to", targetNth: 0 } },
        { ...common, type: "pointer_action", args: { actions } },
        { ...common, type: "scroll", frameSelector: null, args: { deltaX: 0, deltaY: 120 } },
        { type: "wait_for", args: { text: "+!d+" } },
      ],
      { pageId: tab },
    );
    expect(reply).toMatchObject({ status: "completed", stepCount: 8, completedSteps: 8 });
    expect(await read("[...document.querySelectorAll('.field')].map((one) => one.value) + scrollY", tab)).toBe(
      "one,two120",
    );
    expect([await log(tab), await log()]).toEqual(["+!d+", ""]);
  });

  test("stops at the first failure and gives its index, which is no error of the call", async () => {
    await open();
    const failed = await replay([add, { type: "click", selector: ".field" }, add]);
    expect(failed).toMatchObject({ status: "failed", completedSteps: 1, failedStepIndex: 1, error: "ambiguous" });
    expect(await agent.call("get_replay")).toMatchObject({ replayId: failed.replayId, failedStepIndex: 1 });
    expect(await replay([{ ...add, pageId: "t999" }])).toMatchObject({ status: "failed", failedStepIndex: 0 });
    expect(await log()).toBe("+");
  });

  test("goes on after its call, refuses a second, and does nothing more once cancelled", async () => {
    await open();
    const waiting = { type: "wait_for", args: { text: "never", waitMs: 60_000 } };
    expect((await agent.call("start_replay", { steps: [add, waiting, add] })).status).toBe("running");
    await agent.call("wait_for", { text: "+" });
    expect((await agent.fail("start_replay", { steps: [add] })).error).toBe("wrong_state");
    expect((await agent.call("get_replay")).status).toBe("running");
    expect((await agent.call("cancel_replay")).status).toBe("canceled");
    expect((await agent.fail("cancel_replay")).error).toBe("wrong_state");
    expect(await log()).toBe("+");
  });

  test("finds a mistake, a missing placeholder or a forbidden file before its first step", async () => {
    await open();
    for (const folder of [first, second]) writeFileSync(join(folder, "twice.txt"), "x");
    writeFileSync(join(outside, "far.txt"), "x");
    writeFileSync(join(first, ".env"), "x");
    const upload = (file) => ({ type: "set_file_input", selector: "#f", args: { files: [file] } });
    for (const [step, error] of [
      [{ ...add, args: { colour: "red" } }, "invalid_argument"],
      [{ type: "type", selector: "#p", args: { secret: "OTHER" } }, "not_found"],
      [{ type: "navigate", args: { url: "site.test/?token=***" } }, "invalid_argument"],
      [upload("none.txt"), "not_found"],
      [upload("twice.txt"), "ambiguous"],
      [upload(".env"), "policy_denied"],
      [upload(join(outside, "far.txt")), "policy_denied"],
    ])
      expect(await agent.fail("start_replay", { steps: [add, step] })).toMatchObject({ error, failedStepIndex: 1 });
    expect(await log()).toBe("");
  });

  test("can name no tool, so no import, mock or script, and opens only web addresses", async () => {
    await open();
    for (const type of ["import_cookies", "add_intercept_rule", "eval", "batch", "constructor"]) {
      expect((await agent.fail("start_replay", { steps: [{ type }] })).error).toBe("invalid_argument");
      expect((await agent.fail("start_orchestration", { blocks: [{ type, args: {} }] })).error).toBe(
        "invalid_argument",
      );
    }
    expect((await replay([{ type: "navigate", args: { url: "file:///" } }])).error).toBe("policy_denied");
  });

  test("gives an agent no secret of the environment, and shows none that it was given", async () => {
    await open();
    const typing = (selector) => [{ type: "type", selector, args: { secret: "PASSWORD" } }];
    for (const selector of ["#b", "#p"])
      expect((await agent.fail("start_replay", { steps: typing(selector) })).error).toBe("not_found");
    const secrets = { PASSWORD: "known-to-agent" };
    expect(await replay(typing("#b"), { secrets })).toMatchObject({ status: "failed", error: "policy_denied" });
    const done = await replay(typing("#p"), { secrets });
    const { page } = await agent.call("snapshot");
    expect(page).toMatch(/\[Second\]\(textbox e\d+\).*\[Password\]\(textbox e\d+ filled\)/s);
    expect(done.raw + page).not.toMatch(/known-to-agent|from-the-shell/);
  });
});

describe("an orchestration", () => {
  const orchestrate = (blocks) => agent.call("start_orchestration", { blocks, wait: true });
  const wait = { selector: "#add", condition: { kind: "visibility" }, timeoutMs: 20_000 };
  const clicking = { type: "wait_for_then_click", args: { wait, click: { selector: "#add" } } };
  const asserting = (op, value, field = "innerText", selector = "#total") => ({
    type: "assert_query",
    args: { query: { selector }, assertions: [{ field, op, value }] },
  });
  const logIs = (equals) => ({
    type: "assert_query",
    args: { query: { selector: "#log" }, assert: { field: "textContent", equals } },
  });

  test("runs every type of block", async () => {
    const { tab } = await open();
    const reply = await orchestrate([
      clicking,
      { type: "wait_for_then_type", args: { wait, type: { selector: "#a", text: "er" } } },
      { type: "wait_for_then_press_key", args: { wait, pressKey: { key: "Enter" } } },
      { type: "run_replay_sequence", args: { steps: [add, add] } },
      { type: "open_page_then_run", args: { open: { url: PAGE }, run: clicking } },
      { type: "sequence", args: { steps: [clicking, logIs("++")] } },
      { type: "close_page_then_continue", args: { close: {} } },
      { type: "select_page_then_run", args: { select: { pageId: tab }, run: logIs("+!++") } },
      asserting("equals", "older", "value", "#a"),
    ]);
    expect(reply).toMatchObject({ status: "completed", blockCount: 9, completedBlocks: 9, failedCount: 0, tab });
    expect((await agent.call("tabs")).tabs.at(-1)).toMatchObject({ tab, current: true });
  });

  test("holds each assertion to its meaning, and counts the failures that it may pass over", async () => {
    await open();
    const holding = [
      ["equals", 12],
      ["contains", "2"],
      ["gt", 9],
      ["gte", "12"],
      ["lt", 100],
      ["lte", 12],
      ["equals", false, "exists", "#none"],
      ["gte", 2, "count", ".field"],
    ];
    const failing = [
      ["equals", "1"],
      ["contains", "3"],
      ["gt", 12],
      ["gte", 13],
      ["lt", 12],
      ["lte", 9],
      ["lt", 1, "innerText", "#log"],
    ];
    const blocks = [...holding, ...failing].map((one) => ({ ...asserting(...one), continueOnError: true }));
    expect(await orchestrate(blocks)).toMatchObject({
      status: "completed_with_failures",
      completedBlocks: holding.length,
      failedCount: failing.length,
      failedBlockIndex: holding.length,
      error: "assertion_failed",
      message: 'innerText is "12", which fails: equals "1".',
    });
  });

  test("stops at a failure, unless that block or the one around it may fail", async () => {
    await open();
    const wrong = asserting("equals", 0);
    const reply = await orchestrate([
      { type: "sequence", args: { steps: [{ ...wrong, continueOnError: true }, clicking] } },
      { type: "sequence", args: { steps: [wrong, clicking] }, continueOnError: true },
      wrong,
      clicking,
    ]);
    expect(reply).toMatchObject({ status: "failed", failedBlockIndex: 2, failedCount: 3 });
    expect(await log()).toBe("+");
  });

  test("is refused past 10,000 steps in all, as a replay is past 1,000", async () => {
    await open();
    const long = { type: "run_replay_sequence", args: { steps: Array(1000).fill(add) } };
    const blocks = Array(3).fill({
      type: "open_page_then_run",
      args: { run: { type: "sequence", args: { steps: Array(4).fill(long) } } },
    });
    expect(await agent.fail("start_orchestration", { blocks })).toMatchObject({
      error: "limit_exceeded",
      message: expect.stringContaining("10,000 steps"),
    });
    expect((await agent.fail("start_replay", { steps: Array(280_000).fill(add) })).error).toBe("limit_exceeded");
    expect(await log()).toBe("");
  });

  test("refuses nesting, and can be cancelled", async () => {
    const sequence = (block) => ({ type: "sequence", args: { steps: [block] } });
    const opening = (run) => ({ type: "open_page_then_run", args: { run } });
    for (const block of [sequence(sequence(clicking)), opening(opening(clicking))])
      expect((await agent.fail("start_orchestration", { blocks: [block] })).error).toBe("invalid_argument");
    await open();
    const stuck = {
      type: "wait_for_then_click",
      args: { wait: { text: "never", waitMs: 60_000 }, click: { selector: "#add" } },
      continueOnError: true,
    };
    await agent.call("start_orchestration", { blocks: [stuck, clicking] });
    expect(await agent.call("cancel_orchestration")).toMatchObject({ status: "canceled", failedCount: 0 });
    expect((await agent.call("get_orchestration")).status).toBe("canceled");
    expect(await log()).toBe("");
  });
});
