import { closeSync, lstatSync, openSync, readSync, statSync } from "node:fs";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { expandHome } from "../base/desktop.ts";
import { Failure } from "../base/failure.ts";
import { isWithin, resolveLinks } from "../base/files.ts";

const MAX_UPLOAD_BYTES = 10 * 1024 * 1024;
const SECRET_NAME =
  /^(?:id_(?:rsa|dsa|ecdsa|ed25519)\w*|credentials(?:\.\w+)?|secrets|secrets?\.(?:json|ya?ml|toml)|client_secret.*\.json|service[-_]account.*\.json|kubeconfig|.*\.tfstate|known_hosts|authorized_keys|cookies(?:\.sqlite|\.txt)?|login data|logins\.json|key4\.db|.*\.(?:env|pem|key|p12|pfx|ppk|kdbx|keychain(?:-db)?|jks))$/i;

/** These hold credentials wherever they lie, so not even a root inside one opens it. */
const SECRET_FOLDER = /(?:^|[/\\])\.(?:ssh|aws|gnupg|kube|docker|azure|password-store)(?:[/\\]|$)/i;
/** What macOS and Windows hide without a dot. */
const HIDDEN_IN_HOME = ["Library", "AppData"];
const PRIVATE_KEY = /^\s*(?:-----BEGIN [A-Z\d ]*PRIVATE KEY|PuTTY-User-Key-File-)/;

/** Where one session may read and write. */
export interface FileAccess {
  sessionFolder: string;
  uploadRoots: readonly string[];
  downloadRoots: readonly string[];
  /** A terminal command's working directory. */
  workingFolder: string | undefined;
  userHome: string;
  /** LATTICES_HOME, which holds the identities and the settings. */
  stateFolder: string;
}

export type Direction = "upload" | "download";

/** The real location of `path`, if the session may use it. Links are resolved first, so none leads out of a root. */
export function allowedPath(path: string, direction: Direction, access: FileAccess): string {
  const { sessionFolder, workingFolder, userHome } = access;
  const given = resolve(workingFolder ?? sessionFolder, expandHome(path, userHome));
  const real = resolveLinks(given);
  const ownFolder = resolveLinks(sessionFolder);
  const working =
    workingFolder && !isWithin(resolveLinks(workingFolder), resolveLinks(userHome)) ? [workingFolder] : [];
  const roots = [ownFolder, ...[...access[`${direction}Roots`], ...working].map(resolveLinks)].filter((root) =>
    isWithin(root, real),
  );
  const refuse = (problem: string): Failure => {
    const next = `Use this session's folder, ${sessionFolder}, or have the user run: lattices config set ${direction}_roots FOLDER (or set LATTICES_${direction.toUpperCase()}_ROOTS).`;
    return new Failure("policy_denied", `${path} ${problem}.`, next);
  };
  if (path.includes("\0") || (path.split(/[/\\]/).includes("..") && !workingFolder)) throw refuse('has a ".." in it');
  if (roots.length === 0)
    throw refuse(`is outside the folders allowed for ${direction === "upload" ? "reading" : "writing"}`);
  if (isWithin(resolveLinks(access.stateFolder), real) && !isWithin(ownFolder, real))
    throw refuse("is part of lattices' own state");
  // A link that leads nowhere yet would be followed by the write.
  if (lstatSync(real, { throwIfNoEntry: false })?.isSymbolicLink()) throw refuse("is a link that leads nowhere");
  const isClean = (root: string): boolean =>
    !relative(root, real)
      .split(sep)
      .some((segment) => segment.startsWith(".") || SECRET_NAME.test(segment));
  const hiddenAbove = HIDDEN_IN_HOME.map((name) => resolveLinks(join(userHome, name))).find((at) => isWithin(at, real));
  const opens = (root: string): boolean => isClean(root) && (!hiddenAbove || isWithin(hiddenAbove, root));
  if (!roots.some(opens) || SECRET_FOLDER.test(real))
    throw refuse("is hidden or looks like a secret, which no setting allows");
  return real;
}

/** A file that the session may read. */
export function readableFile(path: string, access: FileAccess): { path: string; size: number } {
  const real = allowedPath(path, "upload", access);
  const stats = statSync(real, { throwIfNoEntry: false });
  if (stats?.isFile()) return { path: real, size: stats.size };
  if (stats?.isDirectory()) throw new Failure("invalid_argument", `${path} is a folder.`, "Name the files in it.");
  const where = isAbsolute(path) ? "" : ` in ${access.workingFolder ?? access.sessionFolder}`;
  throw new Failure("not_found", `There is no file ${path}${where}.`, "Check the path.");
}

/** The real paths of files that the session may hand to a page. */
export function uploadableFiles(paths: readonly string[], access: FileAccess): string[] {
  return paths.map((given) => {
    const { path, size } = readableFile(given, access);
    if (PRIVATE_KEY.test(openingOf(path)))
      throw new Failure("policy_denied", `${given} is a private key, which no setting allows.`, "Use another file.");
    if (size <= MAX_UPLOAD_BYTES) return path;
    const message = `${given} has ${size} bytes; a file may have 10 MiB (${MAX_UPLOAD_BYTES}).`;
    throw new Failure("limit_exceeded", message, "Use a smaller file.");
  });
}

function openingOf(path: string): string {
  const [file, bytes] = [openSync(path, "r"), new Uint8Array(256)];
  try {
    return new TextDecoder().decode(bytes.subarray(0, readSync(file, bytes)));
  } finally {
    closeSync(file);
  }
}

/** A place where the session may write a file. No file is overwritten unasked. */
export function writableFile(path: string, access: FileAccess, overwrite = false): string {
  const real = allowedPath(path, "download", access);
  const existing = statSync(real, { throwIfNoEntry: false });
  if (!existing || (overwrite && existing.isFile())) return real;
  const next = existing.isFile()
    ? "Choose another name, or pass overwrite: true."
    : `Name a file, such as ${join(path, "page")}.`;
  throw new Failure("policy_denied", `${path} already exists.`, next);
}
