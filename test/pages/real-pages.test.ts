import { afterAll, beforeAll, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { act } from "../../lib/actions/action.ts";
import { navigate } from "../../lib/actions/navigate.ts";
import { Deadline } from "../../lib/base/deadline.ts";
import { currentDesktop } from "../../lib/base/desktop.ts";
import { Browser } from "../../lib/chromium/browser/browser.ts";
import { launchChrome } from "../../lib/chromium/launch/launch.ts";
import { SecretStore } from "../../lib/secrets/store.ts";
import { Refs } from "../../lib/tab/refs.ts";
import { refOf } from "../support/lattices.ts";
import { plain, usePages } from "../support/pages.ts";
import { scratchEnv, scratchFolder, TEST_CHROME } from "../support/scratch.ts";

/** Pages that were not written for lattices. The two manuals come from Debian's packages, which CI installs. */

const PYTHON = "/usr/share/doc/python3.11/html";
const POSTGRES = "/usr/share/doc/postgresql-doc-15/html";
const noManuals = !(existsSync(PYTHON) && existsSync(POSTGRES));
const ADMIN = "/npm/startbootstrap-sb-admin-2";

const { call, click, fill, site } = usePages();
site.folder("/python/", PYTHON);
site.folder("/postgres/", POSTGRES);

const operation = {
  summary: "Get a pet",
  parameters: [{ name: "id", in: "path", required: true, schema: { type: "integer" } }],
  responses: { 200: { description: "ok" } },
};
site.route("/spec.json", () =>
  Response.json({
    openapi: "3.0.0",
    info: { title: "Pets", version: "1" },
    paths: { "/pets/{id}": { get: operation } },
  }),
);
site.route(
  "/swagger",
  `<link rel=stylesheet href=/npm/swagger-ui-dist/swagger-ui.css><div id=app></div><script src=/npm/swagger-ui-dist/swagger-ui-bundle.js></script>
  <script>SwaggerUIBundle({ url: "/spec.json", dom_id: "#app", docExpansion: location.hash ? "full" : "list" })</script>`,
);
site.route(
  "/widgets",
  `<span id=a>Billing</span><span id=b hidden>address</span><input aria-labelledby="a b" required><input title=Tip placeholder=Hint><input placeholder=Only>
  <label><input type=checkbox checked> Repeat <input type=number value=3 aria-label=Count> times</label><label for=x>One</label><label for=x>two</label><textarea id=x readonly></textarea>
  <input type=submit><input type=reset><input type=image alt=Go src=/none><input type=search aria-label=Find><input list=l aria-label=City><datalist id=l></datalist><input type=range aria-label=Level>
  <fieldset disabled><legend>Off</legend><button>Inherited</button></fieldset><select multiple aria-label=Many><option>a</select><button aria-pressed=true>Bold</button>
  <button><span aria-hidden=true>★</span><span hidden>no</span>Star<img alt=icon src=/none><div>block</div></button><button class=css></button><style>.css::before { content: "Drawn" }</style>
  <div role=tablist><div role=tab aria-selected=true>First</div><div role=tab>Second</div></div><div role=switch aria-checked=true tabindex=0>Wifi</div><div role=checkbox aria-checked=mixed>All</div>
  <ul role=tree><li role=treeitem aria-expanded=true>Folder<ul role=group><li role=treeitem>File</ul></ul><div role=menu><div role=menuitemradio aria-checked=true>Left</div><a role=menuitem href=#>Quit</a></div>
  <a href=# style="text-transform:uppercase">shout</a><details open><summary>Open</summary></details><div contenteditable role=textbox aria-label=Body></div><div role=button aria-disabled=true>Muted</div>`,
);

let chrome;
let oracle;
beforeAll(async () => {
  using deadline = new Deadline(60_000);
  chrome = await launchChrome(
    { executable: TEST_CHROME, desktop: currentDesktop(scratchEnv()), headless: true, userDataDir: scratchFolder() },
    deadline,
  );
  const browser = new Browser(chrome.connection, process.platform);
  await browser.start();
  oracle = await browser.open(
    { session: { refs: new Refs(() => 0, 0), secrets: new SecretStore() }, nextTabId: () => "t1", adopt() {} },
    deadline,
  );
});
afterAll(() => chrome.close());

const ROLES =
  "link button checkbox radio switch tab menuitem menuitemradio treeitem textbox searchbox combobox listbox slider spinbutton".split(
    " ",
  );
const CHROME_ROLES = { DisclosureTriangle: "button", "doc-noteref": "link", "doc-backlink": "link" };
const STATES = ["checked", "mixed", "pressed", "selected", "expanded", "collapsed", "disabled", "readonly"];
// Chrome keeps the glyphs of icon fonts, which mean nothing to a reader, and reads the <wbr> in a path as a space.
const described = (role, name, states) =>
  `${role} "${name
    .replace(/[\ue000-\uf8ff\u200b]/g, "")
    .replace(/\s+/g, " ")
    .replaceAll(" /", "/")
    .trim()}" ${STATES.filter((state) => states.includes(state))}`;

async function controlsByChrome(url) {
  using deadline = new Deadline(60_000);
  await act(oracle, deadline, (action) => navigate(action, url));
  const { nodes } = await oracle.cdp.sendUnbounded("Accessibility.getFullAXTree");
  const controls = nodes.filter(
    ({ ignored, role }) => !ignored && ROLES.includes(CHROME_ROLES[role.value] ?? role.value),
  );
  const sized = await Promise.all(
    controls.map(({ backendDOMNodeId: backendNodeId }) =>
      oracle.cdp.send("DOM.getBoxModel", { backendNodeId }).then(
        ({ model }) => model.width > 0,
        () => false,
      ),
    ),
  );
  return controls
    .filter(({ name }, index) => sized[index] || name.value)
    .map(({ role, name, properties }) => {
      const ourRole = CHROME_ROLES[role.value] ?? role.value;
      const states = properties.flatMap(({ name: property, value: { value } }) => {
        // A native select is always collapsed, which says nothing.
        if (property === "expanded") return ourRole === "combobox" ? [] : [value ? "expanded" : "collapsed"];
        return value === "mixed" ? ["mixed"] : value === true || value === "true" ? [property] : [];
      });
      return described(ourRole, name.value, states);
    });
}

async function controlsByLattices(url) {
  const { page } = await call("open", { url, maxChars: 1_000_000, waitMs: 60_000 });
  const controls = page
    .replaceAll("\\|", "|")
    .matchAll(/(?<!\\)\[((?:\\.|[^\][\\])*)\]\((?:([\w-]+) )?e\d+((?:"(?:\\.|[^"\\])*"|[^)"])*)\)/g);
  return [...controls]
    .filter(([, , role = "link"]) => ROLES.includes(role))
    .map(([, name, role = "link", states]) =>
      described(role, name.replace(/\\(.)/g, "$1"), states.replace(/"(?:\\.|[^"\\])*"/g, "").split(" ")),
    );
}

