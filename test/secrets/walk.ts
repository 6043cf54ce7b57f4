import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { TOOLS } from "../../mcp/tools/index.ts";
import { NO_DESKTOP, startDisplay } from "../support/desktop.ts";
import { BINARY, newUser } from "../support/lattices.ts";
import { DOOMED } from "../support/pages.ts";
import { scratchFolder } from "../support/scratch.ts";
import { until } from "../support/site.ts";
import { makeSourceProfile, startShop } from "../support/source-profile.ts";
import { watchedSession, writtenFiles } from "./watch.ts";

const uploads = scratchFolder("uploads");
const files = [join(uploads, "note.txt")];
writeFileSync(files[0], "note");

const PATIENT = { waitMs: 30_000 };
const WHOLE = { maxChars: 200_000 };
const idle = { selector: "#idle" };
const point = { x: 0.9, y: 0.9 };
const click = { type: "click", ...idle };
const never = { type: "wait_for", args: { text: "Never", ...PATIENT } };
const sequence = (...steps) => [{ type: "run_replay_sequence", args: { steps } }];
const READ = `[location.href, location.search, location.hash, document.title,
  [...document.links].map((a) => a.href), [...document.forms[0].elements].map((field) => field.value),
  document.body.innerText, document.documentElement.outerHTML]`;
const READ_STORES = "[document.cookie, Object.entries(localStorage)]";

/** Opens the application, fills its form and has it repeat everything. */
async function arrive({ call, app }) {
  await call("open", { url: app.entrance });
  await call("snapshot", { links: true });
  await call("open", { url: app.url() });
  await call("fill", { fields: app.fields, ...PATIENT });
  await call("click", { name: "Repeat", ...PATIENT });
  await call("wait_for", { text: "Repeated", ...PATIENT });
}

/** For a tool that leaves the page, which the next one needs. */
const thenArrive = (use) => async (context) => {
  await use(context);
  await arrive(context);
};

const inSpareTab = (tool) => async (context) => {
  await context.call("open", { url: context.app.url(), newTab: true });
  await context.call(tool);
};

/**
 * How each tool is used: its arguments, a list of them for several calls, or a function. A tool with no entry is
 * called with none. The tools of a toolset run in the catalogue's order, in one session, on the page that `arrive` leaves.
 */
