/** What makes a name a credential's, and a value random. The daemon and the page's code share these rules. */

export const MASK = "***";
/** A page that is not signed in sends `Bearer undefined`, and a developer needs to see that. */
export const NO_SECRET = /^(?:undefined|null|none|true|false|fetch|\*{3})$/i;

const TOKEN_KIND =
  "access|refresh|id|auth|oauth|api|bearer|session|csrf|xsrf|authenticity|private|security|reset|login|user|client|confirmation|verification";
const CREDENTIAL_NAME = new RegExp(
  `^(?:${[
    String.raw`_*token|x_(?:\w*token|key|auth)|\w*?(?:${TOKEN_KIND})_?token`,
    String.raw`\w*?(?:password|passwd|passphrase|passcode)(?:_?confirm(?:ation)?|\d)?|pwd|pass`,
    String.raw`(?:\w+_)?(?:secret(?:_access)?(?:_?key)?|api_?key|private_?key)`,
    "(?:x_amz_|x_goog_|oauth_)?signature|sig|jwt|t?otp(?:_?code)?|pin|cv[cv]2?|(?:card|cc)_?number",
    "(?:proxy_)?authorization|(?:set_)?cookie|_?[cx]srf|csrfmiddlewaretoken|jsessionid|phpsessid",
    "saml_?response|code_verifier|client_assertion",
  ].join("|")})$`,
);
const CREDENTIAL_WORD =
  /token|secret|passw|credential|^cookie2$|sess|signature|bearer|api_?key|[cx]srf|jwt|nonce|remember|auth(?!or(?!i[sz]))|(?:^|_)sid(?:$|_)/;
const SECRET_LABEL =
  /passw(?:or)?d|pass_?(?:code|phrase)|(?:api|private|secret|access)_?key|(?:card|cc)_?(?:number|num|no)|(?:security|verification|authentication|authenticator|one_time|2fa|mfa|two_factor|recovery|backup)_code|(?:^|_)(?:secret|token|t?otp|pin|cv[cv]2?|csc)(?:$|_)/;
/** A field beside a secret one, such as "Token name". */
const ABOUT_A_SECRET = /(?:^|_)(?:name|hint|question|description|search|filter|expir\w+|limit|count|url|postal)(?:$|_)/;
const MAX_NAME_CHARS = 200;
const MAX_JSON_CHARS = 200_000;

/** `apiKey`, `X-Api-Key` and `API key` all become words with `_` between them. */
function snakeCase(name: string): string {
  return name
    .slice(0, MAX_NAME_CHARS)
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "_");
}

/** Whether the whole name of a parameter, field or header is a credential's. Of `user[password]`, the last part counts. */
export function isCredentialName(name: string): boolean {
  const last = name.length <= MAX_NAME_CHARS && /[^.[\]]*(?=[.[\]]*$)/.exec(name)?.[0];
  return last ? CREDENTIAL_NAME.test(snakeCase(last)) : false;
}

/** Whether a part of the name is a credential's. That is not enough to make a secret of a value that is not random. */
export function suggestsCredential(name: string): boolean {
  return CREDENTIAL_WORD.test(snakeCase(name)) || isCredentialName(name);
}

/** Whether a field's name or label, or a prompt's question, asks for a password, a one-time code, a card or a token. */
export function asksForSecret(label: string): boolean {
  const words = snakeCase(label);
  return SECRET_LABEL.test(words) && !ABOUT_A_SECRET.test(words);
}

/** Whether text is long, and looks generated rather than written. A date, a URL, an email address or a sentence does not. */
export function isRandom(escaped: string): boolean {
  const text = unescape(escaped);
  if (text.length < 16 || /\s|^(?:\d{4}-\d\d-\d\d|https?:|\/[a-z]+\b)|@[\w-]+\.\w|(?:\+[a-z]{2,20}){2}\+/.test(text))
    return false;
  const changes = text.match(/\d(?=[a-z])|[a-z](?=\d)/gi)?.length ?? 0;
  const humps = text.match(/[a-z][A-Z]/g)?.length ?? 0;
  return (
    changes >= 3 || humps >= text.length / 5 || /[a-z\d]{20}/i.test(text) || (changes > 0 && /[a-z\d]{16}/i.test(text))
  );
}

/** The tokens in a cookie, a storage entry or a hidden field. Each is a secret unless the page displays it. */
export function tokensIn(name: string, value: string, isHttpOnly = false): string[] {
  const isNamed = isHttpOnly || suggestsCredential(name);
  const plain = /^%(?:7B|5B|22)/i.test(value) ? unescape(value) : value;
  if (/^[{["]/.test(plain)) return plain.length <= MAX_JSON_CHARS ? tokensInJson(name, plain, isHttpOnly) : [];
  if (!isNamed) return [];
  const token = value.replace(/^Bearer /, "");
  // A signed cookie is an id and its signature, and pages repeat the id alone.
  const parts = token.split(/[.:|&]|%3A|%7C/i).filter((part) => part !== token);
  return isRandom(token) ? [token, ...parts.filter(isRandom)] : [];
}

/** An application keeps its user's id and its token side by side, so each goes by its own key. */
function tokensInJson(name: string, json: string, isHttpOnly: boolean): string[] {
  const tokens: string[] = [];
  try {
    JSON.parse(json, (key, value: unknown) => {
      const goesByName = /^(?:|value|access|refresh|\d+)$/.test(key);
      if (typeof value === "string") tokens.push(...tokensIn(goesByName ? name : key, value, goesByName && isHttpOnly));
      return value;
    });
  } catch {
    // It only began like JSON.
  }
  return tokens;
}
