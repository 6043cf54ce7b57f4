import { createScanner } from "jsonc-parser";
import { isCredentialName, isTokenLike, MASK, maskSecrets, redactText, redactUrl } from "./redact.ts";

/** Headers whose names sound like credentials, or whose values look like them, and that hold none. */
const HARMLESS_HEADER =
  /^(?:access-control-|sec-ch-|sec-fetch-)|^(?:etag|if-none-match|if-match|content-type)$|(?:request|trace|correlation)-?(?:id|parent)$/i;
const ADDRESS = /^(?:(?:https?|wss?):\/)?\/\S*$/;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** `code` and `key` name an error as often as a one-time code: `404` and `OUT_OF_STOCK` are no secrets. */
const ERROR_CODE_NAME = /^(?:(?:error|status|result)[-_]?)?(?:code|key)$/i;
const ERROR_CODE = /^(?:\d{1,3}|-\d+|[A-Za-z]+(?:[_.][A-Za-z]+)+)$/;
const MIN_ECHO_CHARS = 8;
const MAX_ECHOES = 200;
const MAX_NESTING = 4;

export interface Field {
  name: string;
  value: string;
}

/**
 * Masks the credentials in requests and responses: by the name of their header or field, by their looks, and by their
 * value where that is known. What it masks by name it remembers, as a response may repeat it under another.
 */
export class TrafficMask {
  readonly #known: readonly string[];
  readonly #met = new Set<string>();
  #nesting = 0;

  constructor(knownSecrets: readonly string[]) {
    this.#known = knownSecrets;
  }

