import { statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { Failure, messageOf } from "../../lib/base/failure.ts";
import { readTextIfPresent, writeAtomically } from "../../lib/base/files.ts";
import type { ConfigFormat } from "./config-format.ts";
import { commentsIn, JSON_FORMAT, removeProperty } from "./json-format.ts";
import { SERVER_NAME, type ServerEntry } from "./server-entry.ts";
import { TOML_FORMAT } from "./toml-format.ts";

/** A client's config file, in TOML or JSON. */
export class ClientFile {
  readonly path: string;
  /** What is registered under our name. */
  readonly entry: Partial<ServerEntry> | undefined;
  readonly #key: string;
  readonly #text: string;
  readonly #format: ConfigFormat;

  constructor(path: string, key: string) {
    this.path = path;
    this.#key = key;
    this.#text = readTextIfPresent(path) ?? "";
    this.#format = path.endsWith(".toml") ? TOML_FORMAT : JSON_FORMAT;
    const values = this.#parse(this.#text) ?? {};
    const servers = isObject(values) ? (values[key] ?? {}) : undefined;
    if (!isObject(servers) || (isObject(values) && values[key] === null))
      throw this.#unusable(`it should hold an object, and "${key}" should be one`);
    this.entry = servers[SERVER_NAME] as Partial<ServerEntry> | undefined;
  }

  /** For JSON only. */
  get hasComments(): boolean {
    return commentsIn(this.#text).length > 0;
  }

  /** Changes only the values that differ, so that the user's own keys and comments stay. */
  put(entry: ServerEntry): void {
    const old = this.entry;
    let text = this.#text;
    const set = (path: string[], value: unknown): void => {
      text = this.#format.set(text, [this.#key, SERVER_NAME, ...path], value);
    };
    if (!isObject(old)) set([], { type: "stdio", ...entry });
    else {
      if (old.env !== undefined && !isObject(old.env))
        throw this.#unusable(`the env of ${SERVER_NAME} should hold variables`);
      for (const field of ["command", "args"] as const)
        if (!isDeepStrictEqual(old[field], entry[field])) set([field], entry[field]);
      for (const [name, value] of Object.entries(entry.env ?? {}))
        if (old.env?.[name] !== value) set(["env", name], value);
    }
    this.#save(text);
  }

  /** For JSON only. */
  remove(): void {
    this.#save(removeProperty(this.#text, [this.#key, SERVER_NAME]));
  }

  #parse(text: string): unknown {
    try {
      return this.#format.parse(text);
    } catch (error) {
      throw this.#unusable(messageOf(error));
    }
  }

  #save(text: string): void {
    if (text.includes("\ufffd")) throw this.#unusable("it is not UTF-8 text");
    // The client must still be able to read it.
    this.#parse(text);
    writeAtomically(this.path, text, statSync(this.path, { throwIfNoEntry: false })?.mode);
  }

  #unusable(problem: string): Failure {
    return new Failure(
      "invalid_config",
      `${this.path} cannot be used: ${problem}.`,
      "Correct it and try again; nothing was changed.",
    );
  }
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
