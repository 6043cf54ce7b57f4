import type { Span } from "./escapes.ts";
import { isCredentialName, isRandom, NO_SECRET, tokensIn } from "./names.ts";

/** Finds the secrets that say so themselves: by their format, or by the name of their parameter or field. */

/** Each pattern's last group is the secret. A `…` is where Chrome or a reply has cut one. */
const FORMATS = [
  // The lookbehind keeps a long run that is full of `-eyJ` from being searched again from each of them.
  /\b(eyJ(?<![\w-]{67})(?:[\w-]{5,}\.(?:eyJ|e30)|(?:hbGci|0eXAi|raWQi))[\w-]*[.…][\w.…-]*)/dg,
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----((?:[\w+/=\s\\:,…]|-(?!-)){16,})/dg,
  new RegExp(
    String.raw`(?<![A-Za-z\d])((?:${[
      "gh[pousr]_|github_pat_|glpat-|npm_|hf_|dop_v1_|shp(?:at|ca|pa|ss)_|xox[abeprs]-|xapp-",
      "[sr]k_(?:live|test)_|whsec_|sk-(?:proj-|ant-)?|AIza|ya29\\.|SG\\.|pypi-",
    ].join("|")})(?=[\w.-]{0,40}[A-Z\d])[\w…-][\w.…-]{14,}[\w…-])`,
    "dg",
  ),
  /\b(A[KS]IA(?=[A-Z]{0,15}\d)[A-Z\d]{16})\b/dg,
  /:\/\/[^\s/:@"'<>]{0,256}:([^\s/"'<>]{1,256})@(?=[\w[])/dg,
  /\bBearer ((?=[\w.~+/=-]{0,64}\d)[\w.~+/=…-]{12,})/dg,
  /\bBasic ((?=[a-zA-Z\d]{1,8}[A-Z])(?=[a-zA-Z]{0,64}[\d=])[a-zA-Z\d+/=…]{12,})/dg,
];
const NAME = /(?<![\w.%[\]-])([\w.%[\]-]{1,64})(["']?)[ \t]{0,4}([:=])[ \t]{0,4}/g;
const QUOTED = /"((?:[^"\\\n]|\\.){0,8192})|'([^'\n]{0,8192})/y;
const PARAMETER_VALUE = /[^\s&#"<>\\]{0,8192}/y;
/** In prose, a bracket ends the link that a URL stands in. */
const PARAMETER_IN_PROSE = /[^\s&#"<>\\)]{0,8192}/y;
/** A page that writes a form's body by hand may escape nothing. */
const FORM = /^[\w.%[\]-]+=[^&\n]*&[\w.%[\]-]+=[^\n]*$/;
const FORM_VALUE = /[^&]{0,8192}/y;
const WORD = /[\w.~+/=%…-]{0,8192}/y;
const PART = /; name="([^"]{1,64})"\r\n\r\n([^\r]{1,8192})/dg;
const ELEMENT = /<([\w-]{3,64})>([^<]{1,8192})(?=<\/\1>)/dg;
const FIELD_TAG = /<(?:input|meta)\s[^<>]{1,8192}>/gi;
const NAMED_PAIR = /"(?:name|key|field)": ?"([^"]{1,64})", ?"value": ?"((?:[^"\\]|\\.){1,8192})/dg;
const MIN_CODE_CHARS = 6;
const MAX_QUERY_CHARS = 2000;

/** `isWeakSecret` knows the passwords that are too short or too ordinary to mask anywhere but as a whole value. */
export function* declaredSecrets(text: string, isWeakSecret: (value: string) => boolean): Generator<Span> {
  for (const format of FORMATS)
    for (const match of text.matchAll(format)) if (!isWords(match)) yield match.indices?.[1] as Span;
  for (const pattern of [PART, ELEMENT, NAMED_PAIR])
    for (const { 1: name = "", 2: value = "", indices } of text.matchAll(pattern))
      if (isCredentialName(name) || (pattern !== ELEMENT && isWeakSecret(value))) yield indices?.[2] as Span;
  for (const { name, span, tokens } of fieldsInMarkup(text)) if (!tokens.length && isCredentialName(name)) yield span;
  yield* namedValues(text, isWeakSecret);
}

/** Class names and slugs can begin like a vendor's key. */
function isWords([, secret = ""]: RegExpExecArray): boolean {
  return /^(?:sk-|npm_|hf_|pypi-|xapp-|SG\.)/.test(secret) && !isRandom(secret);
}

function* namedValues(text: string, isWeakSecret: (value: string) => boolean): Generator<Span> {
  const names = new RegExp(NAME);
  const parameterValue = FORM.test(text) ? FORM_VALUE : text.includes(" ") ? PARAMETER_IN_PROSE : PARAMETER_VALUE;
  for (let match = names.exec(text); match; match = names.exec(text)) {
    const [whole, name = "", closingQuote, separator] = match;
    const at = names.lastIndex;
    const isParameter = whole === `${name}=` && /^[?&#;]?$/.test(text[match.index - 1] ?? "");
    const isQuoted = text[at] === '"' || text[at] === "'";
    const isCredential = isCredentialName(unescape(name));
    const isCode = isParameter && name === "code";
    // The value of any other name is read only as far as a weak secret can go, which keeps the search linear.
    const reader = isQuoted ? QUOTED : isParameter ? parameterValue : WORD;
    reader.lastIndex = 0;
    const [read = "", double, single] = reader.exec(text.slice(at, isCredential || isCode ? undefined : at + 64)) ?? [];
    const value = double ?? single ?? read;
    // Elsewhere, as in source code, `password = input` names no secret.
    const isValue =
      isParameter ||
      (isQuoted && separator === ":") ||
      (closingQuote === '"' && /^\d{3,}$/.test(value) && name !== "pass");
    const isLogged = whole === `${name}=` && text[match.index - 1] === " " && /^(?=.*\d)[^=]{4,}$/.test(value);
    const isSecret = isCredential
      ? ((isValue || isLogged) && !/cookie$/i.test(name)) || (/\d/.test(value) && isRandom(value))
      : isCode && value.length >= MIN_CODE_CHARS && hasState(text, match.index, at + value.length);
    if (!value || NO_SECRET.test(value)) continue;
    if (!(isSecret || ((isValue || (isQuoted && name === "value")) && isWeakSecret(value)))) continue;
    const start = at + (isQuoted ? 1 : 0);
    names.lastIndex = start + value.length;
    yield [start, names.lastIndex];
  }
}

/** An OAuth code comes back with a `state`; any other `code` is data. */
function hasState(text: string, start: number, end: number): boolean {
  const before =
    text
      .slice(Math.max(0, start - MAX_QUERY_CHARS), start)
      .split(/[\s"'<>]/)
      .at(-1) ?? "";
  const [after = ""] = text.slice(end, end + MAX_QUERY_CHARS).split(/[\s"'<>]/, 1);
  return /(?:^|[?&#;])state=/.test(before + after);
}

/** The hidden fields of markup, which may be a response that no tab has drawn. */
export function* fieldsInMarkup(text: string): Generator<{ name: string; span: Span; tokens: string[] }> {
  for (const { 0: tag, index } of text.matchAll(FIELD_TAG)) {
    if (!/^<meta|\stype=["']?(?:hidden|password)/i.test(tag)) continue;
    const name = /\sname=["']?([^\s"'>]*)/i.exec(tag)?.[1] ?? "";
    const found = /\s(?:value|content)=(?:"([^"]+)"|'([^']+)'|([^\s"'>]+))/di.exec(tag);
    const [start, end] = found?.indices?.findLast(Boolean) ?? [0, 0];
    if (found) yield { name, span: [index + start, index + end], tokens: tokensIn(name, tag.slice(start, end)) };
  }
}
