import { statSync } from "node:fs";
import { Failure, toFailure } from "../../lib/base/failure.ts";
import { shorten } from "../../lib/base/text.ts";
import type { Identity } from "./identity.ts";
import { metadataPath, readMetadata } from "./identity.ts";

/** The domains that an agent may visit: those within both its identity's list and the `allow` setting, as they are now. */
export class AllowedDomains {
  readonly #identity: Identity | undefined;
  readonly #setting: () => string[];
  #stamp: string | undefined;
  #stored: string[] = [];

  constructor(identity: Identity | undefined, setting: () => string[]) {
    this.#identity = identity;
    this.#setting = setting;
  }

  get isLimited(): boolean {
    const own = this.#identityList();
    return own instanceof Failure || own.length > 0 || this.#setting().length > 0;
  }

  /** Undefined where any is allowed. */
  get list(): string[] | undefined {
    const [own, setting] = [this.#identityList(), this.#setting()];
    if (own instanceof Failure) throw own;
    const both = [...own, ...setting];
    return both.length ? both.filter((domain) => admits(own, domain) && admits(setting, domain)) : undefined;
  }

  /** Why an agent may not have the document at this address, if it may not. */
  refusalOf(address: string): Failure | undefined {
    const [own, setting] = [this.#identityList(), this.#setting()];
    if (!(own instanceof Failure) && own.length + setting.length === 0) return undefined;
    const url = URL.parse(address.replace(/^blob:/, ""));
    // A document without a host, such as about:blank, was made by one that has passed.
    if (!url || !/^https?:$/.test(url.protocol)) return undefined;
    if (own instanceof Failure) return own;
    const host = url.hostname.replace(/\.$/, "");
    const name = this.#identity?.name;
    if (!admits(setting, host))
      return outside(host, "this session", setting, "the setting allow (--allow, LATTICES_ALLOW)");
    if (!admits(own, host))
      return outside(host, `"${name}"`, own, `lattices browser profile setup ${name} --allow DOMAINS`);
    return undefined;
  }

  /** A file that cannot be read allows nothing. */
  #identityList(): string[] | Failure {
    if (!this.#identity) return [];
    try {
      const file = statSync(metadataPath(this.#identity), { throwIfNoEntry: false });
      const stamp = `${file?.ino} ${file?.size} ${file?.ctimeMs}`;
      if (stamp !== this.#stamp) this.#stored = readMetadata(this.#identity)?.allow ?? [];
      this.#stamp = stamp;
      return this.#stored;
    } catch (error) {
      return toFailure(error);
    }
  }
}

function admits(list: string[], host: string): boolean {
  return list.length === 0 || list.some((domain) => host === domain || host.endsWith(`.${domain}`));
}

function outside(host: string, whose: string, list: string[], where: string): Failure {
  const message = `${shorten(host, 100)} is outside the domains allowed for ${whose}: ${shorten(list.join(", "), 200)}.`;
  return new Failure("policy_denied", message, `Stay on those, or have the user change them: ${where}`);
}
