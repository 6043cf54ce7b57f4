import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { CallToolRequestSchema, type CallToolResult, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import type { Desktop } from "../../lib/base/desktop.ts";
import { ignore, toFailure } from "../../lib/base/failure.ts";
import { VERSION } from "../../lib/base/version.ts";
import type { Settings } from "../../lib/settings/schema.ts";
import { vaultVariables } from "../../profiles/vault/vault.ts";
import { DaemonClient } from "../daemon/client/client.ts";
import type { DaemonConnector } from "../daemon/client/connector.ts";
import { listing } from "../definition/catalog.ts";
import { loadCatalog } from "../dispatch/load-catalog.ts";
import type { Attachment, Reply } from "../reply/present.ts";
import { render } from "../reply/render.ts";
import type { ClientContext, Consent } from "../session/client.ts";
import { INSTRUCTIONS } from "./instructions.ts";

const HEARTBEAT_MS = 1000;
const CONSENT_TIMEOUT_MS = 10 * 60 * 1000;
/** Codex accepts a form without showing it, unless it has a required field. */
const CONSENT_FORM = {
  type: "object" as const,
  properties: { allow: { type: "boolean" as const, title: "Allow" } },
  required: ["allow"],
};

/** What the MCP sessions of one process share. */
export interface McpBackend {
  connector: DaemonConnector;
  desktop: Desktop;
  /** Reads the settings anew. It throws while they are broken. */
  settings(): Settings;
}

/** One MCP session, for any transport. Only a tool call connects to the daemon, and closing it closes its tabs. */
export function createMcpServer(backend: McpBackend): Server {
  const server = new Server(
    { name: "lattices", version: VERSION },
    { capabilities: { tools: { listChanged: true } }, instructions: INSTRUCTIONS },
  );
  const { connector, desktop } = backend;
  const id = crypto.randomUUID();
  const context = (): ClientContext => {
    const description = `${server.getClientVersion()?.name ?? "an MCP client"} (pid ${process.pid})`;
    const settings = backend.settings();
    return {
      session: { id, kind: "mcp", description },
      settings,
      desktop,
      vaultVariables: vaultVariables(settings.home, process.env),
    };
  };
  const daemon = new DaemonClient(context, connector);
  const addedToolsets = new Set<string>();
  const subscription = connector.subscribe("toolsets", id, (toolsets) => {
    const listed = addedToolsets.size;
    for (const toolset of toolsets) addedToolsets.add(toolset);
    if (addedToolsets.size > listed) server.sendToolListChanged().catch(ignore);
  });
  server.onclose = () => {
    subscription[Symbol.dispose]();
    daemon[Symbol.dispose]();
  };

  const confirm = async (question: string, signal: AbortSignal): Promise<Consent> => {
    if (!server.getClientCapabilities()?.elicitation?.form) return undefined;
    const request = { message: question, requestedSchema: CONSENT_FORM };
    const { action, content } = await server.elicitInput(request, { signal, timeout: CONSENT_TIMEOUT_MS });
    if (action === "decline") return false;
    // A client with nobody to ask answers `cancel`.
    return action === "accept" && typeof content?.allow === "boolean" ? content.allow : "unanswered";
  };

  server.setRequestHandler(ListToolsRequestSchema, async () => {
    const settings = settingsOrNone(backend);
    return { tools: listing(await loadCatalog(), [...(settings.toolsets ?? ["core"]), ...addedToolsets], settings) };
  });

  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification }) => {
    const progressToken = params._meta?.progressToken;
    let progress = 0;
    const onProgress = (message?: string): void => {
      if (progressToken === undefined) return;
      sendNotification({
        method: "notifications/progress",
        params: { progressToken, progress: ++progress, message },
      }).catch(ignore);
    };
    const heartbeat = setInterval(onProgress, HEARTBEAT_MS);
    try {
      const options = { signal, onProgress, confirm: (question: string) => confirm(question, signal) };
      const { reply, attachments } = await daemon.request(
        "call",
        { tool: params.name, args: params.arguments ?? {} },
        options,
      );
      return toResult(reply, attachments);
    } catch (error) {
      return { ...toResult(toFailure(error).toData()), isError: true };
    } finally {
      clearInterval(heartbeat);
    }
  });

  return server;
}

/** A broken config.yaml must not hide the tools: the first call explains it. */
function settingsOrNone(backend: McpBackend): Partial<Settings> {
  try {
    return backend.settings();
  } catch {
    return {};
  }
}

function toResult(reply: Reply, attachments: Attachment[] = []): CallToolResult {
  return {
    content: [{ type: "text", text: render(reply) }, ...attachments.map((one) => ({ type: "image" as const, ...one }))],
  };
}
