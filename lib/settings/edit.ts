import { join, resolve } from "node:path";
import { type Document, isAlias, isMap, isNode, isScalar, isSeq } from "yaml";
import { Deadline } from "../base/deadline.ts";
import { currentDesktop, expandHome } from "../base/desktop.ts";
import { Failure } from "../base/failure.ts";
import { makePrivateFolder, resolveLinks, writeAtomically } from "../base/files.ts";
import { tryLock } from "../base/lock.ts";
import { formatWithComments } from "./comments.ts";
import { configPath, parseConfig, readConfigText } from "./config-file.ts";
import { isFolderList, isPath, keyPath, valueAt } from "./keys.ts";
import { checkSettings } from "./resolve.ts";
import { SEVERAL_FOLDERS, type SettingName } from "./schema.ts";

const LOCK_TIMEOUT_MS = 10_000;

/** On a list of folders, `set` adds, and `unset` with a value takes that one out. */
export interface Change {
  action: "set" | "unset";
  key: string;
  /** As the user typed it. */
  value?: string;
}

/** Makes all the changes or none, and keeps the file's comments. */
export async function editConfig(home: string, changes: readonly Change[]): Promise<void> {
  using _lock = await lockConfig(home);
  const path = configPath(home);
  const stored = readConfigText(path) ?? "";
  if (stored.includes("\ufffd"))
    throw new Failure("invalid_config", `${path} is not UTF-8 text, so saving would damage it.`, "Save it as UTF-8.");
  const before = stored.replace(/\r\n?/g, "\n");
  const { document } = parseConfig(path, before);
  if (!isMap(document.contents)) document.contents = document.createNode({});
  for (const change of changes) apply(document, change, home);
  if (isMap(document.contents) && !before.trimStart().startsWith("{")) document.contents.flow = false;
  const text = formatWithComments(document, before);
  // Validated after the edit, so that an invalid value can be corrected.
  checkSettings(parseConfig(path, text));
  writeAtomically(path, stored.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text);
}

async function lockConfig(home: string): Promise<Disposable> {
  const path = join(makePrivateFolder(join(home, "run")), "config.lock");
  using deadline = new Deadline(LOCK_TIMEOUT_MS);
  deadline.waitingFor = "another change to config.yaml";
  for (let attempt = 0; ; attempt++) {
    const lock = tryLock(path);
    if (lock) return lock;
    await deadline.backOff(attempt);
  }
}

function apply(document: Document, { action, key, value }: Change, home: string): void {
  const path = keyPath(key);
  const isShared = (node: unknown): boolean => isAlias(node) || (isNode(node) && node.anchor !== undefined);
  if (path.some((_name, depth) => isShared(document.getIn(path.slice(0, depth + 1), true)))) {
    const message = `${key} shares its value with another setting, through a YAML anchor.`;
    throw new Failure("invalid_config", message, `Edit ${configPath(home)} yourself.`);
  }
  if (action === "unset" && value === undefined) return void (document.hasIn(path) && document.deleteIn(path));
  if (!value?.trim())
    throw new Failure("invalid_argument", `No value is given for ${key}.`, `To clear it: lattices config unset ${key}`);
  if (isFolderList(key)) {
    if (action === "set" && SEVERAL_FOLDERS.test(value))
      throw new Failure("invalid_argument", `${value} is several folders.`, "Add them one at a time.");
    changeFolders(document, key, action, absolute(value), home);
  } else if (action === "unset") {
    throw new Failure("invalid_argument", `${key} is not a list of folders.`, `Run: lattices config unset ${key}`);
  } else put(document, path, parseValue(key, isPath(key, value) ? absolute(value) : value.trim()));
}

/** The user means a path relative to the working directory, but config.yaml's are relative to LATTICES_HOME. */
function absolute(typed: string): string {
  return resolve(expandHome(typed.trim(), currentDesktop().home));
}

/** The value as the schema reads it, so that a port is saved as a number. */
function parseValue(key: string, typed: string): unknown {
  const [setting, ...rest] = keyPath(key);
  const value = rest.reduceRight((inner: unknown, name) => ({ [name]: inner }), typed);
  try {
    return valueAt(checkSettings(undefined, [{ setting: setting as SettingName, source: key, value, typed }]), key);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    throw new Failure("invalid_argument", error.message, "Nothing was changed.");
  }
}

function changeFolders(document: Document, key: string, action: Change["action"], folder: string, home: string): void {
  const present = document.get(key, true);
  // A single folder may be written without a list.
  const list = isSeq(present) ? present : document.createNode(isScalar(present) && present.value ? [present] : []);
  const wanted = resolveLinks(folder);
  const index = list.items.findIndex(
    (item) => resolveLinks(resolve(home, expandHome(String(item), currentDesktop().home))) === wanted,
  );
  if (action === "set" && index === -1) list.add(document.createNode(folder));
  if (action === "unset" && index === -1)
    throw new Failure("not_found", `${folder} is not among ${key}.`, `See them with: lattices config get ${key}`);
  if (action === "unset") list.items.splice(index, 1);
  if (list.items.length === 1 && action === "set") list.flow = false;
  document.set(key, list);
}

function put(document: Document, path: string[], value: unknown): void {
  for (let depth = 1; depth < path.length; depth++) {
    // `browser:` with nothing below it holds a null.
    if (!isMap(document.getIn(path.slice(0, depth)))) document.setIn(path.slice(0, depth), document.createNode({}));
  }
  document.setIn(path, document.createNode(value));
}
