import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { Failure } from "../../lib/base/failure.ts";
import { resolveLinks } from "../../lib/base/files.ts";
import { type FileAccess, uploadableFiles } from "../../lib/policy/files.ts";
import { SECRET_PREFIX } from "../../lib/settings/variables.ts";

/**
 * What a run fills its placeholders with. These secrets belong to no site, as the vault's do, so they come with the call:
 * whoever can choose the steps could have any page receive them.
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
