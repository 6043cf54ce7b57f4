import { execFile } from "node:child_process";
import { createDecipheriv, pbkdf2Sync } from "node:crypto";
import { promisify } from "node:util";
import { Failure } from "../../../lib/base/failure.ts";
import type { TimedContext } from "../../context.ts";
import type { Cookie } from "../cookie.ts";
import { STORED_SAME_SITE } from "../cookie.ts";
import { cipherOf, labelOf, type Row, type Rows } from "./chromium-store.ts";
import { LOGIN_INSTEAD } from "./store-copy.ts";

/** From this schema on, a value starts with the SHA-256 of its host. */
const HOST_HASH_SCHEMA = 24;

/** Decrypts rows as Chromium does on macOS, for a browser that cannot be started beside the user's own. */
export async function decryptWithKeychain(
  { schema, rows }: Rows,
  item: string,
  context: TimedContext,
): Promise<Cookie[]> {
  const key = pbkdf2Sync(await keychainPassword(item, context), "saltysalt", 1003, 16, "sha1");
  const plainValue = (row: Row): string => {
    if (!cipherOf(row)) return row.value;
    const cipher = createDecipheriv("aes-128-cbc", key, " ".repeat(16));
    const plain = Buffer.concat([cipher.update(row.encrypted_value.subarray(3)), cipher.final()]);
    return new TextDecoder("utf-8", { fatal: true }).decode(plain.subarray(schema >= HOST_HASH_SCHEMA ? 32 : 0));
  };
  return rows.flatMap((row): Cookie[] => {
    const flags = { secure: Boolean(row.is_secure), httpOnly: Boolean(row.is_httponly) };
    try {
      return [{ ...labelOf(row), ...flags, sameSite: STORED_SAME_SITE[Number(row.samesite)], value: plainValue(row) }];
    } catch {
      return [];
    }
  });
}

async function keychainPassword(item: string, { desktop, deadline }: TimedContext): Promise<string> {
  deadline.waitingFor = `you to allow access to "${item}" in the Keychain`;
  try {
    const options = { env: desktop.env, signal: deadline.signal };
    const { stdout } = await promisify(execFile)("security", ["find-generic-password", "-w", "-s", item], options);
    return stdout.trim();
  } catch {
    deadline.check();
    const next = `Try again, and allow it when macOS asks. ${LOGIN_INSTEAD}`;
    throw new Failure("cookies_unreadable", `The Keychain did not give access to "${item}".`, next);
  }
}
