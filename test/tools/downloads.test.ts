import { beforeAll, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { safeName } from "../../mcp/features/downloads/move-into.ts";
import { attachment, endless } from "../support/downloads.ts";
import { refOf, sharedUser } from "../support/lattices.ts";
import { scratchFolder } from "../support/scratch.ts";
import { html, startSite, until } from "../support/site.ts";

const site = startSite();
const [root, outside] = [scratchFolder("root"), scratchFolder("outside")];
const connect = () => sharedUser().connect({ env: { LATTICES_DOWNLOAD_ROOTS: root } });
let agent;
beforeAll(async () => {
  agent = await connect();
});

const report = site.route("/report", () => attachment("report.csv", "a,b"));
const contentOf = ({ savedPath }) => readFileSync(savedPath, "utf8");
/** A loaded machine may not finish even a small file within the action's wait. */
async function finished(reply, who = agent) {
  expect(reply.download).toBeDefined();
  if (reply.download.savedPath) return reply.download;
  const event = { kind: "download", suggestedFilenameIncludes: reply.download.suggestedFilename };
  return (await who.call("wait_for_event", { event })).detail;
}
async function clickToGet(body, who = agent) {
  await who.call("open", { url: site.page(body) });
  return who.call("click", { name: "Get" });
}

site.route("/plain.txt", () => new Response("a,b"));
test.each([
  ["a link", `<a href=/report>Get</a>`],
  ["a link with download", `<a href=/plain.txt download>Get</a>`],
  ["a link to a new tab", `<a href=/report target=_blank>Get</a>`],
  ["window.open", `<button onclick="window.open('/report')">Get</button>`],
  ["a form", `<form method=post action=/report><button>Get</button></form>`],
  [
    "a blob",
    `<button onclick="Object.assign(document.createElement('a'), { href: window.URL.createObjectURL(new Blob(['a,b'])), download: 'made.csv' }).click()">Get</button>`,
  ],
  ["a frame of another site", `<iframe src="${site.page("<a href=/report>Get</a>", "other.test")}"></iframe>`],
  ["a hidden frame", `<button onclick="frames[0].location = '/report'">Get</button><iframe hidden></iframe>`],
])("the click that starts a download through %s reports it", async (_name, body) => {
  const saved = await finished(await clickToGet(body));
  expect(contentOf(saved)).toBe("a,b");
  expect(saved.savedPath).toStartWith(join(sharedUser().home, ".lattices/sessions/"));
});

test("browser_open reports a download, and a second of that name overwrites nothing", async () => {
  const url = site.route("/notes", () => attachment("nötes.tar.gz", `copy ${site.received("/notes").length}`));
  const first = await finished(await agent.call("open", { url, newTab: true }));
  const second = await finished(await agent.call("open", { url }));
  expect([first, second].map((saved) => [basename(saved.savedPath), contentOf(saved)])).toEqual([
    ["nötes.tar.gz", "copy 1"],
    ["nötes (1).tar.gz", "copy 2"],
  ]);
});

test("a server's name for a file cannot leave the folder, hide, or be too long", async () => {
  const folder = dirname((await finished(await agent.call("open", { url: report }))).savedPath);
  for (const name of ["../../escape.txt", ".bashrc", "..", `${"長".repeat(200)}.txt`]) {
    const saved = await finished(await agent.call("open", { url: site.page(() => attachment(name, "text")) }));
    expect([dirname(saved.savedPath), contentOf(saved)]).toEqual([folder, "text"]);
    expect(basename(saved.savedPath)).not.toStartWith(".");
  }
  const names = ["../a\\b.txt", ".env", "", "NUL.txt", "a\u202etxt.exe", "end. "];
  expect(names.map((name) => safeName(name).join(""))).toEqual([
    "_a_b.txt",
    "env",
    "download",
    "_NUL.txt",
    "a_txt.exe",
    "end",
  ]);
});

test("two sessions that download at once each get their own file", async () => {
  const both = Promise.withResolvers();
  site.route("/mine", async (request) => {
    if (site.received("/mine").length === 2) both.resolve();
    await both.promise;
    return attachment("mine.txt", new URL(request.url).search);
  });
  const sessions = [await connect(), await connect()];
  const saved = await Promise.all(
    sessions.map(async (who, index) => finished(await who.call("open", { url: site.url(`/mine?${index}`) }), who)),
  );
  expect(saved.map((one) => [basename(one.savedPath), contentOf(one)])).toEqual([
    ["mine.txt", "?0"],
    ["mine.txt", "?1"],
  ]);
  const { downloads } = await sessions[0].call("list_downloads");
  expect(downloads).toMatchObject([{ status: "completed", url: site.url("/mine"), savedPath: saved[0].savedPath }]);
  expect((await sessions[1].fail("cancel_download", { guid: downloads[0].guid })).error).toBe("not_found");
  expect((await sessions[0].fail("cancel_download", { guid: downloads[0].guid })).error).toBe("wrong_state");
  await Promise.all(sessions.map((who) => who.close()));
});

// Each of these three waits out the time that an action is given to settle.
test.concurrent("a long download can be waited for, and its address is redacted", async () => {
  const who = await connect();
  const slow = endless("slow.bin");
  const url = `${site.route("/get/a8F3kQ9zL2mX7vB4nR6tY1wE", slow.response)}?sig=secret`;
  expect((await who.call("open", { url })).pending).toEqual(["download slow.bin"]);
  const waiting = who.call("wait_for_event", { event: { kind: "download", urlIncludes: "sig=secret" } });
  slow.finish();
  const { detail } = await waiting;
  expect(detail).toMatchObject({ status: "completed", url: site.url("/get/***"), suggestedFilename: "slow.bin" });
  expect(contentOf(detail)).toEndWith("the end");
  expect((await who.call("list_downloads")).raw).not.toMatch(/secret|a8F3/);
  await who.close();
});

test.concurrent("a running download says how to wait for it, and leaves nothing when it is cancelled", async () => {
  const who = await connect();
  const { download } = await clickToGet(`<a href="${site.page(endless("huge.bin").response)}">Get</a>`, who);
  expect(download.next).toContain("browser_wait_for_event");
  await who.call("cancel_download", { downloadId: download.downloadId });
  const [listed] = (await who.call("list_downloads", { limit: 1 })).downloads;
  expect([listed.status, listed.savedPath]).toEqual(["canceled", undefined]);
  await until(
    () => readdirSync(join(sharedUser().home, ".lattices/profiles/agent-browser/lattices-incoming")).length === 0,
  );
  await who.close();
});

test.concurrent("a download whose server is slow to answer is pending, and can be waited for", async () => {
  const who = await connect();
  const answer = Promise.withResolvers();
  site.route("/late", () => answer.promise);
  expect((await clickToGet(`<a href=/late download>Get</a>`, who)).pending[0]).toStartWith("a download");
  answer.resolve(attachment("late.txt", "text"));
  const { detail } = await who.call("wait_for_event", { event: { kind: "download", urlIncludes: "/late" } });
  expect(contentOf(detail)).toBe("text");
  expect((await who.call("snapshot")).download.savedPath).toBe(detail.savedPath);
  await who.close();
});

test("a download that its server refuses is reported as such", async () => {
  const download = await finished(await clickToGet(`<a href=/missing.txt download>Get</a>`));
  expect(download).toMatchObject({ status: "canceled" });
  expect(download.savedPath).toBeUndefined();
});

test("deny stops one session's downloads, and not another's", async () => {
  const denier = await connect();
  await denier.fail("set_download_behavior", { behavior: "deny", downloadPath: root });
  const { downloadPath } = await denier.call("set_download_behavior", { behavior: "accept" });
  await denier.call("set_download_behavior", { behavior: "deny" });
  expect((await finished(await denier.call("open", { url: report }), denier)).status).toBe("canceled");
  expect(readdirSync(downloadPath)).toEqual([]);
  expect(contentOf(await finished(await agent.call("open", { url: report })))).toBe("a,b");
  await denier.close();
});

test("a chosen folder must lie in a root, in a batch too, and still when the file arrives", async () => {
  const chooser = await connect();
  symlinkSync(outside, join(root, "out"));
  const denied = [
    outside,
    `${root}/../x`,
    join(root, "out"),
    join(root, "out/new"),
    join(root, ".ssh"),
    join(root, "a/.claude"),
    "~",
  ];
  for (const downloadPath of denied) {
    const args = { behavior: "accept", downloadPath };
    expect((await chooser.fail("set_download_behavior", args)).next).toContain("LATTICES_DOWNLOAD_ROOTS");
    expect((await chooser.fail("batch", { steps: [{ tool: "set_download_behavior", args }] })).error).toBe(
      "policy_denied",
    );
  }
  const folder = join(root, "new/folder");
  const get = async () => (await finished(await chooser.call("open", { url: report }), chooser)).savedPath;
  await chooser.call("set_download_behavior", { behavior: "accept", downloadPath: folder });
  expect(await get()).toBe(join(folder, "report.csv"));
  writeFileSync(join(folder, "report.csv"), "edited");
  symlinkSync(join(outside, "target"), join(folder, "report (1).csv"));
  expect(await get()).toBe(join(folder, "report (2).csv"));
  expect(readFileSync(join(folder, "report.csv"), "utf8")).toBe("edited");
  rmSync(folder, { recursive: true });
  symlinkSync(outside, folder);
  expect(await get()).toContain("/.lattices/sessions/");
  expect(readdirSync(outside)).toEqual([]);
  await chooser.close();
});

test("a PDF that Chrome shows can be saved, with the site's cookies, from its tab or from a link", async () => {
  const pdf = "%PDF-1.1\n1 0 obj<</Type/Catalog>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF";
  const headers = { "content-type": "application/pdf", "content-disposition": 'inline; filename="Invoice 7.pdf"' };
  const url = site.route("/invoice", (request) =>
    request.headers.get("cookie")?.includes("in=1") ? new Response(pdf, { headers }) : html("Sign in", { status: 403 }),
  );
  site.route("/moved", () => Response.redirect(url));
  const home = site.page(`<a href=/moved>Invoice</a>`);
  await agent.call("open", { url: home });
  expect((await agent.fail("download", { url })).message).toContain("status 403");
  await agent.call("open", { url: site.page(() => html("In", { headers: { "set-cookie": "in=1; HttpOnly" } })) });
  const page = await agent.call("open", { url: home });
  const linked = await finished(await agent.call("download", { ref: refOf(page, "Invoice") }));
  expect([basename(linked.savedPath), contentOf(linked)]).toEqual(["Invoice 7.pdf", pdf]);
  expect((await agent.call("get_url_and_title")).url).toBe(home);
  expect((await agent.call("open", { url: `${url}#page=1` })).pdf).toContain("browser_download");
  expect(contentOf(await finished(await agent.call("download")))).toBe(pdf);
  expect((await agent.fail("download", { url: `file://${linked.savedPath}` })).error).toBe("policy_denied");
  expect(existsSync(join(sharedUser().home, "Downloads", "Invoice 7.pdf"))).toBe(false);
});

test("a PDF that the page made can be saved from its tab", async () => {
  const open = "window.open(window.URL.createObjectURL(new Blob(['%PDF-1.1'], { type: 'application/pdf' })))";
  const { tab } = (await clickToGet(`<button onclick="${open}">Get</button>`)).new_tab;
  await agent.call("wait_for_event", { tab, event: { kind: "navigation", urlIncludes: "blob:" } });
  expect(contentOf(await finished(await agent.call("download", { tab })))).toBe("%PDF-1.1");
});

test("a terminal command downloads to its working directory, and uploads from it", async () => {
  const cwd = scratchFolder("project");
  const run = async (...args) => (await sharedUser().cli(["browser", ...args], { cwd })).data;
  await run("open", site.page(`<input type=file onchange="document.title = files[0].name + files[0].size">`));
  await run("set-download-behavior", "accept", "--download-path", "./out");
  await run("download", report);
  await run("wait-for-event", JSON.stringify({ kind: "download", urlIncludes: "/report" }));
  expect((await run("set-file-input", "--selector", "input", "out/report.csv")).title).toBe("report.csv3");
  await run("close", "--scope", "browser");
});