const USES = {
  open: thenArrive(async ({ call, fail, app }) => {
    await call("open", { go: "reload" });
    await fail("open", { url: app.url("/loop") });
  }),
  snapshot: [WHOLE, { links: true, ...WHOLE }, { find: "Seen" }, { mode: "interactive" }],
  async click({ call, fail }) {
    await call("click", idle);
    await fail("click", { name: "Item" });
    await fail("click", { selector: "pre" });
    await fail("click", { name: "Seen", ...DOOMED });
  },
  fill: { name: "Note", value: "Lamp" },
  type: ({ call, app: { fields } }) => call("type", { name: fields[0].name, text: fields[0].value, clearFirst: true }),
  press_key: { ...idle, key: "Enter" },
  hover: idle,
  scroll: [{ direction: "down" }, { direction: "top" }],
  async wait_for({ call, fail }) {
    await call("wait_for", { text: "Seen" });
    await fail("wait_for", { url: "/never", ...DOOMED });
  },
  screenshot: { labels: true },
  resize: [{ width: 900, height: 700 }, { reset: true }],
  select_page: { pageIndex: 0 },
  close: inSpareTab("close"),
  async dialog({ call, fail }) {
    await call("click", { name: "Tell" });
    await fail("click", idle);
    await call("console");
    await call("dialog", { action: "accept" });
  },
  console: { limit: 200 },
  async query({ call, app }) {
    await call("query", { selector: "body", fields: ["innerText", "textContent", "outerHTML"], ...WHOLE });
    await call("query", { selector: "a", nth: 0, attributes: ["href"] });
    for (const { name } of app.fields) await call("query", { name, role: "textbox", fields: ["value"] });
  },
  async eval({ call, fail, app }) {
    for (const mode of ["readonly", "readwrite"]) {
      await call("eval", { expression: READ, mode, ...WHOLE });
      // A read-only script is denied the stores, whatever they hold.
      if (app.hasSecrets || mode === "readwrite") await call("eval", { expression: READ_STORES, mode });
      await fail("eval", { expression: "throw new Error(location.href + document.title)", mode });
    }
  },
  async batch({ call, fail }) {
    const steps = [{ tool: "snapshot", args: { links: true } }, { tool: "console" }, { tool: "tabs" }];
    await call("batch", { steps });
    await fail("batch", { steps: [...steps, { tool: "click", args: { selector: "pre" } }] });
  },
  use_profile: { profile: "agent-browser" },
  import_cookies: { domains: ["shop.test", "site.test"] },

  start_recording: thenArrive(({ call }) => call("start_recording")),
  async start_replay({ call, app }) {
    const [{ name, value }] = app.fields;
    const args = app.hasSecrets ? { secret: "FIRST" } : { text: value };
    const steps = [
      { type: "type", name, args },
      { type: "click", selector: "pre" },
    ];
    const reply = await call("start_replay", { steps, secrets: app.hasSecrets ? { FIRST: value } : {}, wait: true });
    if (!reply.raw.includes("ambiguous")) throw new Error(`It did not reach its last step:\n${reply.raw}`);
  },
  async cancel_replay({ call }) {
    await call("start_replay", { steps: [click, never] });
    await call("cancel_replay");
  },
  async start_orchestration({ call }) {
    const assert = { query: { selector: "#shown" }, assert: { field: "innerText", equals: "Nothing" } };
    const blocks = [...sequence(click), { type: "assert_query", args: assert }];
    const reply = await call("start_orchestration", { blocks, wait: true });
    if (!reply.raw.includes("assertion_failed")) throw new Error(`It did not reach its last block:\n${reply.raw}`);
  },
  async cancel_orchestration({ call }) {
    await call("start_orchestration", { blocks: sequence(never) });
    await call("cancel_orchestration");
  },

  companion: useCompanion,

  list_requests: [{ limit: 100 }, { failed: true }],
  async wait_for_event({ call }) {
    await call("click", { name: "Repeat", ...PATIENT });
    await call("wait_for_event", { event: { kind: "request", urlIncludes: "/missing" }, ...PATIENT });
    await call("click", { name: "Tell" });
    await call("wait_for_event", { event: { kind: "dialog" } });
    await call("dialog", { action: "accept" });
  },
  add_intercept_rule: thenArrive(({ call }) =>
    call("add_intercept_rule", { action: "continue", urlIncludes: "/echo" }),
  ),
  async remove_intercept_rule({ call }) {
    const { ruleId } = await call("add_intercept_rule", { action: "fail", urlIncludes: "/never" });
    await call("remove_intercept_rule", { ruleId });
  },

  set_file_input: { selector: "#file", files },
  drag_files: { selector: "#zone", files },
  download: ({ call, app }) => call("download", { url: app.url("/report") }),
  async cancel_download({ call, app }) {
    await call("download", { url: app.url("/endless"), ...DOOMED });
    const running = async () => (await call("list_downloads")).downloads.find(({ status }) => status !== "completed");
    await call("cancel_download", { downloadId: (await until(running)).downloadId });
  },
  set_download_behavior: { behavior: "accept" },

  drag_element: { selector: "h1", targetSelector: "#zone" },
  pointer_action: { actions: [{ type: "move", ...idle }, { type: "down" }, { type: "up" }] },

  emulate: [{ colorScheme: "dark" }, { reset: true }],
  breakpoints: { widths: [320], includeImage: false },
  async screenshot_diff({ call }) {
    await call("screenshot_diff", { baseline: (await call("screenshot")).outputPath });
  },
  audit: { limit: 50 },
  async trace(context) {
    await context.call("trace", { action: "start" });
    await arrive(context);
    await context.call("trace", { action: "stop", path: "trace.json" });
  },
  async request({ call }) {
    const { requests } = await call("list_requests", { limit: 40 });
    for (const { requestId: id } of requests) await call("request", { id, maxChars: 50_000 });
  },
  har: { path: "traffic.har" },
  pdf: { path: "page.pdf" },

  get_dom_snapshot: WHOLE,
  navigate: thenArrive(({ call, app }) => call("navigate", { url: app.url() })),
  async open_page({ call, app }) {
    await call("open_page", { url: app.url() });
    await call("close");
  },
  close_page: inSpareTab("close_page"),
  take_element_screenshot: idle,

  click_coordinate: point,
  hover_coordinate: point,
  press_at: { ...point, key: "Shift" },
  press: { selector: "#note", key: "a" },
  type_focused: { text: "Desk" },
  get_rect: { selector: "pre", nth: 0 },
  shadow_query: { selector: "pre", nth: 0 },
  get_attribute: { selector: "a", nth: 0, attribute: "href" },
  evaluate: { script: `return ${READ}` },
};

