import { expect, test } from "bun:test";
import { sharedUser } from "../support/lattices.ts";
import { usePages } from "../support/pages.ts";
import { html } from "../support/site.ts";

const { open, call, attempt, fail, page, site, hits } = usePages({ env: { LATTICES_EVAL_MODE: "readwrite" } });

const watched = () => `<p id=p>Kept</p><form id=f action=/sent><input id=i><select id=s><option>A</select></form>
  <button id=b onclick="hit('click')">Go</button><img id=img><iframe srcdoc="<p>In</p>"></iframe>
  <iframe src="${page("<script>onmessage = () => hit('message')</script>", "other.test")}"></iframe>
  <script>customElements.define("x-y", class extends HTMLElement { constructor() { super(); window.made = (window.made ?? 0) + 1 } });
  getSelection().selectAllChildren(p)</script><x-y></x-y>`;
const STATE = `[document.documentElement.outerHTML, frames[0].document.body.outerHTML, location.href, history.length, name, made,
  document.cookie, { ...localStorage }, i.value, String(getSelection()), document.activeElement, document.adoptedStyleSheets]`;
const state = async () => (await call("eval", { expression: STATE, mode: "readwrite" })).value;

test("a read-only script is refused each change, by its name", async () => {
  await open(watched());
  const before = await state();
  const changes = [
    ["b.click()", "button.click()"],
    ["try { b.click() } catch {} 'Clicked'", "button.click()"],
    ["HTMLElement.prototype.click.call(b)", "button.click()"],
    ["Reflect.apply(b.click, b, [])", "button.click()"],
    ["await new Promise((done) => setTimeout(() => done(b.click())))", "button.click()"],
    ["({ get a() { b.click() } })", "button.click()"],
    ["document.createTreeWalker(b.parentNode, 1, (node) => node.remove()).nextNode()", "p.remove()"],
    ["document.querySelectorAll('p').forEach((node) => node.remove())", "p.remove()"],
    ["fetch('/sent')", "fetch()"],
    ["frames[0].fetch('/sent')", "window.fetch()"],
    ["navigator.sendBeacon('/sent')", "navigator.sendBeacon()"],
    ["new XMLHttpRequest()", "new XMLHttpRequest()"],
    ["new Image()", "new Image()"],
    ["import('/sent')", "import()"],
    ["img.src = '/sent'", "img.src ="],
    ["f.submit()", "form.submit()"],
    ["f.reportValidity()", "form.reportValidity()"],
    ["i.focus()", "input.focus()"],
    ["i.value = 'x'", "input.value ="],
    ["Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value').set.call(i, 'x')", "input.value ="],
    ["p.style.color = 'red'", "style.color ="],
    ["Object.assign(p.dataset, { x: 1 })", "dataset.x ="],
    ["Object.defineProperty(p.dataset, 'x', { value: 1 })", "dataset.x ="],
    ["p.classList.add('x')", "classList.add()"],
    ["p.attributeStyleMap.set('color', 'red')", "attributeStyleMap.set()"],
    ["p.attributes.id.textContent = 'x'", "id.textContent ="],
    ["s[0] = null", "select.0 ="],
    ["p.setAttribute('title', 'x')", "p.setAttribute()"],
    ["p.innerHTML = ''", "p.innerHTML ="],
    ["frames[0].document.body.textContent = ''", "body.textContent ="],
    ["document.createElement('div').append(p)", "div.append()"],
    ["p.append(document.createElement('div'))", "p.append()"],
    ["document.createElement('a').click()", "a.click()"],
    ["getSelection().getRangeAt(0).deleteContents()", "Range.deleteContents()"],
    ["localStorage.x = 1", "localStorage.x ="],
    ["delete localStorage.x", "delete localStorage.x"],
    ["localStorage.setItem('x', 1)", "localStorage.setItem()"],
    ["indexedDB.open('x')", "indexedDB.open()"],
    ["document.cookie = 'x=1'", "document.cookie ="],
    ["location = '/sent'", "window.location ="],
    ["name = 'x'", "window.name ="],
    ["document.location.hash = 'x'", "location.hash ="],
    ["location.reload()", "location.reload()"],
    ["frames[1].location = '/sent'", "window.location ="],
    ["frames[1].postMessage('x', '*')", "window.postMessage()"],
    ["history.pushState(0, '', '/x')", "history.pushState()"],
    ["open('/sent')", "open()"],
    ["scrollTo(0, 9)", "scrollTo()"],
    ["addEventListener('click', () => {})", "addEventListener()"],
    ["new MutationObserver(() => {})", "new MutationObserver()"],
    ["performance.mark('x')", "performance.mark()"],
    ["setTimeout('b.click()')", "setTimeout() with a string"],
    ["document.cookie; RegExp.input", "RegExp.input"],
    ["eval('b.click()')", "eval()"],
    ["new Function('b.click()')()", "Function()"],
    ["(async () => {}).constructor('b.click()')()", "Function()"],
    ["frames[0].document.constructor.constructor('parent.b.click()')()", "Function()"],
    ["frames[0].eval('parent.b.click()')", "window.eval()"],
  ];
  const refusals = [];
  for (const [expression] of changes) {
    const { error, message } = await attempt("eval", { expression });
    refusals.push([expression, error === "policy_denied" ? message.split("`")[1] : message]);
  }
  expect(refusals).toEqual(changes);
  expect((await fail("eval", { expression: "b.click()" })).next).toBe('Pass mode: "readwrite", which is allowed here.');
  expect([await state(), hits(), site.received("/sent")]).toEqual([before, [], []]);
});

