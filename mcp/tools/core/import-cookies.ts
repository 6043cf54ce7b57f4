import { z } from "zod";
import { Failure } from "../../../lib/base/failure.ts";
import { shellLine } from "../../../lib/base/programs.ts";
import { plural, shorten } from "../../../lib/base/text.ts";
import type { ImportPlan } from "../../../profiles/cookies/import/import.ts";
import { identityNamed } from "../../../profiles/identity/identity.ts";
import { seedIdentity } from "../../browsers/seed.ts";
import { shortText } from "../../definition/arguments.ts";
import { defineTool } from "../../definition/define-tool.ts";
import type { Consent } from "../../session/client.ts";

const MAX_LISTED = 200;

const list = z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(shortText).max(2000));

/** It takes no file or folder: only the terminal's command does. */
export const importCookies = defineTool({
  name: "browser_import_cookies",
  toolset: "core",
  description: "Copy some domains' cookies from the user's browser into an identity. A dry run until confirm.",
  example: "--into work --domains github.com",
  effect: "destructive",
  // Two browsers start, and the keyring or the Keychain may ask for a password.
  waitMs: 60_000,
  input: {
    into: shortText.optional(),
    domains: list.optional(),
    source: shortText.optional().describe("Browser profile; default: last used"),
    confirm: z.boolean().default(false).describe("Needs the user's consent"),
    listSourceProfiles: z.boolean().default(false),
  },
  unlisted: {
    only: list.optional().describe("Only these cookies, as name or host:name"),
    browser: shortText.optional().describe("The source's browser, such as chrome or firefox"),
  },
  async run(context, args) {
    const { session, settings, desktop, deadline, caller } = context;
    // The public suffix list is large, and most daemons never need it.
    const cookies = await import("../../../profiles/cookies/index.ts");
    if (args.listSourceProfiles) return { ...cookies.listSources(args, desktop) };
    if (args.confirm && context.parent) {
      const message = "A confirmed import cannot be a step of a batch or replay, where the user would not see it.";
      throw new Failure("policy_denied", message, "Call browser_import_cookies by itself.");
    }
    const into = cookies.targetName(args.into, session.identityName);
    if (into !== undefined) identityNamed(into, settings, desktop);
    const query = { source: args.source, browser: args.browser };
    const plan = await cookies.planImport(query, new cookies.Selection(args.domains, args.only), context);
    if (!args.confirm) {
      const report = cookies.dryRunReport(plan, into);
      return {
        ...report,
        cookies: report.cookies.slice(0, MAX_LISTED),
        more: report.count > MAX_LISTED ? report.count - MAX_LISTED : undefined,
        next: report.count > 0 ? `If the user agrees, repeat with ${into ? "" : "into and "}confirm: true.` : undefined,
      };
    }
    if (into === undefined) throw cookies.targetMissing('into: "work"');
    cookies.requireSomething(plan, into);
    const sites = shorten(cookies.sitesOf(plan.chosen).join(", "), 2000);
    const question = `Copy ${plural(plan.chosen.length, "cookie")} of ${sites} from ${plan.from} into the identity "${into}"? Agents can then act as you there.`;
    deadline.check();
    requireConsent(await deadline.paused(caller.confirm(question)), terminalCommand(plan, into));
    const result = await cookies.runImport(plan, into, (delivery) =>
      seedIdentity(session.pool, into, delivery, session.client, deadline),
    );
    return { ...cookies.importReport(plan, into, result), next: `browser_open {url, profile: "${into}"}` };
  },
});

/** A client that cannot ask has only its own approval of a destructive tool, and the call's `confirm`. */
function requireConsent(consent: Consent, command: string): void {
  if (consent === "unanswered") {
    const message = "Nobody answered the request for consent, so nothing was copied.";
    throw new Failure("policy_denied", message, `Ask the user to run this in their own terminal: \`${command}\``);
  }
  if (consent === false) {
    // Some clients decline by themselves when they run unattended.
    const next = `Do not try it again unasked. If the user saw no question, they can run this themselves: \`${command}\``;
    throw new Failure("cancelled", "The user declined the import, and nothing was copied.", next);
  }
}

function terminalCommand({ query, selection }: ImportPlan, into: string): string {
  const { domains, only } = selection;
  const flags = { into, browser: query.browser, source: query.source, domains: domains.join(), only: only.join() };
  const words = Object.entries(flags).flatMap(([name, value]) => (value ? [`--${name}=${value}`] : []));
  return shellLine(["lattices", "import-cookies", ...words, "--confirm"]);
}