async function useCompanion({ call, user, app }) {
  const start = app.site.page(`<script>onload = () => fetch("/loaded")</script>`);
  const command = [BINARY, "browser", "profile", "login", "window", start, "--companion"];
  const env = { ...user.env, DISPLAY: await startDisplay() };
  const window = Bun.spawn(command, { env, stdin: "pipe", stdout: "ignore", stderr: "ignore" });
  try {
    await until(() => app.site.received("/loaded")[0]);
    await call("use_profile", { profile: "window" });
    const companion = (action, args = {}) => call("companion", { action, ...args, ...PATIENT });
    await companion("act", { url: app.url() });
    for (const field of app.fields) await companion("act", field);
    await companion("act", { name: "Repeat" });
    await until(async () => (await companion("observe")).page.includes("Repeated"));
    for (const { name } of app.fields) await companion("resolve", { name });
  } finally {
    window.kill("SIGINT");
    await window.exited;
  }
}

/**
 * Runs every tool on the application, and returns all that lattices said and wrote. `problems` has each tool that could not
 * be used. Each toolset has a new session, so that what one has learned does not hide what another would show.
 */
export async function walkCatalogue(app, everydayCookies) {
  const user = newUser({ LATTICES_UPLOAD_ROOTS: uploads, LATTICES_EVAL_MODE: "readwrite" });
  await makeSourceProfile(user.env, startShop(), everydayCookies);
  const nameOf = ({ name }) => name.slice("browser_".length);
  const unknown = Object.keys(USES).filter((name) => !TOOLS.map(nameOf).includes(name));
  const problems = unknown.map((name) => `${name} has an entry, and is no tool`);
  const outputs = [];
  let previous;
  for (const [toolset, tools] of Map.groupBy(TOOLS, ({ toolset }) => toolset)) {
    if (toolset === "companion" && NO_DESKTOP) continue;
    const session = await watchedSession(user, {}, outputs);
    const context = { ...session, user, app };
    await arrive(context);
    // Only now, so that Chrome keeps running.
    await previous?.close();
    previous = session;
    for (const name of tools.map(nameOf)) {
      const use = USES[name] ?? {};
      const before = outputs.length;
      try {
        if (typeof use === "function") await use(context);
        else for (const args of [use].flat()) await session.call(name, args);
        if (!outputs.slice(before).some(({ place }) => place === name)) throw new Error("Its entry never calls it.");
      } catch (error) {
        problems.push(`${name}${name in USES ? "" : " needs an entry in USES"}: ${error.message}`);
      }
    }
    outputs.push(...writtenFiles(user));
  }
  await user.stop();
  return { outputs: [...outputs, ...writtenFiles(user)], problems };
}
