import { Failure } from "../base/failure.ts";
import type { Size } from "../page-api/types.ts";

const MAX_PIXELS = 40_000_000;

/** From the header alone, so that a picture that is too large is refused before it is unpacked. */
export function sizeOf(png: Buffer, what: string): Size {
  if (png.length < 24 || png.toString("latin1", 1, 4) !== "PNG") throw notPng(what);
  const size = { width: png.readUInt32BE(16), height: png.readUInt32BE(20) };
  if (size.width * size.height <= MAX_PIXELS) return size;
  const message = `${what} is ${size.width} by ${size.height}; up to ${MAX_PIXELS / 1e6} million pixels are compared.`;
  throw new Failure("limit_exceeded", message, "Compare the viewport, or one element.");
}

export function notPng(what: string, cause?: unknown): Failure {
  const next = "Pass the outputPath of an earlier screenshot.";
  return new Failure("invalid_argument", `${what} is not a whole PNG file.`, next, { cause });
}
