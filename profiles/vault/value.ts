import { Failure } from "../../lib/base/failure.ts";
import type { FailureCode } from "../../lib/base/failure-codes.ts";

const MAX_VALUE_BYTES = 16_384;

/** Reads a stream as text, and stops as soon as it is too long for a secret. `origin` begins an error's sentence. */
export async function readValue(stream: AsyncIterable<Uint8Array>, origin: string, code: FailureCode): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of stream) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > MAX_VALUE_BYTES) throw tooLong(origin);
  }
  // Windows PowerShell writes files in UTF-16, with this mark.
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Failure(code, `${origin} is not UTF-8 text.`, "Convert it to UTF-8.");
  }
}

/** `text` without one line ending, if a field can hold it. */
export function checkedValue(text: string, origin: string, code: FailureCode): string {
  const value = text.replace(/\r?\n$/, "");
  if (value === "") throw new Failure(code, `${origin} is empty.`, "Give the secret as one line of text.");
  if (Buffer.byteLength(value) > MAX_VALUE_BYTES) throw tooLong(origin);
  if (/[\r\n\0]/.test(value)) {
    const next = "Give the secret alone, as one line of text; `| head -n 1` keeps the first.";
    throw new Failure(code, `${origin} has several lines or a null character, which no field can hold.`, next);
  }
  return value;
}

function tooLong(origin: string): Failure {
  return new Failure("limit_exceeded", `${origin} is longer than ${MAX_VALUE_BYTES} bytes.`, "Give the secret alone.");
}
