import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { ErrorCode, JSONRPCMessageSchema } from "@modelcontextprotocol/sdk/types.js";
import { currentDesktop } from "../../lib/base/desktop.ts";
import { splitMessages } from "../../lib/base/framing.ts";
import { resolveSettings, type SettingFlags } from "../../lib/settings/resolve.ts";
import { DaemonConnector } from "../daemon/client/connector.ts";
import { MAX_REQUEST_BYTES } from "../daemon/protocol.ts";
import { createMcpServer } from "./server.ts";

const ID = String.raw`"id"\s*:\s*(-?\d+|"[^"\\]*")`;
const PLAIN_MEMBERS = String.raw`(?:\s*,?\s*"\w+"\s*:\s*"[^"]*"\s*,?)*`;
/** Only the two ends of an oversized request are kept. Its id comes either before its params or after them. */
const ID_AT_START = new RegExp(String.raw`^\s*\{${PLAIN_MEMBERS}\s*${ID}`);
const ID_AT_END = new RegExp(String.raw`${ID}${PLAIN_MEMBERS}\s*\}\s*$`);

/** Serves one MCP session on stdin and stdout, until stdin closes. */
export async function serveStdio(flags: SettingFlags): Promise<void> {
  using connector = new DaemonConnector();
  const server = createMcpServer({ connector, desktop: currentDesktop(), settings: () => resolveSettings(flags) });
  const ended = new Promise((resolve) => {
    process.stdin.on("end", resolve).on("close", resolve).on("error", resolve);
    process.stdout.on("error", resolve);
  });
  await server.connect(stdioTransport());
  await ended;
  await server.close();
}

/**
 * The SDK's StdioServerTransport closes at a message that is too long, which would end the session and its tabs. It
 * leaves a malformed message unanswered, and copies its whole buffer for each chunk of a long one.
 */
function stdioTransport(): Transport {
  const write = (message: object): Promise<void> =>
    new Promise((resolve) => process.stdout.write(`${JSON.stringify(message)}\n`, () => resolve()));
  const refuse = (id: unknown, code: ErrorCode, message: string): void =>
    void write({ jsonrpc: "2.0", id: id ?? undefined, error: { code, message } });

  const onLine = (line: string): void => {
    if (!line.trim()) return;
    let json: { id?: unknown } | null;
    try {
      json = JSON.parse(line.trim());
    } catch {
      return void refuse(undefined, ErrorCode.ParseError, "A line on stdin is not JSON.");
    }
    const parsed = JSONRPCMessageSchema.safeParse(json);
    if (parsed.success) transport.onmessage?.(parsed.data);
    else refuse(json?.id, ErrorCode.InvalidRequest, "A line on stdin is not a JSON-RPC 2.0 message.");
  };
  const onOversize = (start: string, end: string): void => {
    const id = (ID_AT_START.exec(start) ?? ID_AT_END.exec(end))?.[1];
    const message = `A message can be ${MAX_REQUEST_BYTES / 2 ** 20} MiB at most, so this one did nothing. Pass less.`;
    refuse(id?.startsWith('"') ? id.slice(1, -1) : id && Number(id), ErrorCode.InvalidRequest, message);
  };

  const transport: Transport = {
    start: async () => void process.stdin.on("data", splitMessages(10, MAX_REQUEST_BYTES, onLine, onOversize)),
    send: write,
    close: async () => transport.onclose?.(),
  };
  return transport;
}
