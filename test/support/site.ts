import { join } from "node:path";
import { atEnd } from "./scratch.ts";

export function html(body, init = {}) {
  const text = /^\s*<!doctype/i.test(body) ? body : `<!doctype html><meta charset="utf-8">${body}`;
  return new Response(text, { ...init, headers: { "content-type": "text/html; charset=utf-8", ...init.headers } });
}

/** A loopback web server on which each test registers the pages it needs. Any `*.test` host reaches it. */
export function startSite() {
  const routes = new Map();
  const folders = new Map([["/npm/", join(import.meta.dir, "../../node_modules")]]);
  const requests = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const { pathname, search, hostname } = new URL(request.url);
      const body = await request.clone().text();
      requests.push({ method: request.method, host: hostname, path: pathname, search, body, headers: request.headers });
      const route = routes.get(pathname);
      if (route !== undefined) {
        const answer = typeof route === "function" ? await route(request) : route;
        return typeof answer === "string" ? html(answer) : answer;
      }
      for (const [prefix, folder] of folders) {
        if (!pathname.startsWith(prefix)) continue;
        const file = Bun.file(join(folder, decodeURIComponent(pathname.slice(prefix.length))));
        if (await file.exists()) return new Response(file);
      }
      return pathname === "/favicon.ico" ? new Response(null, { status: 204 }) : html("Not found", { status: 404 });
    },
  });
  atEnd(() => void server.stop(true));
  const url = (path, host = "site.test") => `http://${host}:${server.port}${path}`;
  /** Serves HTML, or what a function of the request returns, and gives its address. */
  const route = (path, answer, host = undefined) => {
    routes.set(path, answer);
    return url(path, host);
  };
  return {
    port: server.port,
    url,
    route,
    /** `route` at a path of its own. */
    page: (answer, host = undefined) => route(`/page${routes.size}`, answer, host),
    folder: (prefix, folder) => void folders.set(prefix, folder),
    /** The requests that reached a path, oldest first. */
    received: (path) => requests.filter((request) => request.path === path),
  };
}

/** Half of a test's timeout, so that the failure names the condition and its line. */
const UNTIL_TIMEOUT_MS = 30_000;

/** Resolves with the first truthy result of `look`, for what happens outside any call. */
export async function until(look) {
  const failure = new Error(`Never happened: ${look}`);
  const expiry = Promise.withResolvers();
  const timer = setTimeout(expiry.reject, UNTIL_TIMEOUT_MS, failure);
  try {
    for (;;) {
      const result = await Promise.race([expiry.promise, look()]);
      if (result) return result;
      await Promise.race([Bun.sleep(20), expiry.promise]);
    }
  } finally {
    clearTimeout(timer);
  }
}
