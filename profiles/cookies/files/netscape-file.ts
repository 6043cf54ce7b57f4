import type { Cookie } from "../cookie.ts";
import { type CookieFile, type FailAtLine, toCookie } from "./file-entry.ts";

const HTTP_ONLY = /^#HttpOnly_/i;
const FLAG = /^(?:true|false)$/i;

export function parseNetscape(text: string, fail: FailAtLine): CookieFile {
  const cookies: Cookie[] = [];
  for (const [index, padded] of text.split("\n").entries()) {
    const line = padded.trim();
    if (!line || (line.startsWith("#") && !HTTP_ONLY.test(line))) continue;
    const cookie = parseLine(line);
    cookies.push(typeof cookie === "string" ? fail(index + 1, cookie) : cookie);
  }
  return { cookies, storage: [] };
}

function parseLine(line: string): Cookie | string {
  const fields = splitFields(line.replace(HTTP_ONLY, ""));
  // A line with an empty value has 6 fields, as trimming removes its last tab.
  if (fields.length < 6 || fields.length > 7) {
    return `a cookies.txt line has 7 fields with tabs between them, and this has ${fields.length}`;
  }
  const [domain = "", subdomains = "", path = "", secure = "", expires = "", name = "", value = ""] = fields;
  if (!FLAG.test(subdomains) || !FLAG.test(secure)) return "the second and fourth fields must be TRUE or FALSE";
  if (!/^(?:-?\d+(?:\.\d+)?)?$/.test(expires)) return "the fifth field, the expiry, is not a number of seconds";
  return toCookie({
    domain,
    subdomains: domain.startsWith(".") || /^t/i.test(subdomains),
    path: path || "/",
    secure: /^t/i.test(secure),
    httpOnly: HTTP_ONLY.test(line),
    expires: Number(expires),
    name,
    value,
  });
}

/** Pasting can turn tabs into spaces. Only the last field, the value, may contain spaces. */
function splitFields(line: string): string[] {
  if (line.includes("\t")) return line.split("\t").map((field) => field.trim());
  const fields = /^(\S+)\s+(\S+)\s+(\S+)\s+(\S+)\s+(\S+)\s+(\S+)\s+(\S.*)$/.exec(line);
  return fields?.slice(1) ?? line.split(/\s+/);
}
