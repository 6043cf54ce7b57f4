import { splitList } from "../../base/text.ts";
import { isLoopback } from "../../policy/urls.ts";

/** Bun and Deno send even loopback traffic to the environment's proxy, unless NO_PROXY names the host. */
export function keepFromProxy(url: string): void {
  const { env } = process;
  const { hostname } = new URL(url);
  if (!isLoopback(hostname) || !Object.keys(env).some((name) => /^(?:https?|all)_proxy$/i.test(name))) return;
  const exempt = [env.no_proxy, env.NO_PROXY, hostname, hostname.replace(/[[\]]/g, "")].flatMap((list) =>
    splitList(list ?? ""),
  );
  env.no_proxy = env.NO_PROXY = [...new Set(exempt)].join(",");
}
