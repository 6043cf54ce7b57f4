import { beforeAll, expect, test } from "bun:test";
import { dispatch } from "../../mcp/dispatch/call.ts";
import { pngSize, sharedUser } from "../support/lattices.ts";
import { startSite } from "../support/site.ts";

const site = startSite();
let agent;
beforeAll(async () => {
  agent = await sharedUser().connect({ args: ["--toolsets", "all"] });
});

const selector = "#a";
const url = site.url("/");
const tabId = { tabId: "t1" };
const settling = { waitMs: 900, settle: "network-idle", waitForSelector: "#b", waitForSelectorGone: true };
const index = { pageIndex: 0 };
const page = { ...index, pageId: "t1" };
const scope = { frameSelector: "iframe", pierceShadow: true };
const element = { ...scope, nth: 1, selector };
const hive = { profile: "work", tab_id: 1 };
const acting = { ...hive, auto_snapshot_mode: "interactive" };
const point = { ...hive, x: 0.5, y: 0.5 };
const typing = { ...acting, text: "a", clear_first: true, delay_ms: 1, use_insert_text: false };
const gesture = [
  { type: "move", ...element },
  { type: "down", button: "left" },
  { type: "pause", durationMs: 5 },
  { type: "move", x: 5, y: 5 },
  { type: "up" },
];
const steps = [
  ["click", { button: "left", clickCount: 1, offsetX: 2, offsetY: 2 }],
  ["type", { text: "a" }],
  ["press_key", { key: "Enter", modifiers: ["Shift"] }],
  ["scroll", { deltaX: 0, deltaY: 9 }],
  ["drag_element", { targetSelector: "#b", targetNth: 0 }],
  ["drag_element", { targetX: 4, targetY: 4 }],
  ["pointer_action", { actions: gesture }],
].map(([type, args]) => ({ type, pageId: "t1", timestamp: 1, ...element, args }));
const wait = { selector, condition: { kind: "existence" } };
const replay = { type: "run_replay_sequence", args: { steps } };
const blocks = [
  { type: "wait_for_then_click", args: { wait, click: { selector } }, continueOnError: true },
  { type: "wait_for_then_type", args: { wait, type: { selector, text: "a" } } },
  { type: "wait_for_then_press_key", args: { wait, pressKey: { key: "Tab" } } },
  { type: "assert_query", args: { query: { selector }, assertions: [{ field: "count", op: "gte", value: 1 }] } },
  { type: "assert_query", args: { query: { selector }, assert: { field: "exists", equals: true } } },
  { type: "sequence", args: { steps: [replay] } },
  { type: "open_page_then_run", args: { open: { url }, run: replay } },
  { type: "select_page_then_run", args: { select: index, run: replay } },
  { type: "close_page_then_continue", args: { close: index } },
];

