import { resolve } from "node:path";
import { expandHome } from "../../../lib/base/desktop.ts";
import { Failure } from "../../../lib/base/failure.ts";
import { openableUrl } from "../../../lib/policy/urls.ts";
import type { Context } from "../../../profiles/context.ts";
import {
  type ImportPlan,
  planImport,
  requireSomething,
  runImport,
  targetMissing,
  targetName,
} from "../../../profiles/cookies/import/import.ts";
import { dryRunReport, importReport } from "../../../profiles/cookies/import/report.ts";
import { allowlistMissing, Selection } from "../../../profiles/cookies/import/selection.ts";
import { listSources, type SourceQuery } from "../../../profiles/cookies/sources/find.ts";
import { startPageOf } from "../../../profiles/describe.ts";
import { identityNamed } from "../../../profiles/identity/identity.ts";
import { requireDisplay } from "../../../profiles/launch/login.ts";
import type { Invocation } from "../../cli/command.ts";
import { defineCommand } from "../../cli/command.ts";
import { commandContext } from "../../cli/context.ts";
import { terminalClient } from "../../cli/daemon-client.ts";
import {
  confirmOrCancel,
  header,
  isInteractive,
  paint,
  printable,
  styled,
  table,
  withSpinner,
} from "../../cli/terminal.ts";
import { guideImport } from "./import-guide.ts";
import { dryRunView, importView, printIdentities } from "./views.ts";

export const importCookies = defineCommand({
  description: "Copy chosen cookies from your browser, or a file, into an identity. With no domains it guides you",
  example: 'lattices import-cookies --into work --source "Profile 1" --domains github.com --confirm',
  args: {
    action: { type: "positional", required: false, description: "import (the default), or list, which never writes" },
    into: { type: "string", alias: ["profile", "to"], valueHint: "NAME", description: "The identity to copy into" },
    domains: { type: "string", valueHint: "a.com,b.com", description: "The sites, with their subdomains" },
    only: { type: "string", alias: ["names", "cookies"], valueHint: "a,host:b", description: "Only these cookies" },
    source: {
      type: "string",
      valueHint: "PROFILE",
      description: "Its directory or display name; default: the last used",
    },
    browser: { type: "string", valueHint: "NAME", description: "The source's browser, such as chrome or firefox" },
    "user-data-dir": { type: "string", valueHint: "DIR", description: "A browser's data in an unusual place" },
    file: {
      type: "string",
      valueHint: "FILE",
      description: "cookies.txt, a Playwright storage state or Cookie-Editor JSON",
    },
    confirm: { type: "boolean", description: "Write the cookies; without it, this is a dry run" },
    launch: { type: "boolean", description: "Then open the identity in a window" },
    "launch-url": { type: "string", valueHint: "URL", description: "The same, on this page" },
    "list-profiles": { type: "boolean", alias: "list-source-profiles", description: "List your browsers' profiles" },
    "list-action-profiles": { type: "boolean", description: "List the identities" },
  },
  async run({ args, repeated, print }) {
    using context = commandContext();
    const { settings, desktop, deadline } = context;
    const pathOf = (typed: string | undefined): string | undefined => typed && resolve(expandHome(typed, desktop.home));
    const { source, browser, action = "import" } = args;
    const query = { source, browser, userDataDir: pathOf(args["user-data-dir"]), file: pathOf(args.file) };
    if (action !== "import" && action !== "list")
      throw wrongUsage(
        `"${action}" is not list or import. Put commas between domains, and quotes around a name with a space.`,
      );
    if (query.file === "") throw wrongUsage("--file needs a value.");
    if (query.file && (source || browser || query.userDataDir))
      throw wrongUsage("Both a file and a browser's profile are named.");
    if (args["list-action-profiles"]) return printIdentities(context, print);
    if (args["list-profiles"]) return printSources(query, context, print);

    let into = targetName(args.into, settings.profile);
    if (into !== undefined) identityNamed(into, settings, desktop);
    const launchUrl = args["launch-url"] === undefined ? undefined : openableUrl(args["launch-url"]);
    const launching = Boolean(args.launch || launchUrl);
    if (launching) requireDisplay(desktop);

    const [domains, only] = [repeated("domains"), repeated("only")];
    let plan: ImportPlan;
    if (domains.length + only.length === 0) {
      if (action === "list" || !isInteractive() || args.json)
        throw allowlistMissing("--domains github.com", "--only name");
      ({ plan, into } = await deadline.paused(guideImport(query, into, context)));
      requireSomething(plan, into);
      process.stderr.write(`\n${dryRunView(dryRunReport(plan, into))}`);
      await deadline.paused(
        confirmOrCancel(`Copy them? An agent that uses "${into}" can then act as you on these sites.`),
      );
    } else {
      plan = await planImport(query, new Selection(domains, only), context);
      if (action === "import") requireSomething(plan, into ?? "NAME");
      if (action === "list" || !args.confirm) {
        const report = dryRunReport(plan, into);
        print(report, dryRunView(report));
        if (action === "import" && !args.json)
          hint(`Nothing was written. To import, add ${into ? "" : "--into NAME "}--confirm.`);
        return;
      }
    }
    const name = into;
    if (name === undefined) throw targetMissing("--into work");

    using daemon = terminalClient();
    const importing = runImport(plan, name, (delivery) =>
      daemon.request("seed", { name, delivery }, { signal: deadline.signal }),
    );
    const report = importReport(plan, name, await withSpinner("Copying cookies", importing));
    print(report, importView(report));
    if (launching) {
      const url = launchUrl ?? startPageOf(identityNamed(name, settings, desktop));
      await withSpinner("Opening a window", daemon.request("launchForPerson", { name, url }));
    } else if (!args.json) hint(`Try it: lattices browser open URL --profile ${name}`);
  },
});

function hint(text: string): void {
  process.stderr.write(`${paint("cyan", text)}\n`);
}

function wrongUsage(message: string): Failure {
  return new Failure("invalid_argument", message, "See `lattices import-cookies --help`.");
}

function printSources(query: SourceQuery, { desktop }: Context, print: Invocation["print"]): void {
  const listing = listSources(query, desktop);
  const rows = listing.sourceProfiles.map(({ browser, dir, name, lastUsed }) => [
    browser,
    dir,
    name,
    lastUsed && styled("green", "last used"),
  ]);
  const found = rows.length > 0 ? table([header("browser", "source", "name"), ...rows]) : "";
  const unreadable = listing.unreadable ? `${paint("yellow", printable(listing.unreadable))}\n` : "";
  print(listing, found + unreadable || "No browser profile with cookies was found.\n");
}
