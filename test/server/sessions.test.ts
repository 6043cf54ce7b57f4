import { expect, test } from "bun:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { parse } from "yaml";
import { currentDesktop } from "../../lib/base/desktop.ts";
import { resolveSettings } from "../../lib/settings/resolve.ts";
import { DaemonConnector } from "../../mcp/daemon/client/connector.ts";
import { createMcpServer } from "../../mcp/server/server.ts";
import { sharedUser } from "../support/lattices.ts";
import { startSite, until } from "../support/site.ts";

const site = startSite();

test("one process serves several MCP sessions over one connection, each with its own tabs and tools", async () => {
  const { env, keeper, cli } = sharedUser();
  // The binary starts the daemon, as this process is not lattices.
  await keeper;
  const connector = new DaemonConnector();
  const backend = { connector, desktop: currentDesktop(env), settings: () => resolveSettings({}, env) };
  const connect = async (name) => {
    const [clientEnd, serverEnd] = InMemoryTransport.createLinkedPair();
    const client = new Client({ name, version: "1" });
    await Promise.all([createMcpServer(backend).connect(serverEnd), client.connect(clientEnd)]);
    const call = async (tool, args = {}) =>
      parse((await client.callTool({ name: `browser_${tool}`, arguments: args })).content[0].text);
    return { client, call, url: site.page(`<p>${name}</p>`) };
  };
  const openSessions = async () => (await cli(["status", "--json"])).stdout.match(/in-memory \w+/g) ?? [];
  const agents = await Promise.all(["in-memory one", "in-memory two"].map(connect));
  const [one, two] = agents;

  await Promise.all(agents.map(({ call, url }) => call("open", { url })));
  for (const { call, url } of agents) expect((await call("tabs")).tabs).toMatchObject([{ url }]);

  await one.call("toolsets", { enable: ["network"] });
  const [more, core] = await Promise.all(agents.map(({ client }) => client.listTools()));
  expect(more.tools.length).toBeGreaterThan(core.tools.length);

  expect(await openSessions()).toContain("in-memory one");
  await one.client.close();
  await until(async () => !(await openSessions()).includes("in-memory one"));
  expect((await two.call("snapshot")).page).toBe("in-memory two\n");

  expect(await openSessions()).toContain("in-memory two");
  connector[Symbol.dispose]();
  await until(async () => (await openSessions()).length === 0);
});
