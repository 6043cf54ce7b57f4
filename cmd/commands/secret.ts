import { Deadline } from "../../lib/base/deadline.ts";
import { currentDesktop } from "../../lib/base/desktop.ts";
import { Failure } from "../../lib/base/failure.ts";
import { latticesHome } from "../../lib/settings/variables.ts";
import type { SecretSource } from "../../profiles/vault/entries.ts";
import { type KeyringContext, requireKeyring } from "../../profiles/vault/keyring.ts";
import { addSecret, type Change, checkName, keyringSource, removeSecret } from "../../profiles/vault/manage.ts";
import { checkedValue, readValue } from "../../profiles/vault/value.ts";
import { listSecrets, type VaultEntry } from "../../profiles/vault/vault.ts";
import { defineCommand, type Invocation } from "../cli/command.ts";
import { COMMAND_TIMEOUT_MS, catchInterrupts } from "../cli/context.ts";
import { ask, header, table } from "../cli/terminal.ts";

const add = defineCommand({
  description: "Add a secret for one site. Its value is asked for, or read from stdin",
  example: "lattices secret add github --site github.com",
  hidesStrayWords: true,
  args: {
    name: { type: "positional", required: true, description: "What agents will call it" },
    site: { type: "string", required: true, valueHint: "HOST", description: "The only host that may receive it" },
    totp: { type: "boolean", description: "The value is the seed of one-time codes: base32, or an otpauth:// URL" },
    command: { type: "string", valueHint: "COMMAND", description: "Run this for the value, each time it is needed" },
    env: { type: "string", valueHint: "VAR", description: "Read this variable for the value, each time it is needed" },
    replace: { type: "boolean", description: "Replace a secret of the same name" },
  },
  async run({ args, repeated, print }) {
    const { name } = args;
    const [totp, replace] = [Boolean(args.totp), Boolean(args.replace)];
    checkName(name, listSecrets(latticesHome()), replace);
    if (repeated("site").length !== 1)
      throw new Failure("invalid_argument", "A secret is for one site.", "Give --site once, as in --site github.com.");
    const site = (await import("../../profiles/vault/site.ts")).parseSite(args.site);
    const source = sourceOf(args);
    let value: string | undefined;
    if (source.type === "keyring") {
      // Before anyone types a password in vain.
      await withKeyring(({ desktop }, deadline) => requireKeyring(desktop, deadline));
      value = await askForValue(`${totp ? "TOTP seed" : "Password"} for ${site}`);
    }
    const seed = source.type === "env" ? process.env[source.variable] : value;
    if (totp && seed) (await import("../../profiles/vault/totp.ts")).parseSeed(seed, name, "invalid_argument");
    const change = await withKeyring((...rest) => addSecret({ name, site, totp, source }, { value, replace }, ...rest));
    printChange(print, change.replaced ? "replaced" : "added", change);
  },
});

const list = defineCommand({
  description: "List the secrets, without their values",
  example: "lattices secret list",
  async run({ print }) {
    const secrets = listSecrets(latticesHome()).map(describe);
    const rows = secrets.map(({ name, site, kind, source, command, variable }) => {
      return [name, site, kind, source === "keyring" ? source : `${source}: ${command ?? variable}`];
    });
    const none = `There are no secrets. To add one: ${add.example}\n`;
    print({ secrets }, rows.length > 0 ? table([header("name", "site", "kind", "source"), ...rows]) : none);
  },
});

const remove = defineCommand({
  description: "Remove a secret, and delete its value from the keyring",
  example: "lattices secret remove github",
  args: {
    secret: { type: "positional", required: true, description: "The secret's name" },
    force: { type: "boolean", description: "Remove it even if its value cannot be deleted from the keyring" },
  },
  async run({ args, print }) {
    const change = await withKeyring((...rest) => removeSecret(args.secret, Boolean(args.force), ...rest));
    printChange(print, "removed", change);
  },
});

export const secret = defineCommand({
  description: "Keep passwords and one-time codes that agents can fill in without seeing them",
  example: add.example,
  subcommands: { add, list, remove },
});

function sourceOf({ command, env }: { command?: string; env?: string }): SecretSource {
  if (command !== undefined && env !== undefined)
    throw new Failure("invalid_argument", "--command contradicts --env.", "Give one of them.");
  if (command !== undefined) {
    if (command.trim()) return { type: "command", command };
    throw new Failure("invalid_argument", "--command is empty.", 'Give one, as in --command "pass show github".');
  }
  if (env === undefined) return keyringSource();
  // After `--env $PASSWORD`, the word is a value, and must be neither stored nor shown.
  const isExpanded = process.env[env] === undefined && Object.values(process.env).includes(env);
  if (/^[a-z_]\w*$/i.test(env) && !isExpanded) return { type: "env", variable: env };
  const next = "Write it without a $, as in --env GITHUB_PASSWORD.";
  throw new Failure("invalid_argument", "--env takes a variable's name, not its value.", next);
}

async function askForValue(message: string): Promise<string> {
  const text = process.stdin.isTTY
    ? await ask(({ password }, on) => password({ ...on, message }))
    : await readValue(process.stdin, "The value on stdin", "invalid_argument");
  return checkedValue(text ?? "", process.stdin.isTTY ? "The value" : "The value on stdin", "invalid_argument");
}

/** Each step has its own deadline, so that the time spent typing counts against none. */
async function withKeyring<T>(step: (context: KeyringContext, deadline: Deadline) => Promise<T>): Promise<T> {
  using interrupts = catchInterrupts();
  using deadline = new Deadline(COMMAND_TIMEOUT_MS, interrupts.signal);
  return await step({ home: latticesHome(), desktop: currentDesktop() }, deadline);
}

function describe({ name, site, totp, source }: VaultEntry) {
  return {
    name,
    site,
    kind: totp ? "totp" : "password",
    source: source.type,
    command: source.type === "command" ? source.command : undefined,
    variable: source.type === "env" ? source.variable : undefined,
  };
}

function printChange(print: Invocation["print"], done: string, { entry, warning }: Change): void {
  const text = `The secret ${entry.name} for ${entry.site} was ${done}.\n`;
  print({ [done]: true, ...describe(entry), warning }, text);
  if (warning) process.stderr.write(`${warning}\n`);
}