/** The tools of Action, CCS and Hive, with all their arguments: one set for each system that has the name. */
const CALLS = {
  profiles: [{}],
  use_profile: [{ profile: "work" }],
  profile_info: [{}],
  import_cookies: [
    { into: "work", source: "Default", domains: ["a.test"], only: ["sid"], confirm: false, listSourceProfiles: false },
  ],
  companion_status: [{}],
  open: [
    { url, mode: "action", profile: "work", background: true, newTab: true, waitMs: 900 },
    { url, profile: "work", background: false },
  ],
  tabs: [{}, { profile: "work" }],
  snapshot: [
    { ...tabId, maxTextChars: 500, maxElements: 80 },
    { ...hive, mode: "simple" },
  ],
  click: [
    { ...tabId, ...settling, selector, text: "a" },
    { ...index, ...element, offsetX: 1, offsetY: 1, button: "middle", clickCount: 2 },
    { ...acting, selector, button: "right", double_click: true, timeout_ms: 900 },
  ],
  fill: [
    { ...tabId, ...settling, selector, value: "a" },
    { ...acting, selector, value: "a", timeout_ms: 900 },
  ],
  resize: [
    {
      ...tabId,
      width: 120,
      height: 8192,
      target: "tab",
      deviceScaleFactor: 0.5,
      mobile: true,
      matchMedia: ["print"],
      reset: false,
    },
    { ...hive, width: 800, height: 600 },
  ],
  screenshot: [
    {
      ...tabId,
      outputPath: "/a.png",
      includeImage: false,
      selector,
      padding: 4,
      clip: { x: 0, y: 0, width: 9, height: 9 },
      fullPage: true,
    },
    { ...hive, full_page: true, selector, annotate: true },
  ],
  console: [
    { ...tabId, levels: ["error", "warn", "info", "log", "debug"], limit: 500, clear: true, waitMs: 900 },
    { ...hive, level: "error" },
  ],
  close: [{ ...tabId, scope: "tab" }, hive],
  get_session_info: [{}],
  get_url_and_title: [index],
  get_visible_text: [index],
  get_dom_snapshot: [index],
  navigate: [
    { ...index, url },
    { ...hive, url, wait_until: "networkidle" },
  ],
  type: [
    { ...index, selector, text: "a", clearFirst: true },
    { ...typing, selector, timeout_ms: 900 },
  ],
  press_key: [{ ...index, key: "Tab", modifiers: ["Alt", "Control", "Meta", "Shift"], repeat: 2 }],
  scroll: [
    { ...index, ...scope, behavior: "by-offset", selector, deltaX: -1, deltaY: 1 },
    { ...acting, direction: "left", amount: 500, selector },
  ],
  select_page: [page],
  open_page: [{ url }, {}],
  close_page: [page],
  take_screenshot: [{ ...index, fullPage: true }],
  take_element_screenshot: [{ ...index, ...scope, selector }],
  hover: [
    { ...index, ...scope, selector },
    { ...hive, selector, timeout_ms: 900 },
  ],
  query: [
    {
      ...index,
      ...element,
      fields: "exists count innerText textContent boundingClientRect display visibility opacity href onclick".split(
        " ",
      ),
    },
  ],
  wait_for: [
    { kind: "existence", exists: false },
    { kind: "visibility", visibility: "visible", opacityGt: 0.5 },
    { kind: "text", includes: "a" },
  ].map((condition) => ({ ...index, ...element, condition, timeoutMs: 900, pollIntervalMs: 100 })),
  wait_for_event: [
    { kind: "dialog", dialogType: "alert", messageIncludes: "a" },
    { kind: "navigation", urlIncludes: "a" },
    { kind: "request", urlIncludes: "a", method: "GET" },
    { kind: "download", urlIncludes: "a", suggestedFilenameIncludes: "a" },
  ].map((event) => ({ ...index, event, timeoutMs: 900 })),
  eval: [{ ...index, expression: "1", mode: "readwrite" }],
  drag_element: [{ ...page, ...element, steps: 5, targetSelector: "#b", targetNth: 1, targetX: 5, targetY: 5 }],
  pointer_action: [{ ...page, actions: gesture }],
  add_intercept_rule: [
    {
      ...page,
      ...{ urlIncludes: "a", method: "get", resourceType: "XHR", urlPattern: "*", urlRegex: "a", priority: -1 },
      headerMatchers: [{ name: "x-env", valueIncludes: "a", valueRegex: "a" }],
      ...{
        action: "fulfill",
        statusCode: 100,
        responseHeaders: [{ name: "a", value: "b" }],
        contentType: "a/b",
        body: "",
      },
    },
  ],
  remove_intercept_rule: [{ ruleId: "rule-1" }],
  list_intercept_rules: [{}],
  list_requests: [{ ...page, limit: 20 }],
  set_download_behavior: [{ behavior: "accept", downloadPath: "/a", eventsEnabled: false }],
  list_downloads: [{ limit: 20 }],
  cancel_download: [{ downloadId: "download-1", guid: "a" }],
  set_file_input: [{ ...page, ...element, files: ["/a"] }],
  drag_files: [{ ...page, ...element, files: ["/a"] }],
  start_recording: [page],
  stop_recording: [{}],
  get_recording: [{}],
  clear_recording: [{}],
  start_replay: [{ ...page, steps }],
  get_replay: [{}],
  cancel_replay: [{}],
  start_orchestration: [{ ...page, blocks }],
  get_orchestration: [{}],
  cancel_orchestration: [{}],
  click_coordinate: [{ ...point, button: "left" }],
  hover_coordinate: [point],
  press_at: [{ ...point, key: "a" }],
  press: [{ ...hive, key: "a", selector, modifiers: ["alt", "ctrl", "cmd", "shift"] }],
  type_focused: [typing],
  get_rect: [{ ...hive, selector }],
  shadow_query: [{ ...hive, selector }],
  get_attribute: [{ ...hive, selector, attribute: "id", timeout_ms: 900 }],
  evaluate: [{ ...hive, script: "1" }],
};

