import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { parse } from "yaml";
import { atEnd, scratchEnv } from "./scratch.ts";

export const ROOT = join(import.meta.dir, "../..");
/** The variable points the tests at an installed lattices. */
export const BINARY = process.env.LATTICES_TEST_BINARY ?? join(ROOT, "dist/lattices");

/** A user with an empty home folder. Their daemon and browsers are stopped when the run ends, or by `stop`. */
export function newUser(extraEnv = {}, command = [BINARY]) {
  const env = scratchEnv(extraEnv);
  const clients = [];

  /** Runs a terminal command. `data` is its result, parsed. */
  async function cli(args, options = {}) {
    const child = Bun.spawn([...command, ...args], {
      env: { ...env, ...options.env },
      cwd: options.cwd ?? env.HOME,
      stdin: options.stdin === undefined ? "ignore" : Buffer.from(options.stdin),
      stderr: "pipe",
    });
    const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    return {
      stdout,
      stderr,
      code,
      get data() {
        return parse(stdout);
      },
    };
  }

  /** Starts `lattices mcp`, with the official SDK's client on the other side. */
  async function connect(options = {}) {
    const client = new Client(
      { name: options.name ?? "test-client", version: "1" },
      { capabilities: options.capabilities },
    );
    const transport = new StdioClientTransport({
      command: command[0],
      args: [...command.slice(1), "mcp", ...(options.args ?? [])],
      env: { ...env, ...options.env },
      cwd: options.cwd ?? env.HOME,
      stderr: options.stderr,
    });
    await client.connect(transport);
    clients.push(client);
    return agentOver(client, transport);
  }

  async function stop() {
    await Promise.all(clients.splice(0).map((client) => client.close()));
    await cli(["stop", "--force"]);
  }

  let stopped = false;
  atEnd(() => stopped || stop());
  return {
    env,
    home: env.HOME,
    cli,
    connect,
    async stop() {
      await stop();
      stopped = true;
    },
  };
}

function agentOver(client, transport) {
  /** Calls a tool, named without its prefix. The reply's data also has `raw`, `isError` and `images`, unlisted. */
  async function attempt(tool, args = {}, options = undefined) {
    const { content, isError } = await client.callTool(
      { name: `browser_${tool}`, arguments: args },
      undefined,
      options,
    );
    const images = content.filter(({ type }) => type === "image").map(({ data }) => Buffer.from(data, "base64"));
    return Object.defineProperties(parse(content[0].text), {
      raw: { value: content[0].text },
      isError: { value: Boolean(isError) },
      images: { value: images },
    });
  }
  const expecting =
    (failing) =>
    async (tool, args = {}) => {
      const reply = await attempt(tool, args);
      if (reply.isError !== failing)
        throw new Error(
          `browser_${tool} ${JSON.stringify(args).slice(0, 300)} ${failing ? "succeeded" : "failed"}:\n${reply.raw}`,
        );
      return reply;
    };
  return {
    client,
    pid: transport.pid,
    attempt,
    call: expecting(false),
    fail: expecting(true),
    close: () => client.close(),
  };
}

let shared;

/** The user whose one daemon and one Chrome most tests share. Each `connect` is a session of its own. */
export function sharedUser() {
  if (shared) return shared;
  shared = newUser();
  // This session keeps Chrome running between test files.
  shared.keeper = shared.connect().then((agent) => agent.call("open", { url: "about:blank" }));
  // A short run would end while it is still opening.
  atEnd(() => shared.keeper);
  return shared;
}

/** The ref of the `nth` control with this name in a reply, as an agent would pick it. */
export function refOf(reply, name, nth = 0) {
  const text = typeof reply === "string" ? reply : (reply.page ?? reply.changed ?? reply.raw);
  const refs = [...text.matchAll(/\[((?:\\.|[^\]\\])*)\]\((?:[\w-]+ )?(e\d+)/g)].filter((match) => match[1] === name);
  if (!refs[nth]) throw new Error(`No control named ${JSON.stringify(name)} in:\n${text}`);
  return refs[nth][2];
}

export function pngSize(png) {
  return { width: png.readUInt32BE(16), height: png.readUInt32BE(20) };
}
