import { byReason, type ImportPlan, type ImportResult } from "./import.ts";

/** No report holds a cookie's value. */
export type ReportBase = {
  from: string;
  into?: string;
  count: number;
  localStorage?: string[];
  leftOut?: ReturnType<typeof byReason>;
  /** The named domains for which nothing was found. */
  nothingFor?: string[];
};

export type DryRunReport = ReportBase & {
  dryRun: true;
  cookies: { host: string; name: string; expires: string }[];
  note?: string;
};

/** `imported` reads "N of M". */
export type ImportReport = ReportBase & { dryRun: false; imported: string };

function unlessEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}

function nothingFor({ selection, chosen, leftOut, storage }: ImportPlan): string[] | undefined {
  const cookies = [...chosen, ...leftOut.map(({ cookie }) => cookie)];
  const hosts = [...cookies.map(({ domain }) => domain), ...storage.map(({ origin }) => new URL(origin).hostname)];
  return unlessEmpty(selection.domainsWithout(hosts));
}

export function dryRunReport(plan: ImportPlan, into?: string): DryRunReport {
  const { from, chosen, storage, leftOut, caveat } = plan;
  return {
    dryRun: true,
    from,
    into,
    count: chosen.length,
    cookies: chosen.map(({ domain, name, expires }) => ({ host: domain, name, expires: expiryDate(expires) })),
    localStorage: unlessEmpty(storage.map(({ origin }) => origin)),
    leftOut: unlessEmpty(byReason(leftOut)),
    nothingFor: nothingFor(plan),
    note: caveat,
  };
}

export function importReport(plan: ImportPlan, into: string, result: ImportResult): ImportReport {
  const { from, storage } = plan;
  const { written, leftOut, storedOrigins } = result;
  const unstored = storage.map(({ origin }) => origin).filter((origin) => !storedOrigins.includes(origin));
  const storageReason = { reason: "Chrome refused its localStorage, or part of it", cookies: unstored };
  return {
    dryRun: false,
    from,
    into,
    count: written.length,
    imported: `${written.length} of ${written.length + leftOut.length}`,
    localStorage: unlessEmpty(storedOrigins),
    leftOut: unlessEmpty([...byReason(leftOut), ...(unstored.length > 0 ? [storageReason] : [])]),
    nothingFor: nothingFor(plan),
  };
}

function expiryDate(expires: number | undefined): string {
  return expires === undefined ? "session" : (new Date(expires * 1000).toJSON()?.split("T")[0] ?? "never");
}
