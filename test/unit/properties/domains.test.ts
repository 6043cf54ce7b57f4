import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { Selection } from "../../../profiles/cookies/import/selection.ts";
import { parseDomains } from "../../../profiles/identity/domains.ts";
import { holds } from "./holds.ts";

const SUFFIXES = ["com", "co.uk", "github.io"];
const labels = (minLength) => fc.array(fc.constantFrom("shop", "myshop", "shop-x", "www"), { minLength, maxLength: 3 });
const host = (minLength) =>
  fc.tuple(labels(minLength), fc.constantFrom(...SUFFIXES)).map(([own, suffix]) => [...own, suffix].join("."));

function isAtOrBelow(lower, upper) {
  const [low, high] = [lower, upper].map((name) => name.split(".").reverse());
  return high.every((label, index) => low[index] === label);
}

test("a domain takes its own cookies, its subdomains', and those that it would be sent, and no others", async () => {
  await holds(
    fc.property(host(1), host(0), fc.boolean(), (named, cookieHost, shared) => {
      const sentToNamed = shared && isAtOrBelow(named, cookieHost) && !SUFFIXES.includes(cookieHost);
      const cookie = { domain: shared ? `.${cookieHost}` : cookieHost, name: "id" };
      expect(new Selection([named]).matches(cookie)).toBe(isAtOrBelow(cookieHost, named) || sentToNamed);
    }),
    2000,
  );
});

test("however a domain is typed it means the same, and a public suffix is refused", async () => {
  const before = fc.constantFrom("", " ", ".", "https://", "HTTP://");
  const after = fc.constantFrom("", ".", "/", ":8443", "/login?next=a.com", ",\n");
  await holds(
    fc.property(host(0), before, after, fc.boolean(), (named, prefix, suffix, shouted) => {
      const typed = [prefix + (shouted ? named.toUpperCase() : named) + suffix];
      if (SUFFIXES.includes(named)) expect(() => parseDomains(typed)).toThrow("public suffix");
      else expect(parseDomains(typed)).toEqual([named]);
    }),
  );
});