  /** With its query, and without its fragment. */
  url(address: string): string {
    const [, base = "", query] = /^([^?#]*)(?:\?([^#]*))?/.exec(address) ?? [];
    const path = base.startsWith("/") ? redactUrl(`http://x${base}`).slice("http://x".length) : redactUrl(base);
    // An `Origin` has no slash at its end, and whoever debugs CORS compares it letter by letter.
    const asSent = path === `${base}/` ? base : path;
    return this.#secrets(asSent) + (query ? `?${this.#form(query)}` : "");
  }

  parameters(encoded: string): Field[] {
    return [...new URLSearchParams(encoded)].map(([name, value]) => ({
      name: this.#text(name),
      value: this.#field(name, value),
    }));
  }

  /** Chrome joins the values of a repeated header with newlines. */
  headers(headers: Record<string, string>): Field[] {
    return Object.entries(headers)
      .filter(([name]) => !name.startsWith(":"))
      .flatMap(([name, values]) => values.split("\n").map((value) => ({ name, value: this.#header(name, value) })));
  }

  /** Servers and pages often state the wrong type, so the text's own shape counts first. */
  body(text: string, contentType: string): string {
    if (/^\s*(?:\{\s*["}]|\[\s*[-"{[\]\d])/.test(text)) return this.#json(text);
    const boundary = /^multipart\/.*boundary="?([^";]+)/i.exec(contentType)?.[1];
    if (boundary) return this.#multipart(text, boundary);
    if (/urlencoded/i.test(contentType) || /^[\w.%[\]-]+=.*$/.test(text)) return this.#form(text);
    return this.#text(text);
  }

  #header(name: string, value: string): string {
    const cookie = (pair: string): string => {
      const start = pair.indexOf("=") + 1;
      return pair.slice(0, start) + this.#hide(pair.slice(start));
    };
    if (/^cookie$/i.test(name)) return value.replace(/[^;]+/g, cookie);
    if (/^set-cookie$/i.test(name)) return value.replace(/^[^;]+/, cookie);
    if (/authorization$/i.test(name)) {
      const scheme = /^(?:Basic|Bearer|Digest|DPoP|Negotiate|Token) /i.exec(value)?.[0] ?? "";
      return scheme + this.#hide(value.slice(scheme.length));
    }
    if (/-authenticate$/i.test(name)) return this.#text(value);
    return HARMLESS_HEADER.test(name) ? this.#secrets(value) : this.#field(name, value);
  }

  #field(name: string, value: string): string {
    const isErrorCode = ERROR_CODE_NAME.test(name) && ERROR_CODE.test(value);
    if (namesCredential(name) && !isErrorCode) return this.#hide(value);
    if (UUID.test(value) && /(?:^|[-_])(?:uu)?ids?$|Ids?$|IDs?$/.test(name)) return this.#secrets(value);
    if (this.#nesting >= MAX_NESTING) return MASK;
    this.#nesting++;
    const masked = ADDRESS.test(value) ? this.url(value) : this.body(value, "");
    this.#nesting--;
    return masked;
  }

  /** A pair that holds no secret stays as it was sent. */
  #form(encoded: string): string {
    return encoded.replace(/[^&]+/g, (pair) => {
      const [[name, value] = ["", ""]] = new URLSearchParams(pair);
      const masked = { name: this.#text(name), value: this.#field(name, value) };
      if (masked.name === name && masked.value === value) return pair;
      return new URLSearchParams([[masked.name, masked.value]]).toString();
    });
  }

  #multipart(text: string, boundary: string): string {
    const maskPart = (part: string): string => {
      const [, head, content = ""] = /^(.*?\r\n\r\n)(.*)\r\n$/s.exec(part) ?? [];
      if (head === undefined) return this.#text(part);
      const name = /\bname="([^"]*)"/.exec(head)?.[1] ?? "";
      return `${head}${head.includes("filename=") ? "(a file)" : this.#field(name, content)}\r\n`;
    };
    return text.split(`--${boundary}`).map(maskPart).join(`--${boundary}`);
  }

  /** Token by token, which keeps large numbers exact and takes JSON that is cut short or comes in lines. */
  #json(text: string): string {
    const scanner = createScanner(text, false);
    // `about` is the `name` in a pair such as {"name": "password", "value": "…"}.
    const levels: { key: string; about: string; secret: boolean }[] = [];
    let level = { key: "", about: "", secret: false };
    const colon = /\s*:/y;
    const parts: string[] = [];
    while (scanner.getPosition() < text.length) {
      scanner.scan();
      const token = text.slice(scanner.getTokenOffset(), scanner.getPosition());
      colon.lastIndex = scanner.getPosition();
      if (token === "{" || token === "[") {
        levels.push(level);
        const secret = level.secret || namesCredential(level.key);
        level = { key: token === "[" ? level.key : "", about: "", secret };
      } else if (token === "}" || token === "]") level = levels.pop() ?? level;
      if (/^(?:[{}[\]:,]|\s+|true|false|null)$/.test(token)) {
        parts.push(token);
        continue;
      }
      const value = token.startsWith('"') ? scanner.getTokenValue() : token;
      let masked: string;
      if (colon.test(text)) {
        level.key = value;
        masked = this.#text(value);
      } else {
        masked = level.secret ? MASK : this.#field(level.key === "value" ? level.about : level.key, value);
        if (/^(?:name|key|field|id|type)$/.test(level.key) && namesCredential(value)) level.about = value;
      }
      parts.push(masked === value ? token : JSON.stringify(masked));
    }
    return parts.join("");
  }

  /** Markup, code or prose. */
  #text(text: string): string {
    const named = this.#secrets(text)
      .replace(/<(?:input|meta)\b[^<>]*>/gi, (tag) =>
        namesCredential(
          tag
            .match(/\b(?:name|type|id)=["']?[^\s"'>]*/gi)
            ?.join(" ")
            .replace(/["'=\s]/g, "-") ?? "",
        )
          ? tag.replace(/\b(value|content)=(?:"[^"]*"|'[^']*'|[^\s>]+)/gi, `$1="${MASK}"`)
          : tag,
      )
      .replace(/<([\w:-]{1,64})(?: [^<>]*)?>[^<]+(?=<\/\1>)/g, (element, name: string) =>
        namesCredential(name) && name !== "code" ? element.replace(/>.*/s, `>${MASK}`) : element,
      )
      .replace(
        /(?<![\w-])([\w-]{1,64})(\\?["']?\s{0,8}[:=]\s{0,8}\\?)(["'`])(?:(?!\3).){1,4096}\3/g,
        (pair, name: string, link: string, quote: string) =>
          namesCredential(name) ? `${name}${link}${quote}${MASK}${quote}` : pair,
      );
    return redactText(named).replace(/[\w+=-]{16,}/g, (run) => (isTokenLike(run) ? MASK : run));
  }

  #secrets(text: string): string {
    return maskSecrets(maskSecrets(text, this.#known), [...this.#met]);
  }

  #hide(value: string): string {
    if (value.length >= MIN_ECHO_CHARS && this.#met.size < MAX_ECHOES) this.#met.add(value);
    return value && MASK;
  }
}

/** JSON's names are often in camel case, as `otpCode` is. */
function namesCredential(name: string): boolean {
  return isCredentialName(name.replace(/([a-z])([A-Z])/g, "$1_$2"));
}
