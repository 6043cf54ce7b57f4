import { randomUUID } from "node:crypto";
import { closeSync, mkdirSync, openSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { errorCode, namingDisk } from "./failure.ts";

export function makePrivateFolder(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

/** Replaces a file in one step, so that a crash or a full disk leaves the old one whole. */
export function writeAtomically(path: string, content: string | Uint8Array, mode = 0o600): void {
  const target = resolveLinks(path);
  const draft = join(makePrivateFolder(dirname(target)), `.lattices-${randomUUID()}`);
  try {
    writeFileSync(draft, content, { mode, flush: true });
    renameSync(draft, target);
  } catch (error) {
    throw namingDisk(error, dirname(target));
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Writes a file that must not exist yet, and leaves no part of it if that fails. */
export function writeNewFile(path: string, content: string | Uint8Array): void {
  const file = openSync(path, "wx");
  try {
    writeFileSync(file, content);
  } catch (error) {
    rmSync(path, { force: true });
    throw namingDisk(error, dirname(path));
  } finally {
    closeSync(file);
  }
}

/** A UTF-8 file's text without its byte order mark, or undefined if there is no such file. */
export function readTextIfPresent(path: string): string | undefined {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    if (errorCode(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** The real location of a path whose last segments need not exist yet. */
export function resolveLinks(path: string): string {
  const absolute = resolve(path);
  try {
    return realpathSync.native(absolute);
  } catch {
    const parent = dirname(absolute);
    return parent === absolute ? absolute : join(resolveLinks(parent), basename(absolute));
  }
}

/** Whether `path` is `folder` or lies below it. */
export function isWithin(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== ".." && !isAbsolute(route);
}
