import { describe, expect, test } from "bun:test";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { attachment } from "../support/downloads.ts";
import { newUser } from "../support/lattices.ts";
import { scratchFolder } from "../support/scratch.ts";
import { startSite, until } from "../support/site.ts";
import { mountSmallDisk, NO_SMALL_DISK } from "../support/small-disk.ts";

const site = startSite();
const isFull = ({ folder }) => expect.stringMatching(`disk that holds ${folder}.* is full`);
const refusal = (disk) => ({ error: "storage_failed", message: isFull(disk) });

function put(disk, name, content) {
  const path = disk.reach(join(disk.folder, name));
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, content);
  return () => readFileSync(path, "utf8");
}

describe.skipIf(NO_SMALL_DISK)("on a full disk", () => {
  test("each command that saves names the disk, and what was stored stays whole", async () => {
    const disk = await mountSmallDisk(8);
    const user = newUser({ HOME: disk.folder }, disk.command);
    const run = async (line) => (await user.cli([...line.split(" "), "--json"])).data;
    await run("browser profile setup work --allow a.test --no-companion");
    const stored = {
      ".lattices/config.yaml": "# Mine\nheadless: true\n",
      ".cursor/mcp.json": '{"mcpServers": {"other": {}}}',
      ".codex/config.toml": '[mcp_servers.lattices]\ncommand = "/old"\n',
    };
    const readers = Object.entries(stored).map(([name, text]) => put(disk, name, text));
    disk.fill();
    for (const line of [
      "config set eval_mode disabled",
      "browser enable codex",
      "install cursor",
      "install codex",
      "browser profile setup work --allow b.test",
      "browser profile setup other",
      "companion install",
      "browser tabs",
    ])
      expect(await run(line), line).toMatchObject(refusal(disk));
    expect(readers.map((read) => read())).toEqual(Object.values(stored));
    expect(readdirSync(disk.reach(join(disk.folder, ".cursor")))).toEqual(["mcp.json"]);
    disk.free();
    expect((await run("browser profile setup work")).allow).toEqual(["a.test"]);
    expect(await run("config set eval_mode disabled")).toEqual({ eval_mode: "disabled" });
  });

  test("a tool's file is whole or not there, and the one that it would replace stays", async () => {
    const disk = await mountSmallDisk(1);
    const user = newUser({ LATTICES_DOWNLOAD_ROOTS: disk.folder }, disk.command);
    const agent = await user.connect();
    await agent.call("open", { url: site.page(`<p>${crypto.getRandomValues(new Uint32Array(2000)).join(" ")}`) });
    const old = put(disk, "old", "kept");
    disk.fill(4096);
    for (const [tool, argument] of [
      ["screenshot", "outputPath"],
      ["pdf", "path"],
      ["har", "path"],
    ]) {
      for (const name of ["new", "old"]) {
        const args = { [argument]: join(disk.folder, name), overwrite: name === "old" };
        expect(await agent.fail(tool, args), tool).toMatchObject(refusal(disk));
      }
    }
    expect([old(), readdirSync(disk.reach(disk.folder)).sort()]).toEqual(["kept", ["filler", "old"]]);

    await agent.call("set_download_behavior", { behavior: "accept", downloadPath: disk.folder });
    const text = "word ".repeat(10_000);
    await agent.call("download", { url: site.page(() => attachment("a.txt", text)) });
    const { detail } = await agent.call("wait_for_event", { event: { kind: "download", urlIncludes: "/page" } });
    expect([detail.problem, readFileSync(detail.savedPath, "utf8")]).toEqual([isFull(disk), text]);
    await user.stop();
  });

  test("a download that does not fit names the disk, and one that breaks off does not", async () => {
    const disk = await mountSmallDisk(96);
    const user = newUser({ LATTICES_HOME: disk.folder }, disk.command);
    const agent = await user.connect();
    const bytes = Buffer.alloc(100e6);
    const ended = async (name) => {
      const event = { kind: "download", suggestedFilenameIncludes: name };
      return (await agent.call("wait_for_event", { event, waitMs: 30_000 })).detail;
    };
    site.route("/sized", () => attachment("sized.bin", bytes));
    site.route("/streamed", () =>
      attachment("streamed.bin", new Blob([bytes]).stream().pipeThrough(new TransformStream())),
    );
    const links = "<a href=/sized>sized</a> <a href=/streamed>streamed</a> <a href=/missing download>missing</a>";
    await agent.call("open", { url: site.page(links) });
    // This comes first, as the disk stays full until Chrome has deleted a failed download's file.
    await agent.call("click", { name: "missing" });
    expect((await ended("missing")).problem).toContain("The server");
    for (const name of ["sized", "streamed"]) {
      await agent.call("click", { name });
      expect(await ended(name)).toMatchObject({ status: "canceled", error: "storage_failed", problem: isFull(disk) });
    }

    disk.fill();
    const reply = await agent.attempt("download", { url: site.url("/sized") });
    // On a loaded machine the call may end before the download does.
    if (reply.pending) expect((await ended("sized")).error).toBe("storage_failed");
    else expect(reply).toMatchObject(refusal(disk));
    disk.free();
    await user.stop();
  });

  test("a recording that cannot be saved is printed, and the older file stays", async () => {
    const disk = await mountSmallDisk(1);
    const user = newUser({}, disk.command);
    const old = put(disk, "flow.yaml", "kept");
    disk.fill();
    const cwd = scratchFolder();
    const browser = (...args) => user.cli(["browser", ...args, "--session", "mine", "--json"], { cwd });
    await browser("open", site.page("<button>Go</button>"));
    const recording = browser("record", join(disk.folder, "flow.yaml"), "--force");
    await until(async () => (await browser("get-recording")).data.status === "recording");
    await browser("click", "Go");
    await browser("close");
    expect((await recording).data).toMatchObject({ ...refusal(disk), flow: expect.stringContaining("name: Go") });
    expect(old()).toBe("kept");
    await user.stop();
  });
});