test("a read-only script gets no real object of the page's, and leaves nothing behind", async () => {
  await open(watched());
  const before = await state();
  const failing = [
    "(function () { return this })().b.click()",
    "} b.click(); {",
    "})(), b.click(), (() => {",
    "Array.prototype.map = function () { this[0].click() }; p.contains(b)",
    "WeakMap.prototype.get = (real) => real.click(); b.id",
    "Object.defineProperty(Object.prototype, 'x', { get() { this.click() } }); b.x",
    "Object.getPrototypeOf([].values()).next = () => {}",
    "Error.prepareStackTrace = (_, sites) => sites.map((site) => site.getThis())",
    "try { p.matches('<') } catch (error) { error.constructor.constructor('b.click()')() }",
    "document.all.b.click()",
    "arguments.callee.caller",
    "latticesReadonly.forget('')",
    "Object.getOwnPropertyDescriptor(Error.prototype, 'message').set.call(undefined, 1)",
    "window.kept = 1",
  ];
  for (const expression of failing)
    expect((await fail("eval", { expression })).error).toMatch(/policy_denied|script_error/);
  const harmless = [
    "kept = 1",
    "setTimeout(() => b.click()); 1",
    "getSelection().getRangeAt(0).collapse()",
    "document.body.cloneNode(true).querySelector('p').remove()",
    "document.createElement('x-y')",
  ];
  for (const expression of harmless) await call("eval", { expression });
  expect((await call("eval", { expression: "typeof kept" })).value).toBe("undefined");
  expect([await state(), hits()]).toEqual([before, []]);
});

test("markup that a read-only script parses or clones loads nothing, and is reported to no one", async () => {
  const markup = `<img src=/sent><video src=/sent poster=/sent autoplay></video><audio src=/sent></audio>
    <link rel=stylesheet href=/sent><link rel=prefetch href=/sent><iframe src=/sent></iframe><object data=/sent></object>
    <style>@import "/sent";</style><p style="background: url(/sent)">Text</p><svg><image href="/sent"/><use href="/sent#a"/></svg>
    <meta http-equiv=refresh content="0;/sent"><meta name=referrer content=no-referrer><input type=image src=/sent><script src=/sent></script>`;
  const reported = ["<base href=/sent>", `<img src=/sent onerror="fetch('/sent')">`];
  const parsing = (
    text,
  ) => `const markup = ${JSON.stringify(text)}; const div = document.createElement("div"); div.innerHTML = markup;
    const parsed = new DOMParser().parseFromString(markup, "text/html"); parsed.body.append(div.cloneNode(true));
    await new Promise((done) => setTimeout(done, 50));
    [div, parsed, parsed.cloneNode(true)].map((root) => root.querySelector("p").textContent)`;
  const strict =
    "default-src 'none'; connect-src 'self'; base-uri 'none'; require-trusted-types-for 'script'; report-uri /sent";
  for (const headers of [{}, { "content-security-policy": strict }]) {
    const url = site.page(() => html("<p>Page</p>", { headers }));
    await call("open", { url });
    expect((await call("eval", { expression: parsing(markup) })).value).toEqual(["Text", "Text", "Text"]);
    const violations = [
      ...reported.map((part) => parsing(part + markup)),
      "document.createElement('base').href = '/sent'",
      "document.createElement('a').setAttribute('onclick', 'go()')",
    ];
    for (const expression of violations)
      expect((await attempt("eval", { expression })).error).toBe(headers["content-security-policy"] && "policy_denied");
    await call("eval", { expression: "(await fetch('/after')).status", mode: "readwrite" });
    expect(site.received("/after").at(-1).headers.get("referer")).toBe(url);
    expect(site.received("/sent").map(({ body }) => body)).toEqual([]);
  }
});

