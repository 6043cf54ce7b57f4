import { once } from "node:events";
import { existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { Failure, ignore } from "../../../lib/base/failure.ts";
import { resolveLinks } from "../../../lib/base/files.ts";
import { openableUrl } from "../../../lib/policy/urls.ts";
import type { TimedContext } from "../../../profiles/context.ts";
import { describeIdentity, startPageOf } from "../../../profiles/describe.ts";
import { installCompanion, setUpCompanion } from "../../../profiles/extension/install.ts";
import { type Identity, identityNamed, requireIdentity, updateMetadata } from "../../../profiles/identity/identity.ts";
import { checkRemovable, removeIdentity } from "../../../profiles/identity/remove.ts";
import { checkReadable, tryBrowser } from "../../../profiles/launch/check.ts";
import { logIn, type StartWith } from "../../../profiles/launch/login.ts";
import { chooseSavedTabs, savedTabs } from "../../../profiles/launch/saved-tabs.ts";
import type { ArgDefs, Command, Invocation } from "../../cli/command.ts";
import { defineCommand } from "../../cli/command.ts";
import { commandContext, daemonStatus, drivenFolders } from "../../cli/context.ts";
import { BROWSER_FLAGS, terminalClient } from "../../cli/daemon-client.ts";
import { confirmOrCancel, header, isInteractive, paint, table, withSpinner } from "../../cli/terminal.ts";
import { detailsView, printIdentities } from "./views.ts";

const NAME = {
  identity: { type: "positional", required: false, description: "The identity's name; by default the starting one" },
  name: { type: "string", valueHint: "NAME", description: "The same as IDENTITY" },
} as const satisfies ArgDefs;

const PAGE = {
  page: { type: "positional", required: false, description: "The address to open; by default its start page" },
  url: { type: "string", valueHint: "URL", description: "The same as PAGE" },
} as const satisfies ArgDefs;

type IdentityInvocation<Args extends ArgDefs = ArgDefs> = Invocation<Args> & {
  identity: Identity;
  context: TimedContext;
};

/** A command on one identity, which is named by its first argument or by --name. */
function identityCommand<const Args extends ArgDefs>(
  command: Omit<Command<Args>, "run"> & { run(invocation: IdentityInvocation<Args>): Promise<void> },
): Command {
  return defineCommand({
    ...command,
    args: { ...NAME, ...command.args },
    async run(invocation: Invocation<typeof NAME>) {
      using context = commandContext();
      const { args } = invocation;
      if (args.identity !== undefined && args.name !== undefined)
        throw new Failure("invalid_argument", "The identity is named twice.", "Leave out --name.");
      const { settings, desktop } = context;
      const identity = identityNamed(args.identity ?? args.name ?? settings.profile, settings, desktop);
      await command.run({ ...(invocation as Invocation<Args>), identity, context });
    },
  });
}

function pageOf(args: { page?: string; url?: string }, identity: Identity): string {
  return openableUrl(args.page ?? args.url ?? startPageOf(identity));
}

async function refuseIfDriven({ name, folder }: Identity, context: TimedContext): Promise<void> {
  const browsers = (await daemonStatus(context))?.browsers ?? [];
  const running = browsers.find((browser) => browser.folder && resolveLinks(browser.folder) === resolveLinks(folder));
  if (!running) return;
  const next =
    "Let go of it there (`lattices browser close --scope browser`, or browser_close), or run `lattices stop`.";
  throw new Failure("identity_busy", `"${name}" is in use by ${running.heldBy.join(" and ") || "the daemon"}.`, next);
}

const setup = identityCommand({
  description: "Create an identity, or change it",
  example: "lattices browser profile setup work --allow github.com,linear.app",
  args: {
    allow: { type: "string", valueHint: "a.com,b.com", description: "The only domains whose pages an agent may load" },
    "allow-any": { type: "boolean", description: "Lift that limit" },
    url: { type: "string", valueHint: "URL", description: "The start page of launch and login" },
    companion: { type: "boolean", description: "Load the companion with each launch; on unless --no-companion" },
  },
  async run({ args, repeated, identity, context, print }) {
    const typed = repeated("allow");
    const allow =
      typed.length > 0 ? (await import("../../../profiles/identity/domains.ts")).parseDomains(typed) : undefined;
    if (allow && (allow.length === 0 || args["allow-any"])) {
      const message = allow.length ? "--allow-any contradicts --allow." : "--allow names no domain.";
      throw new Failure("invalid_argument", message, "Give either --allow with domains, or --allow-any.");
    }
    const startPage = args.url === undefined ? undefined : openableUrl(args.url);
    const created = !existsSync(identity.folder);
    updateMetadata(identity, (current) => ({
      allow: args["allow-any"] ? undefined : (allow ?? current.allow),
      startPage: startPage ?? current.startPage,
    }));
    const next = await setUpCompanion(identity, context, args.companion);
    const details = await describeIdentity(identity, context, drivenFolders(await daemonStatus(context)));
    const title = paint("green", `${created ? "Created" : "Updated"} ${identity.name}`);
    print({ created, ...details, next }, `${title}\n\n${detailsView(details)}${next ? `\n${next}\n` : ""}`);
  },
});

const launch = identityCommand({
  description: "Open an identity in a window that you share with agents",
  example: "lattices browser profile launch work github.com",
  args: { ...PAGE, "debug-port": BROWSER_FLAGS["debug-port"] },
  async run({ args, identity, context, print }) {
    const { name } = identity;
    using daemon = terminalClient({ debug_port: args["debug-port"] });
    const url = pageOf(args, identity);
    const launching = daemon.request("launchForPerson", { name, url }, { signal: context.deadline.signal });
    const { pid, port } = await withSpinner("Opening a window", launching);
    print(
      { profile: name, pid, debugPort: port },
      `Opened ${name}${port ? ` on debugging port ${port}` : ""}. It runs until you close its window.\n`,
    );
  },
});

const login = identityCommand({
  description: "Sign in by hand, in a window with no debugger: for passkeys and SSO",
  example: "lattices browser profile login work github.com/login",
  args: {
    ...PAGE,
    companion: { type: "boolean", description: "Let agents work in the window, for a site that refuses a debugger" },
  },
  async run({ args, identity, context, print }) {
    const url = pageOf(args, identity);
    await refuseIfDriven(identity, context);
    const step = args.companion ? await installCompanion(identity, context) : undefined;
    const advice = args.companion
      ? `Agents can read and use the pages of ${identity.name} until you quit that browser, or press Enter here.`
      : `Sign in to ${identity.name} in its window. Then quit that browser, or press Enter here.`;
    await runWindow({ identity, context, print }, { url }, step ? `${step}\n${advice}` : advice, args.companion);
  },
});

const restoreTabs = identityCommand({
  description: "Reopen the tabs that you had in an identity, in a window with no debugger",
  example: "lattices browser profile restore-tabs work",
  args: {
    saved: {
      type: "positional",
      required: false,
      description: "A time that `profile check` lists; by default the newest",
    },
  },
  async run({ args, identity, context, print }) {
    requireIdentity(identity);
    const startWith = { savedTabs: chooseSavedTabs(identity, args.saved) };
    await refuseIfDriven(identity, context);
    const advice = `These are the tabs saved at ${startWith.savedTabs}. When you are done, quit that browser, or press Enter here.`;
    await runWindow({ identity, context, print }, startWith, advice);
  },
});

/** Opens a window with no debugger, until its browser quits or Enter is pressed. */
async function runWindow(
  { identity, context, print }: Pick<IdentityInvocation, "identity" | "context" | "print">,
  startWith: StartWith,
  advice: string,
  companion = false,
): Promise<void> {
  const lines = createInterface({ input: process.stdin, terminal: false });
  const entered = once(lines, "line");
  const whenDone = (): Promise<unknown> => {
    process.stderr.write(`${advice}\n`);
    return context.deadline.paused(entered).catch(ignore);
  };
  await logIn(identity, startWith, context, whenDone, companion).finally(() => lines.close());
  print({ profile: identity.name, state: "stopped" }, `Closed ${identity.name}; agents can use it now.\n`);
}

const check = identityCommand({
  description: "Show what an identity holds, and fail unless it exists and can start",
  example: "lattices browser profile check work",
  async run({ identity, context, print }) {
    requireIdentity(identity);
    const details = await describeIdentity(identity, context, drivenFolders(await daemonStatus(context)));
    if (details.state === "stopped") {
      const trial = checkReadable(identity, context).then((executable) => tryBrowser(executable, context));
      await withSpinner("Trying its browser", trial);
    }
    const saved = savedTabs(identity);
    const savedView = saved.length > 0 ? `\n${table([header("tabs saved at"), ...saved.map((name) => [name])])}` : "";
    print({ ...details, savedTabs: saved.length > 0 ? saved : undefined }, detailsView(details) + savedView);
  },
});

const path = identityCommand({
  description: "Print an identity's folder",
  example: "lattices browser profile path work",
  async run({ identity: { name, folder }, print }) {
    print({ profile: name, profileDir: folder }, `${folder}\n`);
  },
});

const list = defineCommand({
  description: "List the identities",
  example: "lattices browser profile list",
  async run({ print }) {
    using context = commandContext();
    await printIdentities(context, print);
  },
});

const remove = identityCommand({
  description: "Delete an identity, with its cookies and history",
  example: "lattices browser profile remove old-client",
  args: {
    identity: { ...NAME.identity, description: "The identity's name" },
    confirm: { type: "boolean", alias: "yes", description: "Do not ask first" },
  },
  async run({ args, identity, context, print }) {
    if ((args.identity ?? args.name) === undefined) {
      throw new Failure("invalid_argument", "No identity is named.", "See `lattices browser profile list`.");
    }
    await refuseIfDriven(identity, context);
    await checkRemovable(identity);
    if (!args.confirm && !isInteractive()) {
      const message = `This would delete ${identity.folder}, and there is no terminal to ask at.`;
      throw new Failure("invalid_argument", message, "Add --confirm.");
    }
    if (!args.confirm)
      await confirmOrCancel(`Delete ${identity.folder}, with all that "${identity.name}" is signed in to?`);
    await removeIdentity(identity);
    print({ removed: identity.name }, `Removed ${identity.name}.\n`);
  },
});

export const profile = defineCommand({
  description: "Manage identities",
  example: "lattices browser profile login work",
  subcommands: {
    list,
    setup,
    login,
    launch,
    "restore-tabs": restoreTabs,
    check,
    path,
    remove,
    "import-cookies": async () => (await import("./import-cookies.ts")).importCookies,
  },
});
