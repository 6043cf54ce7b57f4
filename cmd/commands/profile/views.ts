import { plural } from "../../../lib/base/text.ts";
import type { Context } from "../../../profiles/context.ts";
import type { DryRunReport, ImportReport, ReportBase } from "../../../profiles/cookies/import/report.ts";
import {
  type IdentityDetails,
  type IdentityState,
  type IdentitySummary,
  summariseIdentities,
} from "../../../profiles/describe.ts";
import type { Invocation } from "../../cli/command.ts";
import { daemonStatus, drivenFolders } from "../../cli/context.ts";
import { type Cell, header, paint, printable, styled, table } from "../../cli/terminal.ts";

const STATE_STYLES = { stopped: "dim", driven: "green", manual: "yellow" } as const;

function stateCell(state: IdentityState): Cell {
  return styled(STATE_STYLES[state], state);
}

export function identityRows(identities: IdentitySummary[]): Cell[][] {
  if (identities.length === 0)
    return [[styled("dim", "None yet: `lattices import-cookies` makes one that is signed in.")]];
  return [
    header("name", "state", "seeded with", "may load"),
    ...identities.map(({ name, state, seeded, allow, problem }) => [
      styled("bold", name),
      stateCell(state),
      ...(problem ? [styled("red", problem)] : [seeded?.join(", ") ?? "-", allow?.join(", ") ?? "any site"]),
    ]),
  ];
}

export async function printIdentities(context: Context, print: Invocation["print"]): Promise<void> {
  const profiles = await summariseIdentities(context, drivenFolders(await daemonStatus(context)));
  print({ profiles }, table(identityRows(profiles)));
}

export function detailsView(details: IdentityDetails): string {
  const { profile, description, state, profileDir, browser, allow, seeds, suggestedDomains } = details;
  const facts = table([
    [styled("dim", "Identity"), `${profile}${description ? ` (${description})` : ""}`],
    [styled("dim", "State"), stateCell(state)],
    [styled("dim", "Folder"), profileDir],
    [styled("dim", "Browser"), browser ?? "not chosen until its first start"],
    [styled("dim", "May load"), allow?.join(", ") ?? "any site"],
    [styled("dim", "Companion"), details.companion ? "loads with each launch" : "not installed"],
  ]);
  if (seeds.length === 0) {
    const domains = (allow ?? suggestedDomains)?.join(",") ?? "example.com";
    const commands = [
      `lattices import-cookies --into ${profile} --domains ${domains}`,
      `lattices browser profile login ${profile}`,
    ].map((command) => `  ${paint("cyan", command)}\n`);
    return `${facts}\nNo cookies were imported. To sign it in, run one of:\n${commands.join("")}`;
  }
  const rows = seeds.map(({ domain, cookies, from, at, expired }) => [
    domain,
    cookies,
    from,
    at.replace("T", " ").replace(/:\d\dZ$/, " UTC"),
    expired ? styled("yellow", expired.join(", ")) : "-",
  ]);
  const caveat = paint("dim", "Only the site can say whether these still sign you in.");
  return `${facts}\n${table([header("seeded", "cookies", "from", "when", "expired"), ...rows])}${caveat}\n`;
}

function extrasView({ localStorage, leftOut, nothingFor }: ReportBase): string {
  const storage = localStorage ? `localStorage of ${printable(localStorage.join(", "))}\n` : "";
  const reasons = (leftOut ?? []).map(({ reason, cookies, more }) => {
    const names = [...cookies, ...(more ? [`and ${more} more`] : [])].map((name) => [name]);
    return `${paint("yellow", "Left out")}: ${reason}\n${table(names, "  ")}`;
  });
  const absent = nothingFor ? `${paint("yellow", "Nothing found")} for ${nothingFor.join(", ")}\n` : "";
  return storage + reasons.join("") + absent;
}

export function dryRunView(report: DryRunReport): string {
  const { from, into, count, cookies, note } = report;
  const title = `${paint("bold", "Dry run")}: ${plural(count, "cookie")} from ${printable(from)}${into ? ` into ${into}` : ""}\n`;
  const rows = cookies.map(({ host, name, expires }) => [host, name, expires]);
  const listed = count > 0 ? table([header("host", "name", "expires"), ...rows], "  ") : "";
  return `${title}${listed}${extrasView(report)}${note ? `${paint("dim", note)}\n` : ""}`;
}

export function importView(report: ImportReport): string {
  const { imported, from, into, leftOut } = report;
  return `${paint(leftOut ? "yellow" : "green", `Imported ${imported} cookies`)} from ${printable(from)} into ${into}\n${extrasView(report)}`;
}
