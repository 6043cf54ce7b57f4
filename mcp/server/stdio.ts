import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { ErrorCode, JSONRPCMessageSchema } from "@modelcontextprotocol/sdk/types.js";
import { splitMessages } from "../../lib/base/framing.ts";
import { MAX_REQUEST_BYTES } from "../daemon/protocol.ts";

const ID = String.raw`"id"\s*:\s*(-?\d+|"[^"\\]*")`;
const PLAIN_MEMBERS = String.raw`(?:\s*,?\s*"\w+"\s*:\s*"[^"]*"\s*,?)*`;
/** A request's own id stands before its params or after them. */
const ID_AT_START = new RegExp(String.raw`^\s*\{${PLAIN_MEMBERS}\s*${ID}`);
const ID_AT_END = new RegExp(String.raw`${ID}${PLAIN_MEMBERS}\s*\}\s*$`);

/** MCP on stdin and stdout. The SDK's own transport ends the server at a long message, and ignores a malformed one. */
export function stdioTransport(): Transport {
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

  const close = async (): Promise<void> => transport.onclose?.();
  const transport: Transport = {
    async start() {
      process.stdin.on("data", splitMessages(10, MAX_REQUEST_BYTES, onLine, onOversize));
      process.stdin.on("end", close).on("close", close).on("error", close);
      process.stdout.on("error", close);
    },
    send: write,
    close,
  };
  return transport;
}