async function compare(path) {
  const [ours, chromes] = await Promise.all([controlsByLattices(site.url(path)), controlsByChrome(site.url(path))]);
  expect(chromes.length).toBeGreaterThan(4);
  const left = [...chromes];
  const onlyOurs = ours.filter((control) => !(left.includes(control) && left.splice(left.indexOf(control), 1)));
  expect({ onlyOurs, onlyChromes: left }).toEqual({ onlyOurs: [], onlyChromes: [] });
}

test.each([
  "/widgets",
  "/swagger#full",
  `${ADMIN}/index.html`,
  `${ADMIN}/tables.html`,
  `${ADMIN}/login.html`,
  `${ADMIN}/buttons.html`,
])("roles, names and states agree with Chrome's on %s", compare);

test
  .skipIf(noManuals)
  .each(["/python/library/functions.html", "/python/index.html", "/postgres/functions-string.html"])(
  "roles, names and states agree with Chrome's on %s",
  compare,
);

test.skipIf(noManuals)("the Python manual can be searched, and a result followed to its place", async () => {
  await fill(await call("open", { url: site.url("/python/index.html") }), "Quick search", "splitlines");
  await call("press_key", { key: "Enter" });
  await call("wait_for", { text: "Search finished", waitMs: 60_000 });
  const followed = await call("click", { name: "str.splitlines", waitMs: 60_000 });
  expect(followed.page).toStartWith("str.splitlines(keepends=False)\nReturn a list of the lines in the string");
});

test("Swagger UI can be used to call an API", async () => {
  site.route("/pets/7", () => Response.json({ name: "Rex" }));
  await call("open", { url: site.url("/swagger") });
  await call("click", { text: "Get a pet" });
  const form = await call("click", { name: "Try it out" });
  await fill(form, "id", "7");
  expect((await click(form, "Execute")).raw).toContain('"name": "Rex"');
  expect(site.received("/pets/7")).toHaveLength(1);
});

test("an admin template's menus, table and modal work as an agent would use them", async () => {
  const reply = await call("open", { url: site.url(`${ADMIN}/tables.html`) });
  expect(plain((await click(reply, "Components")).changed)).toContain("[Buttons](e)");
  const filtered = await fill(reply, "Search:", "Tokyo");
  expect(filtered.raw).toContain("Showing 1 to 5 of 5 entries");
  const menu = await call("click", { selector: "#userDropdown" });
  const modal = await click(menu, "Logout");
  expect(modal.changed).toContain("Ready to Leave?");
  expect((await call("click", { ref: refOf(modal, "Logout") })).url).toEndWith("/login.html");
});
