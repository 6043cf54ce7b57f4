import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { promisify } from "node:util";
import type { Deadline } from "../../lib/base/deadline.ts";
import type { Desktop } from "../../lib/base/desktop.ts";
import { errorCode, Failure, ignore } from "../../lib/base/failure.ts";
import { resolveLinks } from "../../lib/base/files.ts";
import { selfCommandUnderBun } from "../../lib/base/self.ts";

/**
 * The system's keyring, through `Bun.secrets` in a short-lived `lattices keyring`. It takes a process of its own to use
 * the client's session bus, which libsecret reads once from the environment, and to end a call that never returns.
 */

export interface KeyringContext {
  home: string;
  desktop: Desktop;
}

export interface KeyringItem {
  name: string;
  id: string;
}

export type KeyringRequest = { account: string } & ({ action: "get" | "delete" } | { action: "set"; value: string });

export interface KeyringReply {
  value?: string | null;
  error?: string;
}

const ASK_IF_LOCKED = [
  "--session",
  "--print-reply=literal",
  "--dest=org.freedesktop.secrets",
  "/org/freedesktop/secrets/aliases/default",
  "org.freedesktop.DBus.Properties.Get",
  "string:org.freedesktop.Secret.Collection",
  "string:Locked",
];
const ANSWER_TIMEOUT_MS = 3000;

export function keyringName(platform: NodeJS.Platform): string {
  if (platform === "darwin") return "the Keychain";
  return platform === "win32" ? "Credential Manager" : "the Secret Service";
}

export async function readFromKeyring(item: KeyringItem, context: KeyringContext, deadline: Deadline): Promise<string> {
  const { value } = await send({ action: "get", account: accountOf(item, context) }, context.desktop, deadline);
  if (value) return value;
  throw new Failure(
    "not_found",
    `The keyring has no value for "${item.name}": it was deleted there, or LATTICES_HOME has moved.`,
    `A person can add it again: lattices secret add ${item.name} --site HOST --replace`,
  );
}

export async function writeToKeyring(
  item: KeyringItem,
  value: string,
  context: KeyringContext,
  deadline: Deadline,
): Promise<void> {
  await send({ action: "set", account: accountOf(item, context), value }, context.desktop, deadline);
}

export async function deleteFromKeyring(item: KeyringItem, context: KeyringContext, deadline: Deadline): Promise<void> {
  await send({ action: "delete", account: accountOf(item, context) }, context.desktop, deadline);
}

/** Throws if the Secret Service is missing, silent or locked. libsecret would wait for it, or for an unlock prompt. */
export async function requireKeyring(desktop: Desktop, deadline: Deadline): Promise<void> {
  if (desktop.platform !== "linux") return;
  if (!desktop.env.DBUS_SESSION_BUS_ADDRESS) throw unavailable(desktop, "is out of reach, as there is no session bus");
  deadline.waitingFor = "the keyring";
  const options = { env: desktop.env, signal: deadline.signal, timeout: ANSWER_TIMEOUT_MS };
  const answer = await promisify(execFile)("dbus-send", ASK_IF_LOCKED, options).catch(
    (error: { killed?: boolean; stderr?: string }) => {
      deadline.check();
      if (error.killed) throw unavailable(desktop, "does not answer");
      if (error.stderr?.includes("Error.ServiceUnknown")) throw unavailable(desktop, "is not running");
      // libsecret names any other fault better, and makes a default collection where there is none.
      return undefined;
    },
  );
  if (answer?.stdout.includes("boolean true")) throw unavailable(desktop, "is locked");
}

/** The home folder is part of it, so that even a copy of one LATTICES_HOME cannot delete the original's values. */
function accountOf({ name, id }: KeyringItem, { home }: KeyringContext): string {
  return `${name}/${createHash("sha256").update(resolveLinks(home)).digest("hex").slice(0, 16)}/${id}`;
}

async function send(request: KeyringRequest, desktop: Desktop, deadline: Deadline): Promise<KeyringReply> {
  await requireKeyring(desktop, deadline);
  deadline.waitingFor = `${keyringName(desktop.platform)}, which may be asking the user for permission`;
  deadline.check();
  const [program, ...args] = selfCommandUnderBun();
  const options = { env: desktop.env, cwd: desktop.home, signal: deadline.signal, windowsHide: true };
  const running = promisify(execFile)(program, [...args, "keyring"], options);
  running.child.stdin?.on("error", ignore).end(JSON.stringify(request));
  let reply: KeyringReply;
  try {
    reply = JSON.parse((await running).stdout);
  } catch (error) {
    // The error is dropped, as it can quote the output.
    deadline.check();
    const lacksBun = program === "bun" && errorCode(error) === "ENOENT";
    throw unavailable(desktop, lacksBun ? "needs `bun` on PATH when lattices runs under Deno" : "gave no answer");
  }
  if (reply.error !== undefined) throw unavailable(desktop, `cannot be used: ${reply.error.replace(/\.$/, "")}`);
  return reply;
}

function unavailable({ platform }: Desktop, state: string): Failure {
  return new Failure(
    "keyring_unavailable",
    `The keyring (${keyringName(platform)}) ${state}.`,
    'Start or unlock the keyring. Or do without it: `lattices secret add` takes --command "…" to ask a password manager, and --env VAR to read a variable.',
  );
}
