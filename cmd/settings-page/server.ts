import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { errorCode, Failure, toFailure } from "../../lib/base/failure.ts";
import script from "../../lib/generated/settings-page.bundle.txt" with { type: "text" };
import { SETTINGS_PAGE_PATH } from "../../lib/policy/urls.ts";
import { toJson } from "../../mcp/reply/render.ts";
import { handleRequest } from "./api.ts";
import style from "./page/style.css" with { type: "text" };

const MAX_BODY_BYTES = 65_536;

const PAGE = `<!doctype html><html lang="en"><meta charset="utf-8"><title>lattices settings</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">
<style>${style}</style><body><script>${script}</script></body></html>`;

function hashOf(source: string): string {
  return `'sha256-${createHash("sha256").update(source.replaceAll("\r\n", "\n")).digest("base64")}'`;
}

const HEADERS = {
  "content-security-policy": `default-src 'none'; script-src ${hashOf(script)}; style-src ${hashOf(style)}; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`,
  "cache-control": "no-store",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
};

interface SettingsPage extends Disposable {
  url: string;
  /** Redirects to `url` once. It is for a browser's command line, which other accounts can read. */
  oneTimeUrl: string;
}

export async function serveSettingsPage(port: number): Promise<SettingsPage> {
  const token = randomBytes(24).toString("hex");
  let ticket: string | undefined = randomBytes(24).toString("hex");
  const server = createServer((request, response) => void respond(request, response));
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error: unknown) => {
    const problem = errorCode(error) === "EADDRINUSE" ? "is used by another program" : "cannot be listened on";
    throw new Failure("wrong_state", `Port ${port} ${problem}.`, "Leave out --port to take a free one.", {
      cause: error,
    });
  });
  const bound = (server.address() as AddressInfo).port;
  const origins = ["127.0.0.1", "localhost"].map((host) => new URL(`http://${host}:${bound}`).origin);
  const urlWith = (secret: string): string => `${origins[0]}${SETTINGS_PAGE_PATH}?token=${secret}`;

  async function respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const send = (status: number, type: string, body: string, more = {}): void =>
      void response.writeHead(status, { ...HEADERS, "content-type": `${type}; charset=utf-8`, ...more }).end(body);
    const { method, headers } = request;
    // A foreign Host means DNS rebinding, and a foreign Origin means a cross-site request.
    const own = `http://${headers.host}`;
    if (!origins.includes(own) || (headers.origin ?? own) !== own) return send(403, "text/plain", "Forbidden.\n");
    const url = URL.parse(request.url ?? "", own);
    const given = method === "GET" ? url?.searchParams.get("token") : headers.authorization?.replace("Bearer ", "");
    if (method === "GET" && ticket && matchesSecret(given, ticket)) {
      ticket = undefined;
      return send(303, "text/plain", "", { location: urlWith(token) });
    }
    if (!matchesSecret(given, token))
      return send(403, "text/plain", "Open the address that `lattices config` printed.\n");
    if (method === "GET" && url?.pathname === SETTINGS_PAGE_PATH) return send(200, "text/html", PAGE);
    if (method !== "POST" || !url?.pathname.startsWith("/api/")) return send(404, "text/plain", "Not found.\n");
    if (!(Number(headers["content-length"]) <= MAX_BODY_BYTES))
      return send(413, "text/plain", "That is too much to send.\n");
    try {
      const params = await json(request).catch(() => undefined);
      send(200, "application/json", toJson({ ...(await handleRequest(url.pathname.slice("/api/".length), params)) }));
    } catch (error) {
      send(400, "application/json", toJson(toFailure(error).toData()));
    }
  }

  return { url: urlWith(token), oneTimeUrl: urlWith(ticket), [Symbol.dispose]: () => void server.close() };
}

function matchesSecret(given: string | null | undefined, secret: string): boolean {
  const [ours, theirs] = [Buffer.from(secret), Buffer.from(given ?? "")];
  return ours.length === theirs.length && timingSafeEqual(ours, theirs);
}
