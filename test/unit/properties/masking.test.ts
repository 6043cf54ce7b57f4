import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { maskData } from "../../../lib/secrets/mask.ts";
import { PrefixTree } from "../../../lib/secrets/prefix-tree.ts";
import { SecretStore } from "../../../lib/secrets/store.ts";
import { holds, textOf } from "./holds.ts";

const secret = fc.stringMatching(/^Zq7[A-Za-z0-9]{10,30}$/);
const awkward = textOf(["a", "B", "7", " ", "+", "/", "&", "=", '"', "'", "\\", "<", "é", "😀", "#", "]("], 10).map(
  (middle) => `Zq7${middle}Xw9`,
);
const name = fc.constantFrom("token", "access_token", "apiKey", "password", "X-Amz-Signature", "user[password]");
const path = textOf(["/", "docs", "cart", "-", "%20"], 8);
const pairs = textOf(["page=2&", "q=red+lamp&", "flag&", "empty=&", "key=PROJ-123&", "zip_code=10115&"], 3);
const prose = textOf(["Failed ", "to load ", "(", ") ", "é ", "\n", '"', ": ", "50% ", "&amp; "], 5);
const knowing = (...values) => new SecretStore(values.map((value) => [value, "certain"]));

const ENCODINGS = [
  String,
  encodeURIComponent,
  encodeURI,
  (text) => encodeURIComponent(encodeURIComponent(text)),
  (text) => encodeURIComponent(text).replace(/%../g, (code) => code.toLowerCase()),
  (text) => new URLSearchParams({ "": text }).toString().slice(1),
  (text) => JSON.stringify(text).slice(1, -1),
  (text) => JSON.stringify(JSON.stringify(text)).slice(3, -3),
  (text) => text.replace(/[^\w ]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  (text) => Bun.escapeHTML(text),
  (text) => text.replace(/\W/gu, (character) => `&#${character.codePointAt(0)};`),
];

test("a known secret is masked in each encoding, and the text around it stays", async () => {
  await holds(
    fc.property(awkward, fc.constantFrom(...ENCODINGS), prose, prose, (value, encode, before, after) => {
      expect(knowing(value).mask(`${before}[${encode(value)}]${after}`)).toBe(`${before}[***]${after}`);
    }),
  );
});

test("a known secret is masked inside base64, wherever it begins", async () => {
  await holds(
    fc.property(awkward, prose, fc.constantFrom("base64", "base64url"), (value, before, alphabet) => {
      const encoded = Buffer.from(`${before}${value} and more`).toString(alphabet);
      expect(knowing(value).mask(`got ${encoded}.`)).toMatch(/^got \*\*\*=*\.$/);
    }),
  );
});

test("what a cut leaves of a secret is masked", async () => {
  await holds(
    fc.property(secret, fc.integer({ min: 6, max: 12 }), (value, kept) => {
      const cut = `is ${value.slice(0, kept)}…${value.slice(-kept)} now`;
      expect(knowing(value).mask(cut)).toBe("is ***…*** now");
    }),
  );
});

test("nothing of a known secret is left, even where one secret holds another", async () => {
  await holds(
    fc.property(secret, secret, fc.boolean(), (first, rest, shortFirst) => {
      const secrets = shortFirst ? [first, first + rest] : [first + rest, first];
      expect(knowing(...secrets).mask(`is ${first}${rest}, or ${first}`)).toBe("is ***, or ***");
    }),
  );
});

test("a credential in a URL is masked, there and where another part of the reply repeats it", async () => {
  const place = fc.constantFrom("query", "fragment", "login", "route");
  await holds(
    fc.property(secret, name, path, pairs, place, (value, name, path, pairs, place) => {
      const urlWith = (shown) => {
        const pair = `${pairs}${name}=${shown}&${pairs}`;
        const tail = { query: `?${pair}`, fragment: `#${pair}`, route: `#/in?${pair}`, login: "" }[place];
        return `https://${place === "login" ? `ada:${shown}@` : ""}shop.test/${path}${tail}`;
      };
      const masked = maskData({ title: `For ${value}`, url: urlWith(value) }, new SecretStore());
      expect(masked).toEqual({ title: "For ***", url: urlWith("***") });
    }),
  );
});

test("a URL without credentials is left as it is", async () => {
  await holds(
    fc.property(path, pairs, fc.uuid(), secret, (path, pairs, id, other) => {
      const url = `https://shop.test/${path}/${id}?${pairs}id=${id}#top`;
      expect(knowing(other).mask(url)).toBe(url);
    }),
  );
});

test("a named credential in free text is masked", async () => {
  const forms = [
    (n, s) => `?${n}=${s}`,
    (n, s) => `{"${n}":"${s}"}`,
    (n, s) => `${n}: "${s}"`,
    (_, s) => `Bearer ${s}`,
  ];
  await holds(
    fc.property(fc.constantFrom(...forms), name, secret, prose, prose, (form, name, value, before, after) => {
      expect(new SecretStore().mask(`${before}${form(name, value)} ${after}`)).not.toContain(value);
    }),
  );
});

test("the prefix tree finds what a plain search finds", async () => {
  const word = fc.stringMatching(/^[ab]{4,8}$/);
  await holds(
    fc.property(fc.uniqueArray(word), fc.stringMatching(/^[ab]{0,40}$/), (keys, text) => {
      const tree = new PrefixTree();
      for (const key of keys) tree.add(key, key);
      const found = [...tree.matches(text, Infinity)].map(({ value, start }) => `${start} ${value}`);
      const expected = [...text].flatMap((_, at) =>
        keys.flatMap((key) => (text.startsWith(key, at) ? `${at} ${key}` : [])),
      );
      expect(found.sort()).toEqual(expected.sort());
    }),
  );
});
