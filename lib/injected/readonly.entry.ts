import { MASK } from "../secrets/redact.ts";

/**
 * Readies the world in which read-only scripts run. Scrubbing a result is no guard, as a script can reverse a string,
 * so the getters themselves give masked values. All that a script reaches here must be free of side effects, which
 * rules out regular expressions and `Reflect`.
 */

let secrets: string[] = [];

function masked(value: unknown): unknown {
  if (typeof value !== "string") return value;
  let text = value;
  for (const secret of secrets) {
    const inMarkup = secret.split("&").join("&amp;").split('"').join("&quot;");
    if (text === secret) return MASK;
    for (const form of [inMarkup, inMarkup.split("<").join("&lt;").split(">").join("&gt;")]) {
      text = text.split(`"${form}"`).join(`"${MASK}"`);
    }
  }
  return text;
}

function unavailable(name: string): never {
  throw new Error(`${name} is not available to a read-only script`);
}

function replaceGetter(owner: object, name: string, map: (value: unknown) => unknown): void {
  const read = Object.getOwnPropertyDescriptor(owner, name)?.get;
  if (!read) return;
  Object.defineProperty(owner, name, {
    get(this: unknown): unknown {
      return map(read.call(this));
    },
  });
}

type Method = (this: unknown, ...args: unknown[]) => unknown;

function replaceMethod(owner: object, name: string, make: (native: Method) => Method): void {
  const native = Object.getOwnPropertyDescriptor(owner, name)?.value as Method | undefined;
  if (native) Object.defineProperty(owner, name, { value: make(native) });
}

/** Selectors such as `[value^=a]` would spell out a password one letter at a time. */
function guardSelector(native: Method): Method {
  return function (selector) {
    const text = `${selector}`;
    const probes = ["^=", "$=", "*=", "~=", "|="].some((operator) =>
      text
        .split(operator)
        .slice(0, -1)
        .some((before) => {
          const name = before.slice(before.lastIndexOf("[")).toLowerCase();
          return name.includes("value") || name.includes("content") || name.includes("\\") || name.includes("*/");
        }),
    );
    return probes && secrets.length ? unavailable("Matching a part of a value") : native.call(this, text);
  };
}

function maskStorage(name: "localStorage" | "sessionStorage"): () => void {
  const read = Object.getOwnPropertyDescriptor(window, name)?.get;
  let keys: string[] = [];
  const view = (): object =>
    Object.assign(
      Object.create({
        length: keys.length,
        key: (index: number) => keys[index] ?? null,
        getItem: (key: string) => (keys.includes(key) ? MASK : null),
      }),
      Object.fromEntries(keys.map((key) => [key, MASK])),
    );
  return () => {
    try {
      keys = Object.keys(read?.call(window));
    } catch {
      // A document without an origin has no storage.
    }
    Object.defineProperty(window, name, { value: view(), configurable: true });
  };
}

function install(): (current: string[]) => void {
  const pairs = (cookies: unknown): string[] => `${cookies}`.split("; ").filter(Boolean);
  replaceGetter(Document.prototype, "cookie", (cookies) =>
    pairs(cookies)
      .map((pair) => `${pair.slice(0, pair.indexOf("=") + 1)}${MASK}`)
      .join("; "),
  );
  for (const name of ["cookieStore", "indexedDB", "caches", "opener", "FormData", "XMLSerializer", "XPathEvaluator"]) {
    Object.defineProperty(window, name, { get: () => unavailable(name) });
  }
  const getters: [object, ...string[]][] = [
    [HTMLInputElement.prototype, "value", "defaultValue"],
    [HTMLMetaElement.prototype, "content"],
    [RadioNodeList.prototype, "value"],
    [Attr.prototype, "value"],
    [Node.prototype, "nodeValue", "textContent"],
    [Element.prototype, "innerHTML", "outerHTML"],
    [ShadowRoot.prototype, "innerHTML"],
  ];
  for (const [owner, ...names] of getters) for (const name of names) replaceGetter(owner, name, masked);
  for (const owner of [Element.prototype, ShadowRoot.prototype]) {
    for (const name of ["getAttribute", "getAttributeNS", "getHTML"]) {
      replaceMethod(
        owner,
        name,
        (native) =>
          function (...args) {
            return masked(native.apply(this, args));
          },
      );
    }
  }
  for (const owner of [Document.prototype, DocumentFragment.prototype, Element.prototype]) {
    for (const name of ["querySelector", "querySelectorAll", "webkitMatchesSelector"])
      replaceMethod(owner, name, guardSelector);
  }
  for (const name of ["evaluate", "createExpression"])
    replaceMethod(Document.prototype, name, () => () => unavailable("XPath"));
  // V8 takes these for side effects, though they have none.
  replaceMethod(
    Document.prototype,
    "getElementById",
    () =>
      function (id) {
        return (this as Document).querySelector(`[id=${JSON.stringify(`${id}`)}]`);
      },
  );
  replaceMethod(
    Element.prototype,
    "matches",
    () =>
      function (selector) {
        const element = this as Element;
        return [...(element.parentNode?.querySelectorAll(`${selector}`) ?? [])].includes(element);
      },
  );
  replaceMethod(
    Element.prototype,
    "closest",
    () =>
      function (selector) {
        let element = this as Element | null;
        while (element && !element.matches(`${selector}`)) element = element.parentElement;
        return element;
      },
  );
  const refreshers = [maskStorage("localStorage"), maskStorage("sessionStorage")];
  return (current) => {
    secrets = current;
    for (const refresh of refreshers) refresh();
  };
}

if (!Object.hasOwn(globalThis, "latticesMask")) Object.defineProperty(globalThis, "latticesMask", { value: install() });
