import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { parseSite } from "../../../profiles/vault/site.ts";
import { fitsUrl } from "../../../profiles/vault/vault.ts";
import { holds, textOf } from "./holds.ts";

const fits = (site, url) => fitsUrl({ site: parseSite(site) }, url);
const label = fc.stringMatching(/^[a-w][a-z\d]{0,6}$/);
const host = fc.array(label, { minLength: 1, maxLength: 3 }).map((labels) => `${labels.join(".")}.example`);
const port = fc.integer({ min: 1, max: 65535 });

test("a secret fits its own host over HTTPS, on any port unless it names one", () => {
  holds(
    fc.property(host, port, port, (site, own, other) => {
      expect(fits(site.toUpperCase(), `https://${site}:${other}/a?b#c`)).toBe(true);
      expect(fits(`${site}:${own}`, `https://${site}:${own}`)).toBe(true);
      expect(fits(`${site}:${own}`, `https://${site}:${other}`)).toBe(own === other);
      expect(fits(`${site}:${own}`, `https://${site}`)).toBe(own === 443);
    }),
  );
});

test("it fits no relative, look-alike or other scheme", () => {
  holds(
    fc.property(host, label, (site, word) => {
      const hosts = [`${word}.${site}`, word + site, site + word, `${site}.${word}`, `${site}.`, `${site}@${word}`];
      hosts.push(site.slice(site.indexOf(".") + 1), site.replace("e", "е"), `${word}/${site}`, `${word}\\@${site}`);
      const schemes = ["http://", "wss://", "ftp://", "blob:https://", "view-source:https://", "data:,https://", ""];
      const urls = [...hosts.map((other) => `https://${other}/`), ...schemes.map((scheme) => scheme + site)];
      expect(urls.filter((url) => fits(site, url))).toEqual([]);
    }),
  );
});

test("whatever fits has the site's origin", () => {
  const pieces = ["a.example", "b.example", "@", ".", "/", "\\", ":443", ":8", "#", "?", "%2e", "\t"];
  holds(
    fc.property(textOf(pieces, 5), (rest) => {
      const url = `https://${rest}`;
      expect(fits("a.example:443", url)).toBe(URL.parse(url)?.origin === "https://a.example");
    }),
    3000,
  );
});

test("plain HTTP fits on loopback alone", () => {
  const overHttp = (site) => fits(site, `http://${site}/`);
  const loopback = ["localhost", "app.localhost:80", "127.0.0.1:3000", "127.9.8.7", "[::1]"];
  const others = ["localhost.example", "127.0.0.1.example", "127.example", "notlocalhost", "10.0.0.1", "0.0.0.0"];
  expect([...loopback, ...others].filter(overHttp)).toEqual(loopback);
  expect(fits("localhost", "http://127.0.0.1/")).toBe(false);
});
