import { beforeAll, describe, expect, test } from "bun:test";
import { mkdirSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { refOf, sharedUser } from "../support/lattices.ts";
import { scratchFolder } from "../support/scratch.ts";
import { startSite, until } from "../support/site.ts";

const site = startSite();
const [root, outside] = [scratchFolder("root"), scratchFolder("outside")];
let agent;
beforeAll(async () => {
  agent = await sharedUser().connect({ env: { LATTICES_UPLOAD_ROOTS: root } });
});

function file(name, folder = root, content = `inside ${name}`) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

const [one, two] = [file("résumé 1.txt"), file("two.txt")];
const SEND = `<script>async function send(files) {
  for (const file of [...files]) await fetch("/got" + location.pathname + "?" + encodeURIComponent(file.name), { method: "POST", body: file });
}</script>`;

/** Opens a page, and returns with it what its server has been sent. */
async function open(body, framed = false) {
  const url = site.page(SEND + body, framed ? "other.test" : undefined);
  const sink = `/got${new URL(url).pathname}`;
  site.route(sink, "ok");
  const page = await agent.call("open", { url: framed ? site.page(`<iframe src="${url}"></iframe>`) : url });
  const got = () => site.received(sink).map(({ search, body }) => `${decodeURIComponent(search.slice(1))}: ${body}`);
  return { page, got, first: () => until(() => got()[0]) };
}

const INPUT = `<input type=file aria-label=Papers onchange="send(this.files)"`;
const BUTTON = `<button onclick="const input = document.createElement('input'); input.type = 'file';
  input.onchange = () => send(input.files); setTimeout(() => input.click(), 30)">Attach</button>`;
const ZONE = `<div id=zone style="height:90px" ondragover="event.preventDefault()" ondrop="send(event.dataTransfer.files)">Drop here</div>`;

test("a file input gets several files, with their names and contents", async () => {
  const { page, got } = await open(`${INPUT} multiple>`);
  expect((await agent.call("set_file_input", { ref: refOf(page, "Papers"), files: [one, two] })).fileCount).toBe(2);
  await until(() => got().length === 2);
  expect(got()).toEqual(["résumé 1.txt: inside résumé 1.txt", "two.txt: inside two.txt"]);
});

test.each([
  ["a hidden input", `${INPUT} hidden>`, { selector: "input" }],
  ["a label", `<label>Pick${INPUT} hidden></label>`, { selector: "label" }],
  ["a button that makes its input", BUTTON, { name: "Attach" }],
])("%s takes a file, in a frame of another site too", async (_name, body, target) => {
  for (const framed of [false, true]) {
    const { first } = await open(body, framed);
    expect((await agent.call("set_file_input", { ...target, files: [two] })).file_chooser).toBeUndefined();
    expect(await first()).toBe("two.txt: inside two.txt");
  }
});

test("a click that opens a chooser spells out the call that answers it", async () => {
  const { page, first } = await open(BUTTON);
  const { file_chooser: advice } = await agent.call("click", { name: "Attach" });
  expect(advice).toContain(`{tool: "browser_set_file_input", args: {tab: "${page.tab}", files: [PATH]}}`);
  expect((await agent.fail("set_file_input", { files: [one, two] })).message).toContain("takes one file");
  await agent.call("batch", { steps: [{ tool: "browser_set_file_input", args: { tab: page.tab, files: [two] } }] });
  expect(await first()).toBe("two.txt: inside two.txt");
  expect((await agent.fail("set_file_input", { files: [two] })).error).toBe("wrong_state");
});

test("what cannot take the files says why", async () => {
  const { got } = await open(`${INPUT} id=single>${INPUT} id=off disabled><button>Nothing</button>`);
  expect((await agent.fail("set_file_input", { selector: "#single", files: [one, two] })).message).toContain(
    "takes one file",
  );
  expect((await agent.fail("set_file_input", { selector: "#off", files: [one] })).message).toContain("is disabled");
  expect((await agent.fail("set_file_input", { selector: "#single", files: [root] })).message).toContain("is a folder");
  expect((await agent.fail("set_file_input", { name: "Nothing", files: [one] })).message).toContain(
    "opened no file chooser",
  );
  expect(got()).toEqual([]);
});

test("a drop delivers the files and opens nothing, even where the page does not cancel it", async () => {
  for (const framed of [false, true]) {
    const { page, first } = await open(ZONE, framed);
    await agent.call("drag_files", { selector: "#zone", files: [two] });
    expect(await first()).toBe("two.txt: inside two.txt");
    expect((await agent.call("tabs")).tabs.map(({ url }) => url)).toEqual([page.url]);
  }
});

test("a file input takes a drop, and plain text does not", async () => {
  const { page, first } = await open(`${INPUT}><p>Just text</p>`);
  expect((await agent.fail("drag_files", { selector: "p", files: [one] })).message).toContain("does not accept");
  await agent.call("drag_files", { selector: "input", files: [two] });
  expect(await first()).toBe("two.txt: inside two.txt");
  expect((await agent.call("tabs")).tabs.map(({ url }) => url)).toEqual([page.url]);
});

describe("the file policy", () => {
  const stray = file("stray.txt", outside);
  const link = (name, to) => {
    symlinkSync(to, join(root, name));
    return join(root, name);
  };
  const large = file("large.bin");
  truncateSync(large, 10 * 1024 * 1024 + 1);
  const hidden = [".env", ".ssh/config", ".aws/config", ".ccs/config.yaml", ".claude/settings.json", "a/.git/config"];
  const secret = [
    "id_rsa",
    "ID_ED25519",
    "server.pem",
    "prod.env",
    "credentials.json",
    "secrets/db.txt",
    "cookies.txt",
  ];
  const denied = [
    stray,
    file("beside.txt", `${root}-more`),
    `${root}/a/../two.txt`,
    "../../config.yaml",
    link("out.txt", stray),
    join(link("out", outside), "stray.txt"),
    ...[...hidden, ...secret].map((name) => file(name)),
    link("innocent.txt", join(root, ".env")),
    file("notes.txt", root, "-----BEGIN OPENSSH PRIVATE KEY-----\nnot a real one\n"),
  ];

  test.each(["set_file_input", "drag_files"])(
    "%s refuses, directly and in a batch, and sends nothing",
    async (tool) => {
      const { got } = await open(`${INPUT} multiple>`);
      const cases = [
        ...denied.map((path) => [[two, path], "policy_denied"]),
        [[large], "limit_exceeded"],
        [Array(11).fill(two), "limit_exceeded"],
      ];
      for (const [files, error] of cases) {
        const args = { selector: "input", files };
        expect([files, (await agent.fail(tool, args)).error]).toEqual([files, error]);
        expect((await agent.fail("batch", { steps: [{ tool, args }] })).error).toBe(error);
      }
      expect(got()).toEqual([]);
    },
  );

  test("ten files of 10 MiB pass", async () => {
    const full = file("full.bin");
    truncateSync(full, 10 * 1024 * 1024);
    await open(`<input type=file multiple onchange="document.title = [...files].reduce((sum, f) => sum + f.size, 0)">`);
    const reply = await agent.call("set_file_input", { selector: "input", files: Array(10).fill(full) });
    expect(reply.title).toBe("104857600");
  });

  test("with no root, only the session's folder is allowed, and the refusal names it and the setting", async () => {
    const plain = await sharedUser().connect();
    await plain.call("open", { url: site.page(`${INPUT}>`) });
    const { outputPath } = await plain.call("screenshot");
    const { next } = await plain.fail("set_file_input", { selector: "input", files: [two] });
    expect(next).toContain(dirname(outputPath));
    expect(next).toContain("LATTICES_UPLOAD_ROOTS");
    await plain.call("set_file_input", { selector: "input", files: [outputPath] });
    await open(`${INPUT}>`);
    expect((await agent.fail("set_file_input", { selector: "input", files: [outputPath] })).error).toBe(
      "policy_denied",
    );
    await plain.close();
  });

  test("a root that holds a browser's or a tool's data does not open it", async () => {
    const { home } = sharedUser();
    const paths = [
      file("Library/Keychains/a.db", home),
      file("AppData/Roaming/tool/hosts.yml", home),
      file(".ssh/config", home),
    ];
    const wide = await sharedUser().connect({
      env: { LATTICES_UPLOAD_ROOTS: `${home}:${home}/.ssh:${home}/.lattices` },
    });
    await wide.call("open", { url: site.page(`${INPUT}>`) });
    for (const path of [...paths, join(home, ".lattices/profiles/agent-browser/lattices.json")])
      expect((await wide.fail("set_file_input", { selector: "input", files: [path] })).error).toBe("policy_denied");
    await wide.close();
  });
});
