import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { maskSecrets, maskUrl, redactText, redactUrl } from "../../../lib/secrets/redact.ts";
import { holds, textOf } from "./holds.ts";

const secret = fc.stringMatching(/^Zq[A-Za-z0-9]{10,30}$/);
const name = fc.constantFrom("token", "access_token", "apiKey", "password", "X-Amz-Signature", "user[password]", "sid");
const path = textOf(["/", "docs", "cart", "-", "%20"], 8);
const pairs = textOf(["page=2&", "q=red+lamp&", "flag&", "empty=&"], 3);
const prose = textOf(["Failed ", "to load ", "(", ") ", "é ", "\n", '"', ": "], 5);

const address = fc
  .record({ secret, name, path, pairs, place: fc.constantFrom("query", "fragment", "login", "route") })
  .map(({ secret, name, path, pairs, place }) => {
    const pair = `${pairs}${name}=${secret}&${pairs}`;
    const tail = { query: `?${pair}`, fragment: `#${pair}`, route: `#/in?${pair}`, login: "" }[place];
    return { secret, url: `https://${place === "login" ? `ada:${secret}@` : ""}shop.test/${path}${tail}` };
  });

test("a credential in an address is shown nowhere, and the host always is", async () => {
  await holds(
    fc.property(address, prose, prose, ({ secret, url }, before, after) => {
      for (const shown of [maskUrl(url), redactUrl(url), redactText(`${before}${url} ${after}`)]) {
        expect(shown).not.toContain(secret);
        expect(shown).toContain("https://shop.test/");
      }
    }),
  );
});

test("a page's address without credentials is left as it is", async () => {
  await holds(
    fc.property(path, pairs, (path, pairs) => {
      const url = `https://shop.test/${path}?${pairs}end#top`;
      expect(maskUrl(url)).toBe(url);
    }),
  );
});

test("a named credential in free text is masked", async () => {
  const forms = [(n, s) => `${n}=${s}`, (n, s) => `{"${n}":"${s}"}`, (n, s) => `${n}: "${s}"`, (_, s) => `Bearer ${s}`];
  const plainName = name.filter((text) => !text.includes("["));
  await holds(
    fc.property(fc.constantFrom(...forms), plainName, secret, prose, prose, (form, name, secret, before, after) => {
      expect(redactText(`${before}${form(name, secret)} ${after}`)).not.toContain(secret);
    }),
  );
});

test("nothing of a known secret is left, even where one secret holds another", async () => {
  await holds(
    fc.property(secret, secret, fc.boolean(), (first, rest, shortFirst) => {
      const secrets = shortFirst ? [first, first + rest] : [first + rest, first];
      expect(maskSecrets(`is ${first}${rest}, or ${first}`, secrets)).toBe("is ***, or ***");
    }),
  );
});
