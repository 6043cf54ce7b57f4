import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { Failure } from "../../lib/base/failure.ts";
import { resolveLinks } from "../../lib/base/files.ts";
import { type FileAccess, uploadableFiles } from "../../lib/policy/files.ts";
import { MASK, maskSecrets } from "../../lib/secrets/redact.ts";
import { SECRET_PREFIX } from "../../lib/settings/variables.ts";

/**
 * What a run fills its placeholders with. The secrets come with the call, and the daemon has no others: whoever can
 * choose the steps and see the page could read any secret that they type.
 */
export class Placeholders {
  readonly #secrets: Map<string, string>;
  readonly #access: FileAccess;

  constructor(access: FileAccess, secrets: Record<string, string>) {
    this.#access = access;
    this.#secrets = new Map(Object.entries(secrets));
  }

  get hasSecrets(): boolean {
    return this.#secrets.size > 0;
  }

  secret(name: unknown): string {
    if (typeof name !== "string" || !/^[A-Z\d_]{1,100}$/.test(name)) {
      const next = `Write a name such as PASSWORD, and put the secret itself in ${SECRET_PREFIX}PASSWORD.`;
      throw new Failure("invalid_argument", "A secret's name has only capitals, digits and _.", next);
    }
    const value = this.#secrets.get(name);
    if (value) return value;
    const next = `If you know it, pass secrets: {${name}: …}. Otherwise the user can set ${SECRET_PREFIX}${name} and run: lattices browser replay FILE`;
    throw new Failure("not_found", `The secret ${name} is not given.`, next);
  }

  /** A bare name is sought in each allowed folder; a path is taken as it is. */
  file(given: unknown): unknown {
    if (typeof given !== "string") return given;
    const access = this.#access;
    return uploadableFiles([basename(given) === given ? seek(given, access) : given], access)[0];
  }

  /** Any data without the secrets, in the forms that messages and addresses give them. */
  mask<T>(data: T): T {
    const forms = [...this.#secrets.values()].filter(Boolean).flatMap((secret) => {
      const inQuery = new URLSearchParams({ _: secret }).toString().slice(2);
      return [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret.toWellFormed()), inQuery];
    });
    forms.sort((a, b) => b.length - a.length);
    const masked = (_key: string, value: unknown): unknown =>
      typeof value === "string" ? forms.reduce(maskCutShort, maskSecrets(value, forms)) : value;
    return JSON.parse(JSON.stringify(data, masked)) as T;
  }
}

/** A message shortens what it quotes, and may leave only the start of a secret. */
function maskCutShort(text: string, secret: string): string {
  return text.replace(/[^…]*…|[^…]+$/g, (part) => {
    for (let length = Math.min(secret.length, part.length); length >= 4; length--)
      if (part.endsWith(`${secret.slice(0, length)}…`)) return part.slice(0, -length - 1) + MASK;
    return part;
  });
}

function seek(name: string, { workingFolder, uploadRoots, sessionFolder }: FileAccess): string {
  const folders = [...(workingFolder ? [workingFolder] : []), ...uploadRoots, sessionFolder];
  const paths = folders.map((folder) => join(folder, name)).filter((path) => existsSync(path));
  const [path, rival] = new Map(paths.map((one) => [resolveLinks(one), one])).values();
  if (path && rival)
    throw new Failure("ambiguous", `${name} could be ${path} or ${rival}.`, "Write the whole path in the step.");
  if (path) return path;
  const next = "Put it there, or allow its folder with LATTICES_UPLOAD_ROOTS.";
  throw new Failure("not_found", `There is no file ${name} in ${folders.join(" or ")}.`, next);
}