test("all 62 names are listed", async () => {
  const listed = (await agent.client.listTools()).tools.map(({ name }) => name.replace("browser_", ""));
  expect(Object.keys(CALLS)).toHaveLength(62);
  expect(Object.keys(CALLS).filter((name) => !listed.includes(name))).toEqual([]);
});

/** A call that is left no time is checked, through its alias too, and then does nothing. */
const check = (name, args) =>
  dispatch(undefined, `browser_${name}`, args, {}, { withinMs: 0 }).catch((failure) => failure);

test.each(Object.entries(CALLS))("browser_%s takes all its arguments, and no others", async (name, sets) => {
  for (const args of sets) {
    expect((await check(name, args)).message).toStartWith("Ran out of time");
    expect((await check(name, { ...args, surplus: 1 })).message).toContain("unknown argument surplus");
  }
});

test("the CCS names open, list, read, capture and close pages", async () => {
  const body = `<title>Two</title><input type=password value=hunter2hunter2><div id=box style="width:60px;height:40px"></div>
    <p style="height:2000px">Tall</p>`;
  const [one, two] = [site.page("<title>One</title>"), site.page(body)];
  const first = await agent.call("open_page");
  await agent.call("open_page", { url: two });
  await agent.call("navigate", { pageIndex: 0, url: one });
  expect((await agent.call("get_session_info")).tabs).toMatchObject([
    { pageIndex: 0, title: "One", url: one },
    { pageIndex: 1, title: "Two", url: two, current: true },
  ]);
  expect(await agent.call("get_url_and_title", { pageIndex: 0 })).toEqual({ url: one, title: "One" });
  const { outerHTML } = await agent.call("get_dom_snapshot");
  expect(outerHTML).toMatch(/^<html>.*<div id="box"/s);
  expect(outerHTML).not.toContain("hunter2");
  expect(pngSize((await agent.call("take_element_screenshot", { selector: "#box" })).images[0])).toEqual({
    width: 60,
    height: 40,
  });
  expect((await agent.call("take_screenshot", { fullPage: true })).cssHeight).toBeGreaterThan(2000);
  expect((await agent.call("close_page")).current).toBe(first.tab);
  expect((await agent.fail("navigate", { url: "chrome://version" })).error).toBe("policy_denied");
});

test("the Hive names point, press and type where they are told to", async () => {
  const body = `<body style=margin:0><input id=field onkeydown="tell('field ' + (event.shiftKey ? 'Shift+' : '') + event.key)" oninput="tell('value ' + value)">
    <div id=host style="position:fixed;left:50%;top:50%;width:20%;height:10%"></div>
    <p id=far style="position:fixed;right:0;bottom:0;margin:0;width:10%;height:10%" onmouseenter="tell('enter far')"></p>
    <p id=log hidden></p><script>const tell = (event) => log.append(event + ";");
    host.attachShadow({ mode: "open" }).innerHTML = "<button style='width:100%;height:100%;display:block'>In</button>";
    host.onmouseenter = () => tell("enter host"); host.onclick = () => tell("click host");
    onkeydown = (event) => { if (event.target === document.body) tell(event.key + " over " + document.querySelector("body :hover").id); };</script>`;
  await agent.call("open", { url: site.page(body) });
  let seen = 0;
  const eventsOf = async (tool, args) => {
    await agent.call(tool, args);
    const { textContent } = await agent.call("query", { selector: "#log", fields: ["textContent"] });
    const events = textContent.split(";").slice(seen, -1);
    seen += events.length;
    return events;
  };
  const { rect } = await agent.call("shadow_query", { selector: "#host >>> button" });
  for (const [key, fraction] of Object.entries({ cx: 0.6, cy: 0.55 })) expect(rect[key]).toBeCloseTo(fraction, 2);
  const centre = { x: rect.cx, y: rect.cy };
  expect(await eventsOf("hover_coordinate", centre)).toEqual(["enter host"]);
  expect(await eventsOf("press_at", { x: 0.95, y: 0.95, key: "Escape" })).toEqual(["enter far", "Escape over far"]);
  expect(await eventsOf("click_coordinate", centre)).toEqual(["enter host", "click host"]);
  expect(await eventsOf("press", { selector: "#field", key: "Enter", modifiers: ["shift"] })).toContain(
    "field Shift+Enter",
  );
  expect(await eventsOf("type_focused", { text: "a", use_insert_text: false })).toEqual(["field a", "value a"]);
  expect(await eventsOf("type_focused", { text: "b", clear_first: true })).toContain("value b");
});
