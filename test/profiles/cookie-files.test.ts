import { expect, test } from "bun:test";
import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readCookieFile } from "../../profiles/cookies/files/cookie-file.ts";
import { failureOf } from "../support/identities.ts";
import { scratchFolder } from "../support/scratch.ts";

const path = join(scratchFolder(), "cookies");

function read(content) {
  writeFileSync(path, content);
  return readCookieFile(path);
}

const COOKIES = [
  { domain: ".shop.test", name: "sid", value: "s3cr3t é", path: "/", secure: true, httpOnly: true, expires: 4e9 },
  { domain: "shop.test", name: "empty", value: "", path: "/cart", secure: false, httpOnly: false },
];
const NETSCAPE = `# Netscape HTTP Cookie File

#HttpOnly_.shop.test\tTRUE\t/\tTRUE\t4000000000\tsid\ts3cr3t é
shop.test\tFALSE\t/cart\tFALSE\t0\tempty\t
`;
const PLAYWRIGHT = JSON.stringify(
  { cookies: COOKIES.map((cookie) => ({ expires: -1, ...cookie })), origins: [] },
  null,
  2,
);
const EDITOR = JSON.stringify(
  COOKIES.map(({ expires, ...cookie }) => ({
    ...cookie,
    expirationDate: expires,
    session: !expires,
    hostOnly: !expires,
    sameSite: null,
    storeId: null,
  })),
  null,
  2,
);

test.each([
  ["cookies.txt", NETSCAPE],
  ["Windows line ends and a byte order mark", `\ufeff${NETSCAPE.replaceAll("\n", "\r\n")}`],
  ["PowerShell's UTF-16", Buffer.from(`\ufeff${NETSCAPE}`, "utf16le")],
  ["tabs pasted as spaces", NETSCAPE.replaceAll("\t", "    ")],
  ["trimmed and indented lines", NETSCAPE.replace(/\t$/m, "").replace(/^/gm, "  ")],
  ["Python's empty expiry", NETSCAPE.replace("\t0\t", "\t\t")],
  [
    "milliseconds, wget's port and small letters",
    NETSCAPE.replace("000\t", "000000\t").replace("test\tFALSE", "TEST:8080\tfalse"),
  ],
  ["Chrome's own clock", NETSCAPE.replace("4000000000", "15644473600000000")],
  ["a storage state", PLAYWRIGHT],
  ["Cookie-Editor's JSON", EDITOR],
  ["JSON pasted with its code fence", `\`\`\`json\n${EDITOR}\n\`\`\`\n`],
  ["JSON edited by hand", `// mine\n${EDITOR.replace(/\}\n\]/, "},\n]")}`],
])("%s gives the same cookies", async (_form, content) => {
  expect((await read(content)).cookies).toEqual(COOKIES);
});

test("SameSite and partitions are read in both spellings", async () => {
  const partitionKey = { topLevelSite: "https://top.test", hasCrossSiteAncestor: false };
  const { cookies } = await read(
    JSON.stringify([
      { ...COOKIES[0], sameSite: "no_restriction", partitionKey },
      { ...COOKIES[0], sameSite: "None", partitionKey: "https://top.test", _crHasCrossSiteAncestor: false },
    ]),
  );
  expect(cookies).toEqual(Array(2).fill({ ...COOKIES[0], sameSite: "None", partitionKey }));
});

test.each([
  [`${NETSCAPE}sid=s3cr3t; other=1`, "line 5: a cookies.txt line has 7 fields"],
  [NETSCAPE.replace("4000000000", "4E+09"), "line 3: the fifth field"],
  [NETSCAPE.replace("FALSE", "s3cr3t"), "line 4: the second and fourth"],
  [Buffer.from(NETSCAPE, "latin1"), "line 3: the text is not UTF-8"],
  [EDITOR.replace('"s3cr3t é"', "s3cr3t"), "line 5: this is not valid JSON"],
  [EDITOR.replace('"name": "empty",', ""), 'line 15: "name" is missing'],
  [PLAYWRIGHT.replace(".shop.test", "s3cr3t!"), "line 3: the domain"],
  ['{"version": 2, "data": "s3cr3t"}', "encrypted export"],
  [EDITOR.replace('"sameSite": null', '"sameSite": "Stricter"'), 'line 2: "sameSite" is not'],
  ["\n", "the file is empty"],
  ["[".repeat(200_000), "line 1"],
])("a bad line is named by its number, and never quoted: %#", async (content, problem) => {
  const failure = await failureOf(() => read(content));
  expect(failure.message).toContain(problem);
  expect(JSON.stringify(failure)).not.toContain("s3cr3t");
});

test("a file over 20 MB is refused", async () => {
  writeFileSync(path, "");
  truncateSync(path, 20 * 1024 * 1024 + 1);
  expect((await failureOf(() => readCookieFile(path))).error).toBe("limit_exceeded");
});
