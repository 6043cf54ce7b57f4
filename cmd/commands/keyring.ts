import { json } from "node:stream/consumers";
import { Failure, messageOf } from "../../lib/base/failure.ts";
import type { KeyringReply, KeyringRequest } from "../../profiles/vault/keyring.ts";
import { defineCommand } from "../cli/command.ts";

export const keyring = defineCommand({
  description: "Make one request of the system's keyring, as the vault does by itself",
  example: "lattices keyring",
  hidden: true,
  async run() {
    const request = (process.stdin.isTTY ? undefined : await json(process.stdin).catch(() => undefined)) as
      | KeyringRequest
      | undefined;
    if (!request?.account)
      throw new Failure("invalid_argument", "This command serves lattices itself.", "See `lattices secret --help`.");
    const reply = await answer(request).catch((error: unknown) => ({ error: messageOf(error) }));
    process.stdout.write(JSON.stringify(reply));
  },
});

async function answer(request: KeyringRequest): Promise<KeyringReply> {
  const item = { service: "lattices", name: request.account };
  if (request.action === "get") return { value: await Bun.secrets.get(item) };
  if (request.action === "set") await Bun.secrets.set({ ...item, value: request.value });
  if (request.action === "delete") await Bun.secrets.delete(item);
  return {};
}
