import type { Deadline } from "../base/deadline.ts";
import { ignore } from "../base/failure.ts";
import { isTokenLike, maskSecrets, redactText, spellingsOf } from "../secrets/redact.ts";
import type { ChromiumTab } from "./tab.ts";

const SECRETS_TIMEOUT_MS = 1000;

/** The secrets that the tab's pages hold now, and the passwords typed in it, longest first. */
export async function knownSecrets(tab: ChromiumTab, deadline: Deadline): Promise<string[]> {
  const urls = tab.frames.all.flatMap(({ url }) => (url.startsWith("http") ? url : []));
  const inPages = tab.dialog
    ? []
    : tab.frames.worlds.filter(({ isUnresponsive }) => !isUnresponsive).map((world) => world.send("knownSecrets"));
  const cookies = tab.cdp
    .send("Network.getCookies", { urls })
    .then((all) => all.cookies.map(({ value }) => value).filter((value) => value.length >= 8));
  const patience = Math.min(SECRETS_TIMEOUT_MS, deadline.remainingMs / 2);
  const found = await Promise.all([cookies, ...inPages].map((asked) => deadline.within(patience, asked).catch(ignore)));
  return [...found.flatMap((some) => some ?? []), ...tab.passwords.all.flatMap(spellingsOf)].sort(
    (a, b) => b.length - a.length,
  );
}

/** A function that masks the secrets that the tab's pages hold now and, unless only the `known`, what looks like one. */
export async function redactor(
  tab: ChromiumTab,
  deadline: Deadline,
  reach: "known" | "likely" = "likely",
): Promise<(text: string) => string> {
  const secrets = await knownSecrets(tab, deadline);
  return (text) => (reach === "known" ? maskSecrets(text, secrets) : redactText(maskSecrets(text, secrets)));
}

/**
 * A function that masks the generated secrets that the tab holds in `values` read from its document, whose scripts may
 * hold the session's token. Its other cookies and stored values may be ordinary words of the page.
 */
export async function tokenMasker(
  tab: ChromiumTab,
  values: unknown[],
  deadline: Deadline,
): Promise<(text: string) => string> {
  const mayHoldOne = values.some((value) => typeof value === "string" && /\S{16}/.test(value));
  const secrets = mayHoldOne ? await knownSecrets(tab, deadline) : [];
  const tokens = secrets.filter((secret) => !/[\s"\\]/.test(secret) && isTokenLike(secret));
  return (text) => maskSecrets(text, tokens);
}
