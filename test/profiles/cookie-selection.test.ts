import { describe, expect, test } from "bun:test";
import { mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { everydayFolders, PRODUCTS } from "../../lib/products/products.ts";
import { isGoogleAccountCookie, Selection } from "../../profiles/cookies/import/selection.ts";
import { chooseSource, describeSource, findSources } from "../../profiles/cookies/sources/find.ts";
import { parseDomains } from "../../profiles/identity/domains.ts";
import { failureOf } from "../support/identities.ts";
import { scratchFolder } from "../support/scratch.ts";

describe("domains", () => {
  test.each([
    ["https://GitHub.com/x?y#z", ["github.com"]],
    [".github.com, github.com.", ["github.com"]],
    [" a.com ,b.com c.com,", ["a.com", "b.com", "c.com"]],
    ["Bücher.de", ["xn--bcher-kva.de"]],
    ["localhost:3000,127.0.0.1,[::1]:80", ["localhost", "127.0.0.1", "[::1]"]],
    ["me.github.io", ["me.github.io"]],
  ])("%p is read as typed", (typed, domains) => expect(parseDomains([typed])).toEqual(domains));

  test.each([
    [["com"], [], "public suffix"],
    [[".co.uk"], [], "public suffix"],
    [["github.io"], [], "public suffix"],
    [["*"], [], "wildcard"],
    [["*.github.com"], [], "wildcard"],
    [[], ["*"], "wildcard"],
    [["a..com"], [], "not a domain"],
    [[" , "], [""], "allowlist"],
  ])("%p with %p is refused", async (domains, only, cause) => {
    expect((await failureOf(() => new Selection(domains, only))).message).toContain(cause);
  });

  const jar = ["github.com:a", ".github.com:b", "gist.github.com:a", "evilgithub.com:a", ".com:c", "x.test:n:s"];
  test.each([
    [["github.com"], [], ["github.com:a", ".github.com:b", "gist.github.com:a"]],
    [["gist.github.com"], [], [".github.com:b", "gist.github.com:a"]],
    [["github.com"], ["b, c"], [".github.com:b"]],
    [[], ["https://Gist.github.com:a", ".github.com:b"], [".github.com:b", "gist.github.com:a"]],
    [[], ["n:s"], ["x.test:n:s"]],
    [[], ["com:a"], []],
    [["test"], [], []],
  ])("%p with %p picks %p", (domains, only, picked) => {
    const { matches } = new Selection(domains, only);
    expect(jar.filter((id) => matches({ domain: id.split(":")[0], name: id.replace(/^.*?:/, "") }))).toEqual(picked);
  });

  test.each([
    [".google.co.uk", "SAPISID", true],
    [".youtube.com", "__Secure-3PSIDTS", true],
    ["accounts.google.com", "ACCOUNT_CHOOSER", true],
    [".youtube.com", "PREF", false],
    ["google.shop.com", "SID", false],
  ])("%s:%s is a Google account cookie: %p", (domain, name, expected) => {
    expect(isGoogleAccountCookie({ domain, name })).toBe(expected);
  });
});

describe("sources", () => {
  const desktop = { platform: "linux", home: scratchFolder(), env: {} };
  const put = (path, content = "", age = 0) => {
    const file = join(desktop.home, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    utimesSync(file, 1e9 - age, 1e9 - age);
  };
  const state = (last_used, info_cache) => JSON.stringify({ profile: { last_used, info_cache } });
  put(
    ".config/google-chrome/Local State",
    state("Profile 1", { Default: { name: "Zoé" }, "Profile 1": { name: "Work" } }),
  );
  put(".config/google-chrome/Default/Cookies");
  put(".config/google-chrome/System Profile/Cookies");
  for (const file of ["Cookies", "Network/Cookies", "Network/NetworkDataMigrated"]) {
    put(`.config/google-chrome/Profile 1/${file}`, "", 1);
  }
  put(".config/chromium/Local State", "{ damaged");
  put(".config/chromium/Default/Cookies", "", 2);
  put("snap/chromium/common/chromium/Default/Cookies", "", 3);
  put(".mozilla/firefox/profiles.ini", "[InstallA]\nDefault=b.work\n\n[Profile0]\nName=work\nPath=b.work\n");
  put(".mozilla/firefox/b.work/cookies.sqlite", "", 4);

  test("are listed with the last used first", () => {
    expect(findSources({}, desktop).sources.map(describeSource)).toEqual([
      'chrome "Profile 1" (Work)',
      'chromium "Default"',
      'chromium-snap "Default"',
      'firefox "b.work" (work)',
      'chrome "Default" (Zoé)',
    ]);
  });

  test.each([
    [{}, "google-chrome/Profile 1/Network/Cookies"],
    [{ source: " zoe\u0301" }, "google-chrome/Default/Cookies"],
    [{ source: "work", browser: "Firefox" }, "b.work/cookies.sqlite"],
    [{ source: "Default", browser: "Google Chrome" }, "google-chrome/Default/Cookies"],
    [{ source: "Default", browser: "chromium-snap" }, "common/chromium/Default/Cookies"],
    [{ userDataDir: join(desktop.home, ".config/google-chrome/Default") }, "google-chrome/Default/Cookies"],
  ])("%p names one", (query, store) => expect(chooseSource(query, desktop).store).toEndWith(store));

  test("a name that fits several, or none, lists the choices", async () => {
    expect(await failureOf(() => chooseSource({ source: "Work" }, desktop))).toMatchObject({
      error: "ambiguous",
      choices: ['chrome "Profile 1" (Work)', 'firefox "b.work" (work)'],
    });
    expect((await failureOf(() => chooseSource({ source: "../x" }, desktop))).choices).toHaveLength(5);
    expect((await failureOf(() => chooseSource({ browser: "brave" }, desktop))).error).toBe("not_found");
    expect((await failureOf(() => chooseSource({ browser: "lynx" }, desktop))).next).toContain("vivaldi");
  });

  test("have their places on macOS and Windows", () => {
    const edge = PRODUCTS.find(({ id }) => id === "edge");
    expect(everydayFolders(edge, { platform: "darwin", home: "/Users/a", env: {} })).toEqual([
      "/Users/a/Library/Application Support/Microsoft Edge",
    ]);
    expect(everydayFolders(edge, { platform: "win32", home: "C:\\Users\\a", env: {} })).toEqual([
      "C:\\Users\\a\\AppData\\Local\\Microsoft\\Edge\\User Data",
    ]);
  });
});
