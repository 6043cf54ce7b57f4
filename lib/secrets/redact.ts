export const MASK = "***";

const CREDENTIAL_NAME =
  /token|secret|passw|pwd|passcode|credential|cookie|session|sessid|signature|bearer|assertion|saml|api[-_]?key|(?:access|private)[-_]?key|csrf|xsrf|auth(?!or(?!i[sz]))|(?:^|[-_.[])(?:key|code|sig|sid|otp|pin|jwt|pass|ticket|nonce)(?:$|[-_.\]])/i;
/** The lookbehind keeps a long run that is full of `-eyJ` from being searched again from each of them. */
const JWT = /\beyJ(?<![\w-]{67})[\w-]{5,}\.[\w-]{5,}\.[\w-]*/g;
/** Path segments after which the next one is a bearer value, whatever it looks like. */
const BEARER_PREFIX =
  /^(?:tokens?|secrets?|reset|reset[-_]password|password[-_]reset|magic(?:[-_]link)?|invites?|verify)$/i;

/** Whether a header, parameter or field of this name holds a credential. */
export function isCredentialName(name: string): boolean {
  return CREDENTIAL_NAME.test(name);
}

/** Whether text looks generated rather than written: long, and switching often between digits and cases. */
export function isTokenLike(text: string): boolean {
  if (text.length < 16) return false;
  if (text.search(JWT) !== -1 || /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i.test(text)) return true;
  return text.split(/[^A-Za-z\d]+/).some((run) => {
    if (run.length < 16) return false;
    const pieces = run.match(/\d+|[A-Z]?[a-z]+|[A-Z]+/g)?.length ?? 0;
    return pieces >= run.length / (/\d/.test(run) ? 5 : 2.5) || /^[\da-f]{24,}$/i.test(run);
  });
}

function maskPath(path: string, isSecret: (segment: string) => boolean): string {
  const segments = path.replace(/;jsessionid=[^/]*/gi, "").split("/");
  const followsPrefix = (segment: string, index: number): boolean =>
    BEARER_PREFIX.test(segments[index - 1] ?? "") && segment.length >= 8 && /\d|^.{16}/.test(segment);
  return segments.map((part, index) => (isSecret(part) || followsPrefix(part, index) ? MASK : part)).join("/");
}

/** Masks the credentials among `a=1&b=2` pairs, as a query, a fragment or a form body holds them. */
export function maskParameters(text: string): string {
  return text.replace(/(?<=^|[?&#;])([^?&#;=]+)=([^&#;]+)/g, (pair, name: string, value: string) =>
    isCredentialName(name) || isTokenLike(value) || /(?:token|secret|password)%3D/i.test(value)
      ? `${name}=${MASK}`
      : pair,
  );
}

/** A page's own address: whole, but for its credential-like parts. Ids such as a commit's hash stay. */
export function maskUrl(address: string): string {
  const url = URL.parse(address);
  if (!url?.host) return withoutPayload(address);
  const isId = (segment: string): boolean => /^[\da-f-]+$/i.test(segment);
  const path = maskPath(url.pathname, (segment) => isTokenLike(segment) && !isId(segment));
  const hash = url.hash.includes("=") ? maskParameters(url.hash) : maskPath(url.hash, isTokenLike);
  return `${url.protocol}//${url.host}${path}${maskParameters(url.search)}${hash}`;
}

/** An address in an event, request or download: no query, no fragment and no token-like path segment. */
export function redactUrl(address: string): string {
  const url = URL.parse(address);
  if (!url?.host) return withoutPayload(address);
  return `${url.protocol}//${url.host}${maskPath(url.pathname, isTokenLike)}`;
}

/** The same for a script or a style sheet, whose name often holds a hash and is no secret. */
export function redactSourceUrl(address: string): string {
  const file = /\/[\w.@~-]+\.(?:[cm]?[jt]sx?|css|wasm)$/.exec(URL.parse(address)?.pathname ?? "")?.[0];
  return file ? redactUrl(address).replace(/\/\*+$/, file) : redactUrl(address);
}

function withoutPayload(address: string): string {
  return /^(?:data|blob|javascript):/i.exec(address)?.[0].concat("…") ?? address.replace(/[?#].*/s, "");
}

/** Free text from a page or from Chrome, such as a console message, without what looks like a credential. */
export function redactText(text: string): string {
  return text
    .replace(/\b(?:https?|wss?):\/\/[^\s"'<>)]+/g, (address) => {
      const position = /(?::\d+){1,2}$/.exec(address.replace(/^\w+:\/\/[^/]*/, ""))?.[0] ?? "";
      return redactUrl(address.slice(0, address.length - position.length)) + position;
    })
    .replace(JWT, MASK)
    .replace(/\b(Bearer|Basic) [\w.~+/=-]{12,}/g, `$1 ${MASK}`)
    .replace(/(?<![\w-])([\w-]{1,64})(=|"?: ?")([^\s"&;,]+)/g, (pair, name: string, link: string) =>
      isCredentialName(name) && !/^(?:code|key)$/i.test(name) ? `${name}${link}${MASK}` : pair,
    );
}

/** Replaces each known secret in `text`, the longest first, as one may hold another. */
export function maskSecrets(text: string, secrets: readonly string[]): string {
  return secrets
    .toSorted((a, b) => b.length - a.length)
    .reduce((masked, secret) => masked.replaceAll(secret, MASK), text);
}

/** A secret as it is typed, and as a script, a form or the address bar encodes it. */
export function spellingsOf(secret: string): string[] {
  const text = secret.toWellFormed();
  const inForm = new URLSearchParams({ "": text }).toString().slice(1);
  return [...new Set([secret, encodeURIComponent(text), encodeURI(text), inForm])];
}

/** Masks passwords in the addresses that `text` holds. One that may be an ordinary word is masked only as a parameter. */
export function maskPasswordsInAddresses(text: string, passwords: readonly string[]): string {
  return text.replace(/(\bhttps?:\/\/[^/\s]*)(\S+)/g, (_address, origin: string, rest: string) => {
    const anywhere = passwords.filter(isDistinctive).flatMap(spellingsOf);
    const asValues = passwords.flatMap(spellingsOf);
    return (
      origin + maskSecrets(rest, anywhere).replace(/(?<==)[^&#]+/g, (one) => (asValues.includes(one) ? MASK : one))
    );
  });
}

/** Whether a password can be masked in a page's text without blotting out its ordinary words. */
export function isDistinctive(password: string): boolean {
  return password.length >= 6 && /[^a-z]/.test(password.slice(1));
}
