import type { Deadline } from "../../lib/base/deadline.ts";
import type { Desktop } from "../../lib/base/desktop.ts";
import { Failure } from "../../lib/base/failure.ts";
import { shorten } from "../../lib/base/text.ts";
import { isLoopback } from "../../lib/policy/urls.ts";
import { listSecrets, type VaultEntry } from "./entries.ts";
import { checkedValue } from "./value.ts";

export { listSecrets, type VaultEntry };

export interface VaultContext {
  /** LATTICES_HOME. */
  home: string;
  desktop: Desktop;
  /** What `vaultVariables` picked from the client's environment. */
  variables: Record<string, string>;
}

export function secretNamed(home: string, name: string): VaultEntry {
  const entries = listSecrets(home);
  const entry = entries.find((one) => one.name === name);
  if (entry) return entry;
  const names = entries.map((one) => one.name).join(", ");
  throw new Failure(
    "not_found",
    `No secret is named ${JSON.stringify(shorten(name, 80))}. The vault ${names ? `holds: ${names}` : "is empty"}.`,
    "Only a person can add one, in a terminal: lattices secret add NAME --site HOST",
  );
}

/** Whether the secret may go to a frame at `url`: its very host, over HTTPS or on loopback, and its port if it has one. */
export function fitsUrl({ site }: VaultEntry, url: string): boolean {
  const parsed = URL.parse(url);
  if (!parsed) return false;
  const { protocol, hostname, port } = parsed;
  // Browsers do not count 0.0.0.0 as a secure origin.
  const isLocal = isLoopback(hostname) && hostname !== "0.0.0.0";
  if (protocol !== "https:" && !(protocol === "http:" && isLocal)) return false;
  return site === hostname || site === `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
}

/** The variables that a client sends for `readSecret`. A password manager's command may need any of them. */
export function vaultVariables(home: string, env: NodeJS.ProcessEnv): Record<string, string> {
  const sources = readableEntries(home).map(({ source }) => source);
  const names = [
    ...(sources.some(({ type }) => type === "command") ? Object.keys(env) : []),
    ...sources.flatMap((source) => (source.type === "env" ? [source.variable] : [])),
  ];
  return Object.fromEntries(names.flatMap((name) => (typeof env[name] === "string" ? [[name, env[name]]] : [])));
}

/** A broken vault must fail only the calls that use a secret, and `secretNamed` reports it to those. */
export function readableEntries(home: string): VaultEntry[] {
  try {
    return listSecrets(home);
  } catch {
    return [];
  }
}

/** The value, or the current one-time code. Nothing is cached. */
export async function readSecret(entry: VaultEntry, context: VaultContext, deadline: Deadline): Promise<string> {
  const value = await fetchValue(entry, context, deadline);
  return entry.totp ? (await import("./totp.ts")).currentCode(value, entry.name, deadline) : value;
}

async function fetchValue({ name, source }: VaultEntry, context: VaultContext, deadline: Deadline): Promise<string> {
  if (source.type === "keyring")
    return (await import("./keyring.ts")).readFromKeyring({ name, id: source.id }, context, deadline);
  if (source.type === "command")
    return (await import("./command.ts")).readFromCommand(
      name,
      source.command,
      context.desktop,
      context.variables,
      deadline,
    );
  const value = context.variables[source.variable];
  if (typeof value === "string") return checkedValue(value, `The variable ${source.variable}`, "invalid_config");
  throw new Failure(
    "invalid_config",
    `The secret "${name}" comes from the variable ${source.variable}, which is not set.`,
    "Set it where lattices is started: for an MCP client, under `env` in the server's settings.",
  );
}
