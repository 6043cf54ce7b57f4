import { copyFile, mkdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { errorCode, namingDisk } from "../../../lib/base/failure.ts";

/** Leaves room for a number within the 255 bytes of the usual file systems. */
const MAX_STEM_BYTES = 200;

/** A name that a server chose, as a stem and an extension that are one visible file on any system. */
export function safeName(suggested: string): [stem: string, extension: string] {
  const plain = suggested
    .toWellFormed()
    .replace(/[\p{Cc}\p{Bidi_Control}/\\:*?"<>|]/gu, "_")
    .replace(/^[.\s]+/, "")
    .replace(/^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))/i, "_");
  const extension = /(?:\.tar)?\.[a-z\d]{1,12}$/i.exec(plain)?.[0] ?? "";
  const stem = plain.slice(0, plain.length - extension.length);
  const { read } = new TextEncoder().encodeInto(stem, new Uint8Array(MAX_STEM_BYTES));
  return [stem.slice(0, read).replace(/[.\s]+$/, "") || "download", extension];
}

/** Moves a file into a folder under the first free form of its name, and returns its new path. */
export async function moveInto(folder: string, source: string, suggested: string): Promise<string> {
  const path = await reserve(folder, safeName(suggested));
  try {
    // `rename` cannot leave a disk.
    await rename(source, path).catch(() => copyFile(source, path).then(() => rm(source)));
    return path;
  } catch (error) {
    await rm(path, { force: true });
    throw namingDisk(error, folder);
  }
}

async function reserve(folder: string, [stem, extension]: [string, string]): Promise<string> {
  await mkdir(folder, { recursive: true });
  for (let number = 0; ; number++) {
    const path = join(folder, `${stem}${number ? ` (${number})` : ""}${extension}`);
    try {
      await writeFile(path, "", { flag: "wx" });
      return path;
    } catch (error) {
      if (errorCode(error) !== "EEXIST") throw error;
    }
  }
}
