import { TOTP, URI } from "otpauth";
import type { Deadline } from "../../lib/base/deadline.ts";
import { Failure } from "../../lib/base/failure.ts";
import type { FailureCode } from "../../lib/base/failure-codes.ts";

/** A code with less life than this may expire before the form is sent. */
const MIN_LIFE_MS = 3000;
/** What a call needs after the wait, to type the code. */
const FILL_RESERVE_MS = 1000;
/** A code that was given by mistake can be valid base32, but is no longer than this. */
const MAX_CODE_BYTES = 5;

/** Takes a base32 seed as sites show it, or an otpauth:// URL. */
export function parseSeed(seed: string, name: string, code: FailureCode): TOTP {
  const generator = generatorOf(seed.trim());
  if (generator instanceof TOTP && generator.secret.bytes.length > MAX_CODE_BYTES) return generator;
  throw new Failure(
    code,
    `The value for "${name}" is not a TOTP seed.`,
    "Give the setup key that the site shows beside its QR code (letters, and digits 2 to 7) or the otpauth://totp/ URL, not a code.",
  );
}

function generatorOf(seed: string): unknown {
  try {
    return /^otpauth:/i.test(seed) ? URI.parse(seed) : new TOTP({ secret: seed.replace(/[\s-]/g, "") });
  } catch {
    // The library's errors quote parts of the seed.
    return undefined;
  }
}

export async function currentCode(seed: string, name: string, deadline: Deadline): Promise<string> {
  const totp = parseSeed(seed, name, "invalid_config");
  const timestamp = Date.now();
  const lifeMs = totp.remaining({ timestamp });
  if (lifeMs >= MIN_LIFE_MS || deadline.remainingMs < lifeMs + FILL_RESERVE_MS) return totp.generate({ timestamp });
  deadline.waitingFor = "the next one-time code";
  await deadline.sleep(lifeMs);
  // A timer can fire a little early.
  return totp.generate({ timestamp: Math.max(Date.now(), timestamp + lifeMs) });
}
