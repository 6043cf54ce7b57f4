import { isCredentialName, isRandom, MASK, NO_SECRET } from "./names.ts";
import type { SecretStore } from "./store.ts";

/** The one pass over what leaves the daemon: replies, errors and files. */

/** The strings of a PDF that hold a link, a title or a description: literal, or UTF-16 in hexadecimal. */
const PDF_STRING = /(?<=\/(?:URI|Title|Alt|ActualText|Contents|T) ?)(?:\(((?:[^()\\]|\\.)*)\)|<((?:[\dA-F]{4})+)>)/gs;

/**
 * A copy of JSON-like data without its secrets. All of it is searched for new secrets before any is masked, since one
 * part may name a value that another repeats.
 */
export function maskData<Data>(data: Data, secrets: SecretStore): Data {
  const texts = new Set<string>();
  const plain = mapStrings(data, (text, name) => {
    if (name && isCredentialName(name) && !/cookie$/i.test(name) && !isPlaceholder(name, text))
      secrets.learnIfGenerated(withoutScheme(text));
    texts.add(text);
    return text;
  });
  for (const text of texts) secrets.learnFromText(text);
  const masked = new Map(texts.values().map((text) => [text, secrets.mask(text)]));
  return mapStrings(plain, (text, name, isValue) => {
    if (text && name && isCredentialName(name) && !isPlaceholder(name, text)) return maskCredential(name, text);
    return isValue && secrets.isWeakSecret(text) ? MASK : (masked.get(text) as string);
  }) as Data;
}

/** Visits each key, and each string with the name that it goes by. `isValue` is set at and below a key `value`. */
function mapStrings(
  data: unknown,
  map: (text: string, name: string, isValue: boolean) => string,
  name = "",
  isValue = false,
): unknown {
  if (typeof data === "string") return map(data, name, isValue);
  if (typeof data !== "object" || data === null) return data;
  if (Array.isArray(data)) return data.map((item) => mapStrings(item, map, name, isValue));
  const { toJSON, name: ownName } = data as { toJSON?: unknown; name?: unknown };
  if (typeof toJSON === "function") return mapStrings(toJSON.call(data), map, name, isValue);
  const entries = Object.entries(data).map(([key, item]) => {
    // A header or a parameter is often listed as {name, value}.
    const itemName = key === "value" && typeof ownName === "string" ? ownName : key;
    return [map(key, "", false), mapStrings(item, map, itemName, isValue || key === "value")];
  });
  return Object.fromEntries(entries);
}

/** A flow's step names a secret that it does not hold. */
function isPlaceholder(name: string, text: string): boolean {
  return name === "secret" && /^[A-Z\d_]+$/.test(text) && (text.includes("_") || !isRandom(text));
}

function withoutScheme(value: string): string {
  return value.replace(/^(?:Basic|Bearer|Digest|DPoP|Negotiate|Token) /i, "");
}

/** The names of cookies and the scheme of an authorization stay, as they are what a developer looks for. */
function maskCredential(name: string, value: string): string {
  if (/^set.cookie$/i.test(name)) return value.replace(/(?<=^[^=;\n]*=)[^;\n]+/gm, MASK);
  if (/^cookie$/i.test(name)) return value.replace(/=[^;]+/g, `=${MASK}`);
  const credential = withoutScheme(value);
  return NO_SECRET.test(credential) ? value : value.slice(0, value.length - credential.length) + MASK;
}

/** Masks a PDF's links and title. Each keeps its length, as the file is indexed by offset. */
export function maskPdf(pdf: Buffer, secrets: SecretStore): Buffer {
  const masked = pdf.toString("latin1").replace(PDF_STRING, (whole, literal?: string, hex?: string) => {
    const text =
      literal ??
      Buffer.from(hex as string, "hex")
        .swap16()
        .toString("utf16le");
    const safe = secrets.mask(text);
    if (safe === text) return whole;
    const written = hex ? `<${Buffer.from(safe, "utf16le").swap16().toString("hex")}>` : `(${safe})`;
    return (written.length <= whole.length ? written : "()").padEnd(whole.length);
  });
  return Buffer.from(masked, "latin1");
}
