import { createReadStream, statSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { Failure } from "../../../lib/base/failure.ts";
import type { CookieFile } from "./file-entry.ts";
import { parseCookieJson } from "./json-file.ts";
import { parseNetscape } from "./netscape-file.ts";

const MAX_FILE_BYTES = 20 * 1024 * 1024;
const CODE_FENCE = /^```\w*$/gm;

/** Reads a Netscape cookies.txt, a Playwright storage state or a Cookie-Editor export, whatever its name. */
export async function readCookieFile(path: string): Promise<CookieFile> {
  const stat = statSync(path, { throwIfNoEntry: false });
  if (!stat || stat.isDirectory()) {
    const next = "Name an exported cookie file, or give a browser's folder as --user-data-dir.";
    throw new Failure("not_found", `${path} ${stat ? "is a folder" : "does not exist"}.`, next);
  }
  // A pipe has no size, so the read is bounded too.
  const bytes = stat.size > MAX_FILE_BYTES ? undefined : await buffer(createReadStream(path, { end: MAX_FILE_BYTES }));
  if (!bytes || bytes.length > MAX_FILE_BYTES) {
    throw new Failure("limit_exceeded", `${path} is larger than 20 MB.`, "Export only the sites that you need.");
  }
  const text = legacyHookDecode(bytes).replace(/\r\n?/g, "\n").replace(CODE_FENCE, "");
  // Errors never quote the file, which is full of secrets.
  const fail = (line: number, problem: string): never => {
    const next = "Correct that line, or export the cookies again as cookies.txt or JSON. Nothing was imported.";
    throw new Failure("invalid_argument", `${path}, line ${line}: ${problem}.`, next);
  };
  if (!text.trim()) fail(1, "the file is empty");
  if (text.startsWith("SQLite format")) fail(1, "this is a browser's own store; give its folder as --user-data-dir");
  return /^\s*(?:\{|\/[/*]|\[(?![\da-f]*:))/.test(text) ? parseCookieJson(text, fail) : parseNetscape(text, fail);
}
