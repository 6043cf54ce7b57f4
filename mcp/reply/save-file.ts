import { mkdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { errorCode } from "../../lib/base/failure.ts";
import { writeAtomically, writeNewFile } from "../../lib/base/files.ts";
import { writableFile } from "../../lib/policy/files.ts";
import { maskData, maskPdf } from "../../lib/secrets/mask.ts";
import type { SecretStore } from "../../lib/secrets/store.ts";
import type { Session } from "../session/session.ts";

/** Bare bytes are an image, or have been masked in a worker. */
type Content = Uint8Array | { json: object } | { pdf: Buffer };

export interface Destination {
  path?: string;
  overwrite?: boolean;
}

/**
 * Checks where a tool's file may go before the work is done, and returns the function that writes it and gives its
 * path. Without a path it goes to the session's folder, under `name` with the first free number.
 */
export function fileSaver(
  { session, caller }: { session: Session; caller: { workingFolder?: string } },
  { path, overwrite }: Destination,
  name: `${string}.${string}`,
): (given: Content) => string {
  const asked = path === undefined ? undefined : writableFile(path, session.fileAccess(caller), overwrite);
  return (given) => {
    const content = masked(given, session.secrets);
    if (asked) {
      mkdirSync(dirname(asked), { recursive: true });
      if (overwrite) writeAtomically(asked, content, statSync(asked, { throwIfNoEntry: false })?.mode ?? 0o666);
      else writeNewFile(asked, content);
      return asked;
    }
    const numbers = session.feature(FileNumbers);
    for (;;) {
      const numbered = join(session.folder, name.replace(".", `-${++numbers.last}.`));
      try {
        writeNewFile(numbered, content);
        return numbered;
      } catch (error) {
        if (errorCode(error) !== "EEXIST") throw error;
      }
    }
  };
}

function masked(content: Content, secrets: SecretStore): string | Uint8Array {
  if ("json" in content) return JSON.stringify(maskData(content.json, secrets), null, 1);
  return "pdf" in content ? maskPdf(content.pdf, secrets) : content;
}

class FileNumbers {
  last = 0;
}
