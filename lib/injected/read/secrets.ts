import { PASSWORD_BINDING } from "../../page-api/types.ts";
import { isCredentialName, isDistinctive, isTokenLike, MASK, maskSecrets } from "../../secrets/redact.ts";
import { queryDeep } from "../dom/tree.ts";

const MIN_SECRET_CHARS = 4;
const MIN_STORED_SECRET_CHARS = 8;

/** A "show password" button turns the field into a text field; it stays a secret. */
const passwords = new WeakSet<Element>();
let hasSeenPassword = false;

export function markPassword(element: Element): void {
  hasSeenPassword = true;
  passwords.add(element);
}

export function isPassword(element: Element): boolean {
  if (!(element instanceof HTMLInputElement)) return false;
  if (element.type === "password" || /-password/.test(element.autocomplete)) markPassword(element);
  return passwords.has(element);
}

/** A password, or a field for a one-time code, a card or a token. */
export function holdsSecret(element: Element): boolean {
  if (!(element instanceof HTMLInputElement)) return false;
  return (
    isPassword(element) ||
    /one-time-code|cc-number|cc-csc/.test(element.autocomplete) ||
    /passw|secret|api[-_ ]?key|(?:token|\b(?:t?otp|pin|cv[cv]))\b/i.test(`${element.name} ${element.id}`) ||
    /disc|circle|square/.test(getComputedStyle(element).getPropertyValue("-webkit-text-security"))
  );
}

/** A password outlives its page in the request that sent it, so the daemon has to know it by then. */
export function listenForPasswords(): void {
  const report = (event: Event): void => {
    const field = event.composedPath()[0] as HTMLInputElement;
    if (isPassword(field) && field.value.length >= MIN_SECRET_CHARS)
      Reflect.get(globalThis, PASSWORD_BINDING)?.(field.value);
  };
  addEventListener("input", report, true);
}

/** The attribute in which an element holds a password or a token, if it does. */
function secretAttribute(element: Element): string | undefined {
  if (isPassword(element)) return "value";
  if (!element.matches("input[type=hidden], meta[name]")) return undefined;
  const attribute = element.localName === "meta" ? "content" : "value";
  const named = isCredentialName(element.getAttribute("name") ?? "");
  return named || (attribute === "value" && isTokenLike(element.getAttribute("value") ?? "")) ? attribute : undefined;
}

export function isSecretField(element: Element): boolean {
  return secretAttribute(element) !== undefined;
}

/** The passwords and form tokens in this document. */
export function fieldSecrets(): string[] {
  const values = queryDeep(document, "input, meta[name]").flatMap((element) => {
    const attribute = secretAttribute(element);
    return attribute ? [element.getAttribute(attribute), (element as HTMLInputElement).value] : [];
  });
  return [...new Set(values)].filter((value): value is string => Boolean(value));
}

function storedSecrets(): string[] {
  try {
    const cookies = document.cookie.split("; ").map((cookie) => cookie.slice(cookie.indexOf("=") + 1));
    const stored = [localStorage, sessionStorage].flatMap((storage) =>
      Object.entries<string>(storage).flatMap(([name, value]) =>
        isCredentialName(name) ? [value] : (value.match(/[\w.~+/=-]{16,}/g) ?? []).filter(isTokenLike),
      ),
    );
    return [...cookies, ...stored].filter((value) => value.length >= MIN_STORED_SECRET_CHARS);
  } catch {
    // A document without an origin has no storage.
    return [];
  }
}

/** Every secret that this document can see and that is long enough to be told from other text, longest first. */
export function knownSecrets(): string[] {
  const secrets = [...fieldSecrets(), ...storedSecrets()].filter((secret) => secret.length >= MIN_SECRET_CHARS);
  return secrets.sort((a, b) => b.length - a.length);
}

export function maskedAttribute(element: Element, name: string): string | null {
  const value = element.getAttribute(name);
  if (!value) return value;
  return secretAttribute(element) === name.toLowerCase() ? MASK : maskSecrets(value, knownSecrets());
}

export function maskedMarkup(element: Element): string {
  // A document without a window loads nothing and runs nothing.
  const copy = document.implementation.createHTMLDocument().importNode(element, true);
  const copies = [copy, ...copy.querySelectorAll("input, meta")];
  [element, ...element.querySelectorAll("input, meta")].forEach((original, index) => {
    const attribute = secretAttribute(original);
    if (attribute && original.getAttribute(attribute)) copies[index]?.setAttribute(attribute, MASK);
  });
  return maskSecrets(copy.outerHTML, knownSecrets());
}

/** The passwords that are typed in now, as far as they can be told from a page's ordinary words. */
export function typedPasswords(): string[] {
  if (!hasSeenPassword) return [];
  const values = [...document.querySelectorAll("input")]
    .filter((input) => passwords.has(input))
    .map(({ value }) => value);
  return values.filter(isDistinctive);
}