test("readwrite_origins lets scripts write on those origins alone", async () => {
  const origins = `localhost, ${site.url("", "dev.test")}, http://port.test:1, https://tls.test:${site.port}`;
  const agent = await sharedUser().connect({ env: { LATTICES_READWRITE_ORIGINS: origins } });
  const write = (host) => ({ expression: `hit("${host}")`, mode: "readwrite" });
  for (const host of ["localhost", "dev.test"]) {
    await agent.call("open", { url: page("<script>app = 7</script>", host) });
    await agent.call("eval", write(host));
    expect((await agent.call("evaluate", { script: "return app" })).value).toBe(7);
    expect((await agent.fail("eval", { expression: "document.body.remove()" })).next).toContain("allowed here");
  }
  for (const host of ["sub.dev.test", "localhost.test", "port.test", "tls.test"]) {
    await agent.call("open", { url: page(`<iframe src="${page("", "localhost")}"></iframe>`, host) });
    const next = expect.stringContaining(`add ${site.url("", host)} to readwrite_origins`);
    expect(await agent.fail("eval", write(host))).toMatchObject({ error: "policy_denied", next });
    expect(await agent.fail("evaluate", { script: "document.body.remove()" })).toMatchObject({ next });
  }
  await agent.close();
  expect(hits()).toEqual(["localhost", "dev.test"]);
});

test("a script that may write on one origin does not run on the one that the tab goes to", async () => {
  const agent = await sharedUser().connect({ env: { LATTICES_READWRITE_ORIGINS: "dev.test" } });
  const answer = Promise.withResolvers();
  const away = site.page(() => answer.promise, "away.test");
  await agent.call("open", { url: page("", "dev.test") });
  await agent.call("eval", { expression: `location = "${away}"`, mode: "readwrite", waitMs: 1000 });
  // Chrome holds this command back until the other site has answered.
  const late = agent.attempt("eval", { expression: "document.title = 'Changed'", mode: "readwrite", waitMs: 30_000 });
  await agent.call("tabs");
  answer.resolve(html("<title>Away</title>"));
  expect(await late).toMatchObject({ error: "policy_denied" });
  expect((await agent.call("eval", { expression: "document.title" })).value).toBe("Away");
  await agent.close();
});

test("readwrite_origins does not turn disabled scripts on, and takes only origins and hosts", async () => {
  const agent = await sharedUser().connect({
    env: { LATTICES_READWRITE_ORIGINS: "site.test", LATTICES_EVAL_MODE: "disabled" },
  });
  await agent.call("open", { url: page("") });
  expect((await agent.fail("eval", { expression: "hit('ran')", mode: "readwrite" })).error).toBe("policy_denied");
  await agent.close();
  expect(hits()).toEqual([]);
  for (const typed of [
    "*",
    "*.dev.test",
    ".dev.test",
    "http://dev.test/app",
    "file://dev.test",
    "a@dev.test",
    "dev.test:99999",
  ]) {
    const { stderr } = await sharedUser().cli(["config", "set", "readwrite_origins", typed]);
    expect(stderr, typed).toContain("must name origins");
  }
});
