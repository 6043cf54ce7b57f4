import { type FoundSecret, SECRET_BINDING } from "../../page-api/types.ts";
import { asksForSecret, isCredentialName, tokensIn } from "../../secrets/names.ts";

/** Finds the document's secrets for the daemon, which does all the masking. */

const MAX_FOUND = 100_000;
const SECRET_AUTOCOMPLETE = /-password|one-time-code|cc-number|cc-csc/;

/** The fields whose value no reply shows. A "show password" button turns one into a text field, and it stays here. */
const concealed = new WeakSet<Element>();
/** The value in which each field, cookie or storage entry was last searched. */
const searchedFields = new WeakMap<Element, string>();
const searchedEntries = new Map<string, string>();
const found: FoundSecret[] = [];
const foundValues = new Set<string>();
/** How many of `found` each session has been sent, by its key for this document. */
const sentCounts = new Map<number, number>();

export function markPassword(element: Element): void {
  concealed.add(element);
}

export function isPassword(element: Element): boolean {
  if (element instanceof HTMLInputElement && (element.type === "password" || /-password/.test(element.autocomplete)))
    markPassword(element);
  return concealed.has(element);
}

/** Whether this is a field for a password, a one-time code, a card or a token. */
export function holdsSecret(element: Element): boolean {
  if (isPassword(element)) return true;
  const isText = element instanceof HTMLInputElement && /^(?:text|tel|number)$/.test(element.type);
  if (!isText && !(element instanceof HTMLTextAreaElement)) return false;
  const { autocomplete, name, id, labels, ariaLabel, ariaLabelledByElements, placeholder } = element;
  if (SECRET_AUTOCOMPLETE.test(autocomplete)) return true;
  if (/postal-code|username|email/.test(autocomplete)) return false;
  const label = [...(ariaLabelledByElements ?? labels ?? [])].map(({ textContent }) => textContent).join(" ");
  return (
    [name, id, ariaLabel || label || placeholder].some(asksForSecret) ||
    /disc|circle|square/.test(getComputedStyle(element).getPropertyValue("-webkit-text-security"))
  );
}

function hiddenValueOf(element: Element): string | undefined {
  if (element instanceof HTMLMetaElement) return element.content;
  return element instanceof HTMLInputElement && element.type === "hidden" ? element.value : undefined;
}

/** Whether this is a password field, or a hidden field or a `meta` that holds a token. */
export function isSecretField(element: Element): boolean {
  const [name, value] = [element.getAttribute("name") ?? "", hiddenValueOf(element)];
  return value === undefined ? isPassword(element) : isCredentialName(name) || tokensIn(name, value).length > 0;
}

function add(value: string, kind: FoundSecret["kind"]): void {
  if (!value || foundValues.has(value) || found.length >= MAX_FOUND) return;
  foundValues.add(value);
  found.push({ value, kind });
}

export function findSecretsIn(element: Element): void {
  const hidden = hiddenValueOf(element);
  const value = hidden ?? (isPassword(element) ? (element as HTMLInputElement).value : undefined);
  if (!value || searchedFields.get(element) === value) return;
  searchedFields.set(element, value);
  const name = element.getAttribute("name") ?? "";
  const tokens = hidden === undefined ? [] : tokensIn(name, value);
  for (const token of tokens) add(token, "stored");
  if (hidden === undefined || (tokens.length === 0 && isCredentialName(name) && value.length >= 6))
    add(value, "entered");
}

export function findSecrets(): void {
  for (const tag of ["input", "meta"]) for (const element of document.getElementsByTagName(tag)) findSecretsIn(element);
  try {
    const cookies = document.cookie.split("; ").map((cookie) => cookie.split(/=(.*)/));
    for (const [name = "", value = ""] of [cookies, ...[localStorage, sessionStorage].map(Object.entries)].flat()) {
      if (searchedEntries.get(name) === value) continue;
      searchedEntries.set(name, value);
      for (const token of tokensIn(name, value)) add(token, "stored");
    }
  } catch {
    // A document without an origin has no storage.
  }
}

/** What has been found since this session last asked. */
export function takeSecrets(documentKey: number): FoundSecret[] | undefined {
  const sent = sentCounts.get(documentKey) ?? 0;
  sentCounts.set(documentKey, found.length);
  return sent < found.length ? found.slice(sent) : undefined;
}

/** A page can go, hang or open a dialog before the next question, so these are sent at once. */
export function listenForSecrets(): void {
  const send = (secrets: FoundSecret[]): void =>
    void (secrets.length && Reflect.get(globalThis, SECRET_BINDING)?.(JSON.stringify(secrets)));
  const sendFound = (): void => {
    const before = found.length;
    findSecrets();
    send(found.slice(before));
  };
  const onInput = (event: Event): void => {
    const field = event.composedPath()[0] as HTMLInputElement;
    if (!holdsSecret(field)) return;
    markPassword(field);
    send([{ value: field.value, kind: "entered" }]);
  };
  addEventListener("input", onInput, true);
  addEventListener("DOMContentLoaded", sendFound, true);
  sendFound();
}
